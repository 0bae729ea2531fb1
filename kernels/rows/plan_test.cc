#include "kernelgate/kernels/rows/plan.h"

#include <cstdint>

#include "gtest/gtest.h"
#include "kernelgate/kernels/rows/reduction_plan.h"

namespace kernelgate::kernels::rows {
namespace {

constexpr LaunchTarget kH100 = {32, 132, 227 << 10, MatrixIsa::kMmaSync, 90, 16};
constexpr LaunchTarget kMi300 = {64, 304, 64 << 10, MatrixIsa::kMfma, 0x942, 1};

// A packed f16 matrix, reduced along its rows or down its columns.
Request Matrix(int64_t rows, int64_t length, bool columns = false) {
  Request request;
  request.geometry.kept.Append(columns ? Axis{rows, 1, 1} : Axis{rows, length, length});
  request.geometry.reduced.Append(columns ? Axis{length, rows, rows} : Axis{length, 1, 1});
  request.element_bytes = 2;
  request.statistics_bytes = 8;
  request.aligned = true;
  return request;
}

void ExpectSound(const Request& request, const LaunchTarget& target) {
  const Plan plan = MakePlan(request, target);
  const int width = plan.packing == Packing::kElement ? 1 : kVectorBytes / request.element_bytes;
  EXPECT_EQ(plan.rows * plan.length * width,
            request.geometry.kept.Count() * request.geometry.reduced.Count());
  EXPECT_GE(plan.parts * plan.steps * plan.team, plan.length);
  EXPECT_EQ(plan.lines * plan.team, kThreads);
  EXPECT_EQ(plan.window > 0, request.work != Work::kReduce);
  EXPECT_TRUE(CheckLimits(plan).ok() || plan.rows * plan.length > INT32_MAX);
  EXPECT_LE(plan.shared_bytes(), target.max_shared_bytes);
  if (request.work == Work::kReduce && plan.packing == Packing::kAcrossRows && plan.team == 1) {
    EXPECT_EQ(plan.merge_bytes, plan.slots * request.statistics_bytes);
  } else {
    EXPECT_LE(plan.merge_bytes > 0 ? plan.slots : 0, kThreads);
  }
  EXPECT_LE(plan.exchange == Exchange::kCluster ? plan.parts : 1, target.max_cluster_size);
  EXPECT_TRUE(!plan.lean || (plan.parts == 1 && plan.packing == Packing::kAcrossRows));
  EXPECT_EQ(plan.workspace_bytes > 0, plan.exchange == Exchange::kWorkspace);
}

void ExpectSoundForAllWork(Request request, const LaunchTarget& target) {
  for (const Work work : {Work::kNormalize, Work::kMap, Work::kReduce}) {
    for (const int element_bytes : {1, 2, 8}) {
      request.work = work;
      request.element_bytes = element_bytes;
      request.inputs = element_bytes == 8 ? 2 : 1;
      ExpectSound(request, target);
    }
  }
}

TEST(Plan, CoversEveryShapeWithinTheDevicesLimits) {
  for (const int64_t rows : {1, 3, 8, 40, 1000, 8192, 1 << 17, 1 << 20}) {
    for (int64_t length = 1; length < 1 << 24; length += length / 3 + 1) {
      for (const bool columns : {false, true}) {
        SCOPED_TRACE(testing::Message() << rows << " x " << length << ", columns " << columns);
        for (const LaunchTarget& target : {kH100, kMi300}) {
          ExpectSoundForAllWork(Matrix(rows, length, columns), target);
          ExpectSoundForAllWork(Matrix(rows, length * 8, columns), target);
        }
      }
    }
  }
}

TEST(Plan, PacksOnlyWhatIsWholeAndAligned) {
  EXPECT_EQ(MakePlan(Matrix(4, 64), kH100).packing, Packing::kAlongRow);
  EXPECT_EQ(MakePlan(Matrix(64, 5, true), kH100).packing, Packing::kAcrossRows);
  EXPECT_EQ(MakePlan(Matrix(1, 63), kH100).packing, Packing::kElement);
  Request padded = Matrix(4, 64);
  padded.geometry.kept.axes[0].x_stride = 68;
  EXPECT_EQ(MakePlan(padded, kH100).packing, Packing::kElement);
  Request shifted = Matrix(4, 64);
  shifted.aligned = false;
  EXPECT_EQ(MakePlan(shifted, kH100).packing, Packing::kElement);
}

TEST(Plan, ClustersHoldRowsThatOthersMustReadTwice) {
  const Request request = Matrix(1024, 524288);
  const Plan plan = MakePlan(request, kH100);
  EXPECT_EQ(plan.window, plan.steps);
  EXPECT_EQ(plan.exchange, Exchange::kCluster);
  EXPECT_EQ(MakePlan(request, kMi300).exchange, Exchange::kWorkspace);
}

TEST(Plan, RowsPastAClusterStayInTheBlocksThatRunAtOnce) {
  const Plan plan = MakePlan(Matrix(64, 1 << 21), kH100);
  EXPECT_EQ(plan.exchange, Exchange::kWorkspace);
  EXPECT_EQ(plan.window, plan.steps);
  for (const LaunchTarget& target : {kH100, kMi300}) {
    const Plan longest = MakePlan(Matrix(64, 1 << 28), target);
    EXPECT_LE(longest.parts,
              target.compute_units * (target.max_shared_bytes / longest.shared_bytes()));
  }
}

TEST(Plan, WalksAGroupStraightIfItsChannelsDivideTheTeam) {
  const auto plan_of = [](int64_t channels) {
    Request request = Matrix(1, 1);
    request.geometry = GeometryOf({3, {4096, 32, channels}, 0b101});
    return MakePlan(request, kH100);
  };
  EXPECT_TRUE(plan_of(64).straight);
  EXPECT_EQ(plan_of(64).step, (Axis{0, 32 * 32 * 64, 32 * 32 * 64}));
  EXPECT_FALSE(plan_of(40).straight);
}

TEST(Plan, RefusesAxesThatItCannotTellApart) {
  Request request = Matrix(1, 1);
  request.geometry = GeometryOf({3, {1 << 16, 2, (1 << 16) + 1}, 0b101});
  EXPECT_EQ(CheckLimits(MakePlan(request, kH100)).code, LaunchStatus::kUnsupported);
}

TEST(ReductionPlan, IsLeanWhereOneRoundOfBlocksFillsTheDevice) {
  const Plan plan = MakeReductionPlan(Matrix(32 * 4096, 512, true), kH100).first;
  EXPECT_TRUE(plan.lean);
  EXPECT_EQ(plan.blocks(), 512);
  for (const int64_t rows : {20 * 4096, 34 * 4096})
    EXPECT_FALSE(MakeReductionPlan(Matrix(rows, 512, true), kH100).first.lean) << rows;
  // Only three blocks would have room to merge.
  EXPECT_FALSE(MakeReductionPlan(Matrix(300000, 512, true), kMi300).first.lean);
  EXPECT_TRUE(MakeReductionPlan(Matrix(150000, 1024, true), kMi300).first.lean);
}

TEST(ReductionPlan, FoldsNarrowRowsIntoVectors) {
  const ReductionPlan colours = MakeReductionPlan(Matrix(3, 1 << 20, true), kH100);
  EXPECT_EQ(colours.fold, 8);
  EXPECT_EQ(colours.first.packing, Packing::kAcrossRows);
  EXPECT_EQ(colours.second.rows, 3);
  EXPECT_EQ(colours.second.length, 8 * colours.first.parts);
  EXPECT_EQ(colours.second.parts, 1);
  EXPECT_EQ(MakeReductionPlan(Matrix(82, 1 << 20, true), kH100).fold, 4);
  EXPECT_EQ(MakeReductionPlan(Matrix(64, 1 << 20, true), kH100).fold, 1);
  EXPECT_EQ(MakeReductionPlan(Matrix(3, (1 << 20) + 1, true), kH100).fold, 1);
}

}  // namespace
}  // namespace kernelgate::kernels::rows
