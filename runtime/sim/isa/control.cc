// Branches, calls, waits, barriers and the hardware registers.

#include <string>

#include "kernelgate/runtime/sim/isa/bits.h"
#include "kernelgate/runtime/sim/isa/happens_before.h"
#include "kernelgate/runtime/sim/isa/instruction.h"

namespace kernelgate::sim {
namespace {

struct BranchRow {
  std::string_view names;
  bool (*taken)(const Wave&);
};

constexpr BranchRow kBranches[] = {
    {"s_branch s_call_b64", [](const Wave&) { return true; }},
    {"s_cbranch_scc0", [](const Wave& wave) { return !wave.scc; }},
    {"s_cbranch_scc1", [](const Wave& wave) { return wave.scc; }},
    {"s_cbranch_vccz", [](const Wave& wave) { return wave.vcc() == 0; }},
    {"s_cbranch_vccnz", [](const Wave& wave) { return wave.vcc() != 0; }},
    {"s_cbranch_execz", [](const Wave& wave) { return wave.exec() == 0; }},
    {"s_cbranch_execnz", [](const Wave& wave) { return wave.exec() != 0; }},
    // No debugger is attached.
    {"s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user",
     [](const Wave&) { return false; }},
};

// These change only timing, caches or counters that guard no register.
constexpr std::string_view kHints =
    "s_nop s_setprio s_clause s_delay_alu s_wakeup s_inst_prefetch s_set_inst_prefetch_distance "
    "s_waitcnt_depctr s_waitcnt_expcnt s_icache_inv s_dcache_inv s_dcache_inv_vol "
    "s_dcache_wb s_dcache_wb_vol s_gl1_inv s_incperflevel s_decperflevel s_ttracedata v_nop "
    "v_pipeflush buffer_gl0_inv";

constexpr uint32_t kNoWait = ~0U;

Semantics WaitCount(uint32_t vector_memory, uint32_t lgkm, bool covers_stores = false) {
  return [=](Wave& wave) {
    if (wave.order != nullptr && covers_stores) wave.order->Wait(wave.number);
    wave.pending.Wait(Queue::kVectorMemory, vector_memory);
    wave.pending.Wait(Queue::kLds, lgkm);
    if (lgkm == 0) wave.pending.Wait(Queue::kScalarMemory, 0);
  };
}

Semantics Enter(Wave::State state) {
  return [state](Wave& wave) { wave.state = state; };
}

Semantics SetMode(U32 offset, U32 width, Operand source) {
  const auto mask = static_cast<U32>(LowBits(width) << offset);
  return
      [=](Wave& wave) { wave.mode = (wave.mode & ~mask) | (wave.Read(source) << offset & mask); };
}

Semantics HardwareRegister(Syntax& syntax) {
  const std::string text = syntax.Text("hwreg");
  const std::vector<std::string_view> parts = Split(text, ", ");
  if (parts.empty()) return {};
  const U32 offset = parts.size() == 3 ? std::stoi(std::string(parts[1])) : 0;
  const U32 width = parts.size() == 3 ? std::stoi(std::string(parts[2])) : 32;
  const Operand operand = syntax.operands.at(0);
  const bool reads = syntax.name == "s_getreg_b32";
  const auto read = [=](U32 (*value)(const Wave&)) -> Semantics {
    return [=](Wave& wave) { wave.Write(operand, BitField(value(wave), offset, width)); };
  };
  if (parts[0] == "HW_REG_MODE") {
    return reads ? read([](const Wave& wave) { return wave.mode; })
                 : SetMode(offset, width, operand);
  }
  if (reads && parts[0] == "HW_REG_SH_MEM_BASES") {
    return read([](const Wave&) -> U32 { return kSharedAperture >> 32 | kPrivateAperture >> 48; });
  }
  if (reads && parts[0] == "HW_REG_SHADER_CYCLES") {
    return read([](const Wave& wave) -> U32 { return wave.instructions & LowBits(20); });
  }
  throw Unsupported{"the simulator lacks " + syntax.name + " of " + text};
}

// M0 holds the index in its low byte, and the operands that it applies to in bits 12 to 15.
Semantics IndexRegisters(Syntax& syntax) {
  if (syntax.name == "s_set_gpr_idx_off") return [](Wave& wave) { wave.indexed_operands = 0; };
  const bool starts = syntax.name.ends_with("_on");
  const std::string names = syntax.Text("gpr_idx");
  U32 operands = 0, bit = 1;
  for (const char* name : {"SRC0", "SRC1", "SRC2", "DST"}) {
    if (names.find(name) != std::string::npos) operands |= bit;
    bit *= 2;
  }
  const U32 replaced = starts ? 0xf0ff : syntax.name.ends_with("_idx") ? 0xff : 0xf000;
  const Operand index = syntax.operands.empty() ? Operand() : syntax.operands[0];
  return [=](Wave& wave) {
    wave.s[kM0] =
        (wave.s[kM0] & ~replaced) | ((operands << 12 | (wave.Read(index) & 0xff)) & replaced);
    if (starts || wave.indexed_operands != 0) wave.indexed_operands = wave.s[kM0] >> 12 & 15;
  };
}

}  // namespace

Semantics BindControl(Binding& binding) {
  Syntax& syntax = binding.syntax;
  Instruction& instruction = binding.instruction;
  const std::string name = syntax.name;
  if (!name.starts_with("s_") && !HasName(kHints, name)) return {};
  const Operand first = syntax.operands.empty() ? Operand() : syntax.operands.front();
  const Operand last = syntax.operands.empty() ? Operand() : syntax.operands.back();
  const uint64_t end = instruction.end;
  const std::string message = syntax.Text("sendmsg");
  if (HasName(kHints, name) || (name == "s_sendmsg" && message == "MSG_DEALLOC_VGPRS")) {
    syntax = Syntax(name);
    return [](Wave&) {};
  }
  if (const BranchRow* row = FindRow(kBranches, name)) {
    instruction.target_address = end + 4 * BitField<I64>(static_cast<I64>(last.bits), 0, 16);
    instruction.falls_through = name != "s_branch";
    return [row, first, end](Wave& wave) {
      wave.Write(first, end);
      if (row->taken(wave)) wave.state = Wave::kBranching;
    };
  }
  if (name == "s_getpc_b64") return [=](Wave& wave) { wave.Write(first, end); };
  if (HasName("s_setpc_b64 s_swappc_b64", name)) {
    const bool calls = name == "s_swappc_b64";
    instruction.falls_through = calls;
    // The code that it jumps to is not known yet, and may have atomics.
    instruction.depends_on_order = true;
    return [=](Wave& wave) {
      wave.jump_address = wave.Read(last, true);
      if (calls) wave.Write(first, end);
      wave.state = Wave::kJumping;
    };
  }
  if (name == "s_waitcnt") {
    syntax.Flag("expcnt");
    const U32 vector_memory = syntax.Number("vmcnt", kNoWait);
    return WaitCount(vector_memory, syntax.Number("lgkmcnt", kNoWait),
                     vector_memory != kNoWait && binding.isa != Isa::kRdna3);
  }
  if (name == "s_waitcnt_vscnt") return WaitCount(kNoWait, kNoWait, /*covers_stores=*/true);
  if (first.kind == Operand::kNull) {
    if (name == "s_waitcnt_vmcnt") return WaitCount(last.bits, kNoWait);
    if (name == "s_waitcnt_lgkmcnt") return WaitCount(kNoWait, last.bits);
  }
  if (name == "s_barrier") return Enter(Wave::kAtBarrier);
  if (name == "s_sleep" || (name == "s_sendmsg" && message == "MSG_INTERRUPT")) {
    instruction.depends_on_order = true;
    return Enter(Wave::kSleeping);
  }
  if (name.starts_with("s_set_gpr_idx_")) return IndexRegisters(syntax);
  if (name == "s_endpgm") {
    instruction.falls_through = false;
    return Enter(Wave::kEnded);
  }
  if (HasName("s_trap s_sethalt s_code_end", name)) {
    instruction.falls_through = false;
    return [](Wave&) { throw Fault{"the kernel trapped"}; };
  }
  if (HasName("s_memtime s_memrealtime", name) ||
      (name == "s_sendmsg_rtn_b64" && message == "MSG_RTN_GET_REALTIME")) {
    return [=](Wave& wave) {
      wave.Write(first, wave.instructions);
      wave.pending.Issue(Queue::kScalarMemory, first, 0);
    };
  }
  if (name == "s_round_mode") return SetMode(0, 4, first);
  if (name == "s_denorm_mode") return SetMode(4, 4, first);
  if (HasName("s_getreg_b32 s_setreg_b32 s_setreg_imm32_b32", name))
    return HardwareRegister(syntax);
  return {};
}

}  // namespace kernelgate::sim
