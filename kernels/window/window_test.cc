// Tests what the ops' tests cannot reach: every small axis, bad arguments, and invalid indices.

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/columns.h"
#include "kernelgate/kernels/window/pool.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::kernels {
namespace {

using Pairs = std::vector<std::pair<int, int>>;

void ExpectAxisMatchesSearch(const WindowAxis& given) {
  const window::Axis axis(given);
  std::vector<Pairs> over(given.pixels);
  for (int o = axis.windows - 1; o >= 0; --o) {
    const window::PixelRange covered = axis.PixelsOf(o);
    int count = 0;
    for (int t = 0; t < given.taps; ++t) {
      const int64_t pixel = o * given.stride + t * given.dilation - given.pad_before;
      if (pixel < 0 || pixel >= given.pixels) continue;
      ASSERT_EQ(pixel, covered.first_pixel + count++ * given.dilation);
      over[pixel].emplace_back(o, t);
    }
    ASSERT_EQ(covered.count, count);
  }
  for (int pixel = 0; pixel < given.pixels; ++pixel) {
    const window::WindowRange covering = axis.WindowsOver(pixel);
    Pairs found(covering.count);
    for (int i = 0; i < covering.count; ++i) {
      found[i] = {covering.first_window - i * axis.window_step.value(),
                  covering.first_tap + i * axis.tap_step.value()};
    }
    ASSERT_EQ(found, over[pixel]);
  }
}

TEST(WindowAxis, EverySmallOne) {
  for (int code = 0; code < 9 * 5 * 6 * 6 * 5 * 5; ++code) {
    int rest = code;
    const auto next = [&](int count) { return std::exchange(rest, rest / count) % count; };
    const WindowAxis axis = {next(9) + 1, next(5) + 1, next(6) + 1, next(6) + 1, next(5), next(5)};
    if (!CheckWindows({1, 1, {axis}}).ok()) continue;
    ASSERT_NO_FATAL_FAILURE(ExpectAxisMatchesSearch(axis)) << code;
  }
}

class Windows : public testing::Test {
  void SetUp() override {
    const auto devices = runtime::ListDevices();
    ASSERT_TRUE(devices.ok()) << devices.status();
    ASSERT_TRUE(runtime::UseDevice(devices->front()).ok());
  }
};

// This stands in for device memory where nothing is launched.
alignas(16) int32_t memory[8];
constexpr int64_t kHuge = int64_t{1} << 62;
const WindowGeometry kGood = {2, 3, {{}, {8, 2, 2}, {8, 2, 2}}};

LaunchStatus Call(const PoolArgs& args) { return PoolBackward(args, {}); }
LaunchStatus Call(const ColumnsArgs& args) { return ImageToColumns(args, {}); }

// Changes a copy of `good`, by a statement on `a`.
#define EXPECT_REFUSED(change, cause)                                             \
  do {                                                                            \
    auto a = good;                                                                \
    change;                                                                       \
    const std::string_view message = Call(a).message;                             \
    EXPECT_NE(message.find(cause), std::string_view::npos) << "got: " << message; \
  } while (false)

TEST_F(Windows, PoolsRefuseBadArguments) {
  const PoolArgs good = {kF16, Pooling::kMax, kGood, memory, memory + 4, memory};
  EXPECT_REFUSED(a.type = kF64, "element type");
  EXPECT_REFUSED(a.geometry.images = -1, "negative");
  EXPECT_REFUSED(a.geometry.images = kHuge, "2^48");
  EXPECT_REFUSED(a.geometry.channels = int64_t{1} << 30, "2^31 threads");
  EXPECT_REFUSED(a.geometry.channels = (int64_t{1} << 32) * 8, "2^31 threads");
  EXPECT_REFUSED(a.geometry.axes[1].stride = 0, "1 or more");
  EXPECT_REFUSED(a.geometry.axes[1].pad_after = -1, "padding");
  EXPECT_REFUSED(a.geometry.axes[2].dilation = 8, "larger than the padded image");
  EXPECT_REFUSED(a.geometry.axes[2].dilation = kHuge, "2^30");
  EXPECT_REFUSED(a.geometry.axes[0].pixels = 1 << 25, "2^31 pixels");
  EXPECT_REFUSED(a.to = nullptr, "null");
  EXPECT_REFUSED(a.indices = nullptr, "indices are null");
  EXPECT_REFUSED(a.pooling = Pooling::kMean, "no indices");
}

TEST_F(Windows, ColumnsRefuseBadArguments) {
  const ColumnsArgs good = {kF16, kGood, 1, memory, memory + 4};
  EXPECT_REFUSED(a.type = kI32, "element type");
  EXPECT_REFUSED(a.groups = -1, "negative");
  EXPECT_REFUSED(a.groups = kHuge, "2^31 taps");
  EXPECT_REFUSED(a.geometry.axes[2].taps = 9, "larger than the padded image");
  EXPECT_REFUSED(a.from = reinterpret_cast<char*>(memory) + 1, "aligned");
}

// Two windows cover four pixels, with and without overlap. Only channel 0 has valid indices.
TEST_F(Windows, IndexOutsideItsWindowPassesNothingOn) {
  struct Tensors {
    float dy[2][4] = {{1, 2, 3, 4}, {5, 6, 7, 8}};
    int32_t indices[2][4] = {{1, 3, -1, INT32_MAX}, {2, 0, 4, INT32_MIN}};
    float dx[4][4] = {};
  };
  for (const WindowAxis& axis : {WindowAxis{4, 2, 2}, WindowAxis{4, 3, 1}}) {
    const auto allocation = runtime::Allocate(sizeof(Tensors));
    ASSERT_TRUE(allocation.ok()) << allocation.status();
    auto* on_device = static_cast<Tensors*>(allocation->get());
    Tensors host;
    ASSERT_TRUE(runtime::CopyToDevice(on_device, &host, sizeof host, {}).ok());
    const PoolArgs args = {kF32,          Pooling::kMax, {1, 4, {{}, {}, axis}},
                           on_device->dy, on_device->dx, on_device->indices[0]};
    ASSERT_TRUE(PoolBackward(args, {}).ok());
    ASSERT_TRUE(runtime::CopyToHost(&host, on_device, sizeof host, {}).ok());
    const float expected[4][4] = {{}, {1}, {5}, {}};
    for (int i = 0; i < 16; ++i) EXPECT_EQ(host.dx[i / 4][i % 4], expected[i / 4][i % 4]) << i;
  }
}

}  // namespace
}  // namespace kernelgate::kernels
