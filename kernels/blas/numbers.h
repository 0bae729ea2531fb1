// These templates let one kernel serve both real and complex elements.
#ifndef KERNELGATE_KERNELS_BLAS_NUMBERS_H_
#define KERNELGATE_KERNELS_BLAS_NUMBERS_H_

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/runtime/kernel/target.h"

namespace kernelgate::kernels::blas {

template <class Real>
struct alignas(2 * sizeof(Real)) Complex {
  Real re;
  Real im;

  friend KERNELGATE_DEVICE Complex operator+(Complex a, Complex b) {
    return {a.re + b.re, a.im + b.im};
  }
  friend KERNELGATE_DEVICE Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }
};

template <class T>
struct Parts {
  using Real = T;
  static constexpr bool kComplex = false;
};
template <class T>
struct Parts<Complex<T>> {
  using Real = T;
  static constexpr bool kComplex = true;
};
template <class T>
using RealOf = typename Parts<T>::Real;
template <class T>
inline constexpr bool kIsComplex = Parts<T>::kComplex;

// Returns a b + c, in an order that the compiler can fuse.
template <class T>
KERNELGATE_DEVICE T MultiplyAdd(T a, T b, T c) {
  if constexpr (kIsComplex<T>) {
    return {c.re + a.re * b.re - a.im * b.im, c.im + a.re * b.im + a.im * b.re};
  } else {
    return a * b + c;
  }
}

template <class T>
KERNELGATE_DEVICE T ConjugatedIf([[maybe_unused]] bool wanted, T value) {
  if constexpr (kIsComplex<T>) value.im = wanted ? -value.im : value.im;
  return value;
}

template <class T>
T Rounded(Scalar scalar) {
  if constexpr (kIsComplex<T>) {
    return {static_cast<RealOf<T>>(scalar.re), static_cast<RealOf<T>>(scalar.im)};
  } else {
    return static_cast<T>(scalar.re);
  }
}

// Calls `function` with a value of the element type, for a precision of f32 or f64.
template <class Function>
LaunchStatus WithElement(Precision precision, Function function) {
  if (precision.type == kF32) {
    return precision.is_complex ? function(Complex<float>{}) : function(float{});
  }
  return precision.is_complex ? function(Complex<double>{}) : function(double{});
}

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_NUMBERS_H_
