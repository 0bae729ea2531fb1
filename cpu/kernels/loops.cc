// The kernels as plain loops. One build forbids the compiler to vectorise them, and the others ask
// it to. Each build has a namespace of its own.

#include <bit>
#include <cmath>
#include <cstdint>

#include "kernelgate/cpu/kernels/exponential.h"
#include "kernelgate/cpu/kernels/kernels.h"

// Lets the compiler reorder the additions to `sum`, which it must do to vectorise them.
#ifdef KERNELGATE_CPU_VECTORISE
#define KERNELGATE_SUM_IN_ANY_ORDER _Pragma("omp simd reduction(+ : sum)")
#else
#define KERNELGATE_SUM_IN_ANY_ORDER
#endif

namespace kernelgate::cpu::KERNELGATE_CPU_BUILD {
namespace {

using namespace exponential;

float PowerOfTwo(int32_t exponent) { return std::bit_cast<float>((exponent + 127) << 23); }

// A loop that calls the C library cannot be vectorised, so these two are written out.
[[gnu::always_inline]] inline float ExpOf(float x) {
  x = x < kMin ? kMin : x;
  x = x > kMax ? kMax : x;
  const float shifted = x * kLog2E + kRounder;
  const float whole = shifted - kRounder;
  const float r = x - whole * kLn2High - whole * kLn2Low;
  float series = kLastTerm;
  for (const float coefficient : kSeries) series = series * r + coefficient;
  const int32_t exponent = std::bit_cast<int32_t>(shifted) - std::bit_cast<int32_t>(kRounder);
  return series * PowerOfTwo(exponent >> 1) * PowerOfTwo(exponent - (exponent >> 1));
}

[[gnu::always_inline]] inline float LogOf(float x) {
  // x is 2^exponent times a mantissa within a factor of sqrt(2) of 1.
  const auto bits = std::bit_cast<int32_t>(x);
  const int32_t exponent = (bits - std::bit_cast<int32_t>(0.70710678f)) >> 23;
  const auto mantissa = std::bit_cast<float>(bits - (exponent << 23));
  const float s = (mantissa - 1) / (mantissa + 1);
  const float z = s * s;
  const float series = s * (2 + z * (2.0f / 3 + z * (2.0f / 5 + z * (2.0f / 7 + z * (2.0f / 9)))));
  const auto whole = static_cast<float>(exponent);
  return whole * kLn2High + (series + whole * kLn2Low);
}

void Add(const float* a, const float* b, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] + b[i];
}

void Subtract(const float* a, const float* b, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] - b[i];
}

void Multiply(const float* a, const float* b, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] * b[i];
}

void Divide(const float* a, const float* b, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = a[i] / b[i];
}

void Negate(const float* x, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = -x[i];
}

void Exp(const float* x, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = ExpOf(x[i]);
}

void Rsqrt(const float* x, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = 1 / std::sqrt(x[i]);
}

void Pow(const float* x, float* __restrict y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = ExpOf(x[i] * LogOf(x[i]));
}

[[gnu::always_inline]] inline float SumOf(const float* x, int64_t count) {
  float sum = 0;
  KERNELGATE_SUM_IN_ANY_ORDER
  for (int64_t i = 0; i < count; ++i) sum += x[i];
  return sum;
}

// Turns a float's bits into an integer that compares as the float does, and back.
int32_t Ordered(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

// This compares integers, since clang vectorises a maximum of floats only under unsafe flags.
[[gnu::always_inline]] inline float MaxOf(const float* x, int64_t count) {
  int32_t most = INT32_MIN;
  for (int64_t i = 0; i < count; ++i) {
    const int32_t next = Ordered(std::bit_cast<int32_t>(x[i]));
    most = next > most ? next : most;
  }
  return std::bit_cast<float>(Ordered(most));
}

void RowSum(const float* x, float* __restrict y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) y[row] = SumOf(x + row * cols, cols);
}

void RowMax(const float* x, float* __restrict y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row) y[row] = MaxOf(x + row * cols, cols);
}

void Softmax(const float* x, float* __restrict y, int64_t rows, int64_t cols) {
  for (int64_t row = 0; row < rows; ++row, x += cols, y += cols) {
    const float most = MaxOf(x, cols);
    for (int64_t i = 0; i < cols; ++i) y[i] = ExpOf(x[i] - most);
    const float scale = 1 / SumOf(y, cols);
    for (int64_t i = 0; i < cols; ++i) y[i] *= scale;
  }
}

void Dense(const Linear& layer, const float* x, float* __restrict y) {
  const int64_t inputs = layer.inputs;
  for (int64_t output = 0; output < layer.outputs; ++output) {
    const float* weights = layer.weights + output * inputs;
    float sum = 0;
    KERNELGATE_SUM_IN_ANY_ORDER
    for (int64_t i = 0; i < inputs; ++i) sum += weights[i] * x[i];
    sum += layer.bias[output];
    y[output] = layer.relu && sum < 0 ? 0 : sum;
  }
}

[[gnu::always_inline]] inline void Clear(float* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = 0;
}

[[gnu::always_inline]] inline void AddScaled(float scale, const float* x, float* __restrict y,
                                             int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] += scale * x[i];
}

void Matmul(const Product& p, float* /*scratch*/) {
  for (int64_t i = 0; i < p.m; ++i) {
    float* c = p.c + i * p.ldc;
    Clear(c, p.n);
    for (int64_t k = 0; k < p.k; ++k) AddScaled(p.a[i * p.lda + k], p.b + k * p.ldb, c, p.n);
  }
}

void ConvNchw(const Window& w, const float* x, const float* weights, float* y, int64_t row,
              float* /*scratch*/) {
  for (int64_t filter = 0; filter < w.filters; ++filter) {
    float* out = y + (filter * w.out_height() + row) * w.out_width();
    Clear(out, w.out_width());
    for (int64_t channel = 0; channel < w.channels; ++channel) {
      for (int64_t r = 0; r < w.size; ++r) {
        const float* in = x + (channel * w.height + row + r) * w.width;
        for (int64_t s = 0; s < w.size; ++s) AddScaled(*weights++, in + s, out, w.out_width());
      }
    }
  }
}

void ConvNhwc(const Window& w, const float* x, const float* weights, float* y, int64_t row,
              float* /*scratch*/) {
  const int64_t run = w.size * w.channels;
  for (int64_t col = 0; col < w.out_width(); ++col) {
    float* out = y + (row * w.out_width() + col) * w.filters;
    Clear(out, w.filters);
    for (int64_t r = 0; r < w.size; ++r) {
      const float* in = x + ((row + r) * w.width + col) * w.channels;
      for (int64_t i = 0; i < run; ++i) {
        AddScaled(in[i], weights + (r * run + i) * w.filters, out, w.filters);
      }
    }
  }
}

void Depthwise(const Window& w, const float* x, const float* weights, float* __restrict y,
               int64_t row, float* /*scratch*/) {
  for (int64_t col = 0; col < w.out_width(); ++col) {
    float* out = y + (row * w.out_width() + col) * w.channels;
    Clear(out, w.channels);
    for (int64_t r = 0; r < w.size; ++r) {
      for (int64_t s = 0; s < w.size; ++s) {
        const float* in = x + ((row + r) * w.width + col + s) * w.channels;
        const float* tap = weights + (r * w.size + s) * w.channels;
        for (int64_t c = 0; c < w.channels; ++c) out[c] += in[c] * tap[c];
      }
    }
  }
}

void SumPool(const Window& w, const float* x, const float* /*weights*/, float* __restrict y,
             int64_t row, float* /*scratch*/) {
  const int64_t count = w.out_width() * w.channels;
  float* out = y + row * count;
  Clear(out, count);
  for (int64_t r = 0; r < w.size; ++r) {
    for (int64_t s = 0; s < w.size; ++s) {
      const float* in = x + ((row + r) * w.width + s) * w.channels;
      for (int64_t i = 0; i < count; ++i) out[i] += in[i];
    }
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
                                           .depthwise = Depthwise,
                                           .sum_pool = SumPool};

}  // namespace kernelgate::cpu::KERNELGATE_CPU_BUILD
