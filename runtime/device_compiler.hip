#include "kernelgate/runtime/device_compiler.h"

#define KG_VERSION(major, minor, patch) KG_VERSION_TEXT(major, minor, patch)
#define KG_VERSION_TEXT(major, minor, patch) #major "." #minor "." #patch

namespace kernelgate::runtime {

const char* DeviceCompiler() {
#if defined(KERNELGATE_CUDA)
  return "nvcc " KG_VERSION(__CUDACC_VER_MAJOR__, __CUDACC_VER_MINOR__, __CUDACC_VER_BUILD__);
#elif defined(KERNELGATE_ROCM)
  return "clang " KG_VERSION(__clang_major__, __clang_minor__, __clang_patchlevel__);
#else
  return "g++ " KG_VERSION(__GNUC__, __GNUC_MINOR__, __GNUC_PATCHLEVEL__);
#endif
}

}  // namespace kernelgate::runtime
