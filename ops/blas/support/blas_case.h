// A BlasCase turns the parameters of one case into a BLAS call, its operands and its launch.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_BLAS_CASE_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_BLAS_CASE_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/peers/cublas_routines.h"
#include "kernelgate/ops/blas/support/operands.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

namespace calls = kernels::blas;

// What is only written starts as NaN, so a kernel that reads it fails.
enum class Use { kRead, kWritten, kUpdated };

// Computes alpha x + beta y, by BLAS's rule that what a zero multiplies is not read.
class Axpby {
 public:
  Axpby(calls::Precision precision, calls::Scalar alpha, calls::Scalar beta);

  bool reads_x() const { return reads_x_; }
  bool reads_y() const { return reads_y_; }

  template <class X, class Y>
  Number operator()(X x, Y y) const {
    const Number zero = {0, 0, alpha_.is_complex};
    return (reads_x_ ? Stored(alpha_) * x() : zero) + (reads_y_ ? Stored(beta_) * y() : zero);
  }

  // A kernel rounds its scalars.
  static Number Stored(Number z) { return {z.re * 1, z.im * 1, z.is_complex}; }

 private:
  Number alpha_;
  Number beta_;
  bool reads_x_;
  bool reads_y_;
};

class BlasCase {
 public:
  BlasCase(const Params& p, Problem& q);

  calls::Precision precision() const { return precision_; }
  bool is_complex() const { return precision_.is_complex; }

  calls::Scalar Scalar(const std::string& name) const;
  int64_t Increment(const std::string& name) const;
  int64_t LeadingDimension(const std::string& name, int64_t rows) const;
  calls::Transpose Transpose(const std::string& name) const;

  // If this returns false, the case has been refused with the launcher's message, and the
  // definition must return.
  template <class Call>
  bool Accepts(const Call& call) const {
    return q_.ok() && Accepted(calls::Check(call));
  }

  Vector AddVector(const std::string& name, Use use, int64_t n, int64_t increment) const;
  Matrix AddVectors(const std::string& name, Use use, int64_t n, int64_t increment, int64_t count,
                    int64_t stride) const;
  Matrix AddMatrix(const std::string& name, Use use, int64_t rows, int64_t columns,
                   int64_t leading_dimension) const;

  // Runs our routine or that of cuBLAS, as the variant says. `point` gives the call its pointers.
  template <class Call, class Point>
  void Launch(const Call& call, Point point) const {
    const bool peer = p_.variant() == "cublas";
    int64_t bytes = 0;
    if constexpr (requires { call.workspace; }) {
      bytes = peer ? kernels::CublasWorkspaceBytes(call) : calls::WorkspaceBytes(call);
    }
    const Tensor workspace = q_.Workspace(bytes);
    q_.Launch([=](Stream stream) {
      Call pointed = call;
      point(pointed);
      if constexpr (requires { call.workspace; }) pointed.workspace = {workspace.device(), bytes};
      return peer ? kernels::RunInCublas(pointed, stream) : calls::Run(pointed, stream);
    });
  }

  // Adds the exact pass, if these are small whole numbers.
  void ExactWith(std::initializer_list<calls::Scalar> scalars) const;
  // Adds a pass in which these hold NaN.
  void Unread(std::initializer_list<Tensor> inputs) const;
  // A complex multiply-add counts as 8 operations instead of 2, and a complex product as 6 instead
  // of 1.
  void Flops(double multiply_adds, double products = 0) const;
  void ElementsMoved(double elements) const;

 private:
  bool Accepted(LaunchStatus status) const;
  Tensor Add(const std::string& name, Use use, Shape shape, Shape strides) const;

  const Params& p_;
  Problem& q_;
  calls::Precision precision_;
};

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_BLAS_CASE_H_
