#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/tools/cli/tests/repository.h"

namespace kernelgate::perf_gates {
namespace {

class Bisect : public Repository {
 protected:
  // Commit "number N" gives gemm/a the Nth behaviour; "broken" does not build.
  void Commits(const std::vector<std::string>& behaviours) {
    int number = 0;
    for (const std::string& behaviour : behaviours) {
      Op("gemm", "gemm/b 200\ngemm/a " + behaviour);
      ASSERT_TRUE(Gave(
          Sh(absl::StrCat(behaviour == "broken" ? "touch" : "rm -f", " broken && ",
                          "git add -A && git commit -q --allow-empty -m 'number ", ++number, "'")),
          0));
    }
  }
  Outcome Run(const std::string& flags = "--config cuda") {
    return Sh("kernelgate bisect --good main " + flags);
  }
  std::string Blame(const std::string& commit) {
    return "The first slow commit is " + Sh("git log -1 --format='%h %s' " + commit).text;
  }
};

TEST_F(Bisect, FindsAPlantedRegressionPastBrokenCommitsAndTouchesNothing) {
  Commits({"100", "104", "broken", "broken", "crash", "104", "130", "130"});
  Op("gemm", "uncommitted");
  const std::string state = "git status --porcelain; git for-each-ref; ls .git; cat .git/HEAD";
  const std::string before = Sh(state).text;
  EXPECT_TRUE(Gave(Run(), 0,
                   {"bisecting gemm/a", "skip  ", "does not build", Blame("HEAD~1"),
                    "against its parent: 104 us -> 130 us"}));
  EXPECT_EQ(Sh(state).text, before);
}

TEST_F(Bisect, NamesEverySuspectIfSkippedCommitsHideTheFirst) {
  Commits({"100", "broken", "130", "130"});
  const Outcome outcome = Run();
  EXPECT_TRUE(
      Gave(outcome, 2, {"any of these:\n" + Sh("git log -2 --format='  %h %s' HEAD~1").text}));
}

TEST_F(Bisect, BlamesNoCommitForCreep) {
  Commits({"102", "104", "106", "108"});
  EXPECT_TRUE(Gave(Run(), 2, {"may have built up over several commits"}));
}

TEST_F(Bisect, FollowsAMergeIntoItsBranchInAShallowCMakeClone) {
  Write("CMakeLists.txt", "kernelgate_add_op\n");
  ASSERT_TRUE(Gave(OnMain("true"), 0));
  Commits({"100", "130", "130"});
  const std::string blame = Blame("HEAD~1");
  ASSERT_TRUE(Gave(Sh("git checkout -q -b merged main && git commit -q --allow-empty -m other && "
                      "git merge -q --no-edit work && git clone -q --depth 5 file://$PWD clone"),
                   0));
  EXPECT_TRUE(
      Gave(Sh("cd clone && kernelgate bisect --good HEAD~2 --cmake --backend cuda"), 0, {blame}));
}

TEST_F(Bisect, TakesCountsAndAnyBuildCommand) {
  Commits({"counts 1000", "counts 1000", "counts 1500", "counts 1500"});
  EXPECT_TRUE(Gave(Sh("kernelgate bisect --good HEAD~3 --build '~/link made =emu' "
                      "--program made/profiler --case gemm/a"),
                   0, {Blame("HEAD~1"), "global_bytes_read 1,000 -> 1,500"}));
}

TEST_F(Bisect, AWrongOrUnconfirmedCommitIsNeverGood) {
  Commits({"100", "WRONG", "130", "WRONG"});
  EXPECT_TRUE(Gave(Run(), 1, {"WRONG at HEAD: gemm/a"}));
  EXPECT_TRUE(Gave(Run("--config cuda --bad HEAD~1"), 2, {"number 2: WRONG", "any of these"}));
  Commits({"100", "100 1000 100 1000 1000", "130"});
  const Outcome outcome = Sh("kernelgate bisect --config cuda --good HEAD~2");
  EXPECT_TRUE(absl::StrContains(outcome.text, "number 2: ")) << outcome.text;
  EXPECT_FALSE(absl::StrContains(outcome.text, "good  ")) << outcome.text;
}

TEST_F(Bisect, FollowsTheTailWhereOnlyThatIsSlower) {
  Write("bench", R"(#!/bin/sh
case $1 in
  --plan*) exit 1 ;;
  --benchmark_list*) echo BM_A; exit ;;
esac
for time in $(cat "$(dirname "$0")/times"); do
  rows=$rows${rows:+,}'{"name": "BM_A", "run_type": "iteration", "iterations": 1, "time_unit": "us",
    "real_time": '$time', "cpu_time": '$time'}'
done
echo "{\"context\": {}, \"benchmarks\": [$rows]}" >"${1#*=}")");
  for (const char* times :
       {"100 100 100", "102 102 102", "102 102 102", "102 102 900", "102 102 901"}) {
    Write("times", times);
    ASSERT_TRUE(Gave(Sh(kCommit + " --allow-empty"), 0));
  }
  EXPECT_TRUE(Gave(Sh("kernelgate bisect --good HEAD~4 --build true --program bench"), 0,
                   {Blame("HEAD~1"), "tail"}));
}

TEST_F(Bisect, RefusesWhatCannotBeBisected) {
  Commits({"broken", "101"});
  EXPECT_TRUE(Gave(Run(), 2, {"nothing to bisect"}));
  EXPECT_TRUE(Gave(Run("--config cuda --bad HEAD~1"), 2, {"does not build"}));
  EXPECT_TRUE(Gave(Run("--config cuda --case gemm/z"), 2, {"gemm/z"}));
  EXPECT_TRUE(Gave(Run("--bad nowhere"), 2, {"--bad=nowhere is not a commit"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bisect --good HEAD --bad main"), 2, {"is not an ancestor"}));
  EXPECT_TRUE(Gave(Run("--build true"), 2, {"go together"}));
  EXPECT_TRUE(Gave(Run("--build true --program ../x"), 2, {"under this folder"}));
  EXPECT_TRUE(Gave(Run("--build true --program x"), 2, {"did not make x"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
