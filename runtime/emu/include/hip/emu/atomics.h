// Atomics and fences. No other thread runs between a read and its write, so the two are atomic.

#ifndef KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_
#define KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "hip/emu/words.h"

namespace kernelgate::emu::internal {

// To add zero is a common way to read.
enum class AtomicKind { kReplacement, kAddition, kRead };

// Tells the race checks what an atomic would make of some value.
struct Modification {
  const void* function;
  uint64_t (*apply)(const void* function, uint64_t bits);
};

template <class T, class Function>
Modification ModificationBy(const Function& function) {
  return {&function, [](const void* erased, uint64_t bits) -> uint64_t {
            const T old = __builtin_bit_cast(T, static_cast<WordOf<T>>(bits));
            return __builtin_bit_cast(WordOf<T>,
                                      static_cast<T>((*static_cast<const Function*>(erased))(old)));
          }};
}

// These two read and write where the hooks do not take it for a plain access.
uint64_t BeginAtomic(const void* address, size_t bytes, AtomicKind kind,
                     Modification modification) asm("kernelgate_emu_access_atomic");
void FinishAtomic(void* address, size_t bytes, uint64_t bits);
void Fence(bool beyond_block);

template <class T, class Function>
T Update(T* address, Function function,
         [[maybe_unused]] AtomicKind kind = AtomicKind::kReplacement) {
#if defined(KERNELGATE_EMU_INSTRUMENTED)
  using Bits = WordOf<T>;
  const T old = __builtin_bit_cast(
      T, static_cast<Bits>(BeginAtomic(address, sizeof(T), kind, ModificationBy<T>(function))));
  FinishAtomic(address, sizeof(T), __builtin_bit_cast(Bits, static_cast<T>(function(old))));
#else
  const T old = *address;
  *address = function(old);
#endif
  return old;
}

}  // namespace kernelgate::emu::internal

#define KERNELGATE_EMU_SCOPE(scoped, name) \
  template <class T, class... Values>      \
  T scoped(T* address, Values... values) { \
    return name(address, values...);       \
  }
#define KERNELGATE_EMU_SCOPES(name)         \
  KERNELGATE_EMU_SCOPE(name##_system, name) \
  KERNELGATE_EMU_SCOPE(name##_block, name)

#define KERNELGATE_EMU_ATOMIC(name, adds, result)                                    \
  template <class T>                                                                 \
    requires(std::is_arithmetic_v<T> && sizeof(T) >= 4)                              \
  T name(T* address, std::type_identity_t<T> value) {                                \
    using enum kernelgate::emu::internal::AtomicKind;                                \
    using Wrapping [[maybe_unused]] = kernelgate::emu::internal::Wrapping<T>;        \
    return kernelgate::emu::internal::Update(                                        \
        address, [value]([[maybe_unused]] T old) { return static_cast<T>(result); }, \
        !(adds)      ? kReplacement                                                  \
        : value != 0 ? kAddition                                                     \
                     : kRead);                                                       \
  }                                                                                  \
  KERNELGATE_EMU_SCOPES(name)

KERNELGATE_EMU_ATOMIC(atomicAdd, true, static_cast<Wrapping>(old) + static_cast<Wrapping>(value))
KERNELGATE_EMU_ATOMIC(atomicSub, true, static_cast<Wrapping>(old) - static_cast<Wrapping>(value))
KERNELGATE_EMU_ATOMIC(atomicExch, false, value)
KERNELGATE_EMU_ATOMIC(atomicMin, false, value < old ? value : old)
KERNELGATE_EMU_ATOMIC(atomicMax, false, value > old ? value : old)
KERNELGATE_EMU_ATOMIC(atomicAnd, false, (old & value))
KERNELGATE_EMU_ATOMIC(atomicOr, false, old | value)
KERNELGATE_EMU_ATOMIC(atomicXor, false, old ^ value)
KERNELGATE_EMU_ATOMIC(atomicInc, false, old >= value ? 0 : old + 1)
KERNELGATE_EMU_ATOMIC(atomicDec, false, old == 0 || old > value ? value : old - 1)

#undef KERNELGATE_EMU_ATOMIC

template <class T>
  requires std::is_arithmetic_v<T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  // Floats are compared by their bits.
  using Bits = kernelgate::emu::internal::WordOf<T>;
  return kernelgate::emu::internal::Update(address, [=](T old) {
    return __builtin_bit_cast(Bits, old) == __builtin_bit_cast(Bits, expected) ? value : old;
  });
}
KERNELGATE_EMU_SCOPES(atomicCAS)

#undef KERNELGATE_EMU_SCOPES
#undef KERNELGATE_EMU_SCOPE

inline void __threadfence() { kernelgate::emu::internal::Fence(true); }
inline void __threadfence_block() { kernelgate::emu::internal::Fence(false); }
inline void __threadfence_system() { __threadfence(); }

#endif  // KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_
