// TMA cannot run on the emulator, so these tests pin which convolutions are planned for it.

#include "kernelgate/kernels/conv/plan.h"

#include "gtest/gtest.h"
#include "kernelgate/kernels/conv/repack_plan.h"
#include "kernelgate/kernels/gemm/layouts.h"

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

// Returns a convolution with a bias, whose two axes are alike.
ConvProblem Biased(ConvPass pass, bool channels_last, int64_t images, int64_t channels,
                   int64_t filters, ConvAxis axis) {
  const auto square = [&](int64_t side, int64_t depth) {
    ConvTensor tensor = {kF16, nullptr, 0, side * side * depth, {0, side * depth, depth}};
    if (!channels_last) tensor = {kF16, nullptr, 0, tensor.outer_stride, {0, side, 1}, side * side};
    return tensor;
  };
  return {.pass = pass,
          .images = images,
          .channels = channels,
          .filters = filters,
          .axes = {{}, axis, axis},
          .x = square(axis.input, channels),
          .w = square(axis.taps, channels),
          .y = square(axis.output(), filters),
          .epilogue = {{.combine = GemmCombine::kAdd}}};
}

// Returns a transposed convolution that doubles the side.
ConvProblem Upsampling(bool channels_last, int64_t images, int64_t side, int64_t depth,
                       int64_t taps) {
  const int64_t pad = taps / 2 - 1;
  return Biased(kBackwardData, channels_last, images, depth, depth,
                {2 * side, taps, 2, 1, pad, pad});
}

size_t GemmCount(const ConvProblem& problem, const gemm::Device& device) {
  return MakePlan(PlanRepacking(problem, kRoomy, device).problem, kRoomy, device).gemms.size();
}

TEST(RepackPlanTest, PointwiseFiltersReadAndWritePlanesWithTma) {
  for (const int channels : {3, 32, 66}) {
    const Repacking plan =
        PlanRepacking(Biased(kForward, false, 16, channels, 3, {.input = 56}), kRoomy, kH100);
    ASSERT_TRUE(plan.gemm.has_value());
    // Only unaligned weights are copied.
    EXPECT_EQ(plan.inputs.size(), channels % 8 != 0);
    EXPECT_FALSE(plan.result.has_value());
    const gemm::Problem gemm = {plan.gemm.value_or(GemmProblem{})};
    EXPECT_EQ(MainloopOf({.gemms = {gemm}}), gemm::Mainloop::kWgmma);
    EXPECT_TRUE(gemm::CanUseRegisterEpilogue(gemm, /*tma=*/true));
  }
}

TEST(RepackPlanTest, SmallOrUnalignedPlanesAreRepacked) {
  for (const int side : {16, 26}) {
    const Repacking plan =
        PlanRepacking(Biased(kForward, false, 64, 32, 32, {.input = side}), kRoomy, kH100);
    EXPECT_FALSE(plan.gemm.has_value());
    EXPECT_TRUE(plan.result.has_value());
    // Weights of one tap are channels last as they are.
    EXPECT_EQ(plan.inputs.size(), 1);
    EXPECT_TRUE(MakePlan(plan.problem, kRoomy, kH100).inputs.empty());
  }
}

TEST(RepackPlanTest, UpsamplingIsOneGemmThatTmaStores) {
  for (const bool channels_last : {false, true}) {
    for (const int taps : {2, 4}) {
      const Repacking repacking =
          PlanRepacking(Upsampling(channels_last, 8, 28, 42, taps), kRoomy, kH100);
      // Weights with one tap for each phase are read in place.
      EXPECT_EQ(repacking.inputs.size(), (channels_last ? 0 : 1) + (taps == 2 ? 0 : 1));
      const Plan plan = MakePlan(repacking.problem, kRoomy, kH100);
      ASSERT_EQ(plan.gemms.size(), 1);
      EXPECT_EQ(MainloopOf(plan), gemm::Mainloop::kWgmma);
      EXPECT_TRUE(gemm::CanUseRegisterEpilogue(plan.gemms[0], /*tma=*/true));
    }
  }
}

TEST(RepackPlanTest, PhasesStayApartWhereMergingCostsMore) {
  // The weights are large, and so is the border of these small images.
  EXPECT_EQ(GemmCount(Upsampling(true, 32, 4, 1024, 4), kH100), 4);
  // A large result is worth a copy only if it needs one anyway, or that frees Hopper's epilogue.
  ConvProblem large = Upsampling(true, 64, 112, 64, 2);
  EXPECT_EQ(GemmCount(large, kH100), 1);
  EXPECT_EQ(GemmCount(large, kMi300), 4);
  EXPECT_EQ(GemmCount(Upsampling(false, 64, 112, 64, 2), kMi300), 1);
  large.epilogue[0] = {};
  EXPECT_EQ(GemmCount(large, kH100), 4);
  EXPECT_EQ(GemmCount(Upsampling(true, 2, 56, 59, 2), kH100), 4);
}

}  // namespace
}  // namespace kernelgate::kernels::conv
