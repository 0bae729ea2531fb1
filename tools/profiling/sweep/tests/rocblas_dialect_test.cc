// rocBLAS's dialect, and the CSV that is written for it.

#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/tools/profiling/sweep/outputs.h"
#include "kernelgate/tools/profiling/sweep/tests/fixture.h"

namespace kernelgate::sweep {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class RocblasDialect : public SweepTest {
 protected:
  RocblasDialect() {
    Op axpy = AddOp("blas_axpy");
    axpy.Choice("precision", {"f32_r", "f64_r", "f32_c"}).Size("n");
    for (const char* name : {"alpha", "alphai", "incx", "incy"}) axpy.Real(name);
  }

  // The tests start on line 3.
  static std::string File(const std::string& tests) {
    return "include: common.yaml\nTests:\n" + tests;
  }
  // Of each problem, the values of some columns.
  Lines Columns(const std::string& tests, const Lines& names) {
    const Lines ids = Read(File(tests));
    Lines rows;
    for (const SweepProblem& problem : sweep_.problems) {
      std::string& row = rows.emplace_back();
      for (const std::string& name : names) {
        const auto column =
            std::ranges::find(problem.row->names, name) - problem.row->names.begin();
        absl::StrAppend(&row, row.empty() ? "" : " ", problem.row->values.at(column));
      }
    }
    return rows.size() == ids.size() ? rows : ids;
  }
};

TEST_F(RocblasDialect, ExpandsDictionaryListsFirstAndThenKeysInSortedOrder) {
  EXPECT_THAT(
      Columns("- {function: axpy, incx: [1, 2], precision: *real, alpha: [3, 4], N: 1,\n"
              "   matrix_size: [{N: 5}, {N: 6, alpha: 7, incx: -1}]}",
              {"N", "a_type", "alpha", "incx"}),
      ElementsAre("5 f32_r 3 1", "5 f32_r 3 2", "5 f32_r 4 1", "5 f32_r 4 2", "5 f64_r 3 1",
                  "5 f64_r 3 2", "5 f64_r 4 1", "5 f64_r 4 2", "6 f32_r 7 -1", "6 f64_r 7 -1"));
}

TEST_F(RocblasDialect, PairsFunctionsWithPrecisions) {
  EXPECT_THAT(Columns("- function: {swap: *real, copy: *c32}", {"function", "a_type"}),
              ElementsAre("copy f32_c", "swap f32_r", "swap f64_r"));
}

TEST_F(RocblasDialect, AListOfFunctionsMayPairEachWithItsPrecisions) {
  EXPECT_THAT(Columns("- N: [1, 2]\n  incx: [3, 4]\n  precision: *c64\n  function:\n"
                      "    - swap: *c32\n    - [copy]",
                      {"N", "function", "a_type", "incx"}),
              ElementsAre("1 swap f32_c 3", "1 swap f32_c 4", "1 copy f64_c 3", "1 copy f64_c 4",
                          "2 swap f32_c 3", "2 swap f32_c 4", "2 copy f64_c 3", "2 copy f64_c 4"));
  ExpectMistakes({
      {File("- {N: 1..1000, alpha: 1..101, function: [copy: *f32]}"), "a.yaml:3: this brings"},
      {File("- {function: [copy: 7]}"), "a.yaml:3: this test needs a_type"},
  });
}

TEST_F(RocblasDialect, ScansMoveFieldsTogether) {
  EXPECT_THAT(
      Columns("- {function: ger, <<: *f32, matrix_size: [{scan: [2..6..4, 9], N: [1_0, 0x10],"
              " M: *c_scan_value, lda: *c_scan_value}]}",
              {"M", "N", "lda"}),
      ElementsAre("2 10 2", "6 10 6", "9 10 9", "2 16 2", "6 16 6", "9 16 9"));
}

TEST_F(RocblasDialect, RaisesTheLeadingDimensionsOfAGemm) {
  EXPECT_THAT(Columns("- {function: gemm_ex, <<: *f32, transA: [N, T], transB: t, M: 2, N: 3, K: 4,"
                      " lda: 3, ldc: 1, batch_count: 5}",
                      {"lda", "ldb", "ldc", "ldd", "batch_count"}),
              ElementsAre("3 3 2 2 1", "4 3 2 2 1"));
}

TEST_F(RocblasDialect, WarnsOfWhatRocblasPassesOverAndRunsTheRest) {
  EXPECT_THAT(Columns("- function: axpy\n  precision: *f32\n  N: [8..2..16, 3, 6..2..-2]\n"
                      "  samples: 10\n  incx: 1\n  incx: 2\n"
                      "- {function: axpy, precision: []}",
                      {"N", "incx"}),
              ElementsAre("3 2", "6 2", "4 2"));
  EXPECT_THAT(sweep_.warnings,
              ElementsAre(StartsWith("a.yaml:8: 'incx' replaces the one at a.yaml:7"),
                          StartsWith("a.yaml:5: the range 8..2..16 of N runs backwards"),
                          StartsWith("a.yaml:6: 'samples' is none of rocBLAS's arguments"),
                          StartsWith("a.yaml:9: precision is empty")));
}

TEST_F(RocblasDialect, ReadsSeveralDocumentsAndTypedFunctions) {
  EXPECT_THAT(Read(File("- {function: trsv, precision: *f32, N: 2}\n---\n") +
                   "include: common.yaml\nFunctions: {rocblas_daxpy: {function: axpy, <<: *f64}}\n"
                   "Tests: [{rocblas_function: rocblas_daxpy},\n"
                   "        {rocblas_function: rocblas_copy, <<: *f32, a_type: single}]"),
              ElementsAre("trsv/f32_r/N=2", "axpy/f64_r/N=8/alpha=1/incx=1/incy=1",
                          "copy/f32_r/N=8/incx=1/incy=1"));
  EXPECT_EQ(sweep_.problems.at(0).level, "blas2");
  EXPECT_THAT(MissingFunctions(sweep_.problems), ElementsAre(HasSubstr("copy"), HasSubstr("trsv")));
}

TEST_F(RocblasDialect, AMistakeNamesTheUsersLine) {
  const std::string axpy = File("- function: axpy\n  precision: *f32\n");
  ExpectMistakes({
      {axpy + "  N: 1e3", "a.yaml:5: N is '1e3', but must be a whole number"},
      {axpy + "  alpha: 1,5", "a.yaml:5: alpha is '1,5', but must be a number"},
      {axpy + "  N: *c_scan_value", "a.yaml:3: N is *c_scan_value, but this test has no `scan:`"},
      {axpy + "  matrix_size: [4]", "a.yaml:5: each item of matrix_size must be a map"},
      {axpy + "  N: 1..1000\n  incx: 1..101", "a.yaml:3: this brings the sweep to 101000"},
      {File("- {function: gemv, precision: *f32}"), "a.yaml:3: this test needs transA"},
      {File("- {function: symv, precision: *f32, uplo: X}"),
       "a.yaml:3: uplo is 'X', but must be one of U, L"},
      {File("- {function: axpy}"), "a.yaml:3: this test needs a_type"},
      {File("- {function: axpy, a_type: float}"), "a.yaml:3: a_type is 'float'"},
      {File("- {precision: *f32}"), "a.yaml:3: this test needs function"},
      {File("  function: axpy"), "a.yaml:3: Tests must be a list"},
      {"- {rocblas_function: rocblas_saxpy}", "a.yaml:1: this is a log of rocBLAS's"},
  });
}

TEST_F(RocblasDialect, WhatTheOpCannotDoIsUnsupportedWithItsReason) {
  Read(
      File("- {function: axpy, precision: [*c64, {<<: *f32, b_type: f64_r},\n"
           "   {<<: *f32, compute_type: f64_r}, {<<: *f32, N: -1}, {<<: *f32, iters: 0}]}"));
  Lines reasons;
  for (const SweepProblem& problem : sweep_.problems) {
    const absl::Status status = testing::Define(problem.test_case).status();
    EXPECT_TRUE(absl::IsUnimplemented(status));
    reasons.emplace_back(status.message());
  }
  EXPECT_THAT(reasons, ElementsAre(HasSubstr("precision is 'f64_c'"), HasSubstr("differ in type"),
                                   HasSubstr("compute f32_r in f64_r"), HasSubstr("negative"),
                                   HasSubstr("iters")));
}

TEST_F(RocblasDialect, AnUntimedTestDoesNotHideATimedOneOfItsProblem) {
  Read(File("- {function: axpy, <<: *f32, iters: [0, 3]}"));
  const absl::StatusOr<std::vector<Output>> outputs = PlanOutputs(sweep_.problems);
  ASSERT_TRUE(outputs.ok());
  ASSERT_THAT(*outputs, ::testing::SizeIs(1));
  EXPECT_EQ(outputs->front().cases.size(), 2U);
}

TEST_F(RocblasDialect, CountsWorkAsRocblasBenchDoes) {
  Read(File(
      "- {function: [axpy_batched, copy, dotc, iamax, nrm2, scal, swap, gemv, geru, symv,\n"
      "   gemm], <<: *c32, M: 3, N: 10, K: 5, batch_count: 2, transA: T, transB: N, uplo: U}"));
  Lines work;
  for (const SweepProblem& each : sweep_.problems) {
    work.push_back(absl::StrCat(each.row->flops.value_or(-1), " ", each.row->bytes.value_or(-1)));
  }
  EXPECT_THAT(work, ElementsAre("160 480", "-1 160", "90 160", "-1 80", "80 80", "60 160", "-1 320",
                                "300 288", "258 344", "880 520", "1200 -1"));
}

TEST_F(RocblasDialect, WritesRocblasBenchsLinesAndReadsThemBack) {
  Read(
      File("- {function: axpy, precision: *c32, N: [1000, 1000, 2, 3], alphai: -0.5}\n"
           "- {function: axpy, precision: *c32, N: 1000, alphai: -0.5, name: again,\n"
           "   flush_memory_size: [0, 4000]}"));
  const std::vector<Output> outputs = *PlanOutputs(sweep_.problems);
  ASSERT_EQ(outputs.size(), 1);
  const std::string id = "axpy/f32_c/N=1000/alpha=(1:-0.5)/incx=1/incy=1";
  ASSERT_EQ(outputs[0].cases.size(), 4);
  EXPECT_EQ(outputs[0].cases[0].cache, Cache::kHot);
  EXPECT_EQ(outputs[0].cases[3].id, id + "/cold");

  Results results;
  for (const auto status :
       {CaseResult::OK, CaseResult::UNSUPPORTED, CaseResult::WRONG, CaseResult::OK}) {
    CaseResult& result = *results.add_cases();
    result.set_id(outputs[0].cases[results.cases_size() - 1].id);
    result.set_status(status);
    for (const double sample : {1000, 2500, 9000}) result.add_samples_ns(sample);
    result.mutable_clocks()->set_memory_mhz(2000);
  }
  runtime::DeviceInfo device;
  device.architecture = "sm_90";
  device.product = "Card";
  device.peak_bytes_per_second = 2560e9;
  const std::string csv = BenchCsv(outputs[0], results, device);
  EXPECT_THAT(csv,
              HasSubstr("MCLK 2000 MHz, memoryBusWidth 640 Bytes\n\n"
                        "function,a_type,b_type,c_type,d_type,compute_type,N,alpha,incx,incy,"
                        "rocblas-Gflops,rocblas-GB/s,us\n"
                        "axpy,f32_c,f32_c,f32_c,f32_c,f32_c,1000,(1: -0.5),1,1, 3.2, 9.6, 2.5\n"
                        "function,"));

  const absl::StatusOr<Results> read = perf_gates::ReadResults(csv, "axpy.csv");
  ASSERT_TRUE(read.ok()) << read.status();
  EXPECT_EQ(read->environment().device().architecture(), "sm_90");
  ASSERT_EQ(read->cases_size(), 2);
  EXPECT_EQ(read->cases(0).id(), id);
  EXPECT_THAT(read->cases(0).samples_ns(), ElementsAre(2500, 2500, 2500));
  // A wrong kernel has no line, and must not pass for that.
  EXPECT_EQ(read->cases(1).status(), CaseResult::WRONG);
  EXPECT_EQ(read->cases(1).id(), "axpy/f32_c/N=3/alpha=(1:-0.5)/incx=1/incy=1");
}

TEST(OtherArchitecture, IsOneThatATagNamesInPlaceOfTheDevices) {
  EXPECT_EQ(OtherArchitecture("gfx90a", "sm_90"), "gfx90a");
  EXPECT_EQ(OtherArchitecture("rocm6.2_GFX942-new", "gfx90a"), "gfx942");
  EXPECT_EQ(OtherArchitecture("sm80", "sm_90"), "sm_80");
  EXPECT_EQ(OtherArchitecture("gfx90a", "gfx90"), "gfx90a");
  for (const char* tag : {"sm_90-h100", "sm90a", "before", "small", "sm_90-vs-gfx90a"}) {
    EXPECT_EQ(OtherArchitecture(tag, "sm_90"), std::nullopt) << tag;
  }
}

}  // namespace
}  // namespace kernelgate::sweep
