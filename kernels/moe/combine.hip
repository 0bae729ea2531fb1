// Each thread computes one vector of y, as the weighted sum of its token's rows of results.

#include <cstdint>

#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/moe/params.h"

namespace kernelgate::kernels::moe {
namespace {

// Asking for few blocks keeps ptxas from saving registers by waiting between the loads.
template <class T>
__global__ void __launch_bounds__(layers::kThreads, 2)
    CombineKernel(const Routing routing, const void* results, void* y, int tokens, int top_k,
                  device::Divisor vectors) {
  constexpr int kWidth = device::kVectorWidth<T>;
  // This many loads are in flight at once.
  constexpr int kLoads = 4;
  uint32_t token = layers::GlobalThreadIndex();
  const uint32_t vector = vectors.DivMod(token);
  layers::BeginDependentLaunch();
  if (static_cast<int>(token) >= tokens) return;
  float sums[kWidth] = {};
  float total_weight = 0;
  for (int first = 0; first < top_k; first += kLoads) {
    float weights[kLoads] = {};
    int rows[kLoads] = {};
    device::Vector<T> loaded[kLoads] = {};
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (first + i >= top_k) continue;
      weights[i] = routing.weights[token * top_k + first + i];
      rows[i] = routing.rows[token * top_k + first + i];
    }
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      if (first + i >= top_k) continue;
      loaded[i] =
          layers::ReadVector<T>(results, (int64_t{rows[i]} * vectors.value() + vector) * kWidth);
    }
#pragma unroll
    for (int i = 0; i < kLoads; ++i) {
      total_weight += weights[i];
#pragma unroll
      for (int j = 0; j < kWidth; ++j) sums[j] += weights[i] * loaded[i][j];
    }
  }
  const float scale = 1 / total_weight;
#pragma unroll
  for (float& sum : sums) sum *= scale;
  layers::WriteVector<T>(y, int64_t{layers::GlobalThreadIndex()} * kWidth, sums);
}

}  // namespace

LaunchStatus LaunchCombine(const MoeArgs& args, const Routing& routing, const void* results,
                           Stream stream) {
  const int64_t vectors = args.hidden / device::kVectorWidth<device::Half>;
  return layers::LaunchThreads(
      args.type == kF16 ? CombineKernel<device::Half> : CombineKernel<device::BFloat16>,
      args.tokens * vectors, stream, routing, results, args.y, static_cast<int>(args.tokens),
      static_cast<int>(args.top_k), device::Divisor(vectors));
}

}  // namespace kernelgate::kernels::moe
