// Hopper's plans cannot run on the emulator, so what they choose is pinned here.

#include "kernelgate/kernels/gemm/plan.h"

#include "gtest/gtest.h"
#include "kernelgate/kernels/gemm/layouts.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr Device kH100 = {{32, 132, 227 << 10, MatrixIsa::kMmaSync, 90, 16}, true};
constexpr Device kA100 = {{32, 108, 163 << 10, MatrixIsa::kMmaSync, 80}};
constexpr Device kMi100 = {{64, 120, 64 << 10, MatrixIsa::kMfma, 0x908}};
constexpr Device kMi300 = {{64, 304, 64 << 10, MatrixIsa::kMfma, 0x942}};
constexpr GemmOptions kRoomy = {.workspace_bytes = INT64_MAX};

Problem Sized(int64_t m, int64_t n, int64_t k, DType type = kF16) {
  return {{.m = m,
           .n = n,
           .k = k,
           .a = {type, nullptr, k},
           .b = {type, nullptr, k},
           .c = {kF16, nullptr, n}}};
}

Plan Planned(const std::vector<Problem>& groups, const Device& device = kH100,
             const GemmOptions& options = kRoomy) {
  Plan plan;
  const LaunchStatus status = MakePlan(groups, options, device, plan);
  EXPECT_TRUE(status.ok()) << status.message;
  EXPECT_LE(plan.workspace_bytes, options.workspace_bytes);
  return plan;
}

TEST(PlanTest, EachDeviceGetsItsMainloop) {
  const Problem f16 = Sized(4096, 4096, 4096), f32 = Sized(4096, 4096, 4096, kF32);
  EXPECT_EQ(Planned({f16}).mainloop, Mainloop::kWgmma);
  EXPECT_EQ(Planned({f16}, kA100).mainloop, Mainloop::kMultistage);
  EXPECT_EQ(Planned({f16}, kMi300).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({f32}).mainloop, Mainloop::kSimt);
  EXPECT_EQ(Planned({f32}, kMi300).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({Sized(4096, 4096, 4096, kF8)}).mma_type, kF8);
  EXPECT_EQ(Planned({Sized(4096, 4096, 4096, kF8)}, kA100).mma_type, kF16);
  EXPECT_EQ(Planned({Sized(4096, 4096, 4096, kF64)}, kMi300).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({f32}, kMi100).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({Sized(4096, 4096, 4096, kF64)}, kMi100).mainloop, Mainloop::kSimt);
}

TEST(PlanTest, HopperMultipliesF64OnItsTensorCores) {
  const Plan large = Planned({Sized(4096, 4096, 4095, kF64)});
  EXPECT_EQ(large.mainloop, Mainloop::kDmma);
  EXPECT_EQ(large.tile, (TileSize{128, 64}));
  EXPECT_EQ(Planned({Sized(4096, 4096, 4096, kF64)}, kA100).mainloop, Mainloop::kSimt);
  // The GpuTest cases of blas_gemm count on these to reach the other tiles.
  EXPECT_EQ(Planned({Sized(27, 19, 333, kF64)}).tile, (TileSize{32, 32}));
  EXPECT_EQ(Planned({Sized(701, 749, 333, kF64)}).tile, (TileSize{64, 64}));
  EXPECT_EQ(Planned({Sized(2047, 2111, 333, kF64)}).tile, (TileSize{128, 64}));
}

TEST(PlanTest, OnlyGfx942MultipliesFnuz) {
  Device gfx942 = kMi300, gfx90a = kMi300, gfx950 = kMi300;
  gfx950.architecture = 0x950;
  gfx942.architecture = 0x942;
  gfx90a.architecture = 0x90a;
  const auto of = [](DType type) { return std::vector{Sized(512, 512, 512, type)}; };
  EXPECT_EQ(Planned(of(kBF8Fnuz), gfx942).mma_type, kF8Fnuz);
  EXPECT_EQ(Planned(of(kF8), gfx942).mma_type, kF8Fnuz);
  EXPECT_EQ(Planned(of(kBF8), gfx942).mma_type, kF16);
  EXPECT_EQ(Planned(of(kF8), gfx90a).mma_type, kF16);
  EXPECT_EQ(Planned(of(kF8), gfx950).mma_type, kF16);
  for (const Device& device : {gfx90a, gfx950, kH100}) {
    Plan plan;
    EXPECT_FALSE(MakePlan(of(kF8Fnuz), kRoomy, device, plan).ok());
  }
}

TEST(PlanTest, TilesAndSplitsFillTheDevice) {
  EXPECT_EQ(Planned({Sized(7680, 8192, 8192)}).tile, (TileSize{128, 256}));
  EXPECT_GE(Planned({Sized(960, 1024, 1024)}).blocks, 120);
  const Plan skinny = Planned({Sized(16, 2048, 65536)});
  EXPECT_GE(skinny.blocks, 120);
  EXPECT_GT(skinny.schedule.split_units, 0);
}

TEST(PlanTest, FewTilesAreNotCutIntoMorePartsThanAreWorthAdding) {
  for (const DType type : {kF16, kF64}) {
    const Schedule schedule = Planned({Sized(32, 32, 16384 / SizeOf(type), type)}).schedule;
    EXPECT_GE(schedule.split_units, 8);
    EXPECT_GE(schedule.k_tiles_per_unit, 4);
  }
  EXPECT_GE(Planned({Sized(32, 32, 1 << 22)}).blocks, 120);
}

TEST(PlanTest, OddOperandsArePackedOnlyWhereItPays) {
  const Plan large = Planned({Sized(4096, 4096, 4095)});
  EXPECT_TRUE(large.mainloop == Mainloop::kWgmma && large.packed[0] && large.packed[1]);
  EXPECT_EQ(Planned({Sized(16, 4096, 4095)}).mainloop, Mainloop::kWgmma);
  EXPECT_EQ(Planned({Sized(16, 4096, 95)}).mainloop, Mainloop::kWgmma);
  EXPECT_EQ(Planned({Sized(16, 4096, 31)}).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({Sized(16, 65536, 95)}).mainloop, Mainloop::kPipelined);
  // Widening weights that are hardly reused would multiply the bytes that are moved.
  Problem narrow_weights = Sized(16, 4096, 4096);
  narrow_weights.b.type = kI8;
  EXPECT_EQ(Planned({narrow_weights}).mainloop, Mainloop::kPipelined);
  // A grouped GEMM must stay one launch, so it is not packed.
  const Plan groups = Planned({Sized(4096, 4096, 4095), Sized(4096, 4096, 4096)});
  EXPECT_TRUE(groups.register_producer && !groups.packed[0] && !groups.packed[1]);
}

TEST(PlanTest, AnIm2colViewWithTapsIsNeverPacked) {
  Problem conv = Sized(1 << 20, 256, 27);
  conv.a_im2col.used = true;
  conv.a_im2col.columns.sizes[2] = device::Divisor(3);
  EXPECT_FALSE(Planned({conv}).packed[0]);
}

TEST(PlanTest, OverlappingRowsAreNeverPacked) {
  Problem line = Sized(1 << 20, 256, 64);
  line.a.leading_dimension = 8;
  EXPECT_FALSE(Planned({line}).packed[0]);
}

TEST(PlanTest, TmaRefusesABroadcastOrEmptyIm2colView) {
  Problem good = Sized(4 * 8, 64, 64);
  good.a_im2col.used = true;
  good.a_im2col.rows.sizes[2] = device::Divisor(8);
  good.a_im2col.columns.sizes[2] = device::Divisor(64);
  good.a_im2col.extents[2] = 8;
  good.a_im2col.axis_strides[2] = 64;
  good.a_im2col.image_stride = 8 * 64;
  EXPECT_TRUE(CanUseTma(good, Side::kA, kF16));
  Problem bad[] = {good, good, good};
  bad[0].a_im2col.image_stride = 0;
  bad[1].a_im2col.axis_strides[2] = 0;
  bad[2].a_im2col.extents[2] = 0;
  for (const Problem& problem : bad) EXPECT_FALSE(CanUseTma(problem, Side::kA, kF16));
}

TEST(PlanTest, GroupsAreOneLaunchEvenIfOnlyOneHasWork) {
  EXPECT_EQ(Planned({Sized(16, 16, 65536), Sized(0, 16, 16)}).schedule.split_units, 0);
  EXPECT_FALSE(Planned({Sized(4096, 4096, 4095), Sized(0, 16, 16)}).packed[0]);
}

TEST(PlanTest, RunsWithoutAWorkspaceUnlessItMustSplit) {
  EXPECT_EQ(Planned({Sized(4096, 4096, 4095)}, kH100, {}).mainloop, Mainloop::kPipelined);
  EXPECT_EQ(Planned({Sized(16, 2048, 65536)}, kH100, {}).schedule.split_units, 0);
  Plan plan;
  EXPECT_STREQ(
      MakePlan({Sized(64, 64, 4096)}, {.split = GemmSplit::kSplitK, .splits = 2}, kH100, plan)
          .message,
      "gemm: the workspace is too small");
}

TEST(PlanTest, DropsEmptyGroupsAndNumbersTheRest) {
  const Plan plan =
      Planned({Sized(0, 64, 64), Sized(130, 64, 64), Sized(64, 0, 64), Sized(64, 64, 64)}, kMi300,
              {.tile_m = 64, .tile_n = 64, .workspace_bytes = 1 << 20});
  ASSERT_EQ(plan.groups.size(), 2);
  EXPECT_EQ(plan.groups[1].first_tile, 3);
  EXPECT_EQ(plan.blocks, 4);
}

// A TMA store would write up to the end of the row's last vector.
TEST(PlanTest, TmaDoesNotStoreRowsThatEndInsideAVector) {
  Problem problem = Sized(64, 48, 64);
  EXPECT_TRUE(CanUseRegisterEpilogue(problem, /*tma=*/true));
  problem.n = 43;
  EXPECT_FALSE(CanUseRegisterEpilogue(problem, /*tma=*/true));
}

TEST(PlanTest, SharedWeightsWithTheirOwnScalesArePackedForEachBatch) {
  Problem problem = Sized(1024, 1024, 1024);
  problem.batches = 3;
  problem.b = {kI8, nullptr, 1024, true, 0, GemmPacking::kInt4, {nullptr, 1, 128, 8, 1, 8192}};
  EXPECT_GT(Planned({problem}).packed[1].value().operand.batch_stride, 0);
}

}  // namespace
}  // namespace kernelgate::kernels::gemm
