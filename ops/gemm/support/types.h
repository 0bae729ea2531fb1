// The "dtype" of a GEMM or convolution is one type for everything, such as f16, or the types of A,
// B and the result, such as f16_i8_f16. B may be i4. f16_as_f8 rounds f16 operands to f8.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_TYPES_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_TYPES_H_

#include <string_view>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::ops {

struct ProductTypes {
  DType a = kF16;
  DType b = kF16;
  DType c = kF16;
  // If B is int4, `b` is kI8, and each byte holds two elements.
  bool int4 = false;
  bool round_to_f8 = false;

  static ProductTypes Named(std::string_view name);

  bool AreIntegers() const { return a == kI8 && b == kI8; }
  bool AreFloat8() const { return round_to_f8 || (IsFloat(a) && SizeOf(a) == 1 && SizeOf(b) == 1); }
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_TYPES_H_
