// The launchers of the element-wise, random, select, depthwise and transfer ops refuse bad
// arguments by name.

#include <cmath>
#include <cstdint>
#include <cstdio>

#include "gtest/gtest.h"
#include "kernelgate/kernels/conv/bias.h"
#include "kernelgate/kernels/conv/repack.h"
#include "kernelgate/kernels/map/map.h"
#include "kernelgate/kernels/random/random.h"
#include "kernelgate/kernels/reduce/fused.h"
#include "kernelgate/kernels/refusals.h"
#include "kernelgate/kernels/select/select.h"
#include "kernelgate/kernels/transfer/transfer.h"
#include "kernelgate/kernels/window/depthwise.h"

namespace kernelgate::kernels::single_ops_test {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;

// This stands in for device memory: no call here launches anything.
alignas(16) char memory[64];

LaunchStatus Call(const MapArgs& args) { return Map(args, {}); }
LaunchStatus Call(const RandomArgs& args) { return RandomFill(args, {}); }
LaunchStatus Call(const SelectArgs& args) { return IndexSelect(args, {}); }
LaunchStatus Call(const DepthwiseArgs& args) { return DepthwiseConv(args, {}); }
LaunchStatus Call(const ReduceArgs& args) { return FusedReduce(args, 5, 3, {}); }
LaunchStatus Call(const conv::BiasCopy& args) { return CopyBias(args, {}); }
LaunchStatus Call(const ConvProblem& problem) { return RepackedConv(problem, {}, {}); }
LaunchStatus Call(const FileArgs& args) { return LoadFile(args, {}); }

TEST_F(Arguments, Map) {
  const MapArgs good = {kF16, MapFunction::kTanh, 32, memory, memory};
  EXPECT_REFUSED(good, a.type = kI8, "element type");
  EXPECT_REFUSED(good, a.count = kHuge, "2^48");
  EXPECT_REFUSED(good, a.period = 5, "divide");
  EXPECT_REFUSED(good, a.operand = memory, "no operand");
  EXPECT_REFUSED(good, a.x = memory + 1, "aligned");
  EXPECT_REFUSED(good, (a.x_scales = memory, a.count = 40), "whole blocks");
  EXPECT_REFUSED(good, (a.x_scales = memory, a.y = memory + 2), "16 bytes");
}

TEST_F(Arguments, RandomFill) {
  const RandomArgs good = {.count = 4, .y = memory};
  EXPECT_REFUSED(good, a.count = -1, "count");
  EXPECT_REFUSED(good, a.a = 2, "range");
  EXPECT_REFUSED(good, (a.distribution = Distribution::kBernoulli, a.a = NAN), "probability");
  EXPECT_REFUSED(good, (a.distribution = Distribution::kNormal, a.b = -1), "deviation");
  EXPECT_REFUSED(good, a.y = nullptr, "null");
}

TEST_F(Arguments, IndexSelect) {
  const int32_t indices[2] = {};
  const SelectArgs good = {kF16, 2, 2, 1, 2, memory, indices, memory};
  EXPECT_REFUSED(good, a.type = kF64, "4 bytes");
  EXPECT_REFUSED(good, a.picks = -1, "negative");
  EXPECT_REFUSED(good, a.extent = kHuge, "2^48");
  EXPECT_REFUSED(good, a.outer = 1 << 30, "2^31");
  EXPECT_REFUSED(good, a.indices = nullptr, "null");
}

TEST_F(Arguments, DepthwiseConv) {
  const DepthwiseArgs good = {kF16, {1, 4, {{}, {4, 3}, {4, 3}}}, memory, memory, memory};
  EXPECT_REFUSED(good, a.geometry.axes[0].pixels = 2, "three dimensions");
  EXPECT_REFUSED(good, a.geometry.axes[1].taps = 5, "larger");
  EXPECT_REFUSED(good, a.geometry.channels = 1 << 30, "2^31");
  EXPECT_REFUSED(good, a.geometry.images = int64_t{1} << 31, "2^31");
  const WindowAxis padded = {.taps = 5, .pad_before = 2, .pad_after = 2};
  const WindowGeometry vast_filter = {1, 1 << 29, {{}, padded, padded}};
  EXPECT_REFUSED(good, a.geometry = vast_filter, "filter");
  EXPECT_REFUSED(good, a.w = nullptr, "null");
}

TEST_F(Arguments, FusedReduce) {
  const ReduceArgs good = {kF16, Reduction::kSum, {2, {2, 4}, 2}, memory, memory};
  EXPECT_REFUSED(good, a.type = kBF16, "element type");
  EXPECT_REFUSED(good, a.reduction = Reduction::kMin, "with its index");
  EXPECT_REFUSED(good, a.shape.extents[1] = 0, "empty");
  ReduceArgs argmin = good;
  argmin.reduction = Reduction::kMin;
  argmin.index = reinterpret_cast<int32_t*>(memory);
  for (const float scale : {0.f, -1.f, NAN})
    EXPECT_TRUE(Says(FusedReduce(argmin, 5, scale, {}), "positive"));
}

TEST_F(Arguments, RepackedAndTransposedConv) {
  const ConvTensor nchw = {kF16, memory, 0, 32, {0, 0, 1}, 4};
  const ConvProblem good = {ConvPass::kBackwardData, 1, 1, 8, 8, {{}, {}, {4}}, nchw, nchw, nchw};
  const GemmEpilogueOp by_pixel = {GemmCombine::kAdd, {kF16, memory, 8}};
  EXPECT_TRUE(Says(Call(good), "workspace"));
  EXPECT_REFUSED(good, a.epilogue[0] = by_pixel, "every pixel");
  EXPECT_REFUSED(good, (a.pass = ConvPass::kBackwardWeight, a.alpha = 2), "no epilogue");
}

TEST_F(Arguments, BiasOfARewrittenConv) {
  const conv::BiasCopy good = {{kF16, memory}, 2, 2, 4, reinterpret_cast<float*>(memory)};
  EXPECT_REFUSED(good, a.bias.data = nullptr, "null");
  EXPECT_REFUSED(good, a.bias.column_stride = -1, "negative");
}

TEST_F(Arguments, LoadFile) {
  std::FILE* empty = std::tmpfile();
  ASSERT_NE(empty, nullptr);
  const FileArgs good = {fileno(empty), 8, memory, memory, 8};
  EXPECT_TRUE(Says(Call(good), "ends too soon"));
  EXPECT_REFUSED(good, a.descriptor = -1, "cannot be read");
  EXPECT_REFUSED(good, a.staging_bytes = 1, "no room");
  EXPECT_REFUSED(good, a.bytes = -1, "negative");
  std::fclose(empty);
}

}  // namespace
}  // namespace kernelgate::kernels::single_ops_test
