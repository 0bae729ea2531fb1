// This reference arithmetic serves real and complex numbers alike.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_NUMBER_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_NUMBER_H_

#include <cstdint>
#include <vector>

#include "kernelgate/testing/bounded.h"

namespace kernelgate::ops::blas {

// In a real precision `im` is never looked at, which spares three products of four.
struct Number {
  Bounded re;
  Bounded im;
  bool is_complex = false;

  Bounded part(int64_t which) const { return which == 0 ? re : im; }
};

inline Number ConjugatedIf(bool wanted, Number z) {
  return {z.re, wanted ? -z.im : z.im, z.is_complex};
}

inline Number operator*(Number a, Number b) {
  if (!a.is_complex) return {a.re * b.re, 0};
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re, true};
}

// Returns term(0) + ... + term(count - 1), with a bound that holds for any order.
template <class Term>
Number Total(bool is_complex, int64_t count, Term term) {
  std::vector<Bounded> imaginary(is_complex ? count : 0);
  const Bounded re = Sum(count, [&](int64_t i) {
    const Number z = term(i);
    if (is_complex) imaginary[i] = z.im;
    return z.re;
  });
  return {re, Sum(std::ssize(imaginary), [&](int64_t i) { return imaginary[i]; }), is_complex};
}

// The bound allows two roundings, because a kernel may add a complex product one half at a time.
inline Number operator+(Number a, Number b) {
  const auto add = [](Bounded x, Bounded y) {
    return Sum(2, [&](int64_t i) { return i == 0 ? x : y; });
  };
  return {add(a.re, b.re), a.is_complex ? add(a.im, b.im) : Bounded(), a.is_complex};
}

// Returns the sum of a(i) b(i), with a bound that holds for any order of the real products.
template <class A, class B>
Number InnerProduct(bool is_complex, int64_t count, A a, B b) {
  if (!is_complex) return {Sum(count, [&](int64_t i) { return a(i).re * b(i).re; }), 0};
  Number x, y;
  return Total(true, 2 * count, [&](int64_t half) -> Number {
    if (half % 2 == 1) return {-(x.im * y.im), x.im * y.re, true};
    x = a(half / 2);
    y = b(half / 2);
    return {x.re * y.re, x.re * y.im, true};
  });
}

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_NUMBER_H_
