#include "kernelgate/runtime/emu/fiber.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstddef>

#include "kernelgate/runtime/emu/machine.h"

#if !defined(__x86_64__)
#error "The emulator's context switch is written for x86-64."
#endif

// Saves the registers that the System V ABI has a callee preserve.
asm(R"(
  .pushsection .text
  .globl kernelgate_emu_switch_context
  .type kernelgate_emu_switch_context, @function
  .p2align 4
kernelgate_emu_switch_context:
  pushq %rbp
  pushq %rbx
  pushq %r12
  pushq %r13
  pushq %r14
  pushq %r15
  movq %rsp, (%rdi)
  movq %rsi, %rsp
  popq %r15
  popq %r14
  popq %r13
  popq %r12
  popq %rbx
  popq %rbp
  ret
  .size kernelgate_emu_switch_context, . - kernelgate_emu_switch_context
  .popsection
)");

namespace kernelgate::emu::internal {
namespace {

constexpr int kSavedRegisters = 6;
constexpr size_t kGuardBytes = 64 << 10;
constexpr size_t kStackBytes = 260 << 10;
constexpr size_t kSlotBytes = kGuardBytes + kStackBytes;

char* stacks = nullptr;
int usable_stacks = 0;

char* TopOf(int index) {
  // Tops at one offset in their pages would all compete for the same few cache sets.
  const size_t stagger = index * size_t{7 * 64} % 4096;
  return stacks + (index + 1) * kSlotBytes - stagger;
}

}  // namespace

bool ReserveStacks(int count) {
  if (stacks == nullptr) {
    void* mapping = mmap(nullptr, kMaxBlockThreads * kSlotBytes, PROT_NONE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED) return false;
    stacks = static_cast<char*>(mapping);
  }
  for (; usable_stacks < count; ++usable_stacks) {
    char* stack = stacks + usable_stacks * kSlotBytes + kGuardBytes;
    if (mprotect(stack, kStackBytes, PROT_READ | PROT_WRITE) != 0) return false;
  }
  return true;
}

Span AllStacks() { return {AddressOf(stacks), kMaxBlockThreads * kSlotBytes}; }

Context NewContext(int index, void (*entry)()) {
  void** top = reinterpret_cast<void**>(TopOf(index));
  *--top = nullptr;  // The return address of `entry`, which ends a backtrace.
  *--top = reinterpret_cast<void*>(entry);
  top -= kSavedRegisters;
  std::fill_n(top, kSavedRegisters, nullptr);
  return top;
}

Span UsedStack(int index, Context context) {
  return {AddressOf(context), AddressOf(TopOf(index)) - AddressOf(context)};
}

}  // namespace kernelgate::emu::internal
