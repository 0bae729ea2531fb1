// A tensor map describes a tensor in global memory to TMA. The host encodes one for each of a
// problem's tensors.
#ifndef KERNELGATE_KERNELS_GEMM_HOPPER_TENSOR_MAPS_H_
#define KERNELGATE_KERNELS_GEMM_HOPPER_TENSOR_MAPS_H_

#include <cuda.h>

#include "kernelgate/kernels/gemm/plan.h"

namespace kernelgate::kernels::gemm::hopper {

// The epilogue works on subtiles of this many columns, and each consumer warp has this many rows.
inline constexpr int kSubtileColumns = 64;
inline constexpr int kWarpRows = 16;

struct TensorMaps {
  CUtensorMap a;
  CUtensorMap b;
  // The other maps are encoded only if CanUseRegisterEpilogue().
  CUtensorMap c;
  CUtensorMap epilogue[kGemmEpilogueOps];
};
static_assert(sizeof(TensorMaps) == kTensorMapBytes);

LaunchStatus Encode(const Plan& plan, const Problem& problem, TensorMaps& maps);

}  // namespace kernelgate::kernels::gemm::hopper

#endif  // KERNELGATE_KERNELS_GEMM_HOPPER_TENSOR_MAPS_H_
