// Applies an element-wise function to one or two packed tensors.
#ifndef KERNELGATE_KERNELS_MAP_MAP_H_
#define KERNELGATE_KERNELS_MAP_MAP_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels {

// Each is computed in f32, and rounded once. Subnormal f32 results of exp and pow may become zero.
enum class MapFunction {
  // These are functions of x alone.
  kIdentity,
  kNegate,
  kRsqrt,
  kExp,
  kLog,
  kTanh,
  kRelu,
  // Both are accurate to 1e-6. The polynomial is formula 7.1.26 of Abramowitz and Stegun.
  kErf,
  kErfPolynomial,
  // GELU is x times the normal distribution function. That is computed directly, or as (1 + erf) /
  // 2 with either erf.
  kGelu,
  kGeluByErf,
  kGeluByPolynomial,
  // This is the same as GemmActivation::kFastGelu.
  kFastGelu,

  // These are functions of x and the operand.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  // This has the special cases of C's pow.
  kPow,
  // These multiply the operand by the derivative at x.
  kGeluGradient,
  kGeluByErfGradient,
  kGeluByPolynomialGradient,
};

// This many 4-bit values share a scale.
inline constexpr int kMapScaleBlock = 32;

struct MapArgs {
  // The type is f32, f16 or bf16.
  DType type = kF16;
  MapFunction function = MapFunction::kIdentity;
  int64_t count = 0;
  const void* x = nullptr;
  // y may be x, or an operand that does not repeat. Otherwise it must overlap no input.
  void* y = nullptr;
  // If it is null, `scalar` stands for each of its elements.
  const void* operand = nullptr;
  float scalar = 0;
  // Unless it is 0, the operand has this many elements, a divisor of `count`, and repeats.
  int64_t period = 0;
  // If set, x holds signed 4-bit integers, two to a byte with the first in the low bits, and these
  // are the f16 factors of its blocks. x and y must then be aligned to 16 bytes.
  const void* x_scales = nullptr;
};

LaunchStatus Map(const MapArgs& args, Stream stream);

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_MAP_MAP_H_
