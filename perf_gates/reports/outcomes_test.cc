#include <string>
#include <vector>

#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/reports/render.h"
#include "kernelgate/perf_gates/reports/test_support.h"

namespace kernelgate::perf_gates {
namespace {

TEST(Wrong, IsTheHeadlineAndAFailureOfTheChange) {
  const Report report = Parse(R"(
      verdict: WRONG  totals { cases: 2  failing: 2  wrong: 1  regressions: 1 }
      cases { id: "a"  verdict: WRONG  fails: true  message: "y[3] is 0, not 1" }
      cases { id: "b"  verdict: REGRESSION  fails: true })");
  const std::string terminal = Render(report, Format::kTerminal);
  EXPECT_HAS(terminal, "a     WRONG\n");
  EXPECT_HAS(terminal, "\nWRONG (2 cases: 1 wrong, 1 regression)\n");
  EXPECT_HAS(Render(report, Format::kMarkdown), "### kernelgate: WRONG\n");
  EXPECT_HAS(Render(report, Format::kWorkflowCommands), "::error title=wrong%3A a::y[3] is 0");
  EXPECT_HAS(Render(report, Format::kCsv), "\na,,,paired,wrong,true,");
  const std::string junit = Render(report, Format::kJunit);
  EXPECT_HAS(junit, R"(tests="2" failures="2" errors="0")");
  EXPECT_HAS(junit, R"(<failure type="wrong" message="y[3] is 0, not 1">)");
}

TEST(NotGated, IsNeitherAPassNorAFailure) {
  for (const char* cases : {"", R"(cases { id: "a"  verdict: NOT_GATED })"}) {
    const Report report = Parse(std::string("verdict: NOT_GATED ") + cases);
    for (const Format format : {Format::kTerminal, Format::kMarkdown, Format::kJobSummary,
                                Format::kJunit, Format::kWorkflowCommands}) {
      EXPECT_HAS(Render(report, format), "NOT GATED");
      EXPECT_LACKS(Render(report, format), "PASS");
    }
    EXPECT_HAS(Render(report, Format::kJunit), R"(tests="1" failures="0" errors="0" skipped="1")");
    EXPECT_LACKS(Render(report, Format::kWorkflowCommands), "::error");
  }
}

TEST(Inconclusive, ThatFailsIsAnErrorWithItsReasonAndItsCommand) {
  const Report report = Parse(R"(
      cases { id: "a"  verdict: INCONCLUSIVE  fails: true  change: 0.9  interval { high: 2 }
              message: "far slower, but not confirmed"  reproduce_command: "ab" })");
  EXPECT_HAS(Render(report, Format::kTerminal),
             "INCONCLUSIVE\n\na: far slower, but not confirmed\n  to reproduce: ab\n");
  EXPECT_HAS(Render(report, Format::kWorkflowCommands), "::error title=inconclusive%3A a::far");
  EXPECT_HAS(Render(report, Format::kJunit), R"(<error type="inconclusive")");
}

// Both files were written by version 0.1.0, for one run of `compare`.
TEST(StoredReport, OfTheFirstReleaseStillRendersAndKeepsItsCsvColumns) {
  const std::string stem = "perf_gates/reports/testdata/release_0_1_0";
  Report report;
  ASSERT_TRUE(FromVersionedJson(ReadFile(stem + ".json").value_or(""), 1, report).ok());
  for (const Format format : {Format::kTerminal, Format::kMarkdown, Format::kJunit}) {
    const std::string text = Render(report, format);
    EXPECT_HAS(text, "4 cases: 2 regressions, 1 error, 1 passed");
    EXPECT_HAS(text, "y[3] is 0, not 1");
    EXPECT_LACKS(text, "slow tail");
    EXPECT_LACKS(text, "memory");
  }
  const auto lines = [](const std::string& text) -> std::vector<std::string> {
    return absl::StrSplit(text, '\n', absl::SkipEmpty());
  };
  const std::vector<std::string> before = lines(ReadFile(stem + ".csv").value_or(""));
  const std::vector<std::string> now = lines(Render(report, Format::kCsv));
  ASSERT_EQ(now.size(), before.size());
  for (size_t i = 0; i < now.size(); ++i)
    EXPECT_EQ(now[i].substr(0, before[i].size() + 1), before[i] + ",");
}

}  // namespace
}  // namespace kernelgate::perf_gates
