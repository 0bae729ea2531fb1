// This is the reference arithmetic of GEMMs and their epilogues.
#ifndef KERNELGATE_OPS_GEMM_SUPPORT_ARITHMETIC_H_
#define KERNELGATE_OPS_GEMM_SUPPORT_ARITHMETIC_H_

#include <cmath>
#include <cstdint>

#include "kernelgate/ops/gemm/support/types.h"
#include "kernelgate/testing/bounded.h"

namespace kernelgate::ops {

// Sums products as a device does for operands of some types.
class Accumulator {
 public:
  // The error bounds are those of the current device.
  explicit Accumulator(const ProductTypes& types);

  template <class Term>
  Bounded operator()(int64_t count, Term term) const {
    double magnitude = 0;
    const Bounded sum = Sum(count, [&](int64_t i) {
      const Bounded product = term(i);
      magnitude += std::abs(product.value);
      return product;
    });
    return Finish(sum, magnitude, count);
  }

  // Returns what an op without an epilogue stores. An i8 result keeps the low 8 bits.
  Bounded Stored(Bounded sum) const;

 private:
  Bounded Finish(Bounded sum, double magnitude, int64_t count) const;

  ProductTypes types_;
  bool narrow_sums_;
};

// Allows for the kernel's rounding of a parameter to its compute type.
inline Bounded Factor(double value) { return Bounded(value) * 1; }

Bounded Relu(Bounded x);
Bounded Silu(Bounded x);
Bounded FastGelu(Bounded x);

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_GEMM_SUPPORT_ARITHMETIC_H_
