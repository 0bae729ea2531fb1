// The checks must fail a wrong kernel, for every op.

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/common/file_io.h"
#include "kernelgate/common/string_util.h"
#include "kernelgate/cpu/kernels/builds.h"
#include "kernelgate/cpu/ops/problem.h"
#include "kernelgate/cpu/runner.h"
#include "kernelgate/cpu/timer.h"

namespace kernelgate::cpu {
namespace {

using ::testing::HasSubstr;

using testing::OpSpec;

const OpSpec& OpNamed(const std::string& name) {
  return *testing::FindOps(testing::RegisteredOps(), {name}).front();
}

testing::Case CaseOf(const std::string& op, const std::string& sizes) {
  return ExpandCases(OpNamed(op), SplitWords(sizes), Cache::kCold).front();
}

std::string FailureOf(const Kernels& kernels, const std::string& op, const std::string& sizes,
                      Inputs inputs = Inputs::kReal) {
  Engine engine(kernels, 1);
  return Problem(CaseOf(op, sizes), inputs).RunAndCheck(engine).failure;
}

TEST(Planted, EveryOpFailsOnZerosOnNothingAndOnOneElementAmiss) {
  Engine engine(ScalarKernels(), 1);
  ASSERT_FALSE(testing::RegisteredOps().empty());
  for (const OpSpec& op : testing::RegisteredOps()) {
    SCOPED_TRACE(op.name);
    Problem problem(TestCases(op, /*emulated=*/false).back(), Inputs::kReal);
    ASSERT_EQ(problem.RunAndCheck(engine).failure, "");

    const std::span<float> output = problem.output();
    *std::ranges::max_element(output, {}, [](float x) { return std::abs(x); }) *= 1.01f;
    EXPECT_THAT(problem.Check().failure, HasSubstr(" are wrong"));
    std::ranges::fill(output, 0.0f);
    EXPECT_THAT(problem.Check().failure, HasSubstr(" are wrong"));
    problem.Poison();
    EXPECT_THAT(problem.Check().failure, HasSubstr("was not written"));
  }
}

TEST(Planted, OneDroppedProductOfThousandsFailsBothPasses) {
  Kernels kernels = ScalarKernels();
  kernels.matmul = [](const Product& whole, float* scratch) {
    Product product = whole;
    --product.k;
    ScalarKernels().matmul(product, scratch);
  };
  EXPECT_NE(FailureOf(kernels, "gemm", "m=2 n=8 k=4096"), "");
  EXPECT_NE(FailureOf(kernels, "gemm", "m=2 n=8 k=4096", Inputs::kWhole), "");
}

TEST(Planted, OneWrongTileFailsAtTheTimedSize) {
  Problem problem(PerfCases(OpNamed("gemm"), /*emulated=*/false).front(), Inputs::kReal);
  const VectorBuild scalar = {"", nullptr, &ScalarKernels()};
  const std::vector<VectorBuild> builds = SupportedVectorBuilds();
  Engine engine(*(builds.empty() ? scalar : builds[0]).simd, 1);
  const Verdict right = problem.RunAndCheck(engine);
  ASSERT_EQ(right.failure, "");
  ASSERT_LT(right.errors.checked, std::ssize(problem.output()));
  EXPECT_GE(right.errors.checked, 2048);
  std::ranges::fill(problem.output().subspan(17 * 4096 + 1000, 160), 0.0f);
  EXPECT_NE(problem.Check().failure, "");
}

TEST(Planted, ASigmoidIsNoSoftmax) {
  Kernels kernels = ScalarKernels();
  kernels.softmax = [](const float* x, float* y, int64_t rows, int64_t cols) {
    for (int64_t i = 0; i < rows * cols; ++i) y[i] = 1 / (1 + std::exp(-x[i]));
  };
  EXPECT_NE(FailureOf(kernels, "softmax", "rows=2 cols=64 range=4"), "");
}

TEST(Planted, AMaximumMayNotStartFromZero) {
  Kernels kernels = ScalarKernels();
  kernels.row_max = [](const float* x, float* y, int64_t rows, int64_t cols) {
    ScalarKernels().row_max(x, y, rows, cols);
    for (int64_t row = 0; row < rows; ++row) y[row] = std::max(y[row], 0.0f);
  };
  EXPECT_NE(FailureOf(kernels, "reduce_max", "rows=50 cols=3"), "");
}

TEST(Planted, AnEstimateOfSixteenBitsIsNoRsqrt) {
  Kernels kernels = ScalarKernels();
  kernels.rsqrt = [](const float* x, float* y, int64_t count) {
    for (int64_t i = 0; i < count; ++i) y[i] = (1 + 0x1p-16f) / std::sqrt(x[i]);
  };
  EXPECT_NE(FailureOf(kernels, "rsqrt", "n=7"), "");
}

TEST(PlantedDeathTest, StrayAccessesAreCaught) {
  Kernels kernels = ScalarKernels();
  kernels.negate = [](const float* x, float* y, int64_t count) {
    ScalarKernels().negate(x, y, count);
    y[-1] = 0;
  };
  EXPECT_THAT(FailureOf(kernels, "negate", "n=7"), HasSubstr("before the start"));

  const auto faults = ::testing::KilledBySignal(SIGSEGV);
  kernels.negate = [](const float*, float* y, int64_t count) { y[count] = 0; };
  EXPECT_EXIT(FailureOf(kernels, "negate", "n=7"), faults, "");
  kernels.negate = [](const float* x, float* y, int64_t count) { y[0] = x[count]; };
  EXPECT_EXIT(FailureOf(kernels, "negate", "n=7"), faults, "");
  kernels.negate = [](const float* x, float*, int64_t) { *const_cast<float*>(x) = 0; };
  EXPECT_EXIT(FailureOf(kernels, "negate", "n=7"), faults, "");
}

// Returns `negate` with each call's output handed to `spoil`.
OpSpec Spoiled(void (*spoil)(std::span<float> output)) {
  OpSpec op = OpNamed("negate");
  op.define_on_cpu = [spoil, define = op.define_on_cpu](const Params& p, Problem& q) {
    define(p, q);
    q.run = [spoil, run = q.run, output = q.output()](Engine& engine) {
      run(engine);
      spoil(output);
    };
  };
  return op;
}

TEST(Planted, AKernelThatStopsWorkingAfterItsFirstCallIsNotTimed) {
  Problem problem(CaseOf("negate", "n=7"), Inputs::kReal);
  problem.run = [run = problem.run, calls = 0](Engine& engine) mutable {
    if (calls++ == 0) run(engine);
  };
  Engine engine(ScalarKernels(), 1);
  Timer timer(problem);
  timer.Sample(engine);
  timer.Sample(engine);
  EXPECT_THAT(timer.timing().verdict.failure, HasSubstr("was not written"));
  EXPECT_FALSE(timer.TakesPart(1000));
}

TEST(PlantedDeathTest, TheRunnerReportsAWrongKernelAndNamesOneThatFaults) {
  const std::vector<OpSpec> wrong = {Spoiled([](std::span<float> output) { output.back() += 1; })};
  ::testing::internal::CaptureStdout();
  EXPECT_EQ(RunnerMain(wrong, {"test", "--case=*/n7/scalar"}, ""), 1);
  EXPECT_THAT(::testing::internal::GetCapturedStdout(), HasSubstr(" failed\n\nWRONG ("));

  const std::string path = ::testing::TempDir() + "/results.json";
  setenv("KERNELGATE_LOCK_DIR", ::testing::TempDir().c_str(), 1);
  EXPECT_EXIT(std::exit(RunnerMain(wrong, {"--measure=" + path, "--case=*/scalar"}, "")),
              ::testing::ExitedWithCode(1),
              "scalar is wrong: .*output.16383.*WRONG \\(1 of 1 case\\)");
  EXPECT_THAT(ReadFileOrThrow(path), HasSubstr(R"("status":"WRONG")"));

  const std::vector<OpSpec> overrun = {Spoiled([](std::span<float> output) { *output.end() = 0; })};
  EXPECT_DEATH(RunnerMain(overrun, {"--measure=" + path}, ""),
               "negate/f32/n16384/scalar read or wrote memory");
  EXPECT_THAT(ReadFileOrThrow(path), HasSubstr(R"("complete":false)"));
}

}  // namespace
}  // namespace kernelgate::cpu
