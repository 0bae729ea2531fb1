// Matrix atoms: a wave's way to add A * B to a 16 x 16 block of results. An atom has
//
//   Element, Accumulator     the types
//   kLanes                   the threads that work together
//   kDepthBytes              how much of K one Multiply() takes
//   kResults                 the accumulators of one lane
//   kCompiled                whether the architecture being compiled for can run it
//   LoadA(), LoadB()         a lane's fragment, from 16 rows of shared memory that run along K
//   Multiply()               results += A * B
//   ResultRow(), ResultColumn()   where a lane's accumulator belongs in the block
//
// This file has the atom that needs no matrix instruction; mma_sync.h, mfma.h and wmma.h have the
// others.

#ifndef KERNELGATE_RUNTIME_KERNEL_MATRIX_H_
#define KERNELGATE_RUNTIME_KERNEL_MATRIX_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::device {

inline constexpr int kAtomSize = 16;

template <class T>
using AccumulatorOf = std::conditional_t<std::is_integral_v<T>, int32_t, float>;

// True f32 by fused multiply-adds. A lane has 2 rows by 4 columns, interleaved with those of other
// lanes so that their loads fall in different banks.
struct FmaAtom {
  using Element = float;
  using Accumulator = float;
  static constexpr int kLanes = 32;
  static constexpr int kDepthBytes = kVectorBytes;
  static constexpr int kResults = 8;
  static constexpr bool kCompiled = !KERNELGATE_HAS_MFMA;

  struct FragmentA {
    Packet<float> rows[2];
  };
  struct FragmentB {
    Packet<float> columns[4];
  };

  // Bits 0 and 2 of the lane choose the column. Then each load has pairs of lanes at one address,
  // which NVIDIA's shared memory serves in half the cycles.
  static KERNELGATE_DEVICE int ResultRow(int lane, int slot) {
    return slot / 4 * 8 + lane / 8 * 2 + lane / 2 % 2;
  }
  static KERNELGATE_DEVICE int ResultColumn(int lane, int slot) {
    return slot % 4 * 4 + lane / 4 % 2 * 2 + lane % 2;
  }

  static KERNELGATE_DEVICE FragmentA LoadA(const char* rows, int row_bytes, int lane) {
    FragmentA a;
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      a.rows[i] = Packet<float>::Load(rows + ResultRow(lane, 4 * i) * row_bytes);
    }
    return a;
  }

  static KERNELGATE_DEVICE FragmentB LoadB(const char* rows, int row_bytes, int lane) {
    FragmentB b;
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      b.columns[j] = Packet<float>::Load(rows + ResultColumn(lane, j) * row_bytes);
    }
    return b;
  }

  static KERNELGATE_DEVICE void Multiply(float (&results)[kResults], const FragmentA& a,
                                         const FragmentB& b) {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
#pragma unroll
      for (int slot = 0; slot < kResults; ++slot) {
        results[slot] += a.rows[slot / 4][k] * b.columns[slot % 4][k];
      }
    }
  }
};

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_MATRIX_H_
