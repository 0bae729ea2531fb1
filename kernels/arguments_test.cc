// Launchers refuse bad arguments by name, before they touch memory.

#include <cmath>
#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/copy/copy.h"
#include "kernelgate/kernels/norm/batchnorm.h"
#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/reduce/reduce.h"
#include "kernelgate/kernels/refusals.h"
#include "kernelgate/kernels/softmax/softmax.h"

namespace kernelgate::kernels {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;

// This stands in for device memory: no call here launches anything.
alignas(16) char memory[64];

LaunchStatus Call(const LayerNormArgs& args) { return LayerNormForward(args, {}); }
LaunchStatus Call(const GroupNormArgs& args) { return GroupNormForward(args, {}); }
LaunchStatus Call(const GroupNormGradientArgs& args) {
  return args.dgamma != nullptr ? GroupNormWeightGradient(args, {})
                                : GroupNormDataGradient(args, {});
}
LaunchStatus Call(const BatchNormArgs& args) { return BatchNormForward(args, {}); }
LaunchStatus Call(const BatchNormGradientArgs& args) { return BatchNormGradient(args, {}); }
LaunchStatus Call(const BatchNormInferenceArgs& args) { return BatchNormInference(args, {}); }
LaunchStatus Call(const ReduceArgs& args) { return Reduce(args, {}); }
LaunchStatus Call(const SoftmaxArgs& args) { return Softmax(args, {}); }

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

TEST_F(Arguments, GroupNorm) {
  const GroupNormArgs good = {kF32, {1, 2, 2, 4}, memory, memory, memory, memory};
  EXPECT_REFUSED(good, a.type = kF64, "element type");
  EXPECT_REFUSED(good, a.shape.pixels = -1, "negative");
  EXPECT_REFUSED(good, a.shape.images = kHuge, "2^48");
  EXPECT_REFUSED(good, a.shape.groups = int64_t{1} << 31, "2^31");
  EXPECT_REFUSED(good, a.shape.pixels = 1 << 24, "workspace");
  EXPECT_REFUSED(good, a.beta = nullptr, "null");
}

TEST_F(Arguments, GroupNormGradients) {
  const float statistic = 0;
  const GroupNormGradientArgs data = {kF32,       {1, 2, 2, 4}, memory, memory,
                                      &statistic, &statistic,   memory, memory};
  GroupNormGradientArgs weights = data;
  weights.dgamma = weights.dbeta = memory;
  for (const GroupNormGradientArgs& good : {data, weights}) {
    EXPECT_REFUSED(good, a.type = kI8, "element type");
    EXPECT_REFUSED(good, a.shape.channels = -4, "negative");
    EXPECT_REFUSED(good, a.shape.pixels = 1 << 24, "workspace");
    EXPECT_REFUSED(good, a.mean = nullptr, "null");
    EXPECT_REFUSED(good, a.dy = memory + 1, "aligned");
  }
}

TEST_F(Arguments, BatchNorm) {
  const ReductionShape shape = {2, {2, 4}, 0b01};
  const BatchNormArgs forward = {kF64, shape, memory, memory, memory, memory};
  EXPECT_REFUSED(forward, a.type = kI8, "element type");
  EXPECT_REFUSED(forward, a.shape.axes = 0, "axes");
  EXPECT_REFUSED(forward, a.shape.extents[0] = 0, "no statistics");
  EXPECT_REFUSED(forward, a.shape.extents[0] = 1 << 24, "workspace");
  EXPECT_REFUSED(forward, a.epsilon = -1, "epsilon");
  EXPECT_REFUSED(forward, a.momentum = NAN, "momentum");
  EXPECT_REFUSED(forward, (a.shape.extents[0] = 1, a.running_variance = memory), "two values");
  EXPECT_REFUSED(forward, a.running_mean = memory + 4, "aligned");
  const BatchNormGradientArgs backward = {kF16,   shape,  memory, memory, memory,
                                          memory, memory, memory, memory, memory};
  EXPECT_REFUSED(backward, a.dbeta = nullptr, "null");
  EXPECT_REFUSED(backward, a.gamma = memory + 2, "aligned");
  const BatchNormInferenceArgs inference = {kF32,   shape,  memory, memory,
                                            memory, memory, memory, memory};
  EXPECT_REFUSED(inference, a.variance = nullptr, "null");
  EXPECT_REFUSED(inference, a.epsilon = INFINITY, "epsilon");
}

TEST_F(Arguments, Reduce) {
  const ReduceArgs good = {kF16, Reduction::kMin, {2, {2, 4}, 0b01}, memory, memory};
  int32_t index = 0;
  EXPECT_REFUSED(good, a.type = kF64, "element type");
  EXPECT_REFUSED(good, a.shape.rank = 7, "rank");
  EXPECT_REFUSED(good, a.shape.axes = 0b100, "axes");
  EXPECT_REFUSED(good, a.shape.extents[1] = -4, "negative");
  EXPECT_REFUSED(good, a.shape.extents[1] = kHuge, "2^48");
  EXPECT_REFUSED(good, a.shape.extents[0] = 0, "empty");
  EXPECT_REFUSED(good, a.shape.extents[0] = 1 << 24, "workspace");
  EXPECT_REFUSED(good, (a.reduction = Reduction::kMean, a.index = &index), "no index");
  EXPECT_REFUSED(good, (a.shape.extents[0] = int64_t{1} << 32, a.index = &index), "2^31");
  EXPECT_REFUSED(good, a.y = nullptr, "null");
}

TEST_F(Arguments, Softmax) {
  const SoftmaxArgs good = {kF32, 2, {2, 4}, 0b10, memory, {4, 1}, memory, {4, 1}};
  EXPECT_REFUSED(good, a.type = kI32, "element type");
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

// Blocks exchange statistics through a workspace, where this NaN is the sentinel for "not published
// yet".
TEST_F(Arguments, SoftmaxOfTheSentinelNanEnds) {
  constexpr int64_t kLength = 1 << 16;
  SoftmaxArgs args = {kF32, 1, {kLength}, 0b1, nullptr, {1}, nullptr, {1}};
  args.workspace_bytes = SoftmaxWorkspaceBytes(args);
  ASSERT_GT(args.workspace_bytes, 0);
  const auto buffer = runtime::Allocate(8 * kLength + args.workspace_bytes);
  ASSERT_TRUE(buffer.ok()) << buffer.status();
  auto* x = static_cast<float*>(buffer->get());
  args.x = x;
  args.y = x + kLength;
  args.workspace = x + 2 * kLength;
  ASSERT_TRUE(runtime::SetBytes(x, 0xff, 4 * kLength, {}).ok());
  ASSERT_TRUE(runtime::SetBytes(args.y, 0, 4 * kLength, {}).ok());
  ASSERT_TRUE(Call(args).ok());
  float first = 0;
  ASSERT_TRUE(runtime::CopyToHost(&first, args.y, sizeof first, {}).ok());
  EXPECT_TRUE(std::isnan(first));
}

TEST_F(Arguments, Copy) {
  EXPECT_TRUE(Says(Copy(memory, memory + 32, -1, {}), "bytes"));
  EXPECT_TRUE(Says(Copy(nullptr, memory, 1, {}), "null"));
  EXPECT_TRUE(Says(Copy(memory, memory + 8, 9, {}), "overlap"));
  EXPECT_TRUE(Says(Copy(memory + 8, memory, 9, {}), "overlap"));
}

TEST_F(Arguments, EmptyProblemsNeedNoMemory) {
  EXPECT_TRUE(Call(LayerNormArgs{.m = 5, .n = 0}).ok());
  EXPECT_TRUE(Call(GroupNormArgs{.shape = {0, 4, 4, 4}}).ok());
  EXPECT_TRUE(Call(BatchNormArgs{.shape = {2, {5, 0}, 0b01}}).ok());
  EXPECT_TRUE(Call(ReduceArgs{.shape = {2, {5, 0}, 0b01}}).ok());
  EXPECT_TRUE(Call(SoftmaxArgs{.rank = 2, .extents = {5, 0}, .axes = 0b1}).ok());
  EXPECT_TRUE(Copy(nullptr, nullptr, 0, {}).ok());
}

}  // namespace
}  // namespace kernelgate::kernels
