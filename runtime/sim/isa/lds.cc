// Loads, stores and atomics of shared memory: the DS encoding. cross_lane.cc has its shuffles.

#include <cstring>

#include "kernelgate/runtime/sim/isa/atomics.h"
#include "kernelgate/runtime/sim/isa/happens_before.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/isa/memory_access.h"

namespace kernelgate::sim {
namespace {

void LocateInLds(const Wave& wave, const Operand& address, U32 offset, MemoryAccess& lanes) {
  // The addtid forms have no address register.
  const bool by_lane = address.count == 0;
  for (const int lane : LanesOf(wave.exec())) {
    lanes.Shared(
        lane, offset + (by_lane ? (wave.s[kM0] & 0xffff) + 4 * lane : wave.v[address.first][lane]));
  }
  lanes.Issue();
}

// It has one part, or two with an offset each.
struct LdsTransfer {
  Access access;
  Transfer transfer;
  Operand address = {};
  int parts = 1;
  U32 offsets[2] = {};
  int registers[2] = {};

  void operator()(Wave& wave) const {
    // Both addresses are read before the first load can overwrite their register.
    MemoryAccess lanes[2] = {{wave, access, transfer.bytes}, {wave, access, transfer.bytes}};
    for (int i = 0; i < parts; ++i) LocateInLds(wave, address, offsets[i], lanes[i]);
    for (int i = 0; i < parts; ++i) {
      access == Access::kRead ? lanes[i].Load(transfer, registers[i])
                              : lanes[i].Store(transfer, registers[i]);
    }
  }
};

// A group of lanes reads rows of 16 elements, and each lane then holds one column.
struct Transpose {
  std::string_view names;
  int bits, rows;
  // This is the lane that has read the start of a row of the group.
  int (*lane_of_row)(int group, int row);
};

// The ISA document gives no lanes. Those of 4 and 6 bits are as in AMD's simulator, rocjitsu.
constexpr Transpose kTransposes[] = {
    {"b16", 16, 4, [](int group, int row) { return 16 * group + 4 * row; }},
    {"b8", 8, 8, [](int group, int row) { return 16 * group + 2 * row; }},
    {"b6", 6, 16,
     [](int group, int row) { return group / 2 * 32 + group % 2 * 4 + row / 4 * 8 + row % 4; }},
    {"b4", 4, 16,
     [](int group, int row) { return group / 2 * 32 + group % 2 * 8 + row / 8 * 16 + row % 8; }},
};

void ApplyTranspose(const Transpose& transpose, Wave& wave, int first) {
  const int bits = transpose.bits, rows = transpose.rows;
  std::memcpy(wave.v[kVectorRegisters], wave.v[first], rows * bits / 32 * sizeof(wave.v[0]));
  for (const int lane : LanesOf(wave.exec())) {
    for (int row = 0, column = lane % 16; row < rows; ++row) {
      const int source = transpose.lane_of_row(lane / 16, row) + column / rows;
      wave.WriteField(first, lane, row * bits, bits,
                      wave.ReadField(kVectorRegisters, source, column % rows * bits, bits));
    }
  }
}

Semantics BindLdsTransfer(Binding& binding, Access access, std::string_view name) {
  Syntax& syntax = binding.syntax;
  const std::vector<Operand>& operands = syntax.operands;
  const bool two = ConsumePrefix(name, "2") || ConsumePrefix(name, "_2addr");
  const bool strided = ConsumePrefix(name, "st64") || ConsumePrefix(name, "_stride64");
  const bool by_lane = ConsumePrefix(name, "_addtid");
  const Transpose* transpose = nullptr;
  if (const size_t at = name.find("_tr_"); at != std::string_view::npos) {
    transpose = FindRow(kTransposes, name.substr(at + 4));
    if (transpose != nullptr) name = name.substr(0, at);
  }
  const std::optional<Transfer> transfer = Transfer::Parse(name, binding.isa);
  if (!transfer) return {};
  const bool reads = binding.loads = access == Access::kRead;
  transfer->Narrow(access, syntax.operands.at(reads || by_lane ? 0 : 1));
  LdsTransfer move = {access, *transfer, by_lane ? Operand() : operands.at(reads ? 1 : 0),
                      two ? 2 : 1};
  for (int i = 0; i < move.parts; ++i) {
    move.offsets[i] = static_cast<U32>(two ? syntax.Number(i == 0 ? "offset0" : "offset1") *
                                                 transfer->bytes * (strided ? 64 : 1)
                                           : syntax.Number("offset"));
    move.registers[i] = reads ? operands[0].first + i * transfer->bytes / 4
                              : operands.at(by_lane ? 0 : 1 + i).first;
  }
  if (transpose == nullptr) return move;
  return [move, transpose](Wave& wave) {
    move(wave);
    ApplyTranspose(*transpose, wave, move.registers[0]);
  };
}

Semantics BindLdsAtomic(Binding& binding, std::string name) {
  const size_t returns_at = name.find("_rtn");
  if (returns_at != std::string::npos) name.erase(returns_at, 4);
  const std::optional<Atomic> atomic = Atomic::Parse(name);
  if (!atomic) return {};
  binding.loads = returns_at != std::string::npos;
  const std::vector<Operand>& operands = binding.syntax.operands;
  const Operand to = binding.loads ? operands.at(0) : Operand(),
                address = operands.at(binding.loads);
  Operand data = operands.at(binding.loads + 1), second = operands.back();
  // On gfx9, the value to compare with comes first.
  if (name.starts_with("cmpst_")) std::swap(data, second);
  return [=, offset = static_cast<U32>(binding.syntax.Number("offset"))](Wave& wave) {
    MemoryAccess lanes(wave, Access::kAtomic, atomic->bytes);
    LocateInLds(wave, address, offset, lanes);
    for (const int lane : LanesOf(wave.exec())) {
      wave.WriteLane(
          to, lane,
          atomic->Apply(lanes.where(lane), wave.ReadLane(data, lane), wave.ReadLane(second, lane)));
    }
  };
}

// The operand is the number of waves that meet, less one.
Semantics BindGridBarrier(Binding& binding) {
  binding.syntax.Flag("gds");
  binding.instruction.depends_on_order = true;
  if (binding.syntax.name == "ds_gws_init")
    return [](Wave& wave) { wave.worker->grid_arrivals = 0; };
  return [others = binding.syntax.operands.at(0)](Wave& wave) {
    U64& arrivals = wave.worker->grid_arrivals;
    if (!wave.grid_barrier) {
      if (wave.order != nullptr) wave.order->ReachGridBarrier(wave.number);
      const U64 waves = wave.ReadLane(others, std::countr_zero(wave.exec()) % kLanes) + 1;
      wave.grid_barrier = (arrivals++ / waves + 1) * waves;
    }
    if (arrivals < *wave.grid_barrier) {
      wave.state = Wave::kRetrying;
    } else {
      wave.grid_barrier.reset();
      if (wave.order != nullptr) wave.order->LeaveGridBarrier(wave.number);
    }
  };
}

Semantics BindLdsOperation(Binding& binding, std::string_view name) {
  if (ConsumePrefix(name, "read") || ConsumePrefix(name, "load"))
    return BindLdsTransfer(binding, Access::kRead, name);
  if (!name.starts_with("storexchg") &&
      (ConsumePrefix(name, "write") || ConsumePrefix(name, "store"))) {
    return BindLdsTransfer(binding, Access::kWrite, name);
  }
  if (name == "gws_init" || name == "gws_barrier") return BindGridBarrier(binding);
  if (name == "nop") return [](Wave&) {};
  return BindLdsAtomic(binding, std::string(name));
}

}  // namespace

Semantics BindLds(Binding& binding) {
  std::string_view name = binding.syntax.name;
  if (!ConsumePrefix(name, "ds_")) return {};
  Semantics operation = BindLdsOperation(binding, name);
  if (!operation) return {};
  return [operation = std::move(operation),
          to = binding.loads ? binding.syntax.operands[0] : Operand(),
          limit = MaxInFlight(Queue::kLds, binding.isa)](Wave& wave) {
    operation(wave);
    wave.pending.Issue(Queue::kLds, wave.exec() == 0 ? Operand() : to, limit);
  };
}

}  // namespace kernelgate::sim
