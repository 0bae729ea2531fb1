// Tests what the ops' tests cannot reach: arbitrary layouts, every bit pattern, and bad arguments.

#include "kernelgate/kernels/permute/permute.h"

#include <cstdint>
#include <cstring>
#include <random>
#include <string_view>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::kernels {
namespace {

class PermuteTest : public testing::Test {
  void SetUp() override {
    const auto devices = runtime::ListDevices();
    ASSERT_TRUE(devices.ok()) << devices.status();
    ASSERT_TRUE(runtime::UseDevice(devices->front()).ok());
  }
};

// Gives the axes a random order, and some a gap. Returns the span in elements.
int64_t RandomStrides(const PermuteArgs& args, std::mt19937& random, int64_t* strides) {
  int order[kMaxPermuteRank] = {0, 1, 2, 3, 4, 5};
  for (int i = 1; i < args.rank; ++i) std::swap(order[i], order[random() % (i + 1)]);
  int64_t span = 1;
  for (int i = 0; i < args.rank; ++i) {
    if (random() % 8 == 0) span += 1;
    strides[order[i]] = span;
    span *= args.extents[order[i]];
  }
  return span;
}

void ExpectMovesEveryByte(PermuteArgs args, std::mt19937& random) {
  const int size = SizeOf(args.type);
  std::vector<uint8_t> x(RandomStrides(args, random, args.x_strides) * size);
  std::vector<uint8_t> y(RandomStrides(args, random, args.y_strides) * size);
  for (uint8_t& byte : x) byte = static_cast<uint8_t>(random());
  // Fresh memory holds 0xff, and the gaps must keep it.
  std::vector<uint8_t> expected(y.size(), 0xff);
  int64_t count = 1;
  for (int i = 0; i < args.rank; ++i) count *= args.extents[i];
  for (int64_t number = 0; number < count; ++number) {
    int64_t from = 0, to = 0;
    for (int64_t i = 0, rest = number; i < args.rank; rest /= args.extents[i++]) {
      from += rest % args.extents[i] * args.x_strides[i];
      to += rest % args.extents[i] * args.y_strides[i];
    }
    std::memcpy(&expected[to * size], &x[from * size], size);
  }

  const auto x_memory = runtime::Allocate(std::ssize(x));
  const auto y_memory = runtime::Allocate(std::ssize(y));
  ASSERT_TRUE(x_memory.ok() && y_memory.ok());
  args.x = x_memory->get();
  args.y = y_memory->get();
  ASSERT_TRUE(runtime::CopyToDevice(x_memory->get(), x.data(), std::ssize(x), {}).ok());
  ASSERT_TRUE(Permute(args, {}).ok());
  ASSERT_TRUE(runtime::CopyToHost(y.data(), args.y, std::ssize(y), {}).ok());
  ASSERT_TRUE(y == expected);
}

TEST_F(PermuteTest, RandomLayouts) {
  constexpr int64_t kExtents[] = {1, 2, 3, 4, 5, 8, 16, 16, 24, 32, 48, 67, 144};
  constexpr DType kTypes[] = {kU8, kF16, kF32};
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    PermuteArgs args = {.type = kTypes[trial % 3]};
    const int max_axes = 1 + static_cast<int>(random() % kMaxPermuteRank);
    for (int64_t count = 1; args.rank < max_axes; ++args.rank) {
      const int64_t extent = kExtents[random() % std::size(kExtents)];
      args.extents[args.rank] = count * extent <= 30'000 ? extent : 1;
      count *= args.extents[args.rank];
    }
    ASSERT_NO_FATAL_FAILURE(ExpectMovesEveryByte(args, random)) << "trial " << trial;
  }
}

// Changes a copy of `good`, by a statement on `a`.
#define EXPECT_REFUSED(change, cause)                                             \
  do {                                                                            \
    auto a = good;                                                                \
    change;                                                                       \
    const std::string_view message = Permute(a, {}).message;                      \
    EXPECT_NE(message.find(cause), std::string_view::npos) << "got: " << message; \
  } while (false)

TEST_F(PermuteTest, RefusesBadArguments) {
  // This stands in for device memory: nothing is launched.
  alignas(16) char memory[32];
  const PermuteArgs good = {kF16, 2, {4, 8}, memory, {8, 1}, memory + 16, {1, 4}, 2};
  EXPECT_REFUSED(a.type = kF64, "1, 2 or 4 bytes");
  EXPECT_REFUSED(a.type = kI8, "scaled");
  EXPECT_REFUSED(a.rank = 7, "rank");
  EXPECT_REFUSED(a.x_strides[0] = -8, "negative");
  EXPECT_REFUSED(a.extents[1] = int64_t{1} << 62, "2^48");
  EXPECT_REFUSED(a.extents[1] = int64_t{1} << 45, "2^32 threads");
  EXPECT_REFUSED(a.y_strides[1] = 3, "overlap");
  EXPECT_REFUSED(a.x = nullptr, "null");
  EXPECT_REFUSED(a.y = memory + 1, "aligned");
}

}  // namespace
}  // namespace kernelgate::kernels
