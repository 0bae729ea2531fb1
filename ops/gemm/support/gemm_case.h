// A GemmCase defines one case of an op that is a single GEMM. Such an op needs no other header.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_GEMM_CASE_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_GEMM_CASE_H_

#include <functional>
#include <optional>
#include <string>
#include <utility>

#include "kernelgate/ops/gemm/support/epilogue.h"
#include "kernelgate/ops/gemm/support/gemm_op.h"
#include "kernelgate/ops/gemm/support/product.h"
#include "kernelgate/ops/gemm/support/tiles.h"

namespace kernelgate::ops {

// Reads the sizes of an op that was declared with these features.
ProductSizes SizesOf(const Params& p, GemmFeatures features = {});

class GemmCase {
 public:
  // A formula computes the result at an index from the sum there.
  using Formula = std::function<Bounded(const Index&, Bounded sum)>;

  GemmCase(const Params& p, Problem& q, GemmFeatures features = {.operands = true});

  Product& product() { return product_; }
  const Tensor& result() const { return c_; }

  // Adds an input of the result's shape, and by default of its type. It obeys the size "broadcast".
  Tensor Operand(const std::string& name, std::optional<DType> type = {}, bool row_major = true);
  // Adds such an input whose rows are all the same.
  Tensor Bias(const std::string& name);
  // Adds an f32 output with a value for each row.
  Tensor RowOutput(const std::string& name);

  // Adds a launch after the GEMM, which rules out the exact pass.
  void Then(std::function<LaunchStatus(Stream)> next) { next_ = std::move(next); }

  // Each of these completes the definition.
  void Run(const Epilogue& epilogue, const Formula& formula,
           const kernels::GemmOptions& options = {});
  void RunPlain(const kernels::GemmOptions& options = {});
  // B is preshuffled into panels first, which is not timed.
  void RunPreshuffled(const Epilogue& epilogue, const Formula& formula);

  // Call this after Run(). It expects `factor` times the sums of each row of results, and of their
  // squares.
  void ExpectRowSums(const Tensor& of_values, const Tensor& of_squares, double factor,
                     const Formula& formula);

 private:
  using Describe = std::function<kernels::GemmProblem(Pointers)>;

  MatrixLayout ResultLayout(bool row_major) const;
  Describe With(const Epilogue& epilogue) const;
  void Complete(const Describe& describe, const Epilogue& epilogue, const Formula& formula,
                const kernels::GemmOptions& options);

  const Params& p_;
  Problem& q_;
  Product product_;
  Tensor c_;
  std::function<LaunchStatus(Stream)> next_;
};

// This is the Formula of an epilogue that changes nothing.
inline Bounded Unchanged(const Index& /*at*/, Bounded sum) { return sum; }

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_GEMM_CASE_H_
