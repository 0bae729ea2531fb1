// An Epilogue composes the ops that run inside a GEMM, as in Epilogue().Add(d0).Relu().Add(d1).
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_EPILOGUE_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_EPILOGUE_H_

#include <optional>
#include <vector>

#include "kernelgate/ops/gemm/support/matrix.h"

namespace kernelgate::ops {

class Epilogue {
 public:
  Epilogue& Scale(double alpha);
  Epilogue& Add(const Tensor& operand, double factor = 1);
  Epilogue& Multiply(const Tensor& operand);
  Epilogue& Relu() { return Activate(kernels::GemmActivation::kRelu); }
  Epilogue& Silu() { return Activate(kernels::GemmActivation::kSilu); }
  Epilogue& FastGelu() { return Activate(kernels::GemmActivation::kFastGelu); }
  // Also writes `factor` times the sums of each row of results, and of their squares.
  Epilogue& SumRows(const Tensor& of_values, const Tensor& of_squares, double factor = 1);

  bool Fits() const { return ops_.size() <= kernels::kGemmEpilogueOps; }
  // Returns whether small integers give exact results.
  bool IsExact() const;

  void Describe(Pointers pointers, kernels::GemmProblem& problem) const;

 private:
  struct EpilogueOp {
    kernels::GemmEpilogueOp settings;
    std::optional<Tensor> operand;
  };

  Epilogue& Activate(kernels::GemmActivation activation);

  double alpha_ = 1;
  std::vector<EpilogueOp> ops_;
  std::vector<Tensor> row_sums_;
  double row_factor_ = 1;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_EPILOGUE_H_
