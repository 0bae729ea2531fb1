// The functions that GCC calls from code compiled with -fsanitize=thread,alignment. The sanitizers'
// own libraries are not linked.

#include <cstddef>
#include <cstdint>

#include "hip/emu/atomics.h"
#include "kernelgate/runtime/emu/access.h"
#include "kernelgate/runtime/emu/block.h"
#include "kernelgate/runtime/emu/fiber.h"

namespace {

namespace internal = kernelgate::emu::internal;
using internal::Access;
using internal::Form;
using internal::Semantics;

// Once inlined, these see the hook's return address.
template <Access kAccess, class T>
[[gnu::always_inline]] inline T* Note(T* address, size_t bytes, Form form = Form::kWhole,
                                      Semantics semantics = Semantics::kPlain) {
  internal::Touch<kAccess>(address, bytes, KERNELGATE_EMU_RETURN_ADDRESS, form, semantics);
  return address;
}

template <Access kAccess, class T>
[[gnu::always_inline]] inline T* NoteVolatile(T* address, size_t bytes) {
  return Note<kAccess>(address, bytes, Form::kWhole, Semantics::kVolatile);
}

// An atomic with release semantics is a fence and then a relaxed one.
void FenceIfReleasing(int order) {
  if (order == __ATOMIC_RELEASE || order == __ATOMIC_ACQ_REL || order == __ATOMIC_SEQ_CST) {
    internal::Fence(/*beyond_block=*/true);
  }
}

// `apply` makes the atomic at the address that it is given.
template <class T, class Apply>
[[gnu::always_inline]] inline auto Modify(volatile T* address, int order, Apply apply) {
  FenceIfReleasing(order);
  const auto function = [&apply](T value) {
    apply(&value);
    return value;
  };
  const internal::Modification modification = internal::ModificationBy<T>(function);
  internal::Touch<Access::kAtomic>(address, sizeof(T), KERNELGATE_EMU_RETURN_ADDRESS, Form::kWhole,
                                   Semantics::kPlain, &modification);
  return apply(address);
}

// Laid out by the compiler.
struct TypeMismatch {
  const char* file;
  uint32_t line;
  uint32_t column;
  const void* type;
  uint8_t log2_alignment;
};

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
extern "C" {

void __tsan_init() {}
void __tsan_vptr_update(void* address, void* /*value*/) {
  Note<Access::kWrite>(address, sizeof(void*));
}
void __tsan_read_range(void* address, size_t bytes) {
  Note<Access::kRead>(address, bytes, Form::kInPieces);
}
void __tsan_write_range(void* address, size_t bytes) {
  Note<Access::kWrite>(address, bytes, Form::kInPieces);
}

#define KG_ACCESS_HOOKS(bytes)                                                                     \
  void __tsan_read##bytes(void* address) { Note<Access::kRead>(address, bytes); }                  \
  void __tsan_write##bytes(void* address) { Note<Access::kWrite>(address, bytes); }                \
  void __tsan_volatile_read##bytes(void* address) { NoteVolatile<Access::kRead>(address, bytes); } \
  void __tsan_volatile_write##bytes(void* address) { NoteVolatile<Access::kWrite>(address, bytes); }

KG_ACCESS_HOOKS(1)
KG_ACCESS_HOOKS(2)
KG_ACCESS_HOOKS(4)
KG_ACCESS_HOOKS(8)
KG_ACCESS_HOOKS(16)

// The compiler replaces atomics with these, also in a device file's host code, so they are real.
void __tsan_atomic_thread_fence(int /*order*/) {
  internal::Fence(/*beyond_block=*/true);
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
}
void __tsan_atomic_signal_fence(int /*order*/) {}

#define KG_UPDATE_HOOK(bits, name, builtin)                                      \
  uint##bits##_t __tsan_atomic##bits##_##name(volatile uint##bits##_t* address,  \
                                              uint##bits##_t value, int order) { \
    return Modify(address, order, [value](volatile uint##bits##_t* at) {         \
      return builtin(at, value, __ATOMIC_SEQ_CST);                               \
    });                                                                          \
  }

#define KG_COMPARE_HOOK(bits, name)                                                             \
  bool __tsan_atomic##bits##_##name(volatile uint##bits##_t* address, uint##bits##_t* expected, \
                                    uint##bits##_t value, int order, int) {                     \
    const uint##bits##_t wanted = *expected;                                                    \
    const uint##bits##_t old = Modify(address, order, [=](volatile uint##bits##_t* at) {        \
      return __sync_val_compare_and_swap(at, wanted, value);                                    \
    });                                                                                         \
    if (old != wanted) *expected = old;                                                         \
    return old == wanted;                                                                       \
  }

#define KG_ATOMIC_HOOKS(bits)                                                              \
  uint##bits##_t __tsan_atomic##bits##_load(const volatile uint##bits##_t* address, int) { \
    NoteVolatile<Access::kRead>(address, bits / 8);                                        \
    return __atomic_load_n(address, __ATOMIC_SEQ_CST);                                     \
  }                                                                                        \
  void __tsan_atomic##bits##_store(volatile uint##bits##_t* address, uint##bits##_t value, \
                                   int order) {                                            \
    FenceIfReleasing(order);                                                               \
    Note<Access::kAtomic>(address, bits / 8);                                              \
    __atomic_store_n(address, value, __ATOMIC_SEQ_CST);                                    \
  }                                                                                        \
  KG_UPDATE_HOOK(bits, exchange, __atomic_exchange_n)                                      \
  KG_UPDATE_HOOK(bits, fetch_add, __atomic_fetch_add)                                      \
  KG_UPDATE_HOOK(bits, fetch_sub, __atomic_fetch_sub)                                      \
  KG_UPDATE_HOOK(bits, fetch_and, __atomic_fetch_and)                                      \
  KG_UPDATE_HOOK(bits, fetch_or, __atomic_fetch_or)                                        \
  KG_UPDATE_HOOK(bits, fetch_xor, __atomic_fetch_xor)                                      \
  KG_UPDATE_HOOK(bits, fetch_nand, __atomic_fetch_nand)                                    \
  KG_COMPARE_HOOK(bits, compare_exchange_strong)                                           \
  KG_COMPARE_HOOK(bits, compare_exchange_weak)

KG_ATOMIC_HOOKS(8)
KG_ATOMIC_HOOKS(16)
KG_ATOMIC_HOOKS(32)
KG_ATOMIC_HOOKS(64)

// The optimizer splits a vector access before the hooks above see it, so alignment has a check of
// its own. A thread's local variables are exempt: a GPU keeps them in registers.
void __ubsan_handle_type_mismatch_v1(void* mismatch, void* address) {
  if (!internal::in_kernel || internal::AllStacks().Holds(internal::AddressOf(address), 1)) return;
  const auto& site = *static_cast<const TypeMismatch*>(mismatch);
  internal::Fault(hipErrorIllegalAddress,
                  "misaligned address %p at %s:%u: it needs a multiple of %d", address, site.file,
                  site.line, 1 << site.log2_alignment);
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
