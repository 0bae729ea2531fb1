// These functions load cuBLAS and call it by name. They exist only in builds that have its headers.
#ifndef KERNELGATE_KERNELS_PEERS_CUBLAS_LIBRARY_H_
#define KERNELGATE_KERNELS_PEERS_CUBLAS_LIBRARY_H_

#if KERNELGATE_HAVE_CUBLAS_HEADERS

#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::kernels::cublas {

inline void* Open(const std::string& library) {
  const std::string name = "lib" + library + ".so." + std::to_string(CUBLAS_VER_MAJOR);
  void* module = dlopen(name.c_str(), RTLD_NOW);
  return module != nullptr ? module : dlopen(("/usr/local/cuda/lib64/" + name).c_str(), RTLD_NOW);
}

// cuBLAS needs cuBLASLt, so one handle finds the functions of both.
inline void* Module() {
  static void* const module = Open("cublas");
  return module;
}

template <class Function, class... Arguments>
bool Call(const char* name, Arguments... arguments) {
  auto* function = reinterpret_cast<Function*>(dlsym(Module(), name));
  return function != nullptr && function(arguments...) == CUBLAS_STATUS_SUCCESS;
}
#define KERNELGATE_CUBLAS(function, ...) Call<decltype(function)>(#function, __VA_ARGS__)

// Partial sums stay in f32, as ours do, so both sides meet the same bounds.
inline cublasHandle_t Handle() {
  static const cublasHandle_t handle = []() -> cublasHandle_t {
    cublasHandle_t made = nullptr;
    const bool good = Module() != nullptr && KERNELGATE_CUBLAS(cublasCreate_v2, &made) &&
                      KERNELGATE_CUBLAS(cublasSetMathMode, made,
                                        CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
    return good ? made : nullptr;
  }();
  return handle;
}

inline cudaDataType TypeOf(DType type) {
  if (type == kF64) return CUDA_R_64F;
  if (type == kF32) return CUDA_R_32F;
  if (type == kF16) return CUDA_R_16F;
  if (type == kBF16) return CUDA_R_16BF;
  if (type == kF8) return CUDA_R_8F_E4M3;
  if (type == kBF8) return CUDA_R_8F_E5M2;
  return type == kI8 ? CUDA_R_8I : CUDA_R_32I;
}

}  // namespace kernelgate::kernels::cublas

#endif

#endif  // KERNELGATE_KERNELS_PEERS_CUBLAS_LIBRARY_H_
