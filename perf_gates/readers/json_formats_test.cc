#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "kernelgate/perf_gates/readers/test_support.h"

namespace kernelgate::perf_gates {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Benchmarks(std::string_view rows) {
  return Summary(absl::StrCat(R"({"benchmarks": [)", rows, "]}"));
}

std::string Edited(const char* fixture, std::string_view from, std::string_view to) {
  return Summary(absl::StrReplaceAll(Fixture(fixture), {{from, to}}));
}

TEST(GoogleBenchmark, ReadsRepetitionsInMixedUnitsPastNanCounters) {
  const std::string file = Fixture("google_benchmark.json");
  EXPECT_EQ(Summary(file),
            "copy/1024/manual_time: 900000 1100000\n"
            "größe<行列>: ERROR: the benchmark failed: no device\n");
  const Results results = MustRead(file);
  EXPECT_TRUE(results.complete());
  EXPECT_EQ(results.environment().host(), "runner-1");
  EXPECT_EQ(results.environment().device().key(), "nvidia-h100-80gb-hbm3");
  EXPECT_EQ(results.cases(0).op(), "copy");
  EXPECT_DOUBLE_EQ(results.cases(0).bytes(), 900000);
}

TEST(GoogleBenchmark, AnUnknownUnitIsAnError) {
  EXPECT_EQ(Benchmarks(R"({"name": "a", "real_time": 1, "time_unit": "ticks"})"),
            "f: benchmark 'a': unknown time unit 'ticks'; the units are ns, us, ms and s");
}

TEST(GoogleBenchmark, OneImpossibleTimeFailsItsCase) {
  for (const char* time :
       {"NaN", "-nan", "inf", "Infinity", "0", "-5", "1e300", "null", "\"soon\""}) {
    EXPECT_THAT(
        Benchmarks(absl::StrCat(R"({"name": "a", "real_time": 1}, {"name": "a", "real_time": )",
                                time, R"(}, {"name": "a", "real_time": 1})")),
        StartsWith("a: ERROR: its time is "))
        << time;
  }
  EXPECT_EQ(Benchmarks(R"({"name": "a", "cpu_time": 1})"), "a: ERROR: it has no real_time\n");
}

TEST(GoogleBenchmark, AFallingThroughputIsARisingTime) {
  EXPECT_EQ(Benchmarks(R"({"name": "a", "items_per_second": 1e6})"), "a/per_item: 1000\n");
  EXPECT_EQ(Benchmarks(R"({"name": "a", "items_per_second": 5e5})"), "a/per_item: 2000\n");
  EXPECT_EQ(Benchmarks(R"({"name": "a", "bytes_per_second": 4e9})"), "a/per_byte: 0.25\n");
  EXPECT_THAT(Benchmarks(R"({"name": "a", "bytes_per_second": 0})"), HasSubstr("ERROR"));
}

TEST(GoogleBenchmark, AggregatesAloneGiveTheMedianOrElseTheMean) {
  const auto row = [](const char* name, const char* aggregate, int time,
                      const char* unit = "time") {
    return absl::Substitute(R"({"run_type": "aggregate", "name": "$0_$1", "run_name": "$0",
                                "aggregate_name": "$1", "aggregate_unit": "$3", "real_time": $2})",
                            name, aggregate, time, unit);
  };
  EXPECT_EQ(
      Benchmarks(absl::StrCat(row("a", "mean", 5), ",", row("a", "median", 4), ",",
                              row("a", "p_99", 9), ",", row("b_c", "mean", 7), ",",
                              row("b_c", "median", 1, "percentage"), ",", row("d", "stddev", 1))),
      "a: 4\nb_c: 7\nd: ERROR: it has no repetition, median or mean\n");
}

TEST(GoogleBenchmark, ANewerSchemaIsRefused) {
  EXPECT_THAT(Summary(R"({"context": {"json_schema_version": 2}, "benchmarks": []})"),
              HasSubstr("schema 2 is newer"));
}

TEST(Nvbench, ReadsACpuOnlyRateAndFailsWhatAStoppedRunLeftOut) {
  const Results results = MustRead(R"({"meta": {"version": {"json": {"major": 1}}},
      "devices": [], "benchmarks": [{"name": "b", "states": [
      {"name": "N=1", "summaries": [
        {"tag": "nv/cpu_only/time/cpu/mean", "data": [{"name": "value", "value": "0.5"}]},
        {"tag": "nv/cpu_only/bw/global/bytes_per_second", "data": [{"name": "value", "value": "8"}]}]},
      {"name": "N=2", "is_skipped": true,
       "skip_reason": "Skipped because a previous state requested the runner loop to stop."}]}]})");
  ASSERT_EQ(results.cases_size(), 2);
  EXPECT_EQ(results.cases(0).bytes(), 4);
  EXPECT_EQ(results.cases(1).status(), CaseResult::ERROR);
}

TEST(GoogleBenchmark, AComplexityFitIsNoCaseAndANameIsNoAggregate) {
  EXPECT_EQ(Benchmarks(R"({"name": "a_RMS", "rms": 0.1}, {"name": "reduce_mean", "real_time": 9})"),
            "reduce_mean: 9\n");
}

TEST(GoogleBenchmark, NanInsideANameStaysText) {
  EXPECT_EQ(Benchmarks(R"({"name": "NaN \"inf\" \\", "real_time": 2})"), "NaN \"inf\" \\: 2\n");
}

TEST(GoogleBenchmark, ASkipIsNotAMeasurement) {
  EXPECT_EQ(
      Benchmarks(R"({"name": "a", "skipped": true, "skip_message": "no fp8", "real_time": 0})"),
      "a: UNSUPPORTED: skipped: no fp8\n");
}

TEST(GoogleBenchmark, TwoBenchmarksOfOneNameAreNotRepetitions) {
  EXPECT_THAT(Benchmarks(R"({"name": "a", "family_index": 0, "real_time": 1},
                            {"name": "a", "family_index": 1, "real_time": 9})"),
              StartsWith("a: ERROR: several results have this name"));
}

TEST(GoogleBenchmark, NeedsNamedBenchmarks) {
  EXPECT_EQ(Benchmarks(""), "f: it lists no benchmark");
  EXPECT_EQ(Benchmarks(R"({"name": "a", "real_time": 1}, 7)"), "f: benchmark number 2 has no name");
}

TEST(Nvbench, ReadsColdTimesAndTheDeviceThatRan) {
  const std::string file = Fixture("nvbench.json");
  EXPECT_EQ(Summary(file),
            "scan/T=F32/Elements=2^20: 2000000\n"
            "scan/T=F64/Elements=2^20: UNSUPPORTED: skipped: too large\n");
  const Results results = MustRead(file);
  EXPECT_EQ(results.environment().device().key(), "sm_90-example-card");
  EXPECT_EQ(results.environment().device().compute_units(), 132);
  EXPECT_DOUBLE_EQ(results.cases(0).bytes(), 8e6);
  EXPECT_EQ(results.cases(0).cache(), CaseResult::COLD);
}

TEST(Nvbench, SeveralProductsAreNamedInTheIds) {
  EXPECT_THAT(Edited("nvbench.json", R"("device": 1, "summaries": null)", R"("device": 0)"),
              StartsWith("scan/T=F32/Elements=2^20/example-card: 2000000\n"
                         "scan/T=F64/Elements=2^20/example-idle-card: "));
}

TEST(Nvbench, ABatchTimeIsNeverTakenForAColdOne) {
  EXPECT_THAT(Edited("nvbench.json", "nv/cold/time/gpu/mean", "other"),
              StartsWith("scan/T=F32/Elements=2^20/batch: 1000000\n"));
}

TEST(Nvbench, ExceptionsAndBadTimesAreErrors) {
  EXPECT_THAT(Edited("nvbench.json", "too large", "Unexpected error: bad_alloc"),
              HasSubstr("ERROR: skipped: Unexp"));
  EXPECT_THAT(Edited("nvbench.json", "0.002", "nan"), HasSubstr("2^20: ERROR: its time is nan"));
  EXPECT_THAT(Edited("nvbench.json", "0.002", "soon"), HasSubstr("2^20: ERROR: its time is nan"));
  EXPECT_THAT(Edited("nvbench.json", "/mean", "/max"), HasSubstr("ERROR: it has no mean time"));
}

TEST(Nvbench, RefusesOtherSchemas) {
  EXPECT_THAT(Edited("nvbench.json", R"("meta")", R"("other")"), HasSubstr("a newer NVBench"));
  EXPECT_THAT(Edited("nvbench.json", R"("major": 1)", R"("major": 2)"),
              StartsWith("f: NVBench schema 2 is newer"));
}

TEST(OwnFormat, ReadsVersionOne) {
  EXPECT_EQ(Summary(Fixture("kernelgate_v1.json")), "copy/f32/n8: 1500 1600\ncopy/f32/n9:\n");
}

TEST(OwnFormat, IsHeldToTheSameRules) {
  EXPECT_THAT(Edited("kernelgate_v1.json", "1600", "NaN"),
              StartsWith("copy/f32/n8: ERROR: its time is nan"));
  EXPECT_THAT(Edited("kernelgate_v1.json", "1600", "0"),
              StartsWith("copy/f32/n8: ERROR: its time is 0"));
  EXPECT_EQ(Edited("kernelgate_v1.json", "n9", "n8"), "f: case 'copy/f32/n8' is listed twice");
  EXPECT_THAT(Edited("kernelgate_v1.json", "version\": 1", "version\": 2"), HasSubstr("upgrade"));
  EXPECT_THAT(Summary(R"({"kernelgate_report_version": 1})"), HasSubstr("report, not the results"));
}

}  // namespace
}  // namespace kernelgate::perf_gates
