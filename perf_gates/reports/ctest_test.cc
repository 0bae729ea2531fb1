#include "kernelgate/perf_gates/reports/ctest.h"

#include "gtest/gtest.h"

namespace kernelgate::perf_gates {
namespace {

TEST(CTest, NamesCannotEndTheirTag) {
  Report report;
  CaseReport& row = *report.add_cases();
  row.set_device("host");
  row.set_id("BM_Sort<int>/\"a\"\n");
  row.mutable_head()->set_time_ns(1234.5);
  EXPECT_EQ(RenderCTestMeasurements(report),
            "<CTestMeasurement type=\"numeric/double\" name=\"host BM_Sort(int)/'a'\\x0a time_ns\">"
            "1234.5</CTestMeasurement>\n");
}

TEST(CTest, OnlyAReportThatIsNotGatedIsASkip) {
  Report report;
  report.add_cases()->set_verdict(CaseReport::NOT_GATED);
  for (const auto verdict : {Report::COULD_NOT_JUDGE, Report::PASS, Report::WRONG}) {
    report.set_verdict(verdict);
    EXPECT_FALSE(JudgedNothing(report));
  }
  report.set_verdict(Report::NOT_GATED);
  EXPECT_TRUE(JudgedNothing(report));
}

}  // namespace
}  // namespace kernelgate::perf_gates
