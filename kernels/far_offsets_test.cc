// Reaches offsets past 2^31 elements and 2^32 bytes, with small tensors that have huge strides. The
// emulator backs only the pages that are touched.

#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/softmax/softmax.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::kernels {
namespace {

// Every matrix is kSize x kSize of bf16, which is the top half of an f32.
constexpr int kSize = 32;
// From row 30 on, offsets are past 2^31 elements.
constexpr int64_t kAlignedStride = (int64_t{1} << 31) / 240 * 8 + 8;

struct Matrix {
  uint16_t* data;
  int64_t stride;

  template <class Function>
  void Fill(Function value) const {
    for (int i = 0; i < kSize; ++i) {
      uint16_t row[kSize];
      for (int j = 0; j < kSize; ++j) row[j] = Bits(value(i, j));
      ASSERT_TRUE(runtime::CopyToDevice(data + i * stride, row, sizeof row, {}).ok());
    }
  }

  template <class Function>
  void Expect(Function value) const {
    for (int i = 0; i < kSize; ++i) {
      uint16_t row[kSize];
      ASSERT_TRUE(runtime::CopyToHost(row, data + i * stride, sizeof row, {}).ok());
      for (int j = 0; j < kSize; ++j) ASSERT_EQ(row[j], Bits(value(i, j))) << i << ", " << j;
    }
  }

  static uint16_t Bits(double value) {
    return __builtin_bit_cast(uint32_t, static_cast<float>(value)) >> 16;
  }
};

// Calls `check` with three interleaved matrices, on every device, with aligned and odd strides.
template <class Check>
void ForEachDeviceAndStride(Check check) {
  const auto devices = runtime::ListDevices();
  ASSERT_TRUE(devices.ok()) << devices.status();
  for (const runtime::DeviceInfo& device : *devices) {
    ASSERT_TRUE(runtime::UseDevice(device).ok());
    for (const int64_t stride : {kAlignedStride, kAlignedStride + 1}) {
      SCOPED_TRACE(testing::Message() << device.key << ", stride " << stride);
      const auto memory = runtime::Allocate(kSize * stride * 2);
      ASSERT_TRUE(memory.ok()) << memory.status();
      auto* data = static_cast<uint16_t*>(memory->get());
      check(Matrix{data, stride}, Matrix{data + 64, stride}, Matrix{data + 128, stride});
    }
  }
}

double Poison(int /*i*/, int /*j*/) { return 777; }

TEST(FarOffsets, Gemm) {
  ForEachDeviceAndStride([](Matrix a, Matrix b, Matrix c) {
    // Both are symmetric, so every layout gives the same product. B reverses the columns.
    a.Fill([](int i, int j) { return i * j % 101; });
    b.Fill([](int i, int j) { return i + j == kSize - 1; });
    for (const int layout : {0, 1, 2, 3}) {
      for (const int tile : {64, 128}) {
        c.Fill(Poison);
        const GemmProblem problem = {.m = kSize,
                                     .n = kSize,
                                     .k = kSize,
                                     .a = {kBF16, a.data, a.stride, layout / 2 == 0},
                                     .b = {kBF16, b.data, b.stride, layout % 2 == 0},
                                     .c = {kBF16, c.data, c.stride}};
        ASSERT_TRUE(Gemm(problem, {tile, tile}, {}).ok());
        c.Expect([](int i, int j) { return i * (kSize - 1 - j) % 101; });
      }
    }
  });
}

TEST(FarOffsets, LayerNorm) {
  ForEachDeviceAndStride([](Matrix x, Matrix y, Matrix weights) {
    const auto sign = [](int i, int j) { return (i + j) % 2 * 2 - 1; };
    x.Fill([&](int i, int j) { return i + 2 * sign(i, j); });
    weights.Fill([](int /*i*/, int j) { return j + 1; });
    y.Fill(Poison);
    LayerNormArgs args = {kBF16,        kSize,        kSize,  x.data,  x.stride,
                          weights.data, weights.data, y.data, y.stride};
    args.epsilon = 12;  // With the variance of 4, this gives a deviation of 4.
    ASSERT_TRUE(LayerNormForward(args, {}).ok());
    y.Expect([&](int i, int j) { return (j + 1) * (1 + 0.5 * sign(i, j)); });
  });
}

TEST(FarOffsets, Softmax) {
  ForEachDeviceAndStride([](Matrix x, Matrix y, Matrix /*unused*/) {
    // Each row and each column has 4 peaks, which leave nothing for the rest.
    const auto is_peak = [](int i, int j) { return (i + j) % 8 == 0; };
    x.Fill([&](int i, int j) { return is_peak(i, j) ? 256 : 0; });
    for (const uint32_t axes : {0b01, 0b10, 0b11}) {
      y.Fill(Poison);
      const SoftmaxArgs args = {kBF16,         2,      {kSize, kSize}, axes, x.data,
                                {x.stride, 1}, y.data, {y.stride, 1}};
      ASSERT_TRUE(Softmax(args, {}).ok());
      y.Expect([&](int i, int j) { return is_peak(i, j) / (axes == 0b11 ? 4.0 * kSize : 4.0); });
    }
  });
}

}  // namespace
}  // namespace kernelgate::kernels
