// Public. Reference arithmetic: a double that carries how far a right kernel may be from it.
//
// Each operation passes its operands' errors on and adds its own rounding in the kernel's compute
// type, so a reference written as the plain formula yields a bound for each output element.

#ifndef KERNELGATE_TESTING_BOUNDED_H_
#define KERNELGATE_TESTING_BOUNDED_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate {

struct Bounded {
  double value = 0;
  double error = 0;

  constexpr Bounded() = default;
  constexpr Bounded(double value, double error = 0)  // NOLINT(google-explicit-constructor)
      : value(value), error(error) {}
};

namespace internal {

// NVIDIA's tensor cores add several products to a float in one step. They truncate each product a
// few bits below the last place of the largest addend, and then truncate the sum.
struct Truncation {
  // Zero means that sums are rounded to nearest.
  int products_per_step = 0;
  int extra_bits = 0;
};

struct Precision {
  double unit_roundoff = 0x1p-24;
  // Hardware may flush smaller results to zero.
  double smallest_normal = 0x1p-126;
  Truncation truncation = {};
};
// This is the precision of the op whose reference is running on this thread.
inline thread_local Precision precision;

// The matrix and dot instructions of gfx90a take a subnormal 16-bit operand for zero. This says
// whether the case that is being checked runs on such a device.
inline bool device_flushes_operands = false;

inline Bounded AsOperand(DType type, Bounded a) {
  if (!device_flushes_operands || (type != kF16 && type != kBF16)) return a;
  if (std::abs(a.value) - a.error < (type == kF16 ? 0x1p-14 : 0x1p-126))
    a.error = std::max(a.error, std::abs(a.value));
  return a;
}

inline Bounded AfterRounding(double value, double error, double roundings = 1) {
  if (!std::isfinite(value)) return value;
  return {value, error + roundings * precision.unit_roundoff * std::abs(value) +
                     precision.smallest_normal};
}

// Bounds what truncation takes from a sum. Unlike roundings, those losses cancel only between terms
// of opposite signs. Amounts are in unit roundoffs, of which a float's last place is at most two.
class TruncationLoss {
 public:
  explicit TruncationLoss(Truncation truncation)
      : products_per_step_(truncation.products_per_step),
        last_bit_(2.0 / (1 << truncation.extra_bits)) {}

  void Add(double term, double sum_so_far) {
    // A term below the last bit that is kept can lose no more than itself.
    const double most = last_bit_ * 0x1p-24 * std::abs(sum_so_far);
    if (term != 0) surplus_ += term / std::max(std::abs(term), most);
    surpluses_.Add(surplus_);
    sums_.Add(sum_so_far);
  }

  double Of(double terms) const {
    return sums_.width() *
           (2 * std::ceil(terms / products_per_step_) + last_bit_ * surpluses_.width());
  }

 private:
  // A kernel may start anywhere among the terms, and go either way. So a running total of its own
  // is at most as large as the width of the interval that ours has covered.
  struct Interval {
    double low = 0;
    double high = 0;

    void Add(double x) {
      low = std::min(low, x);
      high = std::max(high, x);
    }
    double width() const { return high - low; }
  };

  int products_per_step_;
  double last_bit_;
  // This many more terms were positive than negative.
  double surplus_ = 0;
  Interval surpluses_;
  Interval sums_;
};

}  // namespace internal

inline Bounded operator-(Bounded a) { return {-a.value, a.error}; }
inline Bounded operator+(Bounded a, Bounded b) {
  return internal::AfterRounding(a.value + b.value, a.error + b.error);
}
inline Bounded operator-(Bounded a, Bounded b) { return a + -b; }
inline Bounded operator*(Bounded a, Bounded b) {
  return internal::AfterRounding(
      a.value * b.value,
      std::abs(a.value) * b.error + std::abs(b.value) * a.error + a.error * b.error);
}

// These allow for the GPU's fast instructions: 2 units in the last place, and for Exp the
// rounding of its scaled argument too.
Bounded operator/(Bounded a, Bounded b);
Bounded Sqrt(Bounded a);
Bounded Exp(Bounded a);
Bounded Log(Bounded a);
Bounded Tanh(Bounded a);

inline Bounded Abs(Bounded a) { return {std::abs(a.value), a.error}; }
// Returns NaN if either operand is NaN.
inline Bounded Max(Bounded a, Bounded b) {
  return {a.value > b.value || std::isnan(a.value) ? a.value : b.value, std::max(a.error, b.error)};
}
inline Bounded Min(Bounded a, Bounded b) { return -Max(-a, -b); }

// Rounds an intermediate result that the kernel stores in a narrower type.
Bounded StoredAs(DType type, Bounded a);

namespace internal {

template <class Term>
Bounded Sum(int64_t count, Term& term, Truncation truncation) {
  double total = 0;
  double lost = 0;  // Compensated summation keeps the rounding errors of `total` here.
  double magnitude = 0;
  double error = 0;
  const bool truncates = truncation.products_per_step > 0;
  TruncationLoss loss(truncation);
  for (int64_t i = 0; i < count; ++i) {
    const Bounded next = term(i);
    const double sum = total + next.value;
    const double added = sum - total;
    lost += (total - (sum - added)) + (next.value - added);
    total = sum;
    magnitude += std::abs(next.value);
    error += next.error;
    if (truncates) loss.Add(next.value, total);
  }
  const auto terms = static_cast<double>(count);
  const double roundoffs =
      std::min(terms, 4 * std::sqrt(terms)) * magnitude + (truncates ? loss.Of(terms) : 0);
  return AfterRounding(std::isfinite(total) ? total + lost : total,
                       error + roundoffs * precision.unit_roundoff,
                       /*roundings=*/0);
}

}  // namespace internal

// Returns term(0) + ... + term(count - 1), which a kernel may add in any order. Roundings mostly
// cancel, so their bound grows with the root of the count; the worst case would hide a lost term.
// In a matrix product, it also allows for tensor cores that truncate.
template <class Term>
Bounded Sum(int64_t count, Term term) {
  return internal::Sum(count, term, internal::precision.truncation);
}

// This is a Sum that no tensor core adds, such as a softmax's denominator inside attention.
template <class Term>
Bounded RoundedSum(int64_t count, Term term) {
  return internal::Sum(count, term, {});
}

}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_BOUNDED_H_
