// Serves the "unfused" variants of ops, which launch a kernel for each element-wise step.
#ifndef KERNELGATE_OPS_MAP_CHAIN_H_
#define KERNELGATE_OPS_MAP_CHAIN_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "kernelgate/kernels/map/map.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

struct MapStep {
  kernels::MapFunction function;
  float scalar = 0;
  const void* operand = nullptr;
  int64_t period = 0;
};

// The first step goes from x to y, and the others change y in place.
inline LaunchStatus MapChain(DType type, int64_t count, const void* x, void* y,
                             std::initializer_list<MapStep> steps, Stream stream) {
  for (const MapStep& step : steps) {
    const LaunchStatus status = kernels::Map(
        {type, step.function, count, x, y, step.operand, step.scalar, step.period}, stream);
    if (!status.ok()) return status;
    x = y;
  }
  return LaunchStatus::Ok();
}

// Models a value that an unfused variant stores between two launches, and a fused one does not.
// Only its error bound differs, so the variants share one reference.
class Intermediate {
 public:
  Intermediate(const Params& p, DType type)
      : stored_(p.variant() == "unfused"), info_(InfoOf(type)) {}

  Bounded operator()(Bounded a) const {
    if (!stored_ || !std::isfinite(a.value)) return a;
    const double smallest_normal = std::ldexp(1, 2 - (1 << (info_.exponent_bits - 1)));
    const double magnitude = std::max(std::abs(a.value) + a.error, smallest_normal);
    return {a.value, a.error + std::ldexp(1, std::ilogb(magnitude) - info_.mantissa_bits - 1)};
  }

 private:
  bool stored_;
  DTypeInfo info_;
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_MAP_CHAIN_H_
