// Checks sweeps against rocBLAS's own files and recorded results, which are not in this repository.
// Usage: tools/bazel run //tools/profiling/sweep/tests:samples_check -- FOLDER

#include <cstdio>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/tools/profiling/sweep/outputs.h"

namespace kernelgate::sweep {
namespace {

std::string& Folder() {
  static std::string folder;
  return folder;
}

// Every problem must be one that its op accepts.
Sweep Read(const std::string& path, const SweepOptions& options = {}) {
  absl::StatusOr<Sweep> sweep = ReadSweep({path}, testing::RegisteredOps(), options);
  EXPECT_TRUE(sweep.ok()) << sweep.status();
  if (!sweep.ok()) return {};
  EXPECT_EQ(sweep->warnings, std::vector<std::string>());
  for (const SweepProblem& problem : sweep->problems) {
    const testing::Case& each = problem.test_case;
    EXPECT_EQ(each.op ? testing::Define(each).status() : absl::NotFoundError(""), absl::OkStatus())
        << each.id;
  }
  return *std::move(sweep);
}

// The lines from the first header on, each without its measurements.
std::vector<std::string> WithoutMeasurements(const std::string& csv) {
  std::vector<std::string> lines =
      absl::StrSplit(csv.substr(csv.find("function,")), '\n', absl::SkipEmpty());
  for (std::string& line : lines) line = line.substr(0, line.find(", "));
  return lines;
}

// Given the recorded times, we must write the recorded lines, and read the same from both.
void CheckAgainstRecording(const Sweep& sweep, const std::string& level,
                           const std::string& function) {
  SCOPED_TRACE(function);
  const std::string path = Folder() + "/multiplot/" + level + "/gfx90a/" + function + ".csv";
  const absl::StatusOr<Results> recorded = perf_gates::ReadResultsFile(path);
  ASSERT_TRUE(recorded.ok()) << recorded.status();
  const std::vector<Output> outputs = *PlanOutputs(sweep.problems);
  ASSERT_EQ(outputs.size(), 1);
  EXPECT_EQ(outputs[0].level, level);
  ASSERT_EQ(std::ssize(outputs[0].cases), recorded->cases_size());

  const std::string csv = BenchCsv(outputs[0], *recorded, {});
  EXPECT_EQ(WithoutMeasurements(csv), WithoutMeasurements(*ReadFile(path)));
  const absl::StatusOr<Results> ours = perf_gates::ReadResults(csv, "ours");
  ASSERT_TRUE(ours.ok()) << ours.status();
  ASSERT_EQ(ours->cases_size(), recorded->cases_size());
  for (int i = 0; i < ours->cases_size(); ++i) {
    const CaseResult &a = ours->cases(i), &b = recorded->cases(i);
    EXPECT_EQ(a.id(), b.id());
    EXPECT_EQ(outputs[0].cases[i].id, b.id());
    EXPECT_DOUBLE_EQ(a.samples_ns(0), b.samples_ns(0));
    // Both are printed to six digits.
    EXPECT_NEAR(a.flops(), b.flops(), 2e-5 * b.flops()) << b.id();
    EXPECT_NEAR(a.bytes(), b.bytes(), 2e-5 * b.bytes()) << b.id();
  }
}

TEST(Samples, MultiplotFilesGiveTheRecordedLines) {
  CheckAgainstRecording(Read(Folder() + "/multiplot/blas1/axpy.yaml"), "blas1", "axpy");
  CheckAgainstRecording(Read(Folder() + "/multiplot/blas2/gemv.yaml"), "blas2", "gemv");
  CheckAgainstRecording(Read(Folder() + "/multiplot/blas3/gemm.yaml"), "blas3", "gemm");
}

// The samples have their results, and not their files.
TEST(Samples, DotAndScalGiveTheRecordedLines) {
  const TemporaryDirectory scratch = *TemporaryDirectory::Create();
  const std::string path = scratch.path() + "/sweep.yaml";
  const SweepOptions options = {.include_folders = {Folder() + "/../../clients/include"}};
  std::string test =
      "include: rocblas_common.yaml\nTests:\n- precision: *single_double_precisions_complex_real\n"
      "  alpha: 2\n  incx: 1\n  incy: 1\n  matrix_size:\n";
  for (int i = 1; i <= 10; ++i) absl::StrAppend(&test, "  - N: ", i * 2'048'000, "\n");
  for (const char* function : {"dot", "scal"}) {
    ASSERT_TRUE(WriteFileAtomically(path, absl::StrCat(test, "  function: ", function)).ok());
    CheckAgainstRecording(Read(path, options), "blas1", function);
  }
}

// rocblas_gentest.py gives as many.
TEST(Samples, TrackingFilesExpandInFull) {
  EXPECT_EQ(Read(Folder() + "/pts/benchmarks/axpy_problems.yaml").problems.size(), 108);
  EXPECT_EQ(Read(Folder() + "/pts/benchmarks/gemm_problems.yaml").problems.size(), 624);
}

}  // namespace
}  // namespace kernelgate::sweep

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2) {
    std::fputs("Usage: samples_check FOLDER\n", stderr);
    return 2;
  }
  kernelgate::sweep::Folder() = std::string(argv[1]) + "/rocblas/scripts/performance";
  return RUN_ALL_TESTS();
}
