#include "kernelgate/runtime/sim/isa/shadow.h"

#include <algorithm>
#include <ranges>

namespace kernelgate::sim {
namespace {

bool IsSameWave(const Stamp& a, const Stamp& b) { return a.block == b.block && a.wave == b.wave; }

}  // namespace

std::optional<StaleReads::Source> ShadowMemory::SourceOf(U64 word) {
  const U64 offset = word % Footprint::kLineBytes;
  const auto line = lines.find(word - offset);
  if (line == lines.end()) return std::nullopt;
  std::optional<StaleReads::Source> source;
  for (const Write& write : line->second.writes) {
    if ((write.last >> offset & LowBits(sizeof(U32))) == 0) continue;
    if (!source) source = {kNoReleases, write.stamp.block};
    source->sequence = order.graph.Union(source->sequence, write.sequence);
  }
  return source;
}

void ShadowMemory::Forget(Span allocation) {
  EraseAddresses(lines, allocation, Footprint::kLineBytes);
  stale_reads.Forget(allocation);
}

void Shadow::BeginInstruction(BlockOrder& block, const GlobalAccess& access) {
  block_ = &block;
  access_ = access;
  const int wave = access.site.wave;
  stamp_ = block.StampNow(wave);
  has_missed_ = false;
  waits_.reset();
  memory_.stale_reads.BeginInstruction(block, wave);
  if (access.polls) block.NotePoll(wave);
  if (access.use != Footprint::kWritten && access.use != Footprint::kAtomic) return;
  follows_fence_ = block.NoteWrite(wave, /*is_plain=*/access.use == Footprint::kWritten);
  release_ = kNoReleases;
}

char* Shadow::Intercept(int lane, Span span, bool changes, const StaleReads::Keeps& keeps) {
  if (!(rules_.delays_flags || rules_.is_shared) || IsLeftOut(span.begin)) return nullptr;
  StaleReads& stale_reads = memory_.stale_reads;
  const bool polls = access_.polls || MayPollPlainly();
  if (rules_.delays_flags && (polls || (Loads() && stale_reads.Tracks(span)))) {
    if (access_.modifies && stale_reads.CouldHaveWon(span, keeps)) order().sections.NoteContest();
    if (rules_.is_shared && stale_reads.IsRestored(span)) NoteRestoredFlag(span.begin, changes);
    if (char* old = Miss(lane, span, keeps)) return old;
    stale_reads.NoteRead(span);
  }
  if (rules_.delays_flags && (changes || !(Loads() || polls))) TrackWrite(span);
  if (!rules_.is_shared) return nullptr;
  const analysis::CriticalSections::Use use = {stamp_.block, span.begin,
                                               stamp_.wave * emu::kMaxWaveSize + lane};
  if (changes) {
    order().sections.NoteChange(use, stamp_.time, /*is_exchange=*/access_.polls);
  } else if (polls && !access_.modifies) {
    order().sections.NotePoll(use, stamp_.time);
  }
  return nullptr;
}

char* Shadow::Miss(int lane, Span span, const StaleReads::Keeps& keeps) {
  // A flag may have several states, so the values get newer as the wave polls on.
  constexpr int kDepths[] = {StaleReads::kMaxDepth, 3, 2, 1};
  int& misses = block_->misses(stamp_.wave, access_.site.instruction);
  const size_t stage = (misses - has_missed_) * std::size(kDepths) / analysis::kMaxMisses;
  const auto is_flag = [&](const StaleReads::Change& change) {
    return change.stamp.time != stamp_.time && IsFlag(change.is_atomic, change.follows_fence) &&
           (access_.polls || MayPollPlainly() || !order().IsConcurrent(change.stamp.block));
  };
  StaleReads::OldValue& old = old_values_[lane];
  if (stage == std::size(kDepths) ||
      !memory_.stale_reads.Miss(span, kDepths[stage], is_flag, keeps, old))
    return nullptr;
  for (const std::optional<StaleReads::Source>& source : old.sources) {
    if (source) Acquire(source->sequence, order().IsConcurrent(source->block));
  }
  if (!std::exchange(has_missed_, true) && ++misses == analysis::kMissesOfAWait)
    memory_.waits.insert(access_.site.instruction);
  return old.bytes;
}

// To keep the old values of all data would be slow, so only words that may be flags have them.
void Shadow::TrackWrite(Span span) {
  StaleReads& stale_reads = memory_.stale_reads;
  const bool is_atomic = access_.use == Footprint::kAtomic;
  const bool may_be_flag = is_atomic || footprint_.Polls(span.begin) ||
                           (follows_fence_ && (rules_.polls_plainly || rules_.is_shared)) ||
                           (access_.is_uniform && rules_.is_shared);
  if (!may_be_flag && !stale_reads.Tracks(span)) return stale_reads.NoteUntrackedWrite();
  stale_reads.NoteWrite(span, {stamp_, is_atomic, follows_fence_});
}

void Shadow::Touch(U64 address, U64 bytes, U64 changed) {
  if (IsLeftOut(address)) return;
  const bool loads = Loads();
  Line& line = LineAt(address);
  for (const Write& write : line.writes) {
    if (!(loads || access_.polls) || (write.last & bytes) == 0 ||
        !IsFlag(write.is_atomic, write.follows_fence))
      continue;
    has_read_flag_ |= !IsSameWave(write.stamp, stamp_);
    Acquire(write.sequence, order().IsConcurrent(write.stamp.block));
    Acquire(write.concurrent_sequence, /*is_concurrent=*/true);
  }
  // A compare-and-swap loop begins with a read, and takes a whole word even for a 16-bit atomic.
  if (loads) bytes &= ~footprint_.AtomicBytesOf(address);
  if (access_.use == Footprint::kAtomic && !access_.modifies) changed = bytes;
  CheckWrites(line, address, bytes, changed);
  const bool is_idle_atomic = access_.modifies && !access_.polls && changed == 0;
  if ((access_.use == Footprint::kRead || (is_idle_atomic && rules_.is_shared)) && bytes != 0)
    AddRead(line, bytes);
  if (loads || (access_.modifies && changed == 0)) return;
  CheckReads(line, address, changed);
  AddWrite(line, bytes, changed);
}

bool Shadow::Loads() const {
  return access_.use == Footprint::kRead || access_.use == Footprint::kPolled;
}

bool Shadow::IsLeftOut(U64 address) const {
  return rules_.print_buffer.Holds(address, 1) ||
         (Loads() && !rules_.is_shared && !footprint_.WritesPageOf(address));
}

Shadow::Line& Shadow::LineAt(U64 address) {
  if (rules_.delays_flags || !rules_.is_shared) return memory_.lines[address];
  const auto [copy, is_new] = copied_lines_.try_emplace(address);
  if (is_new && memory_.lines.contains(address)) copy->second = memory_.lines[address];
  return copy->second;
}

bool Shadow::MayPollPlainly() const {
  return rules_.polls_plainly && access_.use == Footprint::kRead && access_.is_uniform;
}

// Whether the running instruction may meet the write with nothing to order them.
bool Shadow::IsFlag(bool is_atomic, bool follows_fence) const {
  if (is_atomic) return true;
  if (access_.use == Footprint::kRead) return follows_fence && MayPollPlainly();
  return follows_fence || (access_.polls && order().hides_releases);
}

// A concurrent launch may have come first by chance, unless this one waits for it. The run with
// late flags finds that out.
bool Shadow::Waits() const {
  if (waits_) return *waits_;
  return rules_.delays_flags ? memory_.waits.contains(access_.site.instruction)
                             : access_.polls || MayPollPlainly();
}

// A wait for the value that a flag began with could have ended at once, as when two launches share
// a semaphore that each resets. It counts only if the wave goes on to take the flag as a lock.
void Shadow::NoteRestoredFlag(U64 flag, bool changes) {
  std::unordered_set<U64>& awaited = block_->awaited_locks(stamp_.wave);
  if (changes) {
    if (awaited.contains(flag)) waits_ = true;
    return;
  }
  if (memory_.waits.contains(access_.site.instruction)) awaited.insert(flag);
  waits_ = false;
}

void Shadow::Acquire(Releases sequence, bool is_concurrent) {
  if (is_concurrent && sequence != kNoReleases) {
    if (!Waits()) return;
    if (rules_.delays_flags) order().sections.NoteAcquire();
  }
  block_->Acquire(stamp_.wave, sequence);
}

U64 Shadow::ConflictingBytes(const Write& write, U64 bytes, U64 changed) const {
  // What looks like another launch's flag or counter is taken for one only if both sides are
  // atomic.
  const bool is_concurrent = order().IsConcurrent(write.stamp.block);
  if (access_.use != Footprint::kWritten) {
    const bool are_atomic = write.is_atomic
                                ? access_.use != Footprint::kRead
                                : access_.use == Footprint::kPolled && order().hides_releases;
    if (is_concurrent ? are_atomic : IsFlag(write.is_atomic, write.follows_fence)) return 0;
    const bool compares = access_.use == Footprint::kAtomic && (!is_concurrent || access_.polls);
    return compares ? write.changed & changed : (write.last & bytes) | (write.changed & changed);
  }
  if (!write.is_atomic) return write.changed & changed;
  // A wave that has seen a counter or a lock may reset it, while others still try it.
  const bool resets = follows_fence_ || (block_->has_polled(stamp_.wave) &&
                                         (access_.is_uniform || order().hides_releases));
  return resets && !is_concurrent ? 0 : write.last & write.changed & bytes;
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
  if ((bytes & (stores || rules_.is_shared ? line.read_bytes : line.repeated_bytes)) == 0) return;
  for (const Read& read : line.reads) {
    const bool is_flag = read.is_store ? !stores && access_.polls && order().hides_releases
                                       : !stores || (read.may_poll && follows_fence_);
    if ((read.bytes & bytes) == 0 || (read.is_atomic && !stores) ||
        ((is_flag || read.follows_fence || read.is_atomic) &&
         !order().IsConcurrent(read.stamp.block)) ||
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
  if (order().IsConcurrent(stamp.block)) {
    throw Fault{conflict.DescribeBetweenStreams(addresses_) + "\n  the " + Noun(other) + " at " +
                order().LaunchOf(stamp.block).describe(instruction) + "\n  and this " +
                Noun(conflict.access) + ", as no lock or wait for a flag orders them either"};
  }
  Fault fault = conflict.Describe(addresses_, stamp.block == stamp_.block ? "wave" : "block");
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
  const Read added = {stamp_,           access_.site.instruction,   bytes,           is_store,
                      MayPollPlainly(), is_store && follows_fence_, access_.modifies};
  for (Read& read : line.reads | std::views::reverse | std::views::take(kSearched)) {
    if (IsSameWave(read.stamp, stamp_) && (read.bytes & ~bytes) == 0 && read.is_store == is_store &&
        read.may_poll == added.may_poll && read.follows_fence == added.follows_fence &&
        read.is_atomic == added.is_atomic) {
      read = added;
      return;
    }
  }
  line.reads.push_back(added);
}

void Shadow::AddWrite(Line& line, U64 bytes, U64 changed) {
  const bool is_atomic = access_.use == Footprint::kAtomic;
  if (release_ == kNoReleases && (is_atomic || follows_fence_ || order().hides_releases))
    release_ = block_->Release(stamp_);
  const U64 last = is_atomic ? bytes : changed, plain = is_atomic ? 0 : changed;
  Write added = {stamp_,        access_.site.instruction,
                 last,          changed,
                 release_,      release_,
                 kNoReleases,   is_atomic,
                 follows_fence_};
  for (Write& write : line.writes) {
    if (access_.modifies && (write.last & bytes) != 0) {
      Releases& sequence =
          order().IsConcurrent(write.stamp.block) ? added.concurrent_sequence : added.sequence;
      sequence = order().graph.Union(sequence, write.sequence);
      added.concurrent_sequence =
          order().graph.Union(added.concurrent_sequence, write.concurrent_sequence);
    }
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
  if (!is_atomic && (!follows_fence_ || rules_.is_shared) && changed != bytes)
    AddRead(line, bytes & ~changed);
}

}  // namespace kernelgate::sim
