// Bad arguments are refused, with their cause, before anything is launched.

#include "gtest/gtest.h"
#include "kernelgate/kernels/conv/conv.h"
#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/refusals.h"

namespace kernelgate::kernels::gemm_test {
namespace {

constexpr int64_t kHuge = int64_t{1} << 62;

// This stands in for device memory, because no call here launches anything.
alignas(256) char memory[64];

const GemmProblem kGemm = {
    .m = 4, .n = 4, .k = 4, .a = {kF16, memory, 4}, .b = {kF16, memory, 4}, .c = {kF16, memory, 4}};
const ConvTensor kImage = {kF16, memory, 0, 4, {0, 0, 1}};
const ConvProblem kConv = {ConvPass::kForward, 1,      1,      1,     1,
                           {{}, {}, {4, 2}},   kImage, kImage, kImage};

LaunchStatus Call(const GemmProblem& problem) { return Gemm(problem, {}, {}); }
LaunchStatus Call(const GemmOptions& options) { return Gemm(kGemm, options, {}); }
LaunchStatus Call(const ConvProblem& problem) { return Conv(problem, {}, {}); }

TEST_F(Arguments, Problem) {
  EXPECT_REFUSED(kGemm, a.a.type = kF32, "one type");
  EXPECT_REFUSED(kGemm, a.c.type = kF64, "C must be");
  EXPECT_REFUSED(kGemm, a.k = -1, "negative");
  EXPECT_REFUSED(kGemm, a.b.leading_dimension = -4, "negative");
  EXPECT_REFUSED(kGemm, a.c.row_stride = 3, "overlap");
  EXPECT_REFUSED(kGemm, a.batches = 2, "overlap");
  EXPECT_REFUSED(kGemm, a.a.leading_dimension = kHuge, "2^48");
  EXPECT_REFUSED(kGemm, a.m = kHuge, "2^48");
  EXPECT_REFUSED(kGemm, a.m = int64_t{1} << 40, "2^30");
  EXPECT_REFUSED(kGemm, a.b.data = nullptr, "null");
  EXPECT_REFUSED(kGemm, a.c.data = memory + 1, "aligned");
  EXPECT_REFUSED(kGemm, a.epilogue[1].combine = GemmCombine::kAdd, "null");
  EXPECT_REFUSED(kGemm, a.b.packing = GemmPacking::kInt4, "int4");
  EXPECT_REFUSED(kGemm, a.b.packing = GemmPacking::kPanels, "panels");
  EXPECT_REFUSED(kGemm, a.b.scales.block_mn = 1, "scales");
  EXPECT_REFUSED(kGemm, a.row_sums.wanted = true, "workspace");
  EXPECT_TRUE(Call(GemmProblem{.m = 0, .n = 5, .k = 5}).ok());
}

TEST_F(Arguments, Options) {
  EXPECT_REFUSED(GemmOptions(), a.tile_m = 48, "that tile");
  EXPECT_REFUSED(GemmOptions(), a.splits = 0, "splits");
  EXPECT_REFUSED(GemmOptions(), a.workspace_bytes = 256, "workspace");
}

TEST_F(Arguments, Groups) {
  GemmProblem groups[] = {kGemm, kGemm};
  EXPECT_TRUE(Says(GroupedGemm(groups, {}, {}), "workspace"));
  EXPECT_TRUE(Says(GroupedGemm(groups, {.split = GemmSplit::kSplitK}, {}), "cannot be split"));
  groups[1].b.k_major = false;
  EXPECT_TRUE(Says(PrepareGroupedGemm(groups, {}, {}), "same types, layouts"));
  EXPECT_TRUE(GroupedGemm({}, {}, {}).ok());
}

TEST_F(Arguments, Conv) {
  EXPECT_REFUSED(kConv, a.filters = -1, "negative");
  EXPECT_REFUSED(kConv, a.axes[2].stride = 0, "positive");
  EXPECT_REFUSED(kConv, a.axes[2].dilation = kHuge, "2^28");
  EXPECT_REFUSED(kConv, a.images = kHuge, "2^30");
  EXPECT_REFUSED(kConv, a.x.axis_strides[2] = kHuge, "2^48");
  EXPECT_REFUSED(kConv, (a.pass = ConvPass::kBackwardData, a.axes[2] = {5000, 1, 5000}), "4096");
  EXPECT_REFUSED(kConv, a.w.data = nullptr, "null");
  EXPECT_REFUSED(kConv, (a.pass = ConvPass::kBackwardWeight, a.w.axis_strides[2] = 2), "packed");
}

}  // namespace
}  // namespace kernelgate::kernels::gemm_test
