// A Product holds A and B of one case, and computes the reference for their product.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_PRODUCT_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_PRODUCT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/ops/gemm/support/arithmetic.h"
#include "kernelgate/ops/gemm/support/matrix.h"
#include "kernelgate/ops/gemm/support/types.h"

namespace kernelgate::ops {

struct ProductSizes {
  std::optional<int64_t> batches = {};
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
  // A leading dimension of 0 means packed. That of an int4 matrix counts bytes.
  int64_t lda = 0;
  int64_t ldb = 0;
  int64_t ldc = 0;
  int64_t misalign = 0;
  bool batches_share_b = false;
  // This ends the names of a group's tensors.
  std::string suffix = {};
};

// One scale covers this many rows of A, columns of B and values of K.
struct ScaleBlocks {
  int64_t m = 0;
  int64_t n = 0;
  int64_t k = 0;
};

class Product {
 public:
  // With `small_integers`, i8 operands are from -2 to 2, so that an epilogue's operands still show
  // beside their sums.
  Product(const Params& p, Problem& q, const ProductSizes& sizes, bool small_integers);

  // Adds "a_scale", if blocks.m is not 0, and "b_scale".
  void AddScales(Problem& q, const ScaleBlocks& blocks);

  const ProductSizes& sizes() const { return sizes_; }
  const ProductTypes& types() const { return types_; }
  const Accumulator& accumulator() const { return accumulator_; }
  double flops() const;

  // Returns the sum at an index of the result.
  Bounded operator()(const Index& at) const;

  // Describes everything but the epilogue and the result.
  kernels::GemmProblem Describe(Pointers pointers) const;

 private:
  Bounded Int4Weight(const Index& at, int64_t k) const;

  ProductSizes sizes_;
  ProductTypes types_;
  Accumulator accumulator_;
  bool a_rows_;
  bool b_rows_;
  Tensor a_;
  Tensor b_;
  ScaleBlocks blocks_;
  std::optional<Tensor> a_scale_;
  std::optional<Tensor> b_scale_;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_PRODUCT_H_
