// These functions do the arithmetic of a GemmEpilogueOp, on values in any layout.
#ifndef KERNELGATE_KERNELS_GEMM_EPILOGUE_OPS_H_
#define KERNELGATE_KERNELS_GEMM_EPILOGUE_OPS_H_

#include <type_traits>

#include "kernelgate/kernels/gemm/problem.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels::gemm {

template <class Value, int kCount>
KERNELGATE_DEVICE void Combine(const GemmEpilogueOp& op, const Value (&operand)[kCount],
                               Value (&values)[kCount]) {
  if (op.combine == GemmCombine::kAdd) {
    const auto factor = static_cast<Value>(op.factor);
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] += factor * operand[i];
  } else {
#pragma unroll
    for (int i = 0; i < kCount; ++i) values[i] *= operand[i];
  }
}

// ReLU is the only activation in f64.
template <class Value, int kCount>
KERNELGATE_DEVICE void Activate(GemmActivation activation, Value (&values)[kCount]) {
  if (activation == GemmActivation::kNone) return;
  if (activation == GemmActivation::kRelu) {
#pragma unroll
    for (Value& x : values) x = x < 0 ? 0 : x;
  } else if constexpr (std::is_same_v<Value, float>) {
    // SiLU and fast GELU are both x / (1 + 2^(x (linear + cubic x^2))).
    constexpr double kLog2E = 1.4426950408889634;
    const bool gelu = activation == GemmActivation::kFastGelu;
    const float linear = gelu ? float{-2 * 0.797885 * kLog2E} : float{-kLog2E};
    const float cubic = gelu ? float{-2 * 0.035677 * kLog2E} : 0;
#pragma unroll
    for (float& x : values) {
      x *= device::FastReciprocal(1 + device::FastExp2(x * (linear + cubic * x * x)));
    }
  }
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_EPILOGUE_OPS_H_
