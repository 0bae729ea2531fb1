// Launchers refuse bad arguments by name, before they touch memory.

#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "kernelgate/kernels/copy/copy.h"
#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/softmax/softmax.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::kernels {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;

// Stands in for device memory: no call here launches anything.
alignas(16) char memory[64];

LaunchStatus Call(const GemmArgs& args) { return Gemm(args, {}); }
LaunchStatus Call(const LayerNormArgs& args) { return LayerNormForward(args, {}); }
LaunchStatus Call(const SoftmaxArgs& args) { return Softmax(args, {}); }

testing::AssertionResult Says(LaunchStatus status, std::string_view cause) {
  if (!status.ok() && std::string(status.message).find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "code " << status.code << ": " << status.message;
}

// Changes one thing in a copy of `good`, by a statement on `a`.
#define EXPECT_REFUSED(good, change, cause) \
  do {                                      \
    auto a = good;                          \
    change;                                 \
    EXPECT_TRUE(Says(Call(a), cause));      \
  } while (false)

class Arguments : public testing::Test {
  void SetUp() override {
    const auto devices = runtime::ListDevices();
    ASSERT_TRUE(devices.ok()) << devices.status();
    ASSERT_TRUE(runtime::UseDevice(devices->front()).ok());
  }
};

TEST_F(Arguments, Gemm) {
  const GemmArgs good = {kF16, GemmLayout::kRR, 4, 4, 4, memory, 4, memory, 4, memory, 4};
  EXPECT_REFUSED(good, a.type = kF64, "element type");
  EXPECT_REFUSED(good, a.k = -1, "negative");
  EXPECT_REFUSED(good, a.ldb = -4, "negative");
  EXPECT_REFUSED(good, a.ldc = 3, "overlap");
  EXPECT_REFUSED(good, a.lda = kHuge, "2^48");
  EXPECT_REFUSED(good, a.m = kHuge, "2^48");
  EXPECT_REFUSED(good, a.m = int64_t{1} << 40, "grid");
  EXPECT_REFUSED(good, a.b = nullptr, "null");
  EXPECT_REFUSED(good, a.c = memory + 1, "aligned");
}

TEST_F(Arguments, LayerNorm) {
  const LayerNormArgs good = {kF32, 2, 4, memory, 4, memory, memory, memory, 4};
  float mean = 0;
  EXPECT_REFUSED(good, a.type = kI8, "element type");
  EXPECT_REFUSED(good, a.n = -1, "negative");
  EXPECT_REFUSED(good, a.y_stride = 3, "overlap");
  EXPECT_REFUSED(good, a.x_stride = kHuge, "2^48");
  EXPECT_REFUSED(good, a.m = int64_t{1} << 40, "grid");
  EXPECT_REFUSED(good, a.epsilon = NAN, "epsilon");
  EXPECT_REFUSED(good, a.epsilon = -1, "epsilon");
  EXPECT_REFUSED(good, (a.n = 0, a.mean = &mean), "no statistics");
  EXPECT_REFUSED(good, a.gamma = nullptr, "null");
  EXPECT_REFUSED(good, a.x = memory + 2, "aligned");
}

TEST_F(Arguments, Softmax) {
  const SoftmaxArgs good = {kF32, 2, {2, 4}, 0b10, memory, {4, 1}, memory, {4, 1}};
  EXPECT_REFUSED(good, a.type = kI8, "element type");
  EXPECT_REFUSED(good, a.rank = 7, "rank");
  EXPECT_REFUSED(good, a.axes = 0, "axes");
  EXPECT_REFUSED(good, a.axes = 0b100, "axes");
  EXPECT_REFUSED(good, a.extents[0] = -2, "negative");
  EXPECT_REFUSED(good, a.x_strides[0] = kHuge, "2^48");
  EXPECT_REFUSED(good, a.y_strides[0] = 3, "overlap");
  EXPECT_REFUSED(good, a.y = nullptr, "null");
}

TEST_F(Arguments, SoftmaxWorkspace) {
  SoftmaxArgs good = {kF32, 1, {1 << 26}, 0b1, memory, {1}, memory, {1}};
  good.workspace = memory;
  good.workspace_bytes = SoftmaxWorkspaceBytes(good);
  EXPECT_REFUSED(good, a.workspace_bytes = 8, "workspace");
  EXPECT_REFUSED(good, a.workspace = nullptr, "workspace");
}

TEST_F(Arguments, Copy) {
  EXPECT_TRUE(Says(Copy(memory, memory + 32, -1, {}), "bytes"));
  EXPECT_TRUE(Says(Copy(nullptr, memory, 1, {}), "null"));
  EXPECT_TRUE(Says(Copy(memory, memory + 8, 9, {}), "overlap"));
  EXPECT_TRUE(Says(Copy(memory + 8, memory, 9, {}), "overlap"));
}

TEST_F(Arguments, EmptyProblemsNeedNoMemory) {
  EXPECT_TRUE(Call(GemmArgs{.m = 0, .n = 5, .k = 5}).ok());
  EXPECT_TRUE(Call(LayerNormArgs{.m = 5, .n = 0}).ok());
  EXPECT_TRUE(Call(SoftmaxArgs{.rank = 2, .extents = {5, 0}, .axes = 0b1}).ok());
  EXPECT_TRUE(Copy(nullptr, nullptr, 0, {}).ok());
}

}  // namespace
}  // namespace kernelgate::kernels
