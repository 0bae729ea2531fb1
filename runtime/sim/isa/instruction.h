// A decoded instruction, and the families that give it its meaning.

#ifndef KERNELGATE_RUNTIME_SIM_ISA_INSTRUCTION_H_
#define KERNELGATE_RUNTIME_SIM_ISA_INSTRUCTION_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/runtime/sim/chip.h"
#include "kernelgate/runtime/sim/isa/syntax.h"
#include "kernelgate/runtime/sim/isa/wave.h"

namespace kernelgate::sim {

// It throws Fault or Unsupported.
using Semantics = std::function<void(Wave&)>;

struct Instruction {
  Semantics execute;
  // The registers that no load may still be writing.
  std::vector<Operand> uses;
  // The count of its class. Matrix and memory instructions count themselves, and waits are free.
  uint64_t Counts::* count = nullptr;
  // These are null until they are decoded.
  Instruction* next = nullptr;
  Instruction* target = nullptr;

  uint64_t address = 0;
  uint64_t end = 0;
  uint32_t first_word = 0;
  std::optional<uint64_t> target_address;
  bool falls_through = true;
  // Whether its result can depend on the order in which blocks run.
  bool depends_on_order = false;
  // Whether it invalidates a cache, and whether it is a store or an atomic of vector memory.
  bool invalidates = false, writes_memory = false;
  std::string text;
};

// Fills in an instruction that has its text and addresses. Returns false if the simulator lacks it,
// and then it throws Unsupported when it is executed.
bool Bind(Instruction& instruction, Isa isa);

struct Binding {
  Syntax syntax;
  Isa isa;
  Instruction& instruction;
  // Whether the first operand only receives a load. It may follow another load to those registers.
  bool loads = false;
};

// Each returns an empty function for an instruction that is not of its family.
Semantics BindScalar(Binding& binding);
Semantics BindControl(Binding& binding);
Semantics BindVector(Binding& binding);
Semantics BindSmallConversion(Binding& binding);
Semantics BindCrossLane(Binding& binding);
Semantics BindMatrix(Binding& binding);
Semantics BindScalarMemory(Binding& binding);
Semantics BindVectorMemory(Binding& binding);
Semantics BindLds(Binding& binding);

// The row of a table whose `names`, which are separated by spaces, include `name`; or null.
bool HasName(std::string_view names, std::string_view name);
template <typename Table>
auto FindRow(const Table& table, std::string_view name) -> decltype(&*std::begin(table)) {
  for (const auto& row : table) {
    if (HasName(row.names, name)) return &row;
  }
  return nullptr;
}

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_ISA_INSTRUCTION_H_
