#include "kernelgate/runtime/sim/isa/shadow.h"

#include <algorithm>
#include <ranges>

namespace kernelgate::sim {
namespace {

bool IsSameWave(const Stamp& a, const Stamp& b) { return a.block == b.block && a.wave == b.wave; }

}  // namespace

void Shadow::BeginInstruction(BlockOrder& block, const GlobalAccess& access) {
  block_ = &block;
  access_ = access;
  const int wave = access.site.wave;
  stamp_ = block.StampNow(wave);
  if (access.polls) block.NotePoll(wave);
  if (access.use != Footprint::kWritten && access.use != Footprint::kAtomic) return;
  follows_fence_ = block.NoteWrite(wave, /*is_plain=*/access.use == Footprint::kWritten);
  release_ = kNoReleases;
}

void Shadow::Touch(U64 address, U64 bytes, U64 changed) {
  const bool loads = access_.use == Footprint::kRead || access_.use == Footprint::kPolled;
  if (rules_.print_buffer.Holds(address, 1) || (loads && !footprint_.WritesPageOf(address))) return;
  Line& line = lines_[address];
  for (const Write& write : line.writes) {
    if ((loads || access_.polls) && (write.last & bytes) != 0 && IsFlag(write))
      block_->Acquire(stamp_.wave, write.sequence);
  }
  // A compare-and-swap loop begins with a read, and takes a whole word even for a 16-bit atomic.
  if (loads) bytes &= ~footprint_.AtomicBytesOf(address);
  if (access_.use == Footprint::kAtomic && !access_.modifies) changed = bytes;
  CheckWrites(line, address, bytes, changed);
  if (access_.use == Footprint::kRead && bytes != 0) AddRead(line, bytes);
  if (loads || (access_.modifies && changed == 0)) return;
  CheckReads(line, address, changed);
  AddWrite(line, bytes, changed);
}

bool Shadow::MayPollPlainly() const {
  return rules_.polls_plainly && access_.use == Footprint::kRead && access_.is_uniform;
}

// Whether the running instruction may meet the write with nothing to order them.
bool Shadow::IsFlag(const Write& write) const {
  if (write.is_atomic) return true;
  if (access_.use == Footprint::kRead) return write.follows_fence && MayPollPlainly();
  return write.follows_fence || (access_.polls && rules_.hides_releases);
}

U64 Shadow::ConflictingBytes(const Write& write, U64 bytes, U64 changed) const {
  if (access_.use != Footprint::kWritten) {
    if (IsFlag(write)) return 0;
    return access_.use == Footprint::kAtomic ? write.changed & changed : write.last & bytes;
  }
  if (!write.is_atomic) return write.changed & changed;
  // A wave that has seen a counter or a lock may reset it, while others still try it.
  const bool resets = follows_fence_ || (block_->has_polled(stamp_.wave) &&
                                         (access_.is_uniform || rules_.hides_releases));
  return resets ? 0 : write.last & write.changed & bytes;
}

void Shadow::CheckWrites(const Line& line, U64 address, U64 bytes, U64 changed) const {
  for (const Write& write : line.writes) {
    U64 conflict = ConflictingBytes(write, bytes, changed);
    if (conflict == 0 || block_->HasRead(stamp_.wave, write.sequence) ||
        block_->HappensBefore(write.stamp, !write.is_atomic, stamp_) ||
        block_->HasAcquired(stamp_.wave, write.release))
      continue;
    // A read gets the same value in any order, if a store that it follows repeats that value.
    for (const Read& read : line.reads) {
      if (access_.use == Footprint::kRead && read.is_store && read.stamp.time > write.stamp.time &&
          block_->HappensBefore(read.stamp, /*is_plain_store=*/true, stamp_))
        conflict &= ~read.bytes;
    }
    if (conflict != 0)
      Report(address, conflict, write.is_atomic ? Access::kAtomic : Access::kWrite, write.stamp,
             write.instruction);
  }
}

void Shadow::CheckReads(const Line& line, U64 address, U64 bytes) const {
  const bool stores = access_.use == Footprint::kWritten;
  if ((bytes & (stores ? line.read_bytes : line.repeated_bytes)) == 0) return;
  if (!stores && access_.polls && rules_.hides_releases) return;
  for (const Read& read : line.reads) {
    const bool polls = !read.is_store && (!stores || (read.may_poll && follows_fence_));
    if ((read.bytes & bytes) == 0 || polls ||
        block_->HappensBefore(read.stamp, /*is_plain_store=*/false, stamp_))
      continue;
    Report(address, read.bytes & bytes, read.is_store ? Access::kWrite : Access::kRead, read.stamp,
           read.instruction);
  }
}

void Shadow::Report(U64 line, U64 bytes, Access other, const Stamp& stamp, U64 instruction) const {
  const Conflict conflict = {Conflict::kCertain,
                             line + std::countr_zero(bytes),
                             Footprint::AccessOf(access_.use),
                             other,
                             access_.site,
                             {instruction}};
  Fault fault = conflict.Describe(memory_, stamp.block == stamp_.block ? "wave" : "block");
  if (block_->HappensBefore(stamp, /*is_plain_store=*/false, stamp_))
    fault.message += ", as no fence lies between that and the flag";
  throw Fault(fault);
}

void Shadow::AddRead(Line& line, U64 bytes) const {
  // A wave's earlier read is among the last, unless very many waves take turns.
  constexpr int kSearched = 64;
  const bool is_store = access_.use == Footprint::kWritten;
  line.read_bytes |= bytes;
  if (is_store) line.repeated_bytes |= bytes;
  const Read added = {stamp_, access_.site.instruction, bytes, is_store, MayPollPlainly()};
  for (Read& read : line.reads | std::views::reverse | std::views::take(kSearched)) {
    if (IsSameWave(read.stamp, stamp_) && (read.bytes & ~bytes) == 0 && read.is_store == is_store &&
        read.may_poll == added.may_poll) {
      read = added;
      return;
    }
  }
  line.reads.push_back(added);
}

void Shadow::AddWrite(Line& line, U64 bytes, U64 changed) {
  const bool is_atomic = access_.use == Footprint::kAtomic;
  if (release_ == kNoReleases && (is_atomic || follows_fence_ || rules_.hides_releases))
    release_ = block_->Release(stamp_);
  const U64 last = is_atomic ? bytes : changed, plain = is_atomic ? 0 : changed;
  Write added = {
      stamp_,        access_.site.instruction, last, changed, release_, release_, is_atomic,
      follows_fence_};
  for (Write& write : line.writes) {
    if (access_.modifies && (write.last & bytes) != 0)
      added.sequence = order_.graph.Union(added.sequence, write.sequence);
    write.last &= ~(write.is_atomic ? bytes : added.last);
    write.changed &= write.is_atomic ? write.last : ~plain;
  }
  std::erase_if(line.writes, [](const Write& write) { return (write.last | write.changed) == 0; });
  if (added.last != 0) line.writes.push_back(added);
  if ((line.read_bytes & plain) != 0) {
    for (Read& read : line.reads) read.bytes &= ~plain;
    std::erase_if(line.reads, [](const Read& read) { return read.bytes == 0; });
    line.read_bytes &= ~plain;
    line.repeated_bytes &= ~plain;
  }
  if (!is_atomic && !follows_fence_ && changed != bytes) AddRead(line, bytes & ~changed);
}

}  // namespace kernelgate::sim
