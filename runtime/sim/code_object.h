// A code object in device memory. Its instructions are decoded when a wave first reaches them.

#ifndef KERNELGATE_RUNTIME_SIM_CODE_OBJECT_H_
#define KERNELGATE_RUNTIME_SIM_CODE_OBJECT_H_

#include <elf.h>

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "kernelgate/runtime/sim/address_space.h"
#include "kernelgate/runtime/sim/isa/instruction.h"
#include "kernelgate/runtime/sim/kernel.h"
#include "kernelgate/runtime/sim/metadata.h"

namespace kernelgate::sim {

// Its functions throw Unsupported, and are for one thread at a time.
class CodeObject {
 public:
  // It is for the current chip. The image is as for ChooseCodeObject, and is not needed afterwards.
  CodeObject(const char* image, AddressSpace& memory);

  const Chip& chip() const { return chip_; }
  // Empty for hand-written assembly.
  const std::string& compiler() const { return compiler_; }

  // Null if there is none.
  Kernel* FindKernel(std::string_view name);
  std::optional<Span> FindVariable(std::string_view name) const;

  // Throws Fault if the address is not in its code.
  Instruction& InstructionAt(uint64_t address, int wave_size);
  // If this is false, all that the kernel can reach has been decoded.
  bool DependsOnOrder(Kernel& kernel);
  // Whether it has a loop of only plain loads and a fence, as where rocBLAS waits for a flag that
  // is neither atomic nor volatile.
  bool PollsPlainly(Kernel& kernel);
  // Such as "0x1a0c: global_load_dword v1, v[0:1], off (scan.hip:12)", for a decoded instruction.
  // The address is the one that llvm-objdump shows.
  std::string Describe(uint64_t address) const;

 private:
  // Visits all that follows an instruction, once each. A visit returns whether to go on from there.
  template <typename Visit>
  void Walk(Instruction& start, int wave_size, Visit visit);
  bool MayLeaveCode(const Instruction& instruction) const;

  void LoadSegments(const char* file, AddressSpace& memory);
  void ReadSections(const char* file);
  void ReadNotes(std::string_view notes);
  void Relocate(const Elf64_Rela& relocation, const Elf64_Sym* symbols, const char* names);

  const Chip& chip_ = CurrentChip();
  std::string compiler_;
  // The whole file is kept if it has line tables.
  std::string file_with_lines_;
  std::unique_ptr<char[]> storage_;
  char* base_ = nullptr;
  Span code_;
  std::list<ScopedRegion> regions_;
  std::unordered_map<std::string_view, Span> symbols_;
  KernelReaders readers_;
  std::map<std::string, Kernel, std::less<>> kernels_;
  std::unordered_map<uint64_t, Instruction> instructions_;
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_CODE_OBJECT_H_
