#include <string>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/reports/render.h"
#include "kernelgate/perf_gates/reports/test_support.h"

namespace kernelgate::perf_gates {
namespace {

// As from `pr` on the emulator: each case launches twice as often on two devices, in two gates.
// A case's rows are not next to one another.
Report PullRequestReport(int cases) {
  Report report = Parse("verdict: REGRESSION");
  for (const char* device : {"emu-wave32", "emu-wave64"}) {
    for (const CaseReport::Gate gate : {CaseReport::PAIRED, CaseReport::STORED}) {
      for (int i = 0; i < cases; ++i) {
        CaseReport& row = *report.add_cases();
        row.set_id(absl::StrCat("op/n", i));
        row.set_device(device);
        row.set_gate(gate);
        row.set_verdict(CaseReport::REGRESSION);
        row.set_fails(true);
        row.set_change(1);
        row.set_message("launches 1 -> 2");
        row.mutable_base()->mutable_counts()->set_launches(1);
        row.mutable_head()->mutable_counts()->set_launches(2);
        row.set_reproduce_command(absl::StrCat(gate == CaseReport::PAIRED ? "pr " : "test ", i));
        row.set_mend_command(absl::StrCat("update ", i));
      }
    }
  }
  report.mutable_totals()->set_cases(4 * cases);
  report.mutable_totals()->set_regressions(4 * cases);
  return report;
}

TEST(Findings, ACaseThatFailsAlikeEverywhereIsOneFinding) {
  const Report report = PullRequestReport(1);
  const std::string explanation =
      R"(op/n0 (emu-wave32 and emu-wave64, paired and stored): launches 1 -> 2
  to reproduce: pr 0
  to reproduce: test 0
  to accept: update 0
)";
  EXPECT_EQ(Render(report, Format::kMarkdown), R"(### kernelgate: REGRESSION

**4 cases: 4 regressions** &middot; on emu-wave32 and emu-wave64

The totals count a case once for each device and gate. The 4 that fail are 1 finding.

| case | device | gate | launches | change | verdict |
|---|---|---|--:|--:|---|
| `op/n0` | `emu-wave32 and emu-wave64` | paired and stored | 1 -> 2 | +100.0% | REGRESSION |

```text
)" + explanation + "```\n");
  EXPECT_HAS(Render(report, Format::kTerminal), "\n\n" + explanation + "\nREGRESSION (4 cases");
  EXPECT_EQ(Render(report, Format::kWorkflowCommands),
            "::error title=regression%3A op/n0::emu-wave32 and emu-wave64, paired and stored"
            "%0Alaunches 1 -> 2%0A+100.0%25"
            "%0Ato reproduce: pr 0%0Ato reproduce: test 0%0Ato accept: update 0\n");
  EXPECT_EQ(Count(Render(report, Format::kJunit), "<failure"), 4);
}

TEST(Findings, FiguresThatDifferAreAllKept) {
  Report report = PullRequestReport(1);
  for (const int on_wave64 : {2, 3}) {
    CaseReport& row = *report.mutable_cases(on_wave64);
    row.mutable_head()->mutable_counts()->set_launches(3);
    row.set_message("launches 1 -> 3");
  }
  report.mutable_cases(0)->set_explanation("layer embed");
  report.mutable_cases(2)->set_explanation("layer embed");
  const std::string text = Render(report, Format::kMarkdown);
  EXPECT_HAS(text, R"(
| `op/n0` | `emu-wave32` | paired and stored | 1 -> 2 | +100.0% | REGRESSION |
|  | `emu-wave64` | paired and stored | 1 -> 3 | +100.0% |  |
)");
  EXPECT_HAS(text, R"(
op/n0 (emu-wave32 and emu-wave64, paired and stored): regression
  emu-wave32: launches 1 -> 2
  emu-wave64: launches 1 -> 3
  paired: layer embed
  to reproduce: pr 0
)");
  const std::string annotations = Render(report, Format::kWorkflowCommands);
  EXPECT_EQ(Count(annotations, "\n"), 1);
  EXPECT_HAS(annotations, "%0Aemu-wave32: launches 1 -> 2%0Aemu-wave64: launches 1 -> 3%0A");
}

TEST(Findings, NameOnlyThePlacesThatEndedThatWay) {
  Report report = PullRequestReport(1);
  report.mutable_cases(3)->set_verdict(CaseReport::NO_BASELINE);
  report.mutable_cases(3)->set_message("it has none");
  const std::string text = Render(report, Format::kMarkdown);
  EXPECT_HAS(text, "op/n0 (emu-wave64, paired; emu-wave32, paired and stored): launches 1 -> 2\n");
  EXPECT_HAS(text, "op/n0 (emu-wave64, stored): it has none\n");
  EXPECT_HAS(text, "| `op/n0` | `emu-wave64` | paired | 1 -> 2 |");
  EXPECT_HAS(text, "The 4 that fail are 2 findings.");
}

TEST(Findings, ManyFitACommentWholeAndTheRestAreCounted) {
  const Report report = PullRequestReport(1000);
  const std::string text = Render(report, Format::kMarkdown);
  EXPECT_LE(text.size(), 65536);
  const int shown = Count(text, "| REGRESSION |");
  EXPECT_GT(shown, 200);
  EXPECT_EQ(Count(text, " (emu-wave32 and emu-wave64, paired and stored): "), shown);
  const std::string rest = FormatCount(4 * (1000 - shown));
  EXPECT_HAS(text, absl::StrCat(rest, " more (", rest, " failing)"));
  EXPECT_HAS(text, "The 4,000 that fail are 1,000 findings.");
  EXPECT_HAS(Render(report, Format::kWorkflowCommands), "::991 more are in the report\n");
}

TEST(Findings, OneThatIsTooLongForACommentIsShownInPart) {
  Report report = PullRequestReport(25);
  for (int i = 0; i < report.cases_size(); ++i) {
    report.mutable_cases(i)->set_id("op/n0");
    report.mutable_cases(i)->set_device(absl::StrCat("gpu", i));
    report.mutable_cases(i)->set_message(absl::StrCat(i, std::string(900, 'x')));
  }
  const std::string text = Render(report, Format::kMarkdown);
  EXPECT_LE(text.size(), 65536);
  EXPECT_HAS(text, "\n  gpu7: 7xxx");
  EXPECT_HAS(text, "Left out for size");
}

}  // namespace
}  // namespace kernelgate::perf_gates
