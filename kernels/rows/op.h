// Defines what RowKernel needs from an op, such as softmax. An op derives from RowOp and adds:
//
//   Statistics                       what a row is reduced to, such as its maximum and sum
//   Coefficients                     what its elements are normalized with
//   Identity()                       returns the statistics of no samples
//   Reduce(row, samples)             returns those of an array, whose size is a power of two
//   Merge(a, b)                      returns those of two sets of samples together
//   Finalize(row, statistics, save)  returns the coefficients. Many threads may call it for a
//                                    row, and exactly one of them has `save` set.
//   Normalize(sample, coefficients)  returns one element's value, before the epilogue
#ifndef KERNELGATE_KERNELS_ROWS_OP_H_
#define KERNELGATE_KERNELS_ROWS_OP_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/values.h"

namespace kernelgate::kernels::rows {

// A sample is one element of each input. Only gradients have a dy.
template <class Real>
struct Sample {
  Real x;
  Real dy;
};

// Holds the defaults, which an op overrides by declaring a member of the same name.
template <class T>
struct RowOp {
  using Element = T;
  using Real = RealOf<T>;

  // An op with Mode::kElementwise needs no Identity(), Reduce() or Merge().
  static constexpr Mode kMode = Mode::kNormalize;
  // An op sets this to 2 to read dy as well as x.
  static constexpr int kInputs = 1;
  // An op clears this if adjacent elements always belong to one row, which saves a kernel.
  static constexpr bool kVectorsAcrossRows = true;
  // An op sets this if it has operands, and they depend only on the row and the column.
  static constexpr bool kOperandsByColumn = false;
  // The kernel loads operands this many steps ahead of their use. That takes registers, so it bears
  // on the occupancy that the launch bounds can ask for.
  static constexpr int kOperandsAhead = 2;
  static constexpr int kBlocksPerCu = 4;

  // Holds what is known of a row before it is reduced, such as a channel's gamma.
  struct Row {};
  KERNELGATE_DEVICE Row LoadRow(int64_t /*row*/) const { return {}; }

  // Holds the epilogue's operands for one vector, such as gamma and beta. `column` is the vector's
  // coordinate on the row's innermost axis.
  template <int kWidth>
  struct Operands {};
  template <int kWidth, class AnyRow>
  KERNELGATE_DEVICE Operands<kWidth> LoadOperands(const AnyRow& /*row*/, int64_t /*column*/,
                                                  const T* /*y*/) const {
    return {};
  }

  // Scales dy by an operand before it is used. `i` is its index in the vector.
  template <class AnyOperands>
  static KERNELGATE_DEVICE Real ScaleGradient(Real dy, const AnyOperands& /*operands*/, int /*i*/) {
    return dy;
  }

  // Turns a vector's normalized values into its outputs.
  template <int kWidth, class AnyOperands>
  KERNELGATE_DEVICE void Epilogue(Real (& /*values*/)[kWidth],
                                  const AnyOperands& /*operands*/) const {}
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
