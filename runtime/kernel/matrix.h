// With an MMA atom, a warp adds A * B to a 16 x 16 block of results. Each atom defines
//
//   Element, Accumulator     the types
//   kLanes                   the threads that work together
//   kDepthBytes              how much of K one Multiply() takes
//   kResults                 the accumulators of one lane
//   kCompiled                whether the architecture being compiled for can run it
//   LoadA(), LoadB()         a lane's fragment, from 16 K-major rows of shared memory
//   Multiply()               results += A * B
//   ResultRow(), ResultColumn()   where a lane's accumulator belongs in the block
//
// The atoms are in mma_sync.h, mfma.h and wmma.h.

#ifndef KERNELGATE_RUNTIME_KERNEL_MATRIX_H_
#define KERNELGATE_RUNTIME_KERNEL_MATRIX_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

inline constexpr int kAtomSize = 16;

template <class T>
using AccumulatorOf =
    std::conditional_t<std::is_integral_v<T>, int32_t,
                       std::conditional_t<std::is_same_v<T, double>, double, float>>;

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_MATRIX_H_
