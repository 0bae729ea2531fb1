// Highway's own dispatch needs its shared library, which a runner on another machine would lack.

#include "kernelgate/cpu/kernels/builds.h"

#include <csetjmp>
#include <csignal>

namespace kernelgate::cpu {

#define KERNELGATE_DECLARE_BUILD(name) \
  namespace name {                     \
  extern const Kernels kKernels;       \
  }

KERNELGATE_DECLARE_BUILD(scalar)

const Kernels& ScalarKernels() { return scalar::kKernels; }

#if defined(__x86_64__)

KERNELGATE_DECLARE_BUILD(auto_avx2)
KERNELGATE_DECLARE_BUILD(auto_avx512)
KERNELGATE_DECLARE_BUILD(simd_avx2)
KERNELGATE_DECLARE_BUILD(simd_avx512)

std::vector<VectorBuild> SupportedVectorBuilds() {
  std::vector<VectorBuild> builds;
  if (__builtin_cpu_supports("x86-64-v4")) {
    builds.push_back({"avx512", &auto_avx512::kKernels, &simd_avx512::kKernels});
  }
  if (__builtin_cpu_supports("x86-64-v3")) {
    builds.push_back({"avx2", &auto_avx2::kKernels, &simd_avx2::kKernels});
  }
  return builds;
}

#elif defined(__riscv)

KERNELGATE_DECLARE_BUILD(auto_rvv)
KERNELGATE_DECLARE_BUILD(simd_rvv)

namespace {

sigjmp_buf after_illegal_instruction;

// This tries an instruction, as AT_HWCAP misleads both ways: QEMU 7 leaves V out, and some boards'
// kernels set it for the incompatible draft 0.7.1. The draft has no "ta, ma", so it grants this
// request no lanes.
int VectorBits() {
  struct sigaction handler = {}, previous;
  handler.sa_handler = [](int) { siglongjmp(after_illegal_instruction, 1); };
  sigaction(SIGILL, &handler, &previous);
  volatile int bits = 0;
  if (sigsetjmp(after_illegal_instruction, 1) == 0) {
    long lanes;
    asm volatile(".option push\n.option arch, +v\nvsetvli %0, zero, e64, m1, ta, ma\n.option pop"
                 : "=r"(lanes));
    bits = static_cast<int>(64 * lanes);
  }
  sigaction(SIGILL, &previous, nullptr);
  return bits;
}

}  // namespace

std::vector<VectorBuild> SupportedVectorBuilds() {
  const int bits = VectorBits();
  if (bits < 128 || bits > 2048) return {};
  return {{"rvv" + std::to_string(bits), &auto_rvv::kKernels, &simd_rvv::kKernels}};
}

#else
#error "The CPU back end is for x86-64 and RISC-V."
#endif

}  // namespace kernelgate::cpu
