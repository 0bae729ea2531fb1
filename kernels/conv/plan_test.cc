// TMA cannot run on the emulator, so these tests pin which convolutions are planned for it.

#include "kernelgate/kernels/conv/plan.h"

#include "gtest/gtest.h"

namespace kernelgate::kernels::conv {
namespace {

using enum ConvPass;

constexpr gemm::Device kH100 = {{32, 132, 227 << 10, MatrixIsa::kMmaSync, 90, 16}, true};
constexpr gemm::Device kMi300 = {{64, 304, 64 << 10, MatrixIsa::kMfma, 0x942}};
constexpr GemmOptions kRoomy = {.workspace_bytes = INT64_MAX};

// Returns a 3 x 3 convolution of 32 channels-last images of 56 x 56.
ConvProblem Layer(ConvPass pass, int64_t channels, int64_t filters) {
  const auto square = [](int64_t side, int64_t depth) {
    return ConvTensor{kF16, nullptr, 0, side * side * depth, {0, side * depth, depth}};
  };
  const ConvAxis axis = {.input = 56, .taps = 3, .pad_before = 1, .pad_after = 1};
  return {pass,
          32,
          1,
          channels,
          filters,
          {{}, axis, axis},
          square(56, channels),
          square(3, channels),
          square(56, filters)};
}

gemm::Mainloop MainloopOf(const Plan& plan) {
  gemm::Plan chosen;
  EXPECT_TRUE(gemm::MakePlan(plan.gemms, kRoomy, kH100, chosen).ok());
  return chosen.mainloop;
}

TEST(ConvPlanTest, HopperUsesTmaForAnyChannels) {
  for (const ConvPass pass : {kForward, kBackwardData, kBackwardWeight}) {
    for (const int channels : {3, 16, 24, 64, 241}) {
      for (const int filters : {5, 40, 128}) {
        EXPECT_EQ(MainloopOf(MakePlan(Layer(pass, channels, filters), kRoomy, kH100)),
                  gemm::Mainloop::kWgmma)
            << static_cast<int>(pass) << ", " << channels << " channels, " << filters << " filters";
      }
    }
  }
}

TEST(ConvPlanTest, AlignedInputsAreNotCopied) {
  for (const ConvPass pass : {kForward, kBackwardData, kBackwardWeight}) {
    const Plan plan = MakePlan(Layer(pass, 96, 96), kRoomy, kH100);
    EXPECT_TRUE(plan.inputs.empty());
    EXPECT_EQ(plan.result.has_value(), pass == kBackwardWeight);
    EXPECT_EQ(plan.gemms[0].stored_channels, 96);
    EXPECT_EQ(MakePlan(Layer(pass, 128, 128), kRoomy, kH100).copy_bytes, 0);
  }
}

TEST(ConvPlanTest, FewChannelsShareAKTileAmongTaps) {
  EXPECT_EQ(MakePlan(Layer(kForward, 16, 64), kRoomy, kH100).gemms[0].k, 3 * 64);
}

TEST(ConvPlanTest, DgradWithFewFiltersMergesTapsToo) {
  EXPECT_EQ(MakePlan(Layer(kBackwardData, 64, 16), kRoomy, kH100).gemms[0].k, 3 * 64);
}

TEST(ConvPlanTest, PhasesThatNoTapReachesAreZeroedAtOnce) {
  ConvProblem layer = Layer(kBackwardData, 64, 64);
  layer.axes[1] = layer.axes[2] = {.input = 56, .stride = 2};
  const Plan plan = MakePlan(layer, kRoomy, kMi300);
  EXPECT_EQ(plan.gemms.size(), 1);
  EXPECT_EQ(plan.zeroed_bytes, 32 * 56 * 56 * 64 * 2);
  layer.epilogue[0].combine = GemmCombine::kAdd;
  EXPECT_EQ(MakePlan(layer, kRoomy, kMi300).gemms.size(), 4);
}

// On an H100 such a multicast faulted with an illegal instruction.
TEST(ConvPlanTest, RoundedRowsOfWeightsAreNotMulticast) {
  ConvProblem layer = Layer(kBackwardData, 64, 80);
  layer.images = 256;
  gemm::Plan chosen;
  ASSERT_TRUE(gemm::MakePlan(MakePlan(layer, kRoomy, kH100).gemms, kRoomy, kH100, chosen).ok());
  EXPECT_NE(chosen.multicast, gemm::Multicast::kB);
}

TEST(ConvPlanTest, WithoutTmaChannelsArePaddedOnlyToVectors) {
  GemmOptions no_wgmma = kRoomy;
  no_wgmma.allow_wgmma = false;
  const ConvProblem layer = Layer(kForward, 241, 64);
  for (const Plan& plan : {MakePlan(layer, kRoomy, kMi300), MakePlan(layer, no_wgmma, kH100)}) {
    EXPECT_EQ(plan.gemms[0].k, 9 * 248);
    EXPECT_EQ(plan.gemms[0].stored_channels, 0);
  }
}

TEST(ConvPlanTest, RunsWithoutAWorkspace) {
  const Plan plan = MakePlan(Layer(kForward, 241, 64), {}, kH100);
  EXPECT_EQ(plan.copy_bytes, 0);
  EXPECT_EQ(MainloopOf(plan), gemm::Mainloop::kPipelined);
}

}  // namespace
}  // namespace kernelgate::kernels::conv
