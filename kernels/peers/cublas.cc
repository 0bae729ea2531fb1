#include "kernelgate/kernels/peers/cublas.h"

#if KERNELGATE_HAVE_CUBLAS_HEADERS

#include <cublas_v2.h>
#include <dlfcn.h>

#include <optional>
#include <string>

namespace kernelgate::kernels {
namespace {

struct Library {
  cublasHandle_t handle = nullptr;
  decltype(&cublasSetStream_v2) set_stream = nullptr;
  // The header overloads this name, so its type cannot be taken from there.
  cublasStatus_t (*gemm)(cublasHandle_t, cublasOperation_t, cublasOperation_t, int64_t, int64_t,
                         int64_t, const void*, const void*, cudaDataType, int64_t, const void*,
                         cudaDataType, int64_t, const void*, void*, cudaDataType, int64_t,
                         cublasComputeType_t, cublasGemmAlgo_t) = nullptr;
};

template <class Function>
bool Find(void* module, const char* name, Function& function) {
  function = reinterpret_cast<Function>(dlsym(module, name));
  return function != nullptr;
}

std::optional<Library> Load() {
  const std::string name = "libcublas.so." + std::to_string(CUBLAS_VER_MAJOR);
  void* module = dlopen(name.c_str(), RTLD_NOW);
  if (module == nullptr) module = dlopen(("/usr/local/cuda/lib64/" + name).c_str(), RTLD_NOW);
  Library library;
  decltype(&cublasCreate_v2) create = nullptr;
  decltype(&cublasSetMathMode) set_math_mode = nullptr;
  // Partial sums stay in f32, as ours do, so both sides meet the same bounds.
  const bool loaded =
      module != nullptr && Find(module, "cublasCreate_v2", create) &&
      Find(module, "cublasSetMathMode", set_math_mode) &&
      Find(module, "cublasSetStream_v2", library.set_stream) &&
      Find(module, "cublasGemmEx_64", library.gemm) &&
      create(&library.handle) == CUBLAS_STATUS_SUCCESS &&
      set_math_mode(library.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION) ==
          CUBLAS_STATUS_SUCCESS;
  return loaded ? std::optional(library) : std::nullopt;
}

}  // namespace

LaunchStatus CublasGemm(const GemmArgs& args, Stream stream) {
  if (!IsFloat(args.type)) return LaunchStatus::Unsupported("cuBLAS has no i8 result");
  static const std::optional<Library> library = Load();
  if (!library) return LaunchStatus::Unsupported("cuBLAS could not be loaded");

  const cudaDataType type = args.type == kF32   ? CUDA_R_32F
                            : args.type == kF16 ? CUDA_R_16F
                                                : CUDA_R_16BF;
  const bool a_rows = args.layout == GemmLayout::kRR || args.layout == GemmLayout::kRC;
  const bool b_rows = args.layout == GemmLayout::kRR || args.layout == GemmLayout::kCR;
  const float one = 1;
  const float zero = 0;
  // cuBLAS is column-major, so it computes the transpose of C from those of B and A.
  if (library->set_stream(library->handle, stream) != CUBLAS_STATUS_SUCCESS ||
      library->gemm(library->handle, b_rows ? CUBLAS_OP_N : CUBLAS_OP_T,
                    a_rows ? CUBLAS_OP_N : CUBLAS_OP_T, args.n, args.m, args.k, &one, args.b, type,
                    args.ldb, args.a, type, args.lda, &zero, args.c, type, args.ldc,
                    CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) != CUBLAS_STATUS_SUCCESS) {
    return LaunchStatus::Unsupported("cuBLAS refused this problem");
  }
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels

#else

namespace kernelgate::kernels {

LaunchStatus CublasGemm(const GemmArgs&, Stream) {
  return LaunchStatus::Unsupported("cuBLAS needs --config=cuda, and a toolkit that has it");
}

}  // namespace kernelgate::kernels

#endif
