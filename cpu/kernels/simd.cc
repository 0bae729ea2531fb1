// The kernels in explicit SIMD, with Highway. Each instruction set's build has its own namespace.

#include <cstdint>

#include "kernelgate/cpu/kernels/exponential.h"
#include "kernelgate/cpu/kernels/kernels.h"
#include "kernelgate/cpu/kernels/simd_products.h"
#include "kernelgate/cpu/kernels/vectors.h"
// This needs highway.h before it.
#include "hwy/contrib/math/math-inl.h"

namespace kernelgate::cpu::KERNELGATE_CPU_BUILD {
namespace {

template <class Function>
HWY_INLINE void Map(const float* a, const float* b, float* y, int64_t count, Function function) {
  ForEachVector(count, [=](int64_t i, auto lanes) {
    lanes.Store(function(lanes.Load(a + i), lanes.Load(b + i)), y + i);
  });
}

template <class Function>
HWY_INLINE void Map(const float* x, float* y, int64_t count, Function function) {
  ForEachVector(count,
                [=](int64_t i, auto lanes) { lanes.Store(function(lanes.Load(x + i)), y + i); });
}

// Highway's Exp converts toward zero, an instruction on which QEMU 7 aborts for RISC-V.
HWY_INLINE Vector ExpOf(Vector x) {
  using namespace exponential;
  const hn::RebindToSigned<Tag> whole_tag;
  const auto all = [](float value) { return hn::Set(kTag, value); };
  x = hn::Clamp(x, all(kMin), all(kMax));
  const Vector shifted = hn::MulAdd(x, all(kLog2E), all(kRounder));
  const Vector whole = hn::Sub(shifted, all(kRounder));
  const Vector r = hn::NegMulAdd(whole, all(kLn2Low), hn::NegMulAdd(whole, all(kLn2High), x));
  Vector series = all(kLastTerm);
  for (const float coefficient : kSeries) series = hn::MulAdd(series, r, all(coefficient));
  const auto exponent =
      hn::Sub(hn::BitCast(whole_tag, shifted), hn::BitCast(whole_tag, all(kRounder)));
  const auto power_of_two = [&](auto power) {
    return hn::BitCast(kTag, hn::ShiftLeft<23>(hn::Add(power, hn::Set(whole_tag, 127))));
  };
  const auto half = hn::ShiftRight<1>(exponent);
  return hn::Mul(hn::Mul(series, power_of_two(half)), power_of_two(hn::Sub(exponent, half)));
}

void Add(const float* a, const float* b, float* y, int64_t count) {
  Map(a, b, y, count, [](Vector u, Vector v) { return hn::Add(u, v); });
}

void Subtract(const float* a, const float* b, float* y, int64_t count) {
  Map(a, b, y, count, [](Vector u, Vector v) { return hn::Sub(u, v); });
}

void Multiply(const float* a, const float* b, float* y, int64_t count) {
  Map(a, b, y, count, [](Vector u, Vector v) { return hn::Mul(u, v); });
}

void Divide(const float* a, const float* b, float* y, int64_t count) {
  Map(a, b, y, count, [](Vector u, Vector v) { return hn::Div(u, v); });
}

void Negate(const float* x, float* y, int64_t count) {
  Map(x, y, count, [](Vector v) { return hn::Neg(v); });
}

void Exp(const float* x, float* y, int64_t count) {
  Map(x, y, count, [](Vector v) { return ExpOf(v); });
}

void Rsqrt(const float* x, float* y, int64_t count) {
  Map(x, y, count, [](Vector v) { return hn::Div(hn::Set(kTag, 1), hn::Sqrt(v)); });
}

void Pow(const float* x, float* y, int64_t count) {
  Map(x, y, count, [](Vector v) { return ExpOf(hn::Mul(v, hn::Log(kTag, v))); });
}

HWY_INLINE float MaxOf(const float* x, int64_t count) {
  Vector most = hn::Set(kTag, x[0]);
  ForEachVector(count,
                [&](int64_t i, auto lanes) { most = hn::Max(most, lanes.LoadOr(most, x + i)); });
  return hn::ReduceMax(kTag, most);
}

void RowSum(const float* x, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row, x += cols) {
    Vector sum = hn::Zero(kTag);
    ForEachVector(cols, [&](int64_t i, auto lanes) { sum = hn::Add(sum, lanes.Load(x + i)); });
    y[row] = hn::ReduceSum(kTag, sum);
  }
}

void RowMax(const float* x, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) y[row] = MaxOf(x + row * cols, cols);
}

void Softmax(const float* x, float* y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row, x += cols, y += cols) {
    const float most = MaxOf(x, cols);
    Vector sum = hn::Zero(kTag);
    ForEachVector(cols, [&](int64_t i, auto lanes) {
      const Vector power = ExpOf(hn::Sub(lanes.Load(x + i), hn::Set(kTag, most)));
      sum = hn::Add(sum, lanes.OrZero(power));
      lanes.Store(power, y + i);
    });
    const float scale = 1 / hn::ReduceSum(kTag, sum);
    Map(y, y, cols, [=](Vector v) { return hn::Mul(v, hn::Set(kTag, scale)); });
  }
}

void Dense(const Linear& layer, const float* x, float* y) {
  for (int64_t output = 0; output < layer.outputs; ++output) {
    const float* weights = layer.weights + output * layer.inputs;
    Vector sum = hn::Zero(kTag);
    ForEachVector(layer.inputs, [&](int64_t i, auto lanes) {
      sum = hn::MulAdd(lanes.Load(weights + i), lanes.Load(x + i), sum);
    });
    y[output] = hn::ReduceSum(kTag, sum) + layer.bias[output];
  }
  if (layer.relu) Map(y, y, layer.outputs, [](Vector v) { return hn::ZeroIfNegative(v); });
}

// Four pixels at once share each weight, and their sums hide one another's latency.
template <bool kWeighted>
void SumWindows(const Window& window, const float* x, const float* weights, float* y, int64_t row,
                float* /*scratch*/) {
  // The compiler knows that no store changes this copy.
  const Window w = window;
  // The last group overlaps the one before. In a narrower image, all four are one pixel.
  const int64_t group = w.out_width() >= 4 ? 4 : 1;
  const int64_t step = group == 4 ? w.channels : 0;
  for (int64_t next = 0; next < w.out_width(); next += group) {
    const int64_t col = next + group > w.out_width() ? w.out_width() - group : next;
    ForEachVector(w.channels, [&](int64_t c, auto lanes) {
      Vector first = hn::Zero(kTag), second = first, third = first, fourth = first;
      for (int64_t r = 0, tap = c; r < w.size; ++r) {
        const float* in = x + ((row + r) * w.width + col) * w.channels + c;
        for (int64_t s = 0; s < w.size; ++s, in += w.channels, tap += w.channels) {
          const Vector weight = kWeighted ? lanes.Load(weights + tap) : hn::Set(kTag, 1);
          first = hn::MulAdd(lanes.Load(in), weight, first);
          second = hn::MulAdd(lanes.Load(in + step), weight, second);
          third = hn::MulAdd(lanes.Load(in + 2 * step), weight, third);
          fourth = hn::MulAdd(lanes.Load(in + 3 * step), weight, fourth);
        }
      }
      float* out = y + (row * w.out_width() + col) * w.channels + c;
      lanes.Store(first, out);
      lanes.Store(second, out + step);
      lanes.Store(third, out + 2 * step);
      lanes.Store(fourth, out + 3 * step);
    });
  }
}

}  // namespace

extern constinit const Kernels kKernels = {.add = Add,
                                           .subtract = Subtract,
                                           .multiply = Multiply,
                                           .divide = Divide,
                                           .negate = Negate,
                                           .exp = Exp,
                                           .rsqrt = Rsqrt,
                                           .pow = Pow,
                                           .row_sum = RowSum,
                                           .row_max = RowMax,
                                           .softmax = Softmax,
                                           .linear = Dense,
                                           .matmul = Matmul,
                                           .conv_nchw = ConvNchw,
                                           .conv_nhwc = ConvNhwc,
                                           .depthwise = SumWindows<true>,
                                           .sum_pool = SumWindows<false>};

}  // namespace kernelgate::cpu::KERNELGATE_CPU_BUILD
