#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "kernelgate/tools/cli/tests/repository.h"

namespace kernelgate::perf_gates {
namespace {

class HistoryCommand : public Scratch {
 protected:
  // The results of commit cDAY, on that day of a month.
  void Night(int day, const std::string& cases, const std::string& compiler = "nvcc 12") {
    Write(absl::StrFormat("nights/%02d.json", day),
          absl::StrFormat(R"({"kernelgate_results_version": 1, "complete": true, "cases": [%s],
              "environment": {"device": {"key": "card"}, "commit": "c%d", "compiler": "%s",
                              "tag": "nightly", "date": "2030-01-%02dT01:00:00Z"}})",
                          cases, day, compiler, day));
  }
  static std::string Timed(const std::string& id, double time) {
    return absl::StrFormat(R"({"id": "%s", "op": "op", "status": "OK", "samples_ns": [%f]})", id,
                           time);
  }
  Outcome Run(const std::string& arguments) { return Sh("kernelgate history " + arguments); }
};

TEST_F(HistoryCommand, AddingAgainChangesNothing) {
  Night(2, Timed("op/a", 2000));
  EXPECT_TRUE(Gave(Run("add nights --branch main"), 0, {"added run 1: card, branch main"}));
  const std::string before = Read("kernelgate-history.db");
  EXPECT_TRUE(Gave(Sh("cp nights/02.json copy.json"), 0));
  EXPECT_TRUE(Gave(Run("add copy.json"), 0, {"files already in the history: 1"}));
  EXPECT_TRUE(Read("kernelgate-history.db") == before);

  Night(1, Timed("op/a", 1000));
  EXPECT_TRUE(Gave(Run("add nights --branch main"), 0, {"added run 2", "already"}));
  EXPECT_EQ(Run("export").text,
            "run,date,commit,branch,device,toolchain,tag,host,case,op,metric,value\n"
            "2,2030-01-01T01:00:00Z,c1,main,card,nvcc 12,nightly,,op/a,op,time_ns,1000\n"
            "1,2030-01-02T01:00:00Z,c2,main,card,nvcc 12,nightly,,op/a,op,time_ns,2000\n");
  EXPECT_TRUE(Gave(Run("trend"), 0, {"2 runs", "1.00 us", "+100.0%", "▁█", "c2"}));
  EXPECT_TRUE(Gave(Run("runs --last 1"), 0, {"1 run", "c2", "nvcc 12"}));
  EXPECT_TRUE(Gave(Run("changes"), 0, {"under 8 runs: 1"}));
  EXPECT_TRUE(Gave(Run("changes --fail-within 7"), 2, {"suspect", "+100.0%", "not confirmed yet"}));

  EXPECT_TRUE(Gave(Run("remove 1"), 0));
  EXPECT_TRUE(Gave(Run("add copy.json --branch other --commit x --date 2031-05-06"), 0, {"run 3"}));
  EXPECT_TRUE(Gave(Run("runs --branch other"), 0, {"1 run", "2031-05-06T00:00:00Z  x"}));
}

TEST_F(HistoryCommand, FindsAStepAndCreepAndSaysWhatElseChanged) {
  for (int day = 1; day <= 30; ++day) {
    Night(day,
          Timed("op/step", day < 21 ? 1000 : 1200) + "," + Timed("op/creep", 1000 + 4 * day) + "," +
              Timed("op/steady", 1000 + day % 3) + "," +
              Timed("op/mended", day > 10 && day <= 20 ? 1500 : 1000),
          day < 21 ? "nvcc 12" : "nvcc 13");
  }
  ASSERT_TRUE(Gave(Run("add nights"), 0, {"added run 30"}));
  const Outcome outcome = Run("changes");
  EXPECT_TRUE(Gave(outcome, 0,
                   {"+20.0%  c20 2030-01-20  c21 2030-01-21  the toolchain became nvcc 13",
                    "op/creep   creep", "undone since"}));
  EXPECT_FALSE(absl::StrContains(outcome.text, "steady"));
  EXPECT_EQ(Offered(outcome, "find the commit"),
            "kernelgate bisect --good=c20 --bad=c21 --case=op/step");
  EXPECT_TRUE(Gave(Run("changes --case op/step --fail-within 10"), 1));
  EXPECT_TRUE(Gave(Run("changes --case op/step --fail-within 9"), 0));
  EXPECT_TRUE(Gave(Run("changes --case op/mended --fail-within 30"), 0));
  EXPECT_TRUE(Gave(Run("changes --tolerance 60%"), 0, {"no change found"}));
}

TEST_F(HistoryCommand, NamesStayTextAndFailedCasesStayOut) {
  Night(1, Timed("=a',\\u001b", 5) + R"(, {"id": "op/b", "status": "WRONG", "samples_ns": [1]})");
  EXPECT_TRUE(Gave(Run("add nights"), 0, {"left out op/b: the result is"}));
  EXPECT_TRUE(Gave(Run("export"), 0, {"\"'=a',\\x1b\""}));
  EXPECT_TRUE(Gave(Run("trend --case op/b"), 2, {"--case=op/b matches no case"}));
}

TEST_F(HistoryCommand, BadInputIsNamedAndAddsNothing) {
  EXPECT_TRUE(Gave(Run("trend"), 2, {"kernelgate-history.db: no such history"}));
  Night(1, Timed("op/a", 5));
  Write("cut.json", "{\"benchmarks\": [");
  Write("rocblas.csv", "function,N,rocblas-Gflops,us\nscal,8,1,1.5\n");
  EXPECT_TRUE(Gave(Run("add nights cut.json"), 2, {"cut.json"}));
  EXPECT_TRUE(Gave(Run("add nights rocblas.csv"), 2, {"rocblas.csv does not name its device"}));
  EXPECT_TRUE(Gave(Run("add nights --device other"), 2, {"wrong device"}));
  EXPECT_TRUE(Gave(Run("add nights --date yesterday"), 2, {"is not a date"}));
  EXPECT_TRUE(Gave(Run("add nights --db no/folder.db"), 2, {"no/folder.db: unable to open"}));
  EXPECT_TRUE(Gave(Run("runs"), 2, {"has no run"}));
  EXPECT_TRUE(Gave(Run("remove 1"), 2, {"has no run 1"}));
  EXPECT_TRUE(Gave(Run("add rocblas.csv --device gfx90a"), 0, {"added run 1: gfx90a"}));
  EXPECT_TRUE(Gave(Run("trend --tag x"), 2, {"no run of that device, branch and tag"}));
  EXPECT_TRUE(Gave(Sh("KERNELGATE_SQLITE=absent.so kernelgate history runs"), 2,
                   {"install libsqlite3-0", "absent.so"}));
}

class Nightly : public Repository {
 protected:
  Outcome Run(const std::string& backend) {
    return Sh("rm -f .home.summary; GITHUB_STEP_SUMMARY=.home.summary GITHUB_REF_NAME=main " +
              Built("tools/github/nightly") + " out .home.db --backend " + backend);
  }
};

TEST_F(Nightly, PublishesTheFullTierAndFailsOnWhatOnlyTheHistoryShows) {
  const std::string full = "gemm/a counts 1\ngemm/b counts 2\nfull gemm/c\ngemm/c counts ";
  Op("softmax", "softmax/a counts 5");
  Op("gemm", full + "300");
  ASSERT_TRUE(Gave(Update("", "emu"), 0));
  EXPECT_TRUE(Gave(Run("emu"), 0, {"added run 2"}));
  EXPECT_TRUE(
      Gave(Sh("cat .home.summary out/history.csv"), 0,
           {"kernelgate", "    nothing to compare it with", "gemm/c,gemm,global_bytes_read,300"}));
  Op("gemm", full + "330");
  EXPECT_TRUE(Gave(Run("emu"), 1, {"slowdowns within the last 7 runs: 2"}));
  EXPECT_TRUE(Gave(Sh("cat .home.summary"), 0, {"    gemm/c  global_bytes_read  step", "+10.0%"}));
  EXPECT_TRUE(Gave(Sh("grep '^ *<script id=\"data\"' out/report.html"), 0,
                   {R"("outcome": "PASS")", R"("before": 300,"after": 330)"}));
  Write("broken", "");
  EXPECT_TRUE(Gave(Run("emu"), 2));
  EXPECT_TRUE(Gave(Sh("cat .home.summary; test ! -e out/report.md -a ! -e out/report.html"), 0,
                   {"The build failed"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
