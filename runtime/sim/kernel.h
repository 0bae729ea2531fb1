// A kernel of a loaded code object. LLVM's "User Guide for AMDGPU Backend" gives the formats.

#ifndef KERNELGATE_RUNTIME_SIM_KERNEL_H_
#define KERNELGATE_RUNTIME_SIM_KERNEL_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kernelgate::sim {

class CodeObject;

struct KernelDescriptor {
  uint32_t shared_bytes;
  uint32_t private_bytes;
  uint32_t kernarg_bytes;
  uint32_t reserved0;
  int64_t entry_offset;
  uint32_t reserved1[5];
  uint32_t rsrc3, rsrc1, rsrc2;
  uint16_t properties;
  uint16_t kernarg_preload;
  uint32_t reserved2;

  int wave_size() const { return (properties >> 10 & 1) != 0 ? 32 : 64; }
  bool uses_dynamic_stack() const { return (properties >> 11 & 1) != 0; }
};
static_assert(sizeof(KernelDescriptor) == 64);

struct KernelArgument {
  // Such as "by_value" or "hidden_block_count_x".
  std::string kind;
  uint32_t offset;
  uint32_t bytes;
};

struct Kernel {
  CodeObject* code_object;
  std::string symbol;
  uint64_t descriptor_address;
  KernelDescriptor descriptor;
  std::vector<KernelArgument> arguments;
  uint32_t max_block_threads;
  uint32_t registers;
  // Whether the order of its blocks can matter. It is found when a launch first needs to know.
  std::optional<bool> depends_on_order = {};
  std::optional<bool> polls_plainly = {};

  // The compiler puts code before the entry for firmware that cannot preload arguments.
  uint64_t entry() const {
    return descriptor_address + descriptor.entry_offset +
           (descriptor.kernarg_preload != 0 ? 256 : 0);
  }
};

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_KERNEL_H_
