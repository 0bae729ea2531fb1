// Atomics and fences. Threads switch only at collectives, so a read and a write are atomic.

#ifndef KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_
#define KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_

#include <type_traits>

namespace kernelgate::emu::internal {

// Volatile, so that two atomics are never merged and each counts as a read and a write.
template <class T, class Function>
T Update(T* address, Function function) {
  volatile T* target = address;
  const T old = *target;
  *target = function(old);
  return old;
}

// Integers wrap around on a GPU.
template <class T>
using Wrapping = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                             std::type_identity<T>>::type;

}  // namespace kernelgate::emu::internal

#define KERNELGATE_EMU_ATOMIC(name, result)                                           \
  template <class T>                                                                  \
    requires(std::is_arithmetic_v<T> && sizeof(T) >= 4)                               \
  T name(T* address, std::type_identity_t<T> value) {                                 \
    using Wrapping [[maybe_unused]] = kernelgate::emu::internal::Wrapping<T>;         \
    return kernelgate::emu::internal::Update(                                         \
        address, [value]([[maybe_unused]] T old) { return static_cast<T>(result); }); \
  }

KERNELGATE_EMU_ATOMIC(atomicAdd, static_cast<Wrapping>(old) + static_cast<Wrapping>(value))
KERNELGATE_EMU_ATOMIC(atomicSub, static_cast<Wrapping>(old) - static_cast<Wrapping>(value))
KERNELGATE_EMU_ATOMIC(atomicExch, value)
KERNELGATE_EMU_ATOMIC(atomicMin, value < old ? value : old)
KERNELGATE_EMU_ATOMIC(atomicMax, value > old ? value : old)
KERNELGATE_EMU_ATOMIC(atomicAnd, (old & value))
KERNELGATE_EMU_ATOMIC(atomicOr, old | value)
KERNELGATE_EMU_ATOMIC(atomicXor, old ^ value)
KERNELGATE_EMU_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KERNELGATE_EMU_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

#undef KERNELGATE_EMU_ATOMIC

template <class T>
  requires std::is_integral_v<T>
T atomicCAS(T* address, std::type_identity_t<T> expected, std::type_identity_t<T> value) {
  return kernelgate::emu::internal::Update(address,
                                           [=](T old) { return old == expected ? value : old; });
}

inline void __threadfence() { asm volatile("" ::: "memory"); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

#endif  // KERNELGATE_RUNTIME_EMU_INCLUDE_HIP_EMU_ATOMICS_H_
