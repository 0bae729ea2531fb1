// A GemmProblem says what a GEMM computes: its operands, and the epilogue that turns sums into
// results.
#ifndef KERNELGATE_KERNELS_GEMM_PROBLEM_H_
#define KERNELGATE_KERNELS_GEMM_PROBLEM_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::kernels {

inline constexpr int kGemmPanelBytes = 128;

enum class GemmPacking {
  kPlain,
  // Each byte holds two signed 4-bit integers, the first in its low bits. The operand's type is
  // kI8, it is K-major, and its rows start on whole bytes.
  kInt4,
  // PreshuffleGemmOperand() writes this layout. A panel holds kGemmPanelBytes of every row, so each
  // k-tile is contiguous. The leading dimension is the distance between panels.
  kPanels,
};

// A block-scaled operand has one factor for each block of its elements. Strides are in elements.
struct GemmScales {
  const void* data = nullptr;
  // A block covers this many rows of A or columns of B. It is 0 if there are no scales.
  int64_t block_mn = 0;
  int64_t block_k = 0;
  int64_t mn_stride = 0;
  int64_t k_stride = 0;
  int64_t batch_stride = 0;
};

// This describes A or B. Strides are in elements. Any strides and any pointer that is aligned to
// its element work, but rows that start on multiples of 16 bytes are faster. Rows and batches may
// overlap.
struct GemmOperand {
  DType type = kF16;
  const void* data = nullptr;
  int64_t leading_dimension = 0;
  // K is the contiguous dimension of a K-major operand: a row-major A or a column-major B. The
  // other layout is called MN-major.
  bool k_major = true;
  int64_t batch_stride = 0;
  GemmPacking packing = GemmPacking::kPlain;
  // An int4 operand takes scales of the other operand's type, in blocks of 1 by a multiple of 8,
  // and is rounded to that type once scaled. Two 8-bit float operands both take f32 scales with a
  // block_k of 128, and B's block_mn is a multiple of 128.
  GemmScales scales = {};
};

// This describes a tensor of C's shape. An input broadcasts along a stride of 0.
template <class Pointer>
struct GemmTensor {
  DType type = kF16;
  Pointer data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
  int64_t batch_stride = 0;
};

enum class GemmCombine { kNone, kAdd, kMultiply };
// kRelu passes NaN on. kFastGelu is x / (1 + exp(-2x (0.797885 + 0.035677 x^2))).
enum class GemmActivation { kNone, kRelu, kSilu, kFastGelu };

// An epilogue op computes x = activation(x + factor * operand), or x = activation(x * operand).
struct GemmEpilogueOp {
  GemmCombine combine = GemmCombine::kNone;
  // The operand is f32, f16, bf16 or i8, or f64 if A and B are.
  GemmTensor<const void*> operand = {};
  double factor = 1;
  GemmActivation activation = GemmActivation::kNone;
};
inline constexpr int kGemmEpilogueOps = 2;

// These outputs of [batches][m] receive `factor` times the sums over each row of C, which are taken
// before C is rounded.
struct GemmRowSums {
  bool wanted = false;
  float* of_values = nullptr;
  float* of_squares = nullptr;
  float factor = 1;
};

// A GEMM computes C[m][n] = epilogue(alpha * A B) for each batch.
//
// A and B have one type (f64, f32, f16, bf16 or i8), or are both 8-bit floats (OCP, or on gfx942
// FNUZ), or one is f16 or bf16 and the other is narrower. Sums are in f32, never TF32; in i32 for
// two i8 operands; and in f64 for f64. The epilogue works in f32 or f64. Where it does nothing,
// integer sums are stored exactly, an i8 C keeping their low 8 bits. Otherwise an integer C is
// rounded and saturated.
struct GemmProblem {
  // Each size is below 2^30. With k = 0 the sums are zero.
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  int64_t batches = 1;
  GemmOperand a = {};
  GemmOperand b = {};
  // This rounds f16 operands to f8 before they are multiplied.
  bool round_to_f8 = false;
  double alpha = 1;
  GemmEpilogueOp epilogue[kGemmEpilogueOps] = {};
  // C is f32, f16, bf16, f8, i8 or i32, or f64 if A and B are.
  GemmTensor<void*> c = {};
  GemmRowSums row_sums = {};
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_GEMM_PROBLEM_H_
