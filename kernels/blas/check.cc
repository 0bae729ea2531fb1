#include "kernelgate/kernels/blas/check.h"

#include <algorithm>
#include <cstdlib>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::blas {
namespace {

LaunchStatus Require(bool condition, const char* complaint) {
  return condition ? LaunchStatus::Ok() : LaunchStatus::InvalidArgument(complaint);
}

LaunchStatus FirstFailure(std::initializer_list<LaunchStatus> statuses) {
  for (const LaunchStatus& status : statuses) {
    if (!status.ok()) return status;
  }
  return LaunchStatus::Ok();
}

LaunchStatus CheckPrecision(Precision precision, bool takes_halves = false) {
  const DType type = precision.type;
  const bool half = (type == kF16 || type == kBF16) && !precision.is_complex;
  if (type == kF32 || type == kF64 || (half && takes_halves)) return LaunchStatus::Ok();
  return LaunchStatus::Unsupported(
      "blas: the precision must be f32 or f64; axpy and gemm also take real f16 and bf16");
}

LaunchStatus CheckInput(int64_t n, int64_t increment) {
  if (n < 0) return LaunchStatus::InvalidArgument("blas: a size is negative");
  return Require(increment >= -kMaxElements && ProductFits(n, std::abs(increment)),
                 "blas: a vector spans more than 2^48 elements");
}

LaunchStatus CheckOutput(int64_t n, int64_t increment) {
  return FirstFailure({CheckInput(n, increment),
                       Require(increment != 0 || n <= 1,
                               "blas: an increment of 0 makes an output's elements overlap")});
}

LaunchStatus CheckLevel2Vector(int64_t n, int64_t increment) {
  return FirstFailure({CheckInput(n, increment),
                       Require(increment != 0, "blas: beside a matrix, no increment can be 0")});
}

LaunchStatus CheckMatrix(int64_t rows, int64_t columns, int64_t leading_dimension) {
  return FirstFailure({Require(rows >= 0 && columns >= 0, "blas: a size is negative"),
                       Require(leading_dimension >= std::max<int64_t>(rows, 1),
                               "blas: a leading dimension is below 1, or below its matrix's rows"),
                       Require(ProductFits(columns, leading_dimension),
                               "blas: a matrix spans more than 2^48 elements")});
}

// The vectors of a batch must either follow each other or all be interleaved.
bool OutputsAreApart(const Axpy& call) {
  const Batches& batches = call.batches;
  const int64_t step = std::abs(call.y.increment);
  return batches.by_pointers || batches.count <= 1 || call.n == 0 ||
         batches.y_stride > (call.n - 1) * step ||
         (batches.y_stride > 0 && step > (batches.count - 1) * batches.y_stride);
}

}  // namespace

LaunchStatus Check(const Axpy& call) {
  const Batches& batches = call.batches;
  const LaunchStatus status = FirstFailure(
      {CheckPrecision(call.precision, /*takes_halves=*/true), CheckInput(call.n, call.x.increment),
       CheckOutput(call.n, call.y.increment),
       Require(ProductFits(batches.count, call.n) && ProductFits(batches.count, batches.x_stride) &&
                   ProductFits(batches.count, batches.y_stride),
               "blas: a batch count or stride is negative, or spans more than 2^48 elements")});
  if (!status.ok()) return status;
  return Require(OutputsAreApart(call), "blas: the stride of y makes its vectors overlap");
}

LaunchStatus Check(const Copy& call) {
  return FirstFailure({CheckPrecision(call.precision), CheckInput(call.n, call.x.increment),
                       CheckOutput(call.n, call.y.increment)});
}

LaunchStatus Check(const Scal& call) {
  return FirstFailure({CheckPrecision(call.precision), CheckInput(call.n, call.x.increment)});
}

LaunchStatus Check(const Swap& call) {
  return FirstFailure({CheckPrecision(call.precision), CheckOutput(call.n, call.x.increment),
                       CheckOutput(call.n, call.y.increment)});
}

LaunchStatus Check(const Dot& call) {
  return FirstFailure({CheckPrecision(call.precision), CheckInput(call.n, call.x.increment),
                       CheckInput(call.n, call.y.increment)});
}

LaunchStatus Check(const Nrm2& call) {
  return FirstFailure({CheckPrecision(call.precision), CheckInput(call.n, call.x.increment)});
}

LaunchStatus Check(const Iamax& call) {
  if (call.n > INT32_MAX) return LaunchStatus::Unsupported("blas: iamax needs n below 2^31");
  return FirstFailure({CheckPrecision(call.precision), CheckInput(call.n, call.x.increment)});
}

LaunchStatus Check(const Gemv& call) {
  return FirstFailure({CheckPrecision(call.precision),
                       CheckMatrix(call.m, call.n, call.a.leading_dimension),
                       CheckLevel2Vector(call.x_length(), call.x.increment),
                       CheckLevel2Vector(call.y_length(), call.y.increment)});
}

LaunchStatus Check(const Ger& call) {
  return FirstFailure(
      {CheckPrecision(call.precision), CheckMatrix(call.m, call.n, call.a.leading_dimension),
       CheckLevel2Vector(call.m, call.x.increment), CheckLevel2Vector(call.n, call.y.increment)});
}

LaunchStatus Check(const Symv& call) {
  return FirstFailure(
      {CheckPrecision(call.precision), CheckMatrix(call.n, call.n, call.a.leading_dimension),
       CheckLevel2Vector(call.n, call.x.increment), CheckLevel2Vector(call.n, call.y.increment)});
}

LaunchStatus Check(const Gemm& call) {
  const bool fits = std::max({call.m, call.n, call.k}) < int64_t{1} << 29;
  return FirstFailure({CheckPrecision(call.precision, /*takes_halves=*/true),
                       CheckMatrix(call.a_rows(), call.a_columns(), call.a.leading_dimension),
                       CheckMatrix(call.b_rows(), call.b_columns(), call.b.leading_dimension),
                       CheckMatrix(call.m, call.n, call.c.leading_dimension),
                       CheckMatrix(call.m, call.n, call.d.leading_dimension),
                       fits ? LaunchStatus::Ok()
                            : LaunchStatus::Unsupported("blas: gemm needs m, n and k below 2^29")});
}

LaunchStatus CheckMemory(std::initializer_list<Operand> operands, Workspace workspace,
                         int64_t needed_bytes) {
  for (const Operand& operand : operands) {
    if (operand.touched && !AreElementPointers({operand.data}, operand.alignment)) {
      return LaunchStatus::InvalidArgument(
          "blas: a pointer is null, or not aligned to its elements");
    }
  }
  return Require(needed_bytes == 0 ||
                     (workspace.bytes >= needed_bytes && AreElementPointers({workspace.data}, 256)),
                 "blas: the workspace is too small, null or not aligned to 256 bytes");
}

}  // namespace kernelgate::kernels::blas
