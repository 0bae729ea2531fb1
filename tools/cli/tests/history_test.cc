#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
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

TEST_F(HistoryCommand, ACountThatOthersPaidForIsNoSlowdown) {
  const auto counted = [](int requests, int conflicts) {
    return absl::StrFormat(R"({"id": "op/a", "op": "op", "status": "OK",
        "counts": {"global_requests": %d, "shared_bank_conflicts": %d}})",
                           requests, conflicts);
  };
  Night(1, counted(528, 1000));
  Night(2, counted(144, 1009));
  ASSERT_TRUE(Gave(Run("add nights"), 0));
  EXPECT_TRUE(Gave(Run("changes --fail-within 7"), 0, {"shared_bank_conflicts"}));
  Night(3, counted(144, 1010));
  ASSERT_TRUE(Gave(Run("add nights"), 0));
  EXPECT_TRUE(Gave(Run("changes --fail-within 7"), 1));
}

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

TEST_F(HistoryCommand, KeepsAndSearchesTheTailHostTimeAndMemory) {
  const auto with = [](const std::string& id, const std::string& fields) {
    return absl::StrFormat(R"({"id": "op/%s", "op": "op", "status": "OK", %s})", id, fields);
  };
  for (int day = 1; day <= 6; ++day) {
    const auto then = [&](int before, int after) { return day <= 3 ? before : after; };
    const auto gpu = [](int tail, int host, int workspace, int leak) {
      return absl::StrFormat(
          R"("samples_ns": [1000], "tail_ns": %d, "host_samples_ns": [%d], "memory":
          {"tensor_bytes": 4096, "workspace_bytes": %d, "leaked_bytes_per_call": %d})",
          tail, host, workspace, leak);
    };
    Night(day, absl::StrJoin(
                   {with("repetitions",
                         absl::StrFormat(R"("samples_ns": [9, 9, 9, 9, 9, 9, 9, %1$d, %1$d, %1$d])",
                                         then(9, 90))),
                    with("everything",
                         absl::StrFormat(R"("samples_ns": [%1$d, %1$d, %1$d])", then(100, 300))),
                    with("tail", gpu(then(1100, 5000), 4000, 0, 0)),
                    with("host", gpu(1100, then(4000, 304000), 0, 0)),
                    with("workspace", gpu(1100, 4000, then(0, 1 << 30), 0)),
                    with("leak", gpu(1100, 4000, 0, then(0, 256))),
                    with("harmless", gpu(then(1100, 1200), then(4000, 9000), then(0, 256), 0))},
                   ","));
  }
  ASSERT_TRUE(Gave(Run("add nights"), 0));
  EXPECT_TRUE(Gave(Run("changes --fail-within 3"), 1, {"last 3 runs: 6"}));
  EXPECT_EQ(Run("changes | awk '/^op/ { print $1, $2 }' | sort").text,
            "op/everything step\nop/host host_ns\nop/leak memory.leaked_bytes_per_call\n"
            "op/repetitions tail_ns\nop/tail tail_ns\nop/workspace memory_bytes\n");
  EXPECT_TRUE(Gave(Run("export --case op/harmless"), 0,
                   {",tail_ns,1200\n", ",host_ns,9000\n", ",memory.tensor_bytes,4096\n",
                    ",memory.workspace_bytes,0\n", ",memory.workspace_bytes,256\n"}));
  EXPECT_EQ(Offered(Run("changes --case op/tail"), "find the commit"),
            "kernelgate bisect --good=c3 --bad=c4 --case=op/tail");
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

TEST_F(Nightly, AWrongResultExitsWith1ThoughNothingCanBeAdded) {
  Op("gemm", "gemm/a WRONG\ngemm/b WRONG");
  Op("softmax", "softmax/a WRONG");
  EXPECT_TRUE(Gave(Run("cuda"), 1));
  EXPECT_TRUE(Gave(Sh("cat .home.summary"), 0, {"WRONG", "could not be added to the history"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
