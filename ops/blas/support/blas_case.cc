#include "kernelgate/ops/blas/support/blas_case.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace kernelgate::ops::blas {
namespace {

calls::Precision PrecisionNamed(const std::string& name) {
  calls::Precision precision = {.is_complex = name.ends_with("_c")};
  for (const DType type : {kF64, kF32, kF16, kBF16}) {
    if (name.starts_with(NameOf(type))) precision.type = type;
  }
  return precision;
}

bool IsWholeUpTo(double value, double most) {
  return value == std::trunc(value) && std::abs(value) <= most;
}

// Only an input can have its elements in one place.
int64_t StrideOf(int64_t increment, Use use) {
  return increment == 0 && use != Use::kRead ? 1 : std::abs(increment);
}

}  // namespace

Axpby::Axpby(calls::Precision precision, calls::Scalar alpha, calls::Scalar beta)
    : alpha_{alpha.re, alpha.im, precision.is_complex},
      beta_{beta.re, beta.im, precision.is_complex},
      reads_x_(!alpha.Is(0, precision)),
      reads_y_(!beta.Is(0, precision)) {}

BlasCase::BlasCase(const Params& p, Problem& q)
    : p_(p), q_(q), precision_(PrecisionNamed(p.Choice("precision"))) {
  if (precision_.type == kF64) q.ComputeType(kF64);
  if (p["misalign"] > 127) q.Invalid("misalign must be below 128");
}

calls::Scalar BlasCase::Scalar(const std::string& name) const {
  return {p_.Real(name), p_.Real(name + "i")};
}

int64_t BlasCase::Increment(const std::string& name) const {
  const double increment = p_.Real(name);
  if (IsWholeUpTo(increment, 0x1p48)) return static_cast<int64_t>(increment);
  q_.Invalid(name + " must be a whole number, from -2^48 to 2^48");
  return 1;
}

int64_t BlasCase::LeadingDimension(const std::string& name, int64_t rows) const {
  const int64_t given = p_[name];
  if (given != 0 && given < rows) {
    q_.Invalid(name + " is " + std::to_string(given) + ", but its matrix has " +
               std::to_string(rows) + " rows");
  }
  return given != 0 ? given : std::max<int64_t>(rows, 1);
}

calls::Transpose BlasCase::Transpose(const std::string& name) const {
  const std::string& choice = p_.Choice(name);
  if (choice == "n") return calls::Transpose::kNo;
  return choice == "t" ? calls::Transpose::kYes : calls::Transpose::kConjugate;
}

bool BlasCase::Accepted(LaunchStatus status) const {
  if (status.code == LaunchStatus::kUnsupported) {
    q_.Unsupported(status.message);
  } else if (!status.ok()) {
    q_.Invalid(status.message);
  }
  return status.ok();
}

Tensor BlasCase::Add(const std::string& name, Use use, Shape shape, Shape strides) const {
  if (is_complex()) {
    for (int64_t& stride : strides) stride *= 2;
    shape.push_back(2);
    strides.push_back(1);
  }
  const TensorOptions options = {.strides = strides,
                                 .misalign = p_["misalign"] * precision_.parts()};
  if (use == Use::kRead) return q_.In(name, precision_.type, shape, options);
  if (use == Use::kWritten) return q_.Out(name, precision_.type, shape, options);
  return q_.InOut(name, precision_.type, shape, options);
}

Vector BlasCase::AddVector(const std::string& name, Use use, int64_t n, int64_t increment) const {
  return {Add(name, use, {n}, {StrideOf(increment, use)}), is_complex(), n, increment < 0};
}

Matrix BlasCase::AddVectors(const std::string& name, Use use, int64_t n, int64_t increment,
                            int64_t count, int64_t stride) const {
  return {Add(name, use, {count, n}, {stride, StrideOf(increment, use)}), is_complex(), n,
          increment < 0};
}

Matrix BlasCase::AddMatrix(const std::string& name, Use use, int64_t rows, int64_t columns,
                           int64_t leading_dimension) const {
  return AddVectors(name, use, rows, 1, columns, leading_dimension);
}

void BlasCase::ExactWith(std::initializer_list<calls::Scalar> scalars) const {
  const auto is_small = [](calls::Scalar z) {
    return IsWholeUpTo(z.re, 4) && IsWholeUpTo(z.im, 4);
  };
  if (std::all_of(scalars.begin(), scalars.end(), is_small)) q_.Exact();
}

void BlasCase::Unread(std::initializer_list<Tensor> inputs) const {
  for (const Tensor& input : inputs) {
    q_.Stress("unread NaN", input, [](const Index&, double) { return std::nan(""); });
  }
}

void BlasCase::Flops(double multiply_adds, double products) const {
  q_.Flops(is_complex() ? 8 * multiply_adds + 6 * products : 2 * multiply_adds + products);
}

void BlasCase::ElementsMoved(double elements) const { q_.Bytes(elements * precision_.bytes()); }

}  // namespace kernelgate::ops::blas
