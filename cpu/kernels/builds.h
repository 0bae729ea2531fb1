// The builds of the kernels that this processor can run.

#ifndef KERNELGATE_CPU_KERNELS_BUILDS_H_
#define KERNELGATE_CPU_KERNELS_BUILDS_H_

#include <string>
#include <vector>

#include "kernelgate/cpu/kernels/kernels.h"

namespace kernelgate::cpu {

struct VectorBuild {
  std::string isa;  // "avx512", "avx2", or "rvv" and the length of a register in bits
  const Kernels* automatic;
  const Kernels* simd;
};

const Kernels& ScalarKernels();

// Returns the widest first, and none on a processor with neither AVX2 nor version 1.0 of RISC-V's
// vectors.
std::vector<VectorBuild> SupportedVectorBuilds();

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_KERNELS_BUILDS_H_
