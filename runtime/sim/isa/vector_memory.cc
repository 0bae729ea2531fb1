// Loads, stores and atomics of the flat, global, scratch and buffer kinds.

#include "kernelgate/runtime/sim/isa/atomics.h"
#include "kernelgate/runtime/sim/isa/buffer.h"
#include "kernelgate/runtime/sim/isa/global_history.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/isa/memory_access.h"

namespace kernelgate::sim {
namespace {

enum class Addressing { kFlat, kGlobal, kScratch, kBuffer };

// The simulator has no caches. But a plain load after one of these may see another block's store,
// so rocBLAS polls a flag that way.
constexpr std::string_view kInvalidations =
    "buffer_wbinvl1 buffer_wbinvl1_vol buffer_invl2 buffer_inv buffer_gl1_inv";

struct VectorAccess {
  Isa isa;
  Addressing addressing;
  Access access;
  Transfer transfer = {};
  std::optional<Atomic> atomic = {};
  Operand destination = {}, data = {}, address = {}, scalar = {}, descriptor = {};
  I64 immediate = 0;
  bool has_index = false, has_offset = false, to_lds = false;
  // Whether it is an atomic or a volatile access, which may race with others of its kind.
  bool is_strong = false;

  // These are an atomic's operands.
  Operand Value() const { return {Operand::kVector, data.first, atomic->bytes / 4}; }
  Operand Second() const {
    return {Operand::kVector, data.first + data.count - Value().count, Value().count};
  }

  void Record(const Wave& wave, MemoryAccess& lanes) const {
    const Footprint::Use use = access == Access::kRead
                                   ? (is_strong ? Footprint::kPolled : Footprint::kRead)
                                   : (is_strong ? Footprint::kAtomic : Footprint::kWritten);
    const bool polls = is_strong && (access == Access::kRead || destination.count != 0);
    wave.worker->polls += polls;
    MemoryAccess::ChangedByAtomic changed;
    if (atomic && (polls || wave.order != nullptr)) {
      changed = [&](int lane, const char* value) {
        return atomic->ChangedBytes(value, wave.ReadLane(Value(), lane),
                                    wave.ReadLane(Second(), lane));
      };
    }
    lanes.Record(
        {use, {wave.worker->instruction, static_cast<U64>(wave.number)}, polls, atomic.has_value()},
        transfer, data.first, changed);
  }

  void LocateInBuffer(const Wave& wave, MemoryAccess& lanes) const {
    const BufferDescriptor buffer(wave, descriptor, isa);
    const U64 scalar_offset = wave.Read(scalar);
    const bool adds_lane = (buffer.last_word & kAddThreadId) != 0;
    // RDNA's descriptor chooses the check: by index and offset, by index, none, or by offset.
    const U32 check = isa == Isa::kRdna3                ? BitField(buffer.last_word, 28, 2)
                      : has_index && buffer.stride != 0 ? 1
                                                        : 3;
    for (const int lane : LanesOf(wave.exec())) {
      const U64 index = (has_index ? wave.v[address.first][lane] : 0) + (adds_lane ? lane : 0);
      const U64 offset = immediate + (has_offset ? wave.v[address.first + has_index][lane] : 0);
      if (buffer.swizzled) {
        // Scratch memory starts at address 0, and its scalar offsets are those of a whole wave.
        if (!adds_lane || has_index)
          throw Unsupported{"the simulator swizzles no buffer but scratch memory"};
        lanes.Private(lane, static_cast<U32>((buffer.base + scalar_offset) / wave.size + offset));
        continue;
      }
      int bytes = transfer.bytes;
      if (check == 0 || check == 3)
        bytes = BufferDescriptor::BytesInRange(offset, bytes,
                                               check == 0 ? buffer.stride : buffer.records);
      if (check == 2 ? buffer.records == 0 : check != 3 && index >= buffer.records) bytes = 0;
      lanes.Global(lane, buffer.base + scalar_offset + index * buffer.stride + offset, bytes);
    }
  }

  void Locate(const Wave& wave, MemoryAccess& lanes) const {
    if (addressing == Addressing::kBuffer) return LocateInBuffer(wave, lanes);
    const U64 base = wave.Read(scalar) + immediate;
    for (const int lane : LanesOf(wave.exec())) {
      const U64 at = base + wave.ReadLane(address, lane);
      if (addressing == Addressing::kGlobal) {
        lanes.Global(lane, at);
      } else if (addressing == Addressing::kFlat) {
        lanes.Flat(lane, at);
      } else {
        lanes.Private(lane, static_cast<U32>(at));
      }
    }
  }

  // The lanes' values go side by side, from the address in M0. Three words take the room of four.
  void CopyToLds(Wave& wave, const MemoryAccess& lanes) const {
    MemoryAccess lds(wave, Access::kWrite, std::max(transfer.bytes, 4));
    const U32 step = transfer.bytes > 4 ? 16 : 4;
    for (const int lane : LanesOf(wave.exec())) {
      lds.Shared(lane, static_cast<U32>((wave.s[kM0] & LowBits(18)) + immediate) + lane * step);
    }
    lds.Issue();
    lanes.Load(transfer, kVectorRegisters);
    lds.Store(transfer, kVectorRegisters);
  }

  void ApplyAtomic(Wave& wave, const MemoryAccess& lanes) const {
    for (const int lane : LanesOf(wave.exec())) {
      wave.WriteLane(destination, lane,
                     atomic->Apply(lanes.where(lane), wave.ReadLane(Value(), lane),
                                   wave.ReadLane(Second(), lane)));
    }
  }

  void operator()(Wave& wave) const {
    MemoryAccess lanes(wave, access, transfer.bytes);
    Locate(wave, lanes);
    lanes.Issue();
    if (wave.global_history != nullptr) Record(wave, lanes);
    if (atomic) {
      ApplyAtomic(wave, lanes);
    } else if (access == Access::kWrite) {
      lanes.Store(transfer, data.first);
    } else if (to_lds) {
      CopyToLds(wave, lanes);
    } else {
      lanes.Load(transfer, destination.first);
    }
    // A flat instruction counts in both queues, and its data comes through one.
    const Operand loaded = wave.exec() == 0 ? Operand() : destination;
    const bool from_lds = addressing == Addressing::kFlat && lanes.only_shared();
    if (addressing == Addressing::kFlat)
      wave.pending.Issue(Queue::kLds, from_lds ? loaded : Operand(), MaxInFlight(Queue::kLds, isa));
    // RDNA counts what returns nothing in vscnt, which guards no register.
    if (isa == Isa::kRdna3 && destination.count == 0) return;
    wave.pending.Issue(Queue::kVectorMemory, from_lds ? Operand() : loaded,
                       MaxInFlight(Queue::kVectorMemory, isa));
  }
};

std::optional<Addressing> ConsumeAddressing(std::string_view& name) {
  if (ConsumePrefix(name, "flat_")) return Addressing::kFlat;
  if (ConsumePrefix(name, "global_")) return Addressing::kGlobal;
  if (ConsumePrefix(name, "scratch_")) return Addressing::kScratch;
  if (ConsumePrefix(name, "buffer_")) return Addressing::kBuffer;
  return std::nullopt;
}

// Returns whether the access passes the first cache, as one that polls a flag must.
bool TakeCachePolicy(Syntax& syntax) {
  for (const char* hint : {"slc", "dlc", "scc", "nt", "nv"}) syntax.Flag(hint);
  bool coherent = false;
  for (const char* scope : {"glc", "sc0", "sc1"}) coherent |= syntax.Flag(scope);
  return coherent;
}

void TakeMemoryOperands(const std::vector<Operand>& operands, bool returns, VectorAccess& access) {
  size_t next = 0;
  const auto take = [&] {
    if (next == operands.size()) throw Unsupported{"an operand is missing"};
    return operands[next++];
  };
  if (access.addressing == Addressing::kBuffer) {
    if (!access.to_lds) access.data = take();
    if (returns) access.destination = access.data;
    if (returns && access.atomic) access.destination.count = access.atomic->bytes / 4;
    access.address = take();
    access.descriptor = take();
  } else {
    if (returns) access.destination = take();
    access.address = take();
    if (access.access != Access::kRead) access.data = take();
  }
  if (access.addressing != Addressing::kFlat) access.scalar = take();
}

}  // namespace

Semantics BindVectorMemory(Binding& binding) {
  Syntax& syntax = binding.syntax;
  std::string_view name = syntax.name;
  const std::optional<Addressing> addressing = ConsumeAddressing(name);
  if (!addressing) return {};
  const bool atomic_returns = syntax.Has("glc") || syntax.Has("sc0");
  // Before gfx942, a non-temporal access has the bit of a coherent one too.
  const bool is_nontemporal = syntax.Has("slc");
  const bool is_volatile = binding.isa == Isa::kRdna3 && syntax.Has("dlc");
  const bool coherent = TakeCachePolicy(syntax);
  const bool invalidates = HasName(kInvalidations, syntax.name);
  if (invalidates || name == "wbl2") {
    binding.instruction.depends_on_order = binding.instruction.invalidates = invalidates;
    return [invalidates, isa = binding.isa](Wave& wave) {
      ++wave.worker->fences;
      if (wave.order != nullptr) wave.order->Fence(wave.number, /*writes_back=*/!invalidates);
      if (isa != Isa::kRdna3)
        wave.pending.Issue(Queue::kVectorMemory, {}, MaxInFlight(Queue::kVectorMemory, isa));
    };
  }
  const std::optional<Access> kind = ConsumeAccess(name);
  if (!kind) return {};
  VectorAccess access = {binding.isa, *addressing, *kind};
  access.to_lds = kind == Access::kRead && (ConsumePrefix(name, "lds_") || syntax.Flag("lds"));
  if (kind == Access::kAtomic) {
    access.atomic = Atomic::Parse(name);
    if (!access.atomic) return {};
    access.transfer.bytes = access.atomic->bytes;
  } else if (const std::optional<Transfer> transfer = Transfer::Parse(name, binding.isa)) {
    access.transfer = *transfer;
  } else {
    return {};
  }
  access.is_strong = access.atomic || ((coherent || is_volatile) && !is_nontemporal);
  access.immediate = syntax.Number("offset");
  access.has_index = syntax.Flag("idxen");
  access.has_offset = syntax.Flag("offen");
  binding.loads = kind == Access::kRead && !access.to_lds;
  if (!access.atomic && !access.to_lds) {
    const bool data_is_first = binding.loads || addressing == Addressing::kBuffer;
    access.transfer.Narrow(*kind, syntax.operands.at(data_is_first ? 0 : 1));
  }
  TakeMemoryOperands(syntax.operands, binding.loads || (access.atomic && atomic_returns), access);
  binding.instruction.depends_on_order = access.is_strong || (coherent && kind == Access::kRead);
  binding.instruction.writes_memory = kind != Access::kRead && addressing != Addressing::kScratch;
  binding.loads |= access.atomic && atomic_returns && addressing != Addressing::kBuffer;
  return access;
}

}  // namespace kernelgate::sim
