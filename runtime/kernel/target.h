// Says which instructions the back end and the architecture being compiled for have.

#ifndef KERNELGATE_RUNTIME_KERNEL_TARGET_H_
#define KERNELGATE_RUNTIME_KERNEL_TARGET_H_

#include <hip/hip_runtime.h>

#include "kernelgate/runtime/launch.h"

#if defined(KERNELGATE_EMU)
#include "kernelgate/runtime/emu/intrinsics.h"
#endif

#define KERNELGATE_DEVICE __device__ __forceinline__

// KERNELGATE_SM is the NVIDIA architecture of this compiler pass, such as 90, and 0 in host and AMD
// passes.
#if defined(__CUDA_ARCH__)
#define KERNELGATE_SM (__CUDA_ARCH__ / 10)
#else
#define KERNELGATE_SM 0
#endif

#if defined(__gfx90a__) || defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || \
    defined(__gfx950__)
#define KERNELGATE_HAS_MFMA 1
#else
#define KERNELGATE_HAS_MFMA 0
#endif

// gfx950 is left out because its 8-bit floats have the OCP formats.
#if defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__)
#define KERNELGATE_HAS_FNUZ 1
#else
#define KERNELGATE_HAS_FNUZ 0
#endif

#if defined(__GFX11__)
#define KERNELGATE_HAS_WMMA 1
#else
#define KERNELGATE_HAS_WMMA 0
#endif

namespace kernelgate::device {

#if defined(KERNELGATE_EMU)
inline constexpr bool kEmulated = true;
#else
inline constexpr bool kEmulated = false;
#endif

// Says whether any device of this back end has the instructions. A launcher instantiates kernels
// only for those that it has.
template <MatrixIsa kIsa>
inline constexpr bool kBackendHas =
#if defined(KERNELGATE_CUDA)
    kIsa == MatrixIsa::kMmaSync;
#elif defined(KERNELGATE_ROCM)
    kIsa != MatrixIsa::kMmaSync;
#else
    true;
#endif

// Says whether the architecture of this compiler pass has the instructions. Where it does not, a
// kernel's body is left out.
template <MatrixIsa kIsa>
inline constexpr bool kArchitectureHas =
    kEmulated || (kIsa == MatrixIsa::kMmaSync && KERNELGATE_SM >= 80) ||
    (kIsa == MatrixIsa::kMfma && KERNELGATE_HAS_MFMA) ||
    (kIsa == MatrixIsa::kWmma && KERNELGATE_HAS_WMMA);

}  // namespace kernelgate::device

#endif  // KERNELGATE_RUNTIME_KERNEL_TARGET_H_
