// Comparisons of two binaries, whose kernels are renamed, built several times, or very many.

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/perf_gates/resources/baseline_file.h"
#include "kernelgate/perf_gates/resources/gate.h"
#include "kernelgate/perf_gates/resources/report_text.h"

namespace kernelgate::perf_gates {
namespace {

std::string Build(const std::string& name, int occupancy, const std::string& more = "") {
  return absl::StrCat("kernels { name: '", name, "' occupancy: ", occupancy, " ", more, " }");
}

ResourceReport Compared(const std::string& base, const std::string& head,
                        const ResourceGateOptions& options = {}) {
  const std::string header = "version: 2 source: 'lib' compiler: 'c' ";
  const CompiledSource source = {.architecture = "gfx942",
                                 .now = ParseResources(header + head, "head").value(),
                                 .stored = ParseResources(header + base, "base").value(),
                                 .against = CompiledSource::kBaseBinary};
  return JudgeResources({{source}}, options).value();
}

int ExitCodeFor(const std::string& base, const std::string& head) {
  return Compared(base, head).exit_code();
}

TEST(BuildsOfOneName, AreEachJudged) {
  const std::string good = Build("k", 32), fair = Build("k", 16), bad = Build("k", 8);
  EXPECT_EQ(ExitCodeFor(good + bad, bad + good), 0);
  EXPECT_EQ(ExitCodeFor(good + bad, fair + bad), 1);
  EXPECT_EQ(ExitCodeFor(good + bad, Build("k", 8, "copies: 2")), 1);
  EXPECT_EQ(ExitCodeFor(Build("k", 32, "copies: 2") + bad, good + Build("k", 8, "copies: 2")), 1);
  EXPECT_EQ(ExitCodeFor(good + bad, Build("k", 32, "copies: 5") + bad), 0);
  EXPECT_EQ(ExitCodeFor(good + fair, good + fair + bad), 1);
  // The good one may have got worse, and the bad one gone.
  EXPECT_EQ(ExitCodeFor(good + bad, fair), 2);
  // Only one of the two pairings passes.
  EXPECT_EQ(ExitCodeFor(Build("k", 8, "code_bytes: 1") + Build("k", 32, "code_bytes: 2"),
                        Build("k", 32, "code_bytes: 3") + Build("k", 8, "code_bytes: 4")),
            0);
  EXPECT_EQ(Compared(good + bad, fair + bad).totals().at("REGRESSION"), 1U);
}

TEST(BuildsOfOneName, MayNotTradeFigures) {
  const auto builds = [](const std::string& good, const std::string& bad) {
    return Build("k", 32, "origins: '" + good + "'") + Build("k", 8, "origins: '" + bad + "'");
  };
  EXPECT_EQ(ExitCodeFor(builds("a.o", "b.o"), builds("a.o", "b.o")), 0);
  EXPECT_EQ(ExitCodeFor(builds("a.o", "b.o"), builds("b.o", "a.o")), 1);
  EXPECT_EQ(ExitCodeFor(builds("a.o", "b.o"), builds("c.o", "a.o")), 1);
  // Files may be renamed, and older baselines name none.
  EXPECT_EQ(ExitCodeFor(builds("a.o", "b.o"), builds("d.o", "c.o")), 0);
  EXPECT_EQ(ExitCodeFor(Build("k", 32) + Build("k", 8), builds("b.o", "a.o")), 0);
}

TEST(RenamedKernels, HideNoRegression) {
  const std::string same = Build("same", 32);
  const auto pair = [](const std::string& stem, int first, int second) {
    return Build(stem + "<1>", first) + Build(stem + "<2>", second);
  };
  EXPECT_EQ(ExitCodeFor(same + Build("a", 32), same + Build("b", 32)), 0);
  EXPECT_EQ(ExitCodeFor(same + Build("a", 32), same + Build("b", 16)), 1);
  for (const char* stem : {"v2::k", "v1::other"}) {
    EXPECT_EQ(ExitCodeFor(pair("v1::k", 32, 16), pair(stem, 32, 16)), 0);
    EXPECT_EQ(ExitCodeFor(pair("v1::k", 32, 16), pair(stem, 16, 32)), 1);
  }
  const std::string two = same + Build("a", 32) + Build("b", 24);
  EXPECT_EQ(ExitCodeFor(two, same + Build("c", 16) + Build("d", 8)), 2);
  EXPECT_EQ(Compared(two, same + Build("b", 24) + Build("c", 8), {.kernels = {"a"}}).exit_code(),
            1);
  EXPECT_EQ(ExitCodeFor(same, two), 0);
  EXPECT_EQ(ExitCodeFor(two, same), 2);
  EXPECT_EQ(Compared(two, same, {.allow_removed = true}).exit_code(), 0);
  // A kernel that replaces another can be told from a renamed one only by the user.
  EXPECT_EQ(
      Compared(same + Build("a", 32), same + Build("b", 16), {.allow_removed = true}).exit_code(),
      0);
  EXPECT_EQ(
      Compared(pair("v1::k", 32, 16), pair("v2::k", 16, 32), {.allow_removed = true}).exit_code(),
      1);
  EXPECT_EQ(Compared(two, Build("c", 1), {.allow_removed = true}).exit_code(), 2);
}

TEST(UnknownArchitectures, PassOnlyWhatCanBeJudged) {
  const std::string kernel = Build("k", 0, "registers: 8 code_digest: 'a'");
  EXPECT_EQ(ExitCodeFor(kernel, kernel), 0);
  EXPECT_EQ(ExitCodeFor(kernel, Build("k", 0, "registers: 9 code_digest: 'a'")), 2);
  EXPECT_EQ(ExitCodeFor(kernel, Build("k", 0, "registers: 8 code_digest: 'b'")), 2);
  EXPECT_EQ(ExitCodeFor(kernel, Build("k", 0, "spilled_bytes: 4 code_digest: 'b'")), 1);
}

TEST(ManyInstances, GiveAShortReportWithTheWorstFirst) {
  std::string base = Build("lone", 32), head = Build("lone", 24);
  for (int i = 0; i < 500; ++i) {
    base += Build(absl::StrCat("gemm<", i, ">"), 32);
    head += Build(absl::StrCat("gemm<", i, ">"), i == 77 ? 4 : i < 300 ? 16 : 32);
  }
  const ResourceReport report = Compared(base, head);
  const std::string text = FormatResourceReport(report, {});
  EXPECT_THAT(text, ::testing::StartsWith("REGRESSION      lib (gfx942): gemm<77>: lost"));
  EXPECT_THAT(text, ::testing::ContainsRegex("299 more like it.*lone.*301 regression, 200 unch"));
  EXPECT_LT(std::ranges::count(text, '\n'), 10);
  EXPECT_GT(std::ranges::count(FormatResourceReport(report, {.all = true}), '\n'), 301);
}

}  // namespace
}  // namespace kernelgate::perf_gates
