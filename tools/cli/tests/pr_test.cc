#include "absl/strings/match.h"
#include "kernelgate/tools/cli/tests/repository.h"

namespace kernelgate::perf_gates {
namespace {

class PullRequest : public Repository {
 protected:
  Outcome Pr(const std::string& flags = "") {
    return Sh("kernelgate pr --base main --config cuda --out out " + flags);
  }

  const std::string kGemm = "perf_gates/thresholds/sm_90-h100/gemm.textproto";
};

TEST_F(PullRequest, AChangeThatAffectsNoOpBuildsNothing) {
  Write("README", "words");
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects no op"}));
  EXPECT_EQ(Read(".home.builds"), "");
}

TEST_F(PullRequest, GatesOnlyAffectedOpsAndLeavesTheWorkingTreeAlone) {
  Op("gemm", "gemm/a 104.5\ngemm/b 200");
  Write("user.bazelrc", "my-flags");
  const std::string state =
      "git status --porcelain; git diff; git stash list; git worktree list; cat .git/HEAD";
  const std::string before = Sh(state).text;
  const Outcome outcome = Pr();
  EXPECT_TRUE(Gave(outcome, 1, {"gemm/a (paired): regression", "+4.5%", "//ops:gemm_test"}));
  EXPECT_FALSE(absl::StrContains(outcome.text, "softmax"));
  EXPECT_EQ(Sh(state).text, before);
  EXPECT_TRUE(Gave(Sh("grep -c my-flags .home.builds"), 0, {"2"}));
  EXPECT_TRUE(Gave(Sh(Offered(outcome, "reproduce")), 1, {"1 regression"}));
}

TEST_F(PullRequest, ASharedHeaderOrABuildSettingAffectsEveryOp) {
  Write("common/shared.h", "changed");
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects gemm, softmax", "8 passed"}));
  EXPECT_TRUE(Gave(Sh("git checkout -q . && touch ops/rule.bzl"), 0));
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects gemm, softmax"}));
  // MODULE.bazel can include such a file.
  EXPECT_TRUE(Gave(Sh("mv ops/rule.bzl ops/libraries.MODULE.bazel"), 0));
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects gemm, softmax"}));
}

TEST_F(PullRequest, ComparesWithTheMergeBaseNotTheTipOfTheBranch) {
  ASSERT_TRUE(Gave(Sh("git checkout -q main"), 0));
  Op("gemm", "gemm/a 50\ngemm/b 200\ngemm/newer 1");
  ASSERT_TRUE(Gave(Update(), 0));
  ASSERT_TRUE(Gave(Sh(kCommit + " && git checkout -q work"), 0));
  EXPECT_TRUE(Gave(Pr("--all"), 0, {"8 passed"}));
}

TEST_F(PullRequest, ThresholdsOfAPythonOpAreNotThoseOfADeletedOp) {
  Write("python", R"(version: 1 origin: PYTEST cases { id: "silu" time_ns: 9 })");
  ASSERT_TRUE(Gave(OnMain("mv python perf_gates/thresholds/sm_90-h100/silu.textproto"), 0));
  EXPECT_TRUE(Gave(Pr("--all"), 0, {"8 passed"}));
  EXPECT_TRUE(
      Gave(Sh("kernelgate bundle --config=cuda job && kernelgate check job --whole-suite"), 0));
  // A gate of pytest's misses its own kind of op, and no other.
  const auto check = [&](const std::string& op) {
    Write("r.json", R"({"kernelgate_results_version": 1, "origin": "PYTEST", "complete": true,
        "environment": {"device": {"key": "sm_90-h100"}},
        "cases": [{"status": "OK", "samples_ns": [9], "id": ")" +
                        op + R"(", "op": ")" + op + "\"}]}");
    return Sh("kernelgate check r.json --whole-suite");
  };
  EXPECT_TRUE(Gave(check("silu"), 0));
  EXPECT_TRUE(Gave(check("gelu"), 2, {"silu", "MISSING"}));
}

TEST_F(PullRequest, AJobForAnotherMachineCarriesLicences) {
  ASSERT_TRUE(Gave(Sh("kernelgate pr --base main --config cuda --all --build-only job"), 0));
  EXPECT_TRUE(Gave(Sh("ls job/head/share/doc/kernelgate/LICENSE job/base/share/doc/*/LICENSE"), 0));
}

TEST_F(PullRequest, ShardsShareTheCasesAndTheCorrectnessTests) {
  const std::string in_shards =
      "rm -rf job out && kernelgate pr --base main --config cuda --build-only job && "
      "for i in 1 2; do kernelgate pr --measure job --shard $i/2 --out out/$i >/dev/null; done; "
      "kernelgate merge out";
  EXPECT_TRUE(Gave(Sh(in_shards), 0, {"the change affects no op"}));
  Write("common/shared.h", "changed");
  EXPECT_TRUE(Gave(Sh(in_shards), 0, {"8 cases: 8 passed"}));
  Op("softmax", "softmax/a 50\nwrong softmax");
  EXPECT_TRUE(Gave(Sh(in_shards), 1, {"y[3] is 0, not 1"}));
}

TEST_F(PullRequest, AJobOfVersion1IsMeasured) {
  Op("gemm", "gemm/a 130\ngemm/b 200");
  ASSERT_TRUE(Gave(Pr("--build-only job"), 0));
  EXPECT_TRUE(Gave(Sh("cp " + Built("tools/cli/tests/job_v1.json") +
                      " job/job.json && kernelgate pr --measure job"),
                   1, {"against main (0123456789)", "gemm/a", "the change affects gemm"}));
}

TEST_F(PullRequest, ASuiteKeepsTheCasesThatAChangeTakesOutOfIt) {
  ASSERT_TRUE(Gave(OnMain("printf '\\nnightly gemm/a\\n' >> ops/gemm/kernel"), 0));
  Op("softmax", "softmax/a 80");
  EXPECT_TRUE(Gave(Pr("--suite=nightly"), 0));
  EXPECT_TRUE(Gave(Pr("--suite=nigthly"), 2, {"--suite=nigthly matches no case"}));
  Op("gemm", "gemm/a 130\ngemm/b 200");
  EXPECT_TRUE(
      Gave(Pr("--suite=nightly"), 1, {"gemm/a (paired and stored): regression", "3 cases"}));
}

TEST_F(PullRequest, TheFullTierIsComparedWithTheBaseAndGetsNoBaselines) {
  ASSERT_TRUE(Gave(Sh("git checkout -q main"), 0));
  Op("gemm", "gemm/a 100\ngemm/b 200\ngemm/c 300\nfull gemm/c");
  ASSERT_TRUE(Gave(Sh(kCommit + " && git checkout -qB work"), 0));
  EXPECT_TRUE(Gave(Pr("--op=gemm --tier=full --require-thresholds"), 0, {"6 cases: 6 passed"}));
  Op("gemm", "gemm/a 100\ngemm/b 200\ngemm/c 360\nfull gemm/c");
  EXPECT_TRUE(Gave(Pr(), 0, {"5 passed"}));
  const Outcome outcome = Pr("--tier=full");
  EXPECT_TRUE(Gave(outcome, 1, {"gemm/c (paired): regression"}));
  EXPECT_FALSE(absl::StrContains(outcome.text, "baseline update"));
  EXPECT_TRUE(Gave(Sh("test ! -e out/thresholds.patch"), 0));
  EXPECT_TRUE(Gave(Sh(Offered(outcome, "reproduce")), 1, {"1 regression"}));
}

TEST_F(PullRequest, AWrongKernelFailsAndATestThatCannotRunIsAnError) {
  Op("gemm", "gemm/a 100\ngemm/b 200\nwrong gemm");
  EXPECT_TRUE(Gave(Pr(), 1, {"//ops:gemm_test (correctness)", "y[3] is 0, not 1"}));
  EXPECT_TRUE(Gave(Sh("grep -c '\"verdict\": \"WRONG\"' out/report.json"), 0, {"2"}));
  Op("gemm", "gemm/a 100\ngemm/b 200\nunrunnable gemm");
  EXPECT_TRUE(Gave(Pr(), 2, {"//ops:gemm_test (correctness)", "out of memory"}));
}

TEST_F(PullRequest, AWrongCaseCanBeReplayedAfterTheRun) {
  ASSERT_TRUE(Gave(OnMain("echo 'find_package(kernelgate)' >CMakeLists.txt"), 0));
  Op("gemm", "gemm/a 100\ngemm/b 200\nwrong gemm");
  const Outcome bazel = Pr();
  EXPECT_TRUE(Gave(bazel, 1, {"//ops:gemm_test --test_arg=--case=gemm/a --test_arg=--seed=1\n"}));
  EXPECT_FALSE(absl::StrContains(bazel.text + Read("out/report.json"), "head/bin/profiler"));

  const std::string cmake = "kernelgate pr --base main --backend cuda --cmake";
  const std::string measure = " --build-only job && kernelgate pr --measure job";
  for (const std::string& command : {cmake, cmake + measure}) {
    const std::string replay = Offered(Sh(command), "reproduce");
    EXPECT_TRUE(replay.ends_with(" --case=gemm/a --seed=1")) << replay;
    EXPECT_TRUE(Gave(Sh(replay), 1, {"y[3] is 0, not 1"})) << replay;
  }
  EXPECT_TRUE(Gave(Sh("rm -r job && kernelgate pr --base main --config cuda" + measure), 1,
                   {"replay: job/head/bin/profiler test --op=gemm --case=gemm/a --seed=1\n"}));
}

TEST_F(PullRequest, CannotLoosenItsOwnThresholds) {
  Op("gemm", "gemm/a 130\ngemm/b 200");
  const std::string edits[] = {
      "sed -i 's/^tolerance_percent: 5/tolerance_percent: 50 paired_tolerance_percent: 50/' " +
          kGemm,
      "sed -i '/gemm.a/a tolerance_percent: 50 paired_tolerance_percent: 50' " + kGemm,
      "sed -i 's/time_ns: 100000/time_ns: 130000/' " + kGemm,
      "sed -i 's/noise_percent: 0/noise_percent: 90/' " + kGemm,
      "kernelgate baseline waive --case=gemm/a --reason=x --expires=2999-01-01",
      "kernelgate baseline quarantine --case=gemm/a --reason=x --expires=2999-01-01"};
  for (const std::string& edit : edits) {
    ASSERT_TRUE(Gave(Sh("git checkout -q perf_gates && " + edit), 0));
    EXPECT_TRUE(Gave(Pr(), 1, {"policy LOOSENED: " + kGemm, "2 regressions"})) << edit;
  }
  ASSERT_TRUE(Gave(Sh("rm -r perf_gates"), 0));
  EXPECT_TRUE(Gave(Pr(), 1, {"baseline removed", "3 with no baseline"}));
}

TEST_F(PullRequest, CannotLoosenTheToleranceOfTheCommandLine) {
  Op("gemm", "gemm/a 102.5\ngemm/b 200");
  for (const std::string line : {"/^version/", "/gemm.a/"}) {
    ASSERT_TRUE(Gave(Sh("git checkout -q perf_gates && sed -i '" + line +
                        "a paired_tolerance_percent: 3' " + kGemm),
                     0));
    EXPECT_TRUE(Gave(Pr("--tolerance=1%"), 1, {"LOOSENED", "paired tolerance 1% -> 3%"})) << line;
  }
}

TEST_F(PullRequest, AReviewedSlowdownPassesOnlyWithApproval) {
  Op("gemm", "gemm/a 130\ngemm/b 200");
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 1));
  ASSERT_TRUE(Gave(Update("--reason=Safer"), 0));
  EXPECT_TRUE(Gave(Pr(), 1, {"100 us -> 130 us (Safer)", "--approve-thresholds"}));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"accepted with its new baseline: Safer"}));
}

TEST_F(PullRequest, AWaiverOnTheBaseBranchHoldsForOlderBranches) {
  ASSERT_TRUE(
      Gave(Sh("git checkout -q main && kernelgate baseline waive --case=gemm/a --reason=Known "
              "--expires=2999-01-01 && " +
              kCommit + " && git checkout -q work"),
           0));
  Op("gemm", "gemm/a 130\ngemm/b 200");
  EXPECT_TRUE(Gave(Pr(), 0, {"2 waived"}));
}

TEST_F(PullRequest, ASlowdownFailsThoughAStaleBaselineWouldPassIt) {
  ASSERT_TRUE(Gave(Sh("git checkout -q main"), 0));
  Op("softmax", "softmax/a 16.7");
  ASSERT_TRUE(Gave(Sh(kCommit + " && git checkout -q -B work"), 0));
  Op("softmax", "softmax/a 33.4");
  EXPECT_TRUE(Gave(Pr(), 1, {"softmax/a (paired): regression", "now stale"}));
}

TEST_F(PullRequest, ANewOpLeavesAPatchThatMakesItPass) {
  Op("conv", "conv/a 10 10.1 9.9");
  const Outcome outcome = Pr();
  EXPECT_TRUE(Gave(outcome, 2, {"conv/a (stored): it has no baseline"}));
  ASSERT_TRUE(Gave(Sh(Offered(outcome, "update the thresholds")), 0));
  EXPECT_TRUE(Gave(Pr(), 0, {"new baseline", "1 added"}));
}

TEST_F(PullRequest, ADeletedOpMustTakeItsThresholdsWithIt) {
  ASSERT_TRUE(Gave(Sh("rm -r ops/softmax"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"  stored: it has a baseline"}));
  ASSERT_TRUE(Gave(Sh("git apply out/thresholds.patch"), 0));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"softmax/a: baseline removed", "1 removed"}));
}

TEST_F(PullRequest, DeletingACaseWithItsBaselineNeedsApproval) {
  ASSERT_TRUE(Gave(Sh("kernelgate baseline prune --case=gemm/a"), 0));
  // Gone, refused, or slower under another id.
  for (const std::string script : {"", "gemm/a UNSUPPORTED", "gemm/z 130"}) {
    Op("gemm", "gemm/b 200\n" + script);
    ASSERT_TRUE(Gave(Update("--only-new"), 0));
    for (const char* flags : {"", "--stored-only"}) {
      EXPECT_TRUE(Gave(Pr(flags), 2, {"removes the baseline of gemm/a", "--approve-thresholds"}))
          << script;
    }
    EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"1 removed"})) << script;
  }
  EXPECT_TRUE(Gave(Pr("--op=softmax"), 0));
}

TEST_F(PullRequest, SoDoesDeletingAnotherDevicesBaselineOrACaseThatHasNone) {
  ASSERT_TRUE(Gave(OnMain("git mv perf_gates/thresholds/{sm_90-h100,gfx942-mi300x}"), 0));
  Op("gemm", "gemm/b 200");
  EXPECT_TRUE(Gave(Pr(), 2, {"only the base has it; after review, --approve-thresholds"}));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"1 removed"}));
  ASSERT_TRUE(Gave(Sh("git checkout -q ops && rm perf_gates/thresholds/*/gemm.textproto"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"removes the baseline of gemm/a and 1 more"}));
}

TEST_F(PullRequest, ARenamedCaseIsComparedWithItsOldSelf) {
  ASSERT_TRUE(Gave(Sh("kernelgate baseline rename gemm/a gemm/z"), 0));
  Op("gemm", "gemm/z 100\ngemm/b 200");
  EXPECT_TRUE(Gave(Pr(), 0, {"renamed from gemm/a", "5 cases: 5 passed"}));
  Op("gemm", "gemm/z 104\ngemm/b 200");
  EXPECT_TRUE(Gave(Pr(), 1, {"gemm/z (paired): regression"}));
}

TEST_F(PullRequest, AShallowCloneOfOneBranchFetchesWhatItLacks) {
  Op("gemm", "gemm/a 130\ngemm/b 200");
  ASSERT_TRUE(Gave(Sh(kCommit + " && touch README && " + kCommit +
                      " && git clone -q --depth=1 --branch=work \"file://$PWD\" clone"),
                   0));
  EXPECT_TRUE(
      Gave(Sh("cd clone && kernelgate pr --base origin/nope --config cuda"), 2, {"origin/nope"}));
  EXPECT_TRUE(
      Gave(Sh("cd clone && kernelgate pr --base origin/main --config cuda"), 1, {"+30.0%"}));
}

TEST_F(PullRequest, UsesTheEmulatorOnlyWhenAsked) {
  ASSERT_TRUE(Gave(Sh("git checkout -q main && rm -r ops/softmax perf_gates/thresholds/*"), 0));
  Op("gemm", "gemm/a counts 1000");
  ASSERT_TRUE(Gave(Update("", "emu"), 0));
  ASSERT_TRUE(Gave(Sh(kCommit + " && git checkout -q -B work"), 0));
  Op("gemm", "gemm/a counts 2000");
  Write(".home/bin/nvidia-smi", "#!/bin/sh\n");
  EXPECT_TRUE(Gave(Sh("KERNELGATE_HOST_ROOT=$HOME kernelgate pr --base main"), 2,
                   {"found no GPU", "--backend=emu"}));
  EXPECT_TRUE(Gave(Sh("kernelgate pr --base main --config emu"), 1, {"4 regressions"}));
  Op("gemm", "gemm/a counts 1000\ndevice emu-wave64");
  EXPECT_TRUE(Gave(Pr(), 2, {"built for the emulator"}));
}

TEST_F(PullRequest, BuildsOnOneMachineAndMeasuresOnAnother) {
  Op("gemm", "gemm/a 130\ngemm/b 200");
  ASSERT_TRUE(Gave(Pr("--build-only job"), 0));
  EXPECT_EQ(TimesMeasured("job/head/bin/profiler", "gemm/a"), 0);
  EXPECT_TRUE(Gave(Pr("--build-only job"), 2, {"job exists"}));
  EXPECT_TRUE(Gave(Sh("mv job moved && rm -rf .git .home ops tools perf_gates WORKSPACE && "
                      "kernelgate pr --measure moved"),
                   1, {"2 regressions", "moved/out/thresholds.patch"}));
}

TEST_F(PullRequest, ABaseThatDoesNotBuildIsAnErrorWithAWayOut) {
  ASSERT_TRUE(Gave(Sh("git checkout -q main && touch broken && " + kCommit +
                      " && git checkout -q -B work && rm broken"),
                   0));
  EXPECT_TRUE(Gave(Pr("--all"), 2, {"the merge base does not build", "--stored-only"}));
  EXPECT_TRUE(Gave(Pr("--all --stored-only"), 0, {"5 passed"}));
}

TEST_F(PullRequest, TheBaseIsBuiltWithItsOwnVersionOfASubmodule) {
  ASSERT_TRUE(Gave(
      Sh("git checkout -q main && git rm -rq --cached ops/gemm && (cd ops/gemm && git init -q && " +
         kCommit + ") && " + kCommit + " && git checkout -q -B work"),
      0));
  Op("gemm", "gemm/a 104\ngemm/b 200");
  ASSERT_TRUE(Gave(Sh("cd ops/gemm && " + kCommit), 0));
  EXPECT_TRUE(Gave(Pr(), 1, {"gemm/a (paired): regression"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
