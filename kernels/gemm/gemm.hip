#include <cstdint>

#include "kernelgate/kernels/gemm/dispatch.h"
#include "kernelgate/kernels/gemm/epilogue.h"
#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"

namespace kernelgate::kernels {
namespace {

bool AAlongK(GemmLayout layout) { return layout == GemmLayout::kRR || layout == GemmLayout::kRC; }
bool BAlongK(GemmLayout layout) { return layout == GemmLayout::kRC || layout == GemmLayout::kCC; }

LaunchStatus CheckSizes(const GemmArgs& args) {
  if (args.m < 0 || args.n < 0 || args.k < 0) {
    return LaunchStatus::InvalidArgument("gemm: m, n and k must not be negative");
  }
  if (args.lda < 0 || args.ldb < 0 || args.ldc < 0) {
    return LaunchStatus::InvalidArgument("gemm: lda, ldb and ldc must not be negative");
  }
  if (args.m > 1 && args.ldc < args.n) {
    return LaunchStatus::InvalidArgument("gemm: ldc is less than n, so the rows of C overlap");
  }
  if (!ProductFits(args.m, args.n) || !ProductFits(args.m, args.ldc) || args.k > kMaxElements ||
      !ProductFits(AAlongK(args.layout) ? args.m : args.k, args.lda) ||
      !ProductFits(BAlongK(args.layout) ? args.n : args.k, args.ldb)) {
    return LaunchStatus::InvalidArgument("gemm: a matrix spans more than 2^48 elements");
  }
  return LaunchStatus::Ok();
}

template <class T>
bool RowsAreAligned(const void* data, int64_t leading_dimension) {
  return IsAligned(data, device::kVectorBytes) && leading_dimension % device::kVectorWidth<T> == 0;
}

template <class T>
LaunchStatus GemmOf(const GemmArgs& args, Stream stream) {
  if (args.m == 0 || args.n == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({args.c}, sizeof(T)) ||
      (args.k > 0 && !AreElementPointers({args.a, args.b}, sizeof(T)))) {
    return LaunchStatus::InvalidArgument("gemm: a, b or c is null, or not aligned to its elements");
  }
  const gemm::Problem<T, gemm::StoreResults<T>> problem = {
      {static_cast<const T*>(args.a), args.m, args.lda, AAlongK(args.layout),
       RowsAreAligned<T>(args.a, args.lda)},
      {static_cast<const T*>(args.b), args.n, args.ldb, BAlongK(args.layout),
       RowsAreAligned<T>(args.b, args.ldb)},
      args.k,
      {static_cast<T*>(args.c), args.ldc, RowsAreAligned<T>(args.c, args.ldc)}};
  return gemm::Dispatch(problem, args.tile, stream);
}

}  // namespace

LaunchStatus Gemm(const GemmArgs& args, Stream stream) {
  if (const LaunchStatus status = CheckSizes(args); !status.ok()) return status;
  if (args.type == kF32) return GemmOf<float>(args, stream);
  if (args.type == kF16) return GemmOf<device::Half>(args, stream);
  if (args.type == kBF16) return GemmOf<device::BFloat16>(args, stream);
  if (args.type == kI8) return GemmOf<int8_t>(args, stream);
  return LaunchStatus::Unsupported("gemm: the element type must be f32, f16, bf16 or i8");
}

}  // namespace kernelgate::kernels
