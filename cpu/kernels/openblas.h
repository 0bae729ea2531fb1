// OpenBLAS as a peer. It is loaded at run time, so that nothing else needs it.

#ifndef KERNELGATE_CPU_KERNELS_OPENBLAS_H_
#define KERNELGATE_CPU_KERNELS_OPENBLAS_H_

#include <string>

#include "kernelgate/cpu/kernels/kernels.h"

namespace kernelgate::cpu {

struct OpenBlas {
  std::string config;    // its version, and the processor whose kernels it chose
  Kernels kernels = {};  // matmul alone
  void (*set_threads)(int) = nullptr;
};

// Throws std::runtime_error if the library cannot be loaded.
OpenBlas LoadOpenBlas(const std::string& path);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_KERNELS_OPENBLAS_H_
