// This macro marks large functions that many kernels share. A GPU build inlines them, to keep their
// state in registers. The emulator compiles them once, which keeps its build short.
#ifndef KERNELGATE_KERNELS_GEMM_INLINING_H_
#define KERNELGATE_KERNELS_GEMM_INLINING_H_

#include "kernelgate/runtime/kernel/target.h"

#if defined(KERNELGATE_EMU)
#define KERNELGATE_NOINLINE_IN_EMU __device__ __attribute__((noinline, noclone))
#else
#define KERNELGATE_NOINLINE_IN_EMU KERNELGATE_DEVICE
#endif

// Lets a kernel take the address of a parameter without first copying it.
#if KERNELGATE_SM >= 70 || (defined(KERNELGATE_CUDA) && KERNELGATE_SM == 0)
#define KERNELGATE_GRID_CONSTANT __grid_constant__
#else
#define KERNELGATE_GRID_CONSTANT
#endif

#endif  // KERNELGATE_KERNELS_GEMM_INLINING_H_
