#include "absl/strings/str_replace.h"
#include "kernelgate/tools/cli/tests/scratch.h"

namespace kernelgate::perf_gates {
namespace {

std::string AcceptWithReason(const Outcome& outcome) {
  return absl::StrReplaceAll(Offered(outcome, "accept"), {{"SAY WHY IT IS SLOWER", "On purpose"}});
}

class StoredGate : public Scratch {
 protected:
  void Pin(const std::string& script) {
    Fake("perf", script);
    ASSERT_TRUE(Gave(Sh("kernelgate baseline update ./perf"), 0));
  }
  Outcome Gate(const std::string& script, const std::string& flags = "") {
    Fake("perf", script);
    return Sh("./perf " + flags);
  }
  int Runs(const std::string& id) { return TimesMeasured("perf", id); }
};

TEST_F(StoredGate, AnUnchangedKernelPassesInThreeProcesses) {
  Pin("gemm/a 100 100.4 99.6 100.1 99.9\ngemm/b 50");
  EXPECT_TRUE(
      Gave(Gate("gemm/a 102\ngemm/b 49", "--out=out"), 0, {"+2.0%", "TFLOP/s", "2 passed"}));
  EXPECT_EQ(Runs("gemm/a"), 3);
  EXPECT_TRUE(Gave(Sh("ls out out/head"), 0, {"report.json", "report.md", "process-001.json"}));
}

TEST_F(StoredGate, ASlowerKernelIsConfirmedThenFailsUntilItIsAccepted) {
  Pin("gemm/a 100\ngemm/b 50");
  const Outcome slower = Gate("gemm/a 115 114 116\ngemm/b 50");
  EXPECT_TRUE(Gave(slower, 1, {"gemm/a", "REGRESSION"}));
  EXPECT_EQ(Runs("gemm/a"), 6);
  EXPECT_EQ(Runs("gemm/b"), 3);
  EXPECT_TRUE(Gave(Sh(Offered(slower, "reproduce")), 1, {"1 case: 1 regression"}));
  EXPECT_TRUE(Gave(Sh(AcceptWithReason(slower)), 0));
  EXPECT_TRUE(Gave(Sh("./perf"), 0));
}

TEST_F(StoredGate, ASuiteIsPinnedGatedAndComparedAlone) {
  const std::string suite = "\nnightly gemm/a softmax/a";
  Fake("perf", "gemm/a 100\ngemm/b 50\nsoftmax/a 10" + suite);
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./perf --suite=nightly"), 0, {"softmax/a"}));
  EXPECT_EQ(Runs("gemm/b"), 0);
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./perf && cp perf old"), 0, {"gemm/b"}));
  EXPECT_TRUE(Gave(Gate("gemm/a 100\ngemm/b 80\nsoftmax/a 10" + suite, "--suite=nightly --out=out"),
                   0, {"2 cases: 2 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate ab old perf --suite=nightly"), 0, {"2 cases: 2 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check ./perf --suite=nightly --op=gemm"), 0, {"1 passed"}));
  EXPECT_TRUE(Gave(Gate("gemm/a 130\ngemm/b 50\nsoftmax/a 10" + suite, "--suite=nightly"), 1));

  EXPECT_TRUE(Gave(Sh("./perf --suite=nigthly"), 2, {"--suite=nigthly matches no case"}));
  EXPECT_TRUE(Gave(Sh("./perf --suite=nightly --case=gemm/b"), 2, {"within --suite, --case"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check out --suite=nightly"), 2, {"needs a program"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./perf --suite=a --prune"), 2, {"not both"}));
}

TEST_F(StoredGate, OneSlowProcessIsNotARegression) {
  Pin("gemm/a 100");
  EXPECT_TRUE(Gave(Gate("gemm/a 160 100 101 100 99 100 100 101 100 100"), 0, {"1 passed"}));
}

TEST_F(StoredGate, ASteadyCaseThatBecomesSlowInMostProcessesFails) {
  Pin("gemm/a 100");
  EXPECT_TRUE(Gave(Gate("gemm/a 1000 100 1000 1000"), 2, {"too much slower to pass"}));
  EXPECT_NE(Gate("gemm/a 100 1000 1000 1000").code, 0);
  EXPECT_NE(Gate("gemm/a 100 130 130").code, 0);
}

TEST_F(StoredGate, AShortCaseHoldsAcrossCardsAndStillCatchesFifteenPercent) {
  Pin("gemm/short 3");
  EXPECT_TRUE(Gave(Gate("gemm/short 3.2"), 0, {"1 passed"}));
  EXPECT_TRUE(Gave(Gate("gemm/short 3.38"), 1));  // 15% slower, on a card that is 2% faster
}

TEST_F(StoredGate, CreepFailsAtTheThirdStepEvenIfEachIsFollowedByAnUpdate) {
  Pin("gemm/a 100");
  for (const char* step : {"gemm/a 102", "gemm/a 104.04"}) {
    EXPECT_TRUE(Gave(Gate(step), 0));
    Pin(step);
  }
  EXPECT_TRUE(Gave(Gate("gemm/a 106.12"), 1, {"+6.1%"}));
}

TEST_F(StoredGate, AnImprovementIsFlaggedAndOnceLockedInIsDefended) {
  Pin("gemm/a 300");
  const Outcome faster = Gate("gemm/a 100");
  EXPECT_TRUE(Gave(faster, 0, {"improved", "stale"}));
  EXPECT_TRUE(Gave(Sh(Offered(faster, "lock in")), 0));
  EXPECT_TRUE(Gave(Gate("gemm/a 200"), 1));
}

TEST_F(StoredGate, CountsGateExactlyOnEveryEmulatedDevice) {
  const std::string devices = "device emu-wave64 emu-wave32\n";
  Pin(devices + "gemm/a counts 1000000");
  EXPECT_TRUE(Gave(Gate(devices + "gemm/a counts 1000000"), 0, {"2 passed"}));
  const Outcome more = Gate(devices + "gemm/a counts 1000001");
  EXPECT_TRUE(Gave(more, 1, {"global_bytes_read 1,000,000 -> 1,000,001", "2 regressions"}));
  EXPECT_EQ(Runs("gemm/a"), 2);
  EXPECT_TRUE(Gave(Sh(AcceptWithReason(more) + " && ./perf"), 0, {"2 passed"}));
}

TEST_F(StoredGate, ANewOrDeletedCaseFailsByNameAndItsCommandMendsIt) {
  Pin("gemm/a 100\ngemm/b[0] 100\ngemm/b0 100");
  const Outcome added = Gate("gemm/a 100\ngemm/b[0] 100\ngemm/b0 100\ngemm/it's 5");
  EXPECT_TRUE(Gave(added, 2, {"gemm/it's: it has no baseline"}));
  EXPECT_TRUE(Gave(Sh(Offered(added, "mend") + " && ./perf"), 0, {"4 passed"}));
  const Outcome deleted = Gate("gemm/a 100\ngemm/b0 100\ngemm/it's 5");
  EXPECT_TRUE(Gave(deleted, 2, {"gemm/b[0]: it has a baseline, but there is no such case"}));
  EXPECT_TRUE(Gave(Sh(Offered(deleted, "mend") + " && ./perf"), 0, {"3 passed"}));
}

TEST_F(StoredGate, ADeletedOpFailsTheWholeSuite) {
  Pin("gemm/a 100\nsoftmax/a 10");
  EXPECT_TRUE(Gave(Gate("gemm/a 100"), 0));
  EXPECT_TRUE(Gave(Gate("gemm/a 100", "--whole_suite"), 2, {"softmax/a", "MISSING"}));
}

TEST_F(StoredGate, AFailingRunLeavesAPatchThatMendsIt) {
  Pin("gemm/a 100\ngemm/gone 100\ngemm/same 7\nold/a 5");
  EXPECT_TRUE(Gave(Gate("gemm/a 130\ngemm/same 7\nnew/a 9", "--whole-suite --out=out"), 1,
                   {"git apply out/thresholds.patch"}));
  EXPECT_TRUE(Gave(Sh("git init -q && git apply out/thresholds.patch"), 0));
  EXPECT_TRUE(Gave(Sh("./perf --whole-suite --out=out"), 0, {"3 passed"}));
  EXPECT_EQ(Read("out/thresholds.patch"), "");
}

TEST_F(StoredGate, AFilterThatMatchesNothingFails) {
  Pin("gemm/a 100");
  EXPECT_TRUE(Gave(Sh("./perf --case='gemm/*' --case=typo"), 2, {"--case=typo matches no case"}));
  EXPECT_TRUE(Gave(Sh("./perf --op=gemn"), 2, {"--op=gemn matches no op; there are: gemm"}));
  EXPECT_TRUE(Gave(Sh("./perf --bogus"), 2, {"--bogus"}));
}

TEST_F(StoredGate, ARunThatLosesACaseFailsNamingIt) {
  Pin("gemm/a 100\ngemm/b 100\ngemm/c 100");
  const std::string others = "gemm/a 100\ngemm/c 100\n";
  EXPECT_TRUE(Gave(Gate(others + "gemm/b crash"), 2,
                   {"gemm/b: not run: the process died", "gemm/c: not run", "1 passed"}));
  EXPECT_TRUE(Gave(Gate(others + "gemm/b omitted"), 2, {"gemm/b: not run"}));
  EXPECT_TRUE(Gave(Gate(others + "gemm/b 100\nsilent"), 2, {"gemm/b: not run", "3 errors"}));
  EXPECT_TRUE(Gave(Gate(others + "gemm/b 100\nexit 3"), 2, {"exited with 3"}));
  EXPECT_TRUE(
      Gave(Gate(others + "gemm/b UNSUPPORTED"), 2, {"gemm/b: it has a baseline, but can no"}));
  EXPECT_TRUE(Gave(Gate("gemm/a hang", "--case=gemm/a --timeout=2s"), 2, {"timed out"}));
}

TEST_F(StoredGate, AWrongThrottledOrImpossibleTimingIsNeverAPass) {
  Pin("gemm/a 100");
  EXPECT_TRUE(Gave(Gate("gemm/a WRONG"), 1, {"gemm/a: the result is rejected", "WRONG (1 case"}));
  EXPECT_TRUE(Gave(Gate("gemm/a BAD_ENVIRONMENT"), 2, {"gemm/a: environment error"}));
  EXPECT_TRUE(Gave(Gate("gemm/a throttled"), 2, {"gemm/a: environment error"}));
  for (const std::string time : {"nan", "inf", "0", "-100"}) {
    EXPECT_TRUE(Gave(Gate("gemm/a " + time), 2, {"not a measurement"}));
  }
}

TEST_F(StoredGate, AWrongUnknownOrAbsentDeviceIsAnError) {
  Pin("gemm/a 100");
  const std::string unknown = "device sm_120-new\ngemm/a 100";
  EXPECT_TRUE(Gave(Gate(unknown), 2, {"not gated: there are no thresholds for sm_120-new"}));
  const std::string as_test = "TEST_TARGET=//ops:gemm_perf_test ./perf";
  const Outcome first = Sh(as_test);
  EXPECT_TRUE(Gave(first, 0, {"NOT GATED (1 case"}));
  EXPECT_EQ(first.text.find("PASS"), std::string::npos) << first.text;
  EXPECT_TRUE(Gave(Sh("KERNELGATE_REQUIRE_THRESHOLDS=1 " + as_test), 2, {"NOT GATED"}));
  EXPECT_TRUE(Gave(Gate(unknown, "--require_thresholds"), 2));
  EXPECT_TRUE(Gave(Gate(unknown, "--device=sm_90-h100"), 2, {"wrong device"}));
  EXPECT_TRUE(Gave(Gate("runs_on sm_80-a100\ngemm/a 100"), 2, {"wrong device"}));
  EXPECT_TRUE(Gave(Gate("device\ngemm/a 100"), 2, {"there is no NVIDIA GPU"}));
  EXPECT_TRUE(Gave(Gate("gemm/a 100", "--thresholds=typo"), 2, {"typo: no such folder"}));
}

TEST_F(StoredGate, TwoProductsOfOneArchitectureHaveSeparateBaselines) {
  Pin("gemm/a 100");
  Pin("device sm_90-h200\ngemm/a 70");
  EXPECT_TRUE(Gave(Gate("gemm/a 100"), 0, {"1 passed"}));
  EXPECT_TRUE(Gave(Gate("device sm_90-h200\ngemm/a 100"), 1));
}

TEST_F(StoredGate, ANoisyRunnerIsInconclusiveAndFailsOnlyWhenStrict) {
  Pin("gemm/a 100");
  const std::string noisy = "gemm/a 130 80 105 140 72 95 121 88 112";
  EXPECT_TRUE(Gave(Gate(noisy), 0, {"1 inconclusive"}));
  EXPECT_TRUE(Gave(Gate(noisy, "--strict"), 2, {"INCONCLUSIVE"}));
}

TEST_F(StoredGate, ABadThresholdFileStopsTheRunBeforeItMeasures) {
  Write(kGemmFile, "version: 1\ncases {\n  time: 3\n}\n");
  EXPECT_TRUE(Gave(Gate("gemm/a 100", "--json=r.json"), 2, {std::string(kGemmFile) + ":3: "}));
  EXPECT_EQ(Runs("gemm/a"), 0);
  EXPECT_TRUE(Gave(Sh("kernelgate report r.json --exit-code"), 2, {"gemm.textproto:3"}));
}

TEST_F(StoredGate, CommandsSuitBazel) {
  Pin("gemm/a 100");
  Fake("perf", "gemm/a 150");
  const Outcome outcome =
      Sh("TEST_TARGET=//ops:gemm_perf_test TEST_WORKSPACE=kernelgate "
         "TEST_UNDECLARED_OUTPUTS_DIR=out XML_OUTPUT_FILE=test.xml ./perf");
  EXPECT_EQ(Offered(outcome, "reproduce"),
            "tools/bazel test --config=cuda //ops:gemm_perf_test --test_arg=--case=gemm/a");
  EXPECT_EQ(Offered(outcome, "accept"),
            "tools/bazel run //tools:kernelgate -- baseline update --case=gemm/a '--reason=SAY WHY "
            "IT IS SLOWER' --device=sm_90-h100 --config=cuda //ops:gemm_perf_test");
  EXPECT_EQ(Offered(outcome, "update the thresholds"),
            "git apply bazel-testlogs/ops/gemm_perf_test/test.outputs/thresholds.patch");
  EXPECT_TRUE(Gave(Sh("cat test.xml"), 0, {"<failure"}));
}

TEST_F(StoredGate, ABundleUsesAndMendsItsOwnThresholds) {
  FakeBundle("my bundle", "gemm/a 100");
  const Outcome outcome = Sh("'my bundle/bin/profiler' perf --require_thresholds");
  EXPECT_TRUE(Gave(outcome, 2));
  EXPECT_TRUE(
      Gave(Sh("cd / && " + Offered(outcome, "mend")), 0, {"my bundle/thresholds/sm_90-h100"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check 'my bundle' --require-thresholds"), 0, {"1 passed"}));
}

TEST_F(StoredGate, ResultFilesCanBeJudgedOnAnotherMachine) {
  Pin("gemm/a 100\ngemm/b 100");
  EXPECT_TRUE(Gave(Gate("gemm/a 120\ngemm/b 100", "--out=out"), 1));
  EXPECT_TRUE(Gave(Sh("kernelgate check out"), 1, {"1 regression, 1 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check out/head/process-004.json"), 2,
                   {"gemm/a: one process cannot confirm it", "1 missing"}));
}

TEST_F(StoredGate, ADevicesFolderIsNotTakenForAnEmptySetOfThresholds) {
  Pin("gemm/a 100");
  for (const std::string folder : {"sm_90-h100", "sm_90-h100/"}) {
    EXPECT_TRUE(Gave(Gate("gemm/a 200", "--thresholds=perf_gates/thresholds/" + folder), 2,
                     {"the folder above it"}));
  }
}

TEST_F(StoredGate, AnOpThatResultFilesLackIsNamed) {
  Pin("gemm/a 100\nsoftmax/a 100");
  EXPECT_TRUE(Gave(Gate("gemm/a 100", "--out=out"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate check out"), 0, {"the results lack them: softmax;"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check out --whole-suite"), 2, {"softmax/a", "1 missing"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
