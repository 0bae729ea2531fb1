#include "kernelgate/ops/gemm/support/epilogue.h"

#include <algorithm>
#include <cmath>

namespace kernelgate::ops {

using kernels::GemmActivation;
using kernels::GemmCombine;

Epilogue& Epilogue::Scale(double alpha) {
  alpha_ = alpha;
  return *this;
}

Epilogue& Epilogue::Add(const Tensor& operand, double factor) {
  ops_.push_back({{.combine = GemmCombine::kAdd, .factor = factor}, operand});
  return *this;
}

Epilogue& Epilogue::Multiply(const Tensor& operand) {
  ops_.push_back({{.combine = GemmCombine::kMultiply}, operand});
  return *this;
}

Epilogue& Epilogue::Activate(GemmActivation activation) {
  if (ops_.empty() || ops_.back().settings.activation != GemmActivation::kNone) ops_.emplace_back();
  ops_.back().settings.activation = activation;
  return *this;
}

Epilogue& Epilogue::SumRows(const Tensor& of_values, const Tensor& of_squares, double factor) {
  row_sums_ = {of_values, of_squares};
  row_factor_ = factor;
  return *this;
}

bool Epilogue::IsExact() const {
  const auto is_small = [](double factor) {
    return std::abs(factor) <= 2 && 4 * factor == std::round(4 * factor);
  };
  return row_sums_.empty() && is_small(alpha_) &&
         std::all_of(ops_.begin(), ops_.end(), [&](const EpilogueOp& op) {
           return is_small(op.settings.factor) && op.settings.activation <= GemmActivation::kRelu;
         });
}

void Epilogue::Describe(Pointers pointers, kernels::GemmProblem& problem) const {
  problem.alpha = alpha_;
  for (size_t i = 0; Fits() && i < ops_.size(); ++i) {
    problem.epilogue[i] = ops_[i].settings;
    if (ops_[i].operand)
      problem.epilogue[i].operand = AsEpilogueOperand(*ops_[i].operand, pointers);
  }
  if (row_sums_.empty()) return;
  problem.row_sums = {true, static_cast<float*>(DataOf(row_sums_[0], pointers)),
                      static_cast<float*>(DataOf(row_sums_[1], pointers)),
                      static_cast<float>(row_factor_)};
}

}  // namespace kernelgate::ops
