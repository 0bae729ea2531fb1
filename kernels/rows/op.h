// What the row kernel needs to know of an op. An op derives from RowOp, and adds
//
//   Statistics, Scale              the types
//   Empty(), Measure(row, samples) the statistics of no samples, and of a power of two of them
//   Merge(a, b)                    those of two sets together
//   Finish(row, statistics, save)  the Scale that a row's samples are mapped with. It may be called
//                                  many times for a row, and exactly one of those has `save`.
//   Map(sample, scale)             one element's value
#ifndef KERNELGATE_KERNELS_ROWS_OP_H_
#define KERNELGATE_KERNELS_ROWS_OP_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/values.h"

namespace kernelgate::kernels::rows {

// One element of each input.
template <class Real>
struct Sample {
  Real x;
  Real dy;
};

// The defaults, which an op may hide.
template <class T>
struct RowOp {
  using Element = T;
  using Real = RealOf<T>;

  // With kMap, there is nothing to measure or merge.
  static constexpr Work kWork = Work::kNormalize;
  // 2 to read dy beside x.
  static constexpr int kInputs = 1;
  // False if neighbours in memory are always of one row.
  static constexpr bool kAcross = true;
  // True if the op has extras, and they depend on the row and the column alone.
  static constexpr bool kExtrasByColumn = false;
  // How many vectors' extras to keep in flight, and how many blocks then fit a compute unit's
  // registers.
  static constexpr int kExtrasAhead = 2;
  static constexpr int kBlocksPerCu = 4;

  // What is known of a row before it is measured.
  struct Row {};
  KERNELGATE_DEVICE Row Begin(int64_t /*row*/) const { return {}; }

  // What else a vector's outputs depend on. `column` is its place on the row's innermost axis.
  template <int kWidth>
  struct Extras {};
  template <int kWidth, class AnyRow>
  KERNELGATE_DEVICE Extras<kWidth> LoadExtras(const AnyRow& /*row*/, int64_t /*column*/,
                                              const T* /*y*/) const {
    return {};
  }

  // A sample's dy, from element i of the vector.
  template <class AnyExtras>
  static KERNELGATE_DEVICE Real Weigh(Real dy, const AnyExtras& /*extras*/, int /*i*/) {
    return dy;
  }

  // Turns a vector's values into its outputs.
  template <int kWidth, class AnyExtras>
  KERNELGATE_DEVICE void Combine(Real (& /*values*/)[kWidth], const AnyExtras& /*extras*/) const {}
};

template <class T>
struct Buffers {
  const T* x = nullptr;
  const T* dy = nullptr;
  T* y = nullptr;
  void* workspace = nullptr;
  int64_t workspace_bytes = 0;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_OP_H_
