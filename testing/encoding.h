// Elements as the host sees them.

#ifndef KERNELGATE_TESTING_ENCODING_H_
#define KERNELGATE_TESTING_ENCODING_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate::testing {

// The bits of the nearest value of `type`, ties to even. Integers saturate.
uint64_t Encode(DType type, double value);
double Decode(DType type, uint64_t bits);
// Decode(Encode(value)), but faster.
double RoundTo(DType type, double value);

// The distance between neighbouring values of `type` around `value`.
double Spacing(DType type, double value);

struct IntegerLimits {
  double lowest;
  double highest;
};
IntegerLimits LimitsOf(DType integer_type);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_ENCODING_H_
