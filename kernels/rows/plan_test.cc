#include "kernelgate/kernels/rows/plan.h"

#include <cstdint>
#include <optional>

#include "gtest/gtest.h"
#include "kernelgate/kernels/rows/reduction_plan.h"
#include "kernelgate/kernels/rows/short_rows_plan.h"

namespace kernelgate::kernels::rows {
namespace {

constexpr LaunchTarget kH100 = {32, 132, 227 << 10, MatrixIsa::kMmaSync, 90, 16};
constexpr LaunchTarget kMi300 = {64, 304, 64 << 10, MatrixIsa::kMfma, 0x942, 1};

// Describes a packed f16 matrix that is reduced along its rows or down its columns.
Request Matrix(int64_t rows, int64_t length, bool columns = false) {
  Request request;
  request.geometry.invariant.Append(columns ? Axis{rows, 1, 1} : Axis{rows, length, length});
  request.geometry.reduced.Append(columns ? Axis{length, rows, rows} : Axis{length, 1, 1});
  request.element_bytes = 2;
  request.statistics_bytes = 8;
  request.aligned = true;
  return request;
}

void ExpectSound(const Request& request, const LaunchTarget& target) {
  const Plan plan = MakePlan(request, target);
  const int width =
      plan.vectorization == Vectorization::kScalar ? 1 : kVectorBytes / request.element_bytes;
  EXPECT_EQ(plan.rows * plan.length * width,
            request.geometry.invariant.Count() * request.geometry.reduced.Count());
  EXPECT_GE(plan.splits * plan.steps * plan.threads_per_row, plan.length);
  EXPECT_EQ(plan.rows_per_block * plan.threads_per_row, kThreads);
  EXPECT_EQ(plan.tile_steps > 0, request.mode != Mode::kReduce);
  EXPECT_TRUE(CheckLimits(plan).ok() || plan.rows * plan.length > INT32_MAX);
  EXPECT_LE(plan.shared_bytes(), target.max_shared_bytes);
  if (request.mode == Mode::kReduce && plan.vectorization == Vectorization::kAcrossRows &&
      plan.threads_per_row == 1) {
    EXPECT_EQ(plan.reduce_bytes, plan.slots * request.statistics_bytes);
  } else {
    EXPECT_LE(plan.reduce_bytes > 0 ? plan.slots : 0, kThreads);
  }
  EXPECT_LE(plan.exchange == Exchange::kCluster ? plan.splits : 1, target.max_cluster_size);
  EXPECT_TRUE(!plan.low_register ||
              (plan.splits == 1 && plan.vectorization == Vectorization::kAcrossRows));
  EXPECT_EQ(plan.workspace_bytes > 0, plan.exchange == Exchange::kWorkspace);
}

void ExpectSoundInAllModes(Request request, const LaunchTarget& target) {
  for (const Mode mode : {Mode::kNormalize, Mode::kElementwise, Mode::kReduce}) {
    for (const int element_bytes : {1, 2, 8}) {
      request.mode = mode;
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
          ExpectSoundInAllModes(Matrix(rows, length, columns), target);
          ExpectSoundInAllModes(Matrix(rows, length * 8, columns), target);
        }
      }
    }
  }
}

TEST(Plan, VectorizesOnlyWhatIsWholeAndAligned) {
  EXPECT_EQ(MakePlan(Matrix(4, 64), kH100).vectorization, Vectorization::kAlongRow);
  EXPECT_EQ(MakePlan(Matrix(64, 5, true), kH100).vectorization, Vectorization::kAcrossRows);
  EXPECT_EQ(MakePlan(Matrix(1, 63), kH100).vectorization, Vectorization::kScalar);
  Request padded = Matrix(4, 64);
  padded.geometry.invariant.axes[0].x_stride = 68;
  EXPECT_EQ(MakePlan(padded, kH100).vectorization, Vectorization::kScalar);
  Request shifted = Matrix(4, 64);
  shifted.aligned = false;
  EXPECT_EQ(MakePlan(shifted, kH100).vectorization, Vectorization::kScalar);
}

TEST(Plan, ClustersHoldRowsThatOthersMustReadTwice) {
  const Request request = Matrix(1024, 524288);
  const Plan plan = MakePlan(request, kH100);
  EXPECT_EQ(plan.tile_steps, plan.steps);
  EXPECT_EQ(plan.exchange, Exchange::kCluster);
  EXPECT_EQ(MakePlan(request, kMi300).exchange, Exchange::kWorkspace);
}

TEST(Plan, RowsPastAClusterStayInTheBlocksThatRunAtOnce) {
  const Plan plan = MakePlan(Matrix(64, 1 << 21), kH100);
  EXPECT_EQ(plan.exchange, Exchange::kWorkspace);
  EXPECT_EQ(plan.tile_steps, plan.steps);
  for (const LaunchTarget& target : {kH100, kMi300}) {
    const Plan longest = MakePlan(Matrix(64, 1 << 28), target);
    EXPECT_LE(longest.splits,
              target.compute_units * (target.max_shared_bytes / longest.shared_bytes()));
  }
}

TEST(Plan, AGroupHasAConstantStrideIfItsChannelsDivideTheThreads) {
  const auto plan_of = [](int64_t channels) {
    Request request = Matrix(1, 1);
    request.geometry = GeometryOf({3, {4096, 32, channels}, 0b101});
    return MakePlan(request, kH100);
  };
  EXPECT_TRUE(plan_of(64).constant_stride);
  EXPECT_EQ(plan_of(64).step, (Axis{0, 32 * 32 * 64, 32 * 32 * 64}));
  EXPECT_FALSE(plan_of(40).constant_stride);
}

TEST(Plan, RefusesAxesThatItCannotTellApart) {
  Request request = Matrix(1, 1);
  request.geometry = GeometryOf({3, {1 << 16, 2, (1 << 16) + 1}, 0b101});
  EXPECT_EQ(CheckLimits(MakePlan(request, kH100)).code, LaunchStatus::kUnsupported);
}

TEST(ShortRowsPlan, GivesEveryThreadTheStepsThatTheKernelAssumes) {
  for (const int64_t rows : {3, 1 << 16}) {
    for (int64_t length = 1; length <= 16384; ++length) {
      SCOPED_TRACE(testing::Message() << rows << " x " << length);
      const std::optional<ShortRowsPlan> found = MakeShortRowsPlan(Matrix(rows, length), kH100);
      ASSERT_TRUE(found.has_value());
      const ShortRowsPlan plan = found.value_or(ShortRowsPlan());
      const int threads = static_cast<int>(plan.threads_per_row.value());
      if (!plan.many_steps) {
        ASSERT_GE(threads * FewSteps(Mode::kNormalize, plan.vectorized), plan.length);
        continue;
      }
      ASSERT_EQ(threads / 32 * plan.wave_steps + plan.longer_waves, CeilDiv(plan.length, 32));
      ASSERT_LE(plan.wave_steps + (plan.longer_waves > 0 ? 1 : 0), ManySteps(plan.vectorized));
      ASSERT_GE(plan.wave_steps - (plan.length % 32 > 0 ? 1 : 0), ManySteps(plan.vectorized) / 4);
    }
  }
}

TEST(ShortRowsPlan, LeavesLongRowsAndColumnsToTheGeneralKernels) {
  EXPECT_FALSE(MakeShortRowsPlan(Matrix(3, 16385), kH100).has_value());
  EXPECT_FALSE(MakeShortRowsPlan(Matrix(3, 16392), kH100).has_value());
  EXPECT_FALSE(MakeShortRowsPlan(Matrix(64, 64, true), kH100).has_value());
}

TEST(ReductionPlan, UsesFewRegistersWhereOneRoundOfBlocksFillsTheDevice) {
  const Plan plan = MakeReductionPlan(Matrix(32 * 4096, 512, true), kH100).first;
  EXPECT_TRUE(plan.low_register);
  EXPECT_EQ(plan.blocks(), 512);
  for (const int64_t rows : {20 * 4096, 34 * 4096})
    EXPECT_FALSE(MakeReductionPlan(Matrix(rows, 512, true), kH100).first.low_register) << rows;
  // Only three blocks would have enough shared memory for their reduction.
  EXPECT_FALSE(MakeReductionPlan(Matrix(300000, 512, true), kMi300).first.low_register);
  EXPECT_TRUE(MakeReductionPlan(Matrix(150000, 1024, true), kMi300).first.low_register);
}

TEST(ReductionPlan, ReshapesNarrowMatricesToFillVectors) {
  const ReductionPlan colours = MakeReductionPlan(Matrix(3, 1 << 20, true), kH100);
  EXPECT_EQ(colours.reshape_factor, 8);
  EXPECT_EQ(colours.first.vectorization, Vectorization::kAcrossRows);
  EXPECT_EQ(colours.second.rows, 3);
  EXPECT_EQ(colours.second.length, 8 * colours.first.splits);
  EXPECT_EQ(colours.second.splits, 1);
  EXPECT_EQ(MakeReductionPlan(Matrix(82, 1 << 20, true), kH100).reshape_factor, 4);
  EXPECT_EQ(MakeReductionPlan(Matrix(64, 1 << 20, true), kH100).reshape_factor, 1);
  EXPECT_EQ(MakeReductionPlan(Matrix(3, (1 << 20) + 1, true), kH100).reshape_factor, 1);
}

}  // namespace
}  // namespace kernelgate::kernels::rows
