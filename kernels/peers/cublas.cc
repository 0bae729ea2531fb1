#include "kernelgate/kernels/peers/cublas.h"

#if KERNELGATE_HAVE_CUBLAS_HEADERS

#include <cublasLt.h>

#include "kernelgate/kernels/peers/cublas_library.h"

namespace kernelgate::kernels {
namespace {

using cublas::Call;
using cublas::Handle;
using cublas::TypeOf;

// cuBLAS is column-major, so it computes the transpose of C from those of B and A.
cublasOperation_t FirstOperation(const GemmProblem& p) {
  return p.b.k_major ? CUBLAS_OP_T : CUBLAS_OP_N;
}
cublasOperation_t SecondOperation(const GemmProblem& p) {
  return p.a.k_major ? CUBLAS_OP_N : CUBLAS_OP_T;
}

// Zero has the same bits in every type.
constexpr double kZero = 0;
const void* One(DType type) {
  static constexpr double kDouble = 1;
  static constexpr float kFloat = 1;
  static constexpr int32_t kInteger = 1;
  if (type == kF64) return &kDouble;
  return type == kI8 ? static_cast<const void*>(&kInteger) : &kFloat;
}

cublasComputeType_t ComputeType(DType type) {
  return type == kF64 ? CUBLAS_COMPUTE_64F : type == kI8 ? CUBLAS_COMPUTE_32I : CUBLAS_COMPUTE_32F;
}

bool RunGemmEx(const GemmProblem& p, void* workspace, cudaStream_t stream) {
  // The header overloads these names, so their types cannot be taken from there.
  using Single = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t,
                                int64_t, int64_t, const void*, const void*, cudaDataType, int64_t,
                                const void*, cudaDataType, int64_t, const void*, void*,
                                cudaDataType, int64_t, cublasComputeType_t, cublasGemmAlgo_t);
  using Batched =
      cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t, int64_t,
                     int64_t, const void*, const void*, cudaDataType, int64_t, int64_t, const void*,
                     cudaDataType, int64_t, int64_t, const void*, void*, cudaDataType, int64_t,
                     int64_t, int64_t, cublasComputeType_t, cublasGemmAlgo_t);
  if (!KERNELGATE_CUBLAS(cublasSetStream_v2, Handle(), stream) ||
      !KERNELGATE_CUBLAS(cublasSetWorkspace_v2, Handle(), workspace,
                         size_t{kCublasWorkspaceBytes})) {
    return false;
  }
  if (p.batches == 1) {
    return Call<Single>("cublasGemmEx_64", Handle(), FirstOperation(p), SecondOperation(p), p.n,
                        p.m, p.k, One(p.a.type), p.b.data, TypeOf(p.b.type), p.b.leading_dimension,
                        p.a.data, TypeOf(p.a.type), p.a.leading_dimension, &kZero, p.c.data,
                        TypeOf(p.c.type), p.c.row_stride, ComputeType(p.a.type),
                        CUBLAS_GEMM_DEFAULT);
  }
  return Call<Batched>("cublasGemmStridedBatchedEx_64", Handle(), FirstOperation(p),
                       SecondOperation(p), p.n, p.m, p.k, One(p.a.type), p.b.data, TypeOf(p.b.type),
                       p.b.leading_dimension, p.b.batch_stride, p.a.data, TypeOf(p.a.type),
                       p.a.leading_dimension, p.a.batch_stride, &kZero, p.c.data, TypeOf(p.c.type),
                       p.c.row_stride, p.c.batch_stride, p.batches, ComputeType(p.a.type),
                       CUBLAS_GEMM_DEFAULT);
}

bool Describe(cublasLtMatrixLayoutOpaque_t& layout, DType type, int64_t rows, int64_t columns,
              int64_t leading_dimension, int64_t batches, int64_t batch_stride) {
  const auto count = static_cast<int32_t>(batches);
  return KERNELGATE_CUBLAS(cublasLtMatrixLayoutInit_internal, &layout, sizeof layout, TypeOf(type),
                           rows, columns, leading_dimension) &&
         KERNELGATE_CUBLAS(cublasLtMatrixLayoutSetAttribute, &layout,
                           CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &count, sizeof count) &&
         KERNELGATE_CUBLAS(cublasLtMatrixLayoutSetAttribute, &layout,
                           CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, &batch_stride,
                           sizeof batch_stride);
}

bool Describe(cublasLtMatrixLayoutOpaque_t& layout, const GemmProblem& p,
              const GemmOperand& operand, int64_t extent) {
  return Describe(layout, operand.type, operand.k_major ? p.k : extent,
                  operand.k_major ? extent : p.k, operand.leading_dimension, p.batches,
                  operand.batch_stride);
}

// With no algorithm given, it runs the first that its heuristic offers. Its fast accumulation of
// 8-bit floats stays off: like ours, its sums then move to f32 every so often.
bool RunLtMatmul(const GemmProblem& p, void* workspace, cudaStream_t stream) {
  cublasLtMatmulDescOpaque_t product;
  cublasLtMatrixLayoutOpaque_t a, b, c;
  const cublasOperation_t first = FirstOperation(p), second = SecondOperation(p);
  return KERNELGATE_CUBLAS(cublasLtMatmulDescInit_internal, &product, sizeof product,
                           ComputeType(p.a.type), p.a.type == kI8 ? CUDA_R_32I : CUDA_R_32F) &&
         KERNELGATE_CUBLAS(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_TRANSA,
                           &first, sizeof first) &&
         KERNELGATE_CUBLAS(cublasLtMatmulDescSetAttribute, &product, CUBLASLT_MATMUL_DESC_TRANSB,
                           &second, sizeof second) &&
         Describe(a, p, p.a, p.m) && Describe(b, p, p.b, p.n) &&
         Describe(c, p.c.type, p.n, p.m, p.c.row_stride, p.batches, p.c.batch_stride) &&
         KERNELGATE_CUBLAS(cublasLtMatmul, reinterpret_cast<cublasLtHandle_t>(Handle()), &product,
                           One(p.a.type), p.b.data, &b, p.a.data, &a, &kZero, p.c.data, &c,
                           p.c.data, &c, nullptr, workspace, size_t{kCublasWorkspaceBytes}, stream);
}

}  // namespace

LaunchStatus CublasGemm(const GemmProblem& problem, void* workspace, Stream stream) {
  if (problem.c.type == kI8) return LaunchStatus::Unsupported("cuBLAS has no i8 result that wraps");
  if (problem.round_to_f8 || problem.a.type != problem.b.type) {
    return LaunchStatus::Unsupported("cuBLAS does not convert its operands");
  }
  if (Handle() == nullptr) return LaunchStatus::Unsupported("cuBLAS could not be loaded");
  const bool ran = SizeOf(problem.a.type) == 1 ? RunLtMatmul(problem, workspace, stream)
                                               : RunGemmEx(problem, workspace, stream);
  return ran ? LaunchStatus::Ok() : LaunchStatus::Unsupported("cuBLAS refused this problem");
}

}  // namespace kernelgate::kernels

#else

namespace kernelgate::kernels {

LaunchStatus CublasGemm(const GemmProblem&, void*, Stream) {
  return LaunchStatus::Unsupported("cuBLAS needs --config=cuda, and a toolkit that has it");
}

}  // namespace kernelgate::kernels

#endif
