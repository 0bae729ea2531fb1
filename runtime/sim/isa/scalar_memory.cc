// Loads, stores and atomics of the scalar unit: the SMEM encoding.

#include "kernelgate/runtime/sim/isa/atomics.h"
#include "kernelgate/runtime/sim/isa/buffer.h"
#include "kernelgate/runtime/sim/isa/global_history.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/isa/memory_access.h"

namespace kernelgate::sim {
namespace {

struct ScalarAccess {
  Isa isa;
  Access access;
  Operand data, base, offset;
  I64 immediate;
  int bytes = 0;
  std::optional<Atomic> atomic = {};
  bool returns = false, acquires = false;

  // These are an atomic's operands.
  Operand Value() const { return {Operand::kScalar, data.first, bytes / 4}; }
  Operand Second() const {
    return {Operand::kScalar, data.first + data.count - Value().count, Value().count};
  }

  // Returns the bytes to use, which a shadow may replace by an old value.
  char* Record(const Wave& wave, Span span) const {
    GlobalHistory* history = wave.global_history;
    if (history == nullptr || wave.worker->recent.kind == Region::kConstants) return span.data();
    wave.worker->polls += acquires;
    const Footprint::Use use = access != Access::kRead ? Footprint::kAtomic
                               : acquires              ? Footprint::kPolled
                                                       : Footprint::kRead;
    const Site site = {wave.worker->instruction, static_cast<U64>(wave.number)};
    GlobalHistory::Recorder recorder(
        *history, {use, site, acquires, atomic.has_value(), /*is_uniform=*/bytes <= 8});
    const bool reads = access == Access::kRead;
    const auto keeps = [&](const char* value) {
      return reads ||
             (atomic && atomic->ChangedBytes(value, wave.Read(Value()), wave.Read(Second())) == 0);
    };
    const bool changes = !keeps(span.data());
    if (wave.order != nullptr && span.bytes <= StaleReads::kMaxBytes) {
      if (char* old = recorder.Intercept(0, span, changes, keeps)) return old;
    }
    const int used = static_cast<int>(reads ? std::min<size_t>(span.bytes, 4) : span.bytes);
    recorder.Add(span.begin, used, changes ? LowBits(used) : 0);
    recorder.Finish();
    return span.data();
  }

  void Count(Worker& worker, U64 address, int moved) const {
    // Arguments and constant tables are not global memory, here or in the emulator.
    if (worker.recent.kind == Region::kConstants) return;
    if (access != Access::kWrite) worker.counts.global_bytes_read += moved;
    if (access != Access::kRead) worker.counts.global_bytes_written += moved;
    if (worker.cost_model == nullptr) return;
    const U64 sector = worker.cost_model->sector_bytes;
    ++worker.counts.global_requests;
    worker.counts.global_sectors += (address + moved - 1) / sector - address / sector + 1;
  }

  void operator()(Wave& wave) const {
    Worker& worker = *wave.worker;
    const U64 distance = wave.Read(offset, true) + immediate;
    U64 address = wave.Pair(base.first) + distance;
    int moved = bytes;
    if (base.count == 4) {
      const BufferDescriptor buffer(wave, base, isa);
      address = buffer.base + distance;
      moved = BufferDescriptor::BytesInRange(distance, bytes,
                                             U64{buffer.records} * std::max(buffer.stride, 1U));
    }
    address &= ~U64{3};
    // The compiler widens a load past the end of its object, so only its start is checked.
    const bool reads = access == Access::kRead;
    char* where = moved == 0 ? nullptr : GlobalBytes(worker, access, address, reads ? 1 : moved);
    if (where != nullptr) {
      moved = static_cast<int>(std::min<U64>(moved, worker.recent.span.end() - address));
      Count(worker, address, moved);
      where = Record(wave, {address, static_cast<size_t>(moved)});
    }
    U32* registers = &wave.s[data.first];
    if (atomic) {
      const U64 old = atomic->Apply(where, wave.Read(Value()), wave.Read(Second()));
      if (returns) wave.Write(Value(), old);
    } else if (reads) {
      std::fill_n(registers, data.count, 0);
      if (where != nullptr && data.count > 0) std::memcpy(registers, where, moved);
    } else if (where != nullptr) {
      std::memcpy(where, registers, moved);
    }
    wave.pending.Issue(Queue::kScalarMemory, returns ? data : Operand(), 0);
  }
};

}  // namespace

Semantics BindScalarMemory(Binding& binding) {
  Syntax& syntax = binding.syntax;
  std::string_view name = syntax.name;
  if (!ConsumePrefix(name, "s_") || syntax.operands.size() != 3) return {};
  ConsumePrefix(name, "buffer_");
  const std::optional<Access> kind = ConsumeAccess(name);
  if (!kind) return {};
  ScalarAccess access = {binding.isa,        *kind,
                         syntax.operands[0], syntax.operands[1],
                         syntax.operands[2], syntax.Number("offset")};
  const bool coherent = syntax.Flag("glc");
  syntax.Flag("dlc");
  if (kind == Access::kAtomic) {
    access.atomic = Atomic::Parse(name);
    if (access.atomic) access.bytes = access.atomic->bytes;
  } else if (const std::optional<Transfer> transfer = Transfer::Parse(name, binding.isa)) {
    access.bytes = transfer->bytes;
  }
  if (access.bytes == 0) return {};
  access.returns = kind == Access::kRead || (access.atomic && coherent);
  access.acquires = access.returns && coherent;
  binding.instruction.depends_on_order = coherent || kind != Access::kRead;
  return access;
}

}  // namespace kernelgate::sim
