// Describes a problem's tensors to Hopper's copy engine. CUDA only.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_MAPS_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_MAPS_H_

#include <cuda.h>

#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::gemm::hopper {

// The epilogue takes a tile in chunks of this many columns, and each wave has this many rows.
inline constexpr int kChunkColumns = 64;
inline constexpr int kWaveRows = 16;

struct Maps {
  CUtensorMap a;
  CUtensorMap b;
  // These only where SuitsFragmentEpilogue().
  CUtensorMap c;
  CUtensorMap stages[kGemmStages];
};
static_assert(sizeof(Maps) == kTensorMapBytes);

LaunchStatus Describe(const Plan& plan, const Problem& problem, Maps& maps);

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_MAPS_H_
