#include "kernelgate/runtime/sim/isa/memory_access.h"

#include <immintrin.h>

#include "kernelgate/runtime/sim/isa/global_history.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/isa/shared_history.h"

namespace kernelgate::sim {
namespace {

struct WidthRow {
  std::string_view names;
  int bytes;
  bool is_signed = false;
};

constexpr WidthRow kWidths[] = {
    {"byte ubyte b8 u8", 1}, {"sbyte i8", 1, true}, {"short ushort b16 u16", 2},
    {"sshort i16", 2, true}, {"dword b32", 4},      {"dwordx2 b64", 8},
    {"dwordx3 b96", 12},     {"dwordx4 b128", 16},  {"dwordx8 b256", 32},
    {"dwordx16 b512", 64},
};

Fault OutOfBounds(Access access, int bytes, const std::string& place) {
  return {std::string("out of bounds: ") + Noun(access) + " of " + std::to_string(bytes) +
          " bytes at " + place};
}

std::string OffsetIn(U32 offset, size_t bytes, const char* memory) {
  return "offset " + std::to_string(static_cast<I32>(offset)) + " of " + std::to_string(bytes) +
         " bytes of " + memory;
}

U32 LoadWord(const char* from) {
  U32 word;
  std::memcpy(&word, from, sizeof(word));
  return word;
}

// Returns a bit for each of up to four bytes that differs from the word's.
U64 ChangedBytes(const char* memory, U32 word, int bytes) {
  const U32 old =
      bytes >= 4 ? LoadWord(memory)
                 : static_cast<uint8_t>(memory[0]) | static_cast<uint8_t>(memory[bytes - 1]) << 8;
  const __m128i same = _mm_cmpeq_epi8(_mm_cvtsi32_si128(static_cast<int>(old ^ word)), __m128i{});
  return ~_mm_movemask_epi8(same) & LowBits(bytes);
}

}  // namespace

std::optional<Transfer> Transfer::Parse(std::string_view suffix, Isa isa) {
  Transfer transfer = {.bytes = 0, .keeps_other_half = isa == Isa::kRdna3};
  for (const std::string_view part : Split(suffix, "_")) {
    if (const WidthRow* row = FindRow(kWidths, part)) {
      transfer.bytes = row->bytes;
      transfer.is_signed = row->is_signed;
    } else if (part == "d16" || part == "hi") {
      (part == "hi" ? transfer.high : transfer.d16) = true;
    } else {
      return std::nullopt;
    }
  }
  return transfer.bytes == 0 ? std::nullopt : std::optional(transfer);
}

std::optional<Access> ConsumeAccess(std::string_view& name) {
  if (ConsumePrefix(name, "load_")) return Access::kRead;
  if (ConsumePrefix(name, "store_")) return Access::kWrite;
  if (ConsumePrefix(name, "atomic_")) return Access::kAtomic;
  return std::nullopt;
}

char* GlobalBytes(Worker& worker, Access access, U64 address, int bytes) {
  if (!worker.recent.span.Holds(address, bytes)) {
    const Region* region = worker.memory->Find(address);
    worker.recent = region == nullptr ? Region() : *region;
    if (!worker.runs_harness && worker.recent.tensor_name != nullptr)
      worker.recent.span = worker.recent.tensor;
    if (!worker.recent.span.Holds(address, bytes)) {
      if (address >> 48 == kDeviceHeap >> 48)
        throw Unsupported{"the simulator lacks malloc in kernels"};
      // An allocation is padded, as on a card, so an access that starts in one can be made whole.
      const bool is_padded = region != nullptr && region->kind <= Region::kPinned;
      if (!ChecksAreOn()) return is_padded ? Span{address}.data() : nullptr;
      throw OutOfBounds(access, bytes, worker.memory->Describe(address));
    }
  }
  if (access != Access::kRead && worker.recent.kind == Region::kConstants) {
    throw Fault{std::string(Noun(access)) + " at " + worker.memory->Describe(address)};
  }
  return Span{address}.data();
}

MemoryAccess::MemoryAccess(Wave& wave, Access access, int bytes)
    : wave_(wave), access_(access), bytes_(bytes) {}

void MemoryAccess::OutsideShared(int lane, U32 offset) {
  static char garbage[] = "{{{{{{{{{{{{{{{{";
  where_[lane] = nullptr;
  valid_[lane] = 0;
  if (!ChecksAreOn()) return;
  const auto fault = [&] {
    return OutOfBounds(access_, bytes_, OffsetIn(offset, wave_.shared.bytes, "shared memory"));
  };
  if (access_ != Access::kRead || wave_.history == nullptr) throw fault();
  if (!wave_.history->suspicion) wave_.history->Suspect(wave_, fault());
  if (!wave_.history->is_second_run) return;
  where_[lane] = garbage;
  valid_[lane] = bytes_;
}

void MemoryAccess::Private(int lane, U32 offset) {
  const bool inside = U64{offset} + bytes_ <= wave_.private_bytes;
  if (!inside && ChecksAreOn()) {
    throw OutOfBounds(access_, bytes_,
                      OffsetIn(offset, wave_.private_bytes, "a thread's scratch memory"));
  }
  where_[lane] =
      inside ? &wave_.scratch[static_cast<size_t>(lane) * wave_.private_bytes + offset] : nullptr;
  valid_[lane] = inside ? bytes_ : 0;
  scratch_bytes_ += bytes_;
}

void MemoryAccess::Flat(int lane, U64 address) {
  if (address >> 32 == kSharedAperture >> 32) return Shared(lane, static_cast<U32>(address));
  if (address >> 32 == kPrivateAperture >> 32) return Private(lane, static_cast<U32>(address));
  Global(lane, address);
}

void MemoryAccess::Issue() {
  Counts& counts = wave_.worker->counts;
  if (access_ != Access::kWrite) counts.global_bytes_read += global_bytes_ + scratch_bytes_;
  if (access_ != Access::kRead) counts.global_bytes_written += global_bytes_ + scratch_bytes_;
  counts.scratch_bytes += scratch_bytes_;
  if (access_ != Access::kWrite && shared_ != 0 && wave_.history != nullptr) {
    for (const int lane : LanesOf(shared_))
      wave_.history->Load(wave_, access_, static_cast<U32>(request_.addresses[lane]), bytes_);
  }
  if (access_ == Access::kAtomic && shared_ != 0 && wave_.global_history != nullptr)
    wave_.global_history->NoteSharedAtomic();
  const emu::DeviceModel* model = wave_.worker->cost_model;
  if (model == nullptr) return;
  // Scratch is global memory too. Its lanes are interleaved, so a spill fills its sectors.
  counts.global_requests += scratch_bytes_ != 0;
  counts.global_sectors += (scratch_bytes_ + model->sector_bytes - 1) / model->sector_bytes;
  request_.access = access_;
  request_.bytes = static_cast<int>(std::bit_ceil<U32>(bytes_));
  request_.by_matrix = false;
  if ((request_.active = global_) != 0) {
    ++counts.global_requests;
    counts.global_sectors += Sectors(request_, model->sector_bytes);
  }
  if ((request_.active = shared_) != 0) {
    ++counts.shared_requests;
    counts.shared_bank_conflicts +=
        BankConflicts(request_, model->target.wave_size, /*nvidia=*/false);
  }
}

void MemoryAccess::Record(GlobalAccess access, const Transfer& transfer, int first_register,
                          const ChangedByAtomic& changed_by_atomic) {
  if (global_ == 0) return;
  if (wave_.order != nullptr) {
    const U64 first = request_.addresses[std::countr_zero(global_)];
    access.is_uniform = bytes_ <= 8;
    for (const int lane : LanesOf(global_)) access.is_uniform &= request_.addresses[lane] == first;
  }
  GlobalHistory::Recorder recorder(*wave_.global_history, access);
  const bool compares = access_ == Access::kWrite;
  for (const int lane : LanesOf(global_)) {
    U64 changed = changed_by_atomic ? changed_by_atomic(lane, where(lane)) : 0;
    for (int at = 0; compares && at < valid_[lane]; at += 4) {
      const U32 word = wave_.v[first_register + at / 4][lane] >> (transfer.high ? 16 : 0);
      changed |= ChangedBytes(where_[lane] + at, word, std::min(valid_[lane] - at, 4)) << at;
    }
    const Span span = {request_.addresses[lane], static_cast<size_t>(valid_[lane])};
    if (wave_.order != nullptr && span.bytes != 0) {
      const auto keeps = [&changed_by_atomic, lane](const char* value) {
        return !changed_by_atomic || changed_by_atomic(lane, value) == 0;
      };
      if (char* old = recorder.Intercept(lane, span, changed != 0, keeps)) {
        where_[lane] = old;
        continue;
      }
    }
    recorder.Add(span.begin, valid_[lane], changed);
  }
  recorder.Finish();
}

void MemoryAccess::Load(const Transfer& transfer, int first_register) const {
  const U64 exec = wave_.exec();
  for (int at = 0; at + 4 <= bytes_; at += 4) {
    U32* to = wave_.v[first_register + at / 4];
    for (const int lane : LanesOf(exec))
      to[lane] = at < valid_[lane] ? LoadWord(where_[lane] + at) : 0;
  }
  if (bytes_ >= 4) return;
  const int shift = transfer.high ? 16 : 0;
  const U32 written = transfer.d16 ? 0xffffU << shift : ~0U;
  const U32 kept = transfer.keeps_other_half ? ~written : 0;
  for (const int lane : LanesOf(exec)) {
    U32 value = 0;
    if (valid_[lane] != 0) value = static_cast<uint8_t>(where_[lane][0]);
    if (valid_[lane] == 2) value |= static_cast<uint8_t>(where_[lane][1]) << 8;
    if (transfer.is_signed) value = BitField<I32>(value, 0, 8 * bytes_);
    U32& to = wave_.v[first_register][lane];
    to = (to & kept) | (value << shift & written);
  }
}

void MemoryAccess::Store(const Transfer& transfer, int first_register) const {
  for (const int lane : LanesOf(wave_.exec())) {
    U32 words[4];
    for (int at = 0; at < valid_[lane]; at += 4)
      words[at / 4] = wave_.v[first_register + at / 4][lane] >> (transfer.high ? 16 : 0);
    if ((shared_ >> lane & 1) != 0 && wave_.history != nullptr) {
      wave_.history->Store(wave_, static_cast<U32>(request_.addresses[lane]), bytes_,
                           reinterpret_cast<const char*>(words));
    }
    for (int at = 0; at + 4 <= valid_[lane]; at += 4)
      std::memcpy(where_[lane] + at, &words[at / 4], 4);
    if (valid_[lane] == 1) std::memcpy(where_[lane], words, 1);
    if (valid_[lane] == 2) std::memcpy(where_[lane], words, 2);
  }
}

}  // namespace kernelgate::sim
