#include "absl/strings/match.h"
#include "kernelgate/tools/cli/tests/scratch.h"

namespace kernelgate::perf_gates {
namespace {

class Baseline : public Scratch {
 protected:
  Outcome Update(const std::string& script, const std::string& flags = "") {
    Fake("perf", script);
    return Sh("kernelgate baseline update ./perf " + flags);
  }
  // Holds the lock while the edit starts, and runs `meanwhile` once the edit waits for it.
  Outcome Behind(const std::string& edit, const std::string& meanwhile) {
    return Sh(
        "exec 9<perf_gates/thresholds; flock 9; : >err; kernelgate baseline " + edit +
        " 9<&- 2>err & until grep -q waiting err; do kill -0 $! || exit 9; sleep 0.05; done; " +
        meanwhile + "; exec 9<&-; wait $!");
  }
  ::testing::AssertionResult FileHas(std::initializer_list<std::string> parts) {
    return Gave({0, Read(kGemmFile)}, 0, parts);
  }
};

TEST_F(Baseline, StoresTimeNoiseAndProvenance) {
  EXPECT_TRUE(Gave(Update("gemm/a 100 100.5 99.5 100.2 99.8"), 0, {"added"}));
  EXPECT_TRUE(Read(kGemmFile).ends_with(R"(version: 1
tolerance_percent: 5
slack_ns: 400

cases {
  id: "gemm/a"
  time_ns: 100000
  noise_percent: 0.37
  processes: 5
  provenance { date: "2030-01-02" commit: "abc123" }
}
)")) << Read(kGemmFile);
}

TEST_F(Baseline, OneLuckyRunNeverBecomesTheBaseline) {
  EXPECT_TRUE(Gave(Update("gemm/a 60 100 100 100 100"), 0));
  EXPECT_TRUE(FileHas({"time_ns: 100000"}));
  Fake("perf", "gemm/a 99");
  EXPECT_TRUE(Gave(Sh("./perf --out=out && kernelgate baseline update out/head/*1.json"), 2,
                   {"one lucky run"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update out out out"), 2, {"given twice"}));
  EXPECT_TRUE(Gave(Update("gemm/a 60", "--processes=1"), 2, {"--processes"}));
  EXPECT_TRUE(FileHas({"time_ns: 100000"}));
}

TEST_F(Baseline, RefusesNoisyOrWrongResultsAndNeverWidensATolerance) {
  ASSERT_TRUE(Gave(Update("gemm/a 100\ngemm/b 100"), 0));
  const std::string before = Read(kGemmFile);
  EXPECT_TRUE(Gave(Update("gemm/a 70 110 85 125 60\ngemm/b 50", "--reason=x"), 2, {"too noisy"}));
  EXPECT_EQ(TimesMeasured("perf", "gemm/a"), 15);
  EXPECT_EQ(TimesMeasured("perf", "gemm/b"), 5);
  for (const std::string fault : {"crash", "throttled", "nan"}) {
    EXPECT_TRUE(Gave(Update("gemm/a 50\ngemm/b " + fault), 2, {"REFUSED sm_90-h100  gemm/b"}));
  }
  EXPECT_TRUE(Gave(Update("gemm/a nan\ngemm/b WRONG"), 1,
                   {"WRONG   sm_90-h100  gemm/b: the result is rejected"}));
  EXPECT_TRUE(Gave(Sh("./perf --out=out; kernelgate baseline update out --only-new"), 1,
                   {"WRONG   sm_90-h100  gemm/b: the result is rejected"}));
  EXPECT_EQ(Read(kGemmFile), before);
  EXPECT_TRUE(Gave(Update("gemm/a 50\ngemm/b WRONG", "--keep-going"), 1));
  EXPECT_TRUE(FileHas({"time_ns: 50000", "time_ns: 100000"}));
}

TEST_F(Baseline, ASlowdownNeedsAReason) {
  ASSERT_TRUE(Gave(Update("gemm/a 100"), 0));
  EXPECT_TRUE(Gave(Update("gemm/a 120"), 1, {"--reason"}));
  EXPECT_TRUE(Gave(Update("gemm/a 120", "--reason=' '"), 1));
  EXPECT_TRUE(Gave(Update("gemm/a 120", "--reason='SAY WHY IT IS SLOWER'"), 2, {"placeholder"}));
  EXPECT_TRUE(Gave(Update("gemm/a 120", "--reason=Safer --dry-run"), 0, {"+  time_ns: 120000"}));
  EXPECT_TRUE(FileHas({"time_ns: 100000"}));
  EXPECT_TRUE(Gave(Update("gemm/a 120", "--reason='Safer \"now\"'"), 0));
  EXPECT_TRUE(FileHas({"time_ns: 120000", R"(reason: "Safer \"now\"")"}));
}

TEST_F(Baseline, ChangesOnlyTheCasesAskedFor) {
  ASSERT_TRUE(Gave(Update("gemm/a 100\ngemm/b 200\ngemm/c 300"), 0));
  EXPECT_TRUE(Gave(Update("gemm/a 10\ngemm/b 20\ngemm/d 40", "--case=gemm/b"), 0));
  EXPECT_TRUE(FileHas({"time_ns: 100000", "time_ns: 20000\n", "gemm/c"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./perf --only-new --prune"), 0, {"pruned"}));
  EXPECT_TRUE(FileHas({"time_ns: 100000", "gemm/d"}));
  EXPECT_FALSE(absl::StrContains(Read(kGemmFile), "gemm/c"));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./perf --case=gemm/z"), 2, {"matches no case"}));
}

TEST_F(Baseline, TakesResultFilesFromAnotherMachine) {
  Fake("perf", "gemm/a 100");
  EXPECT_TRUE(Gave(Sh("./perf --require_thresholds --out=out"), 2));
  EXPECT_TRUE(Gave(Sh("rm perf && kernelgate baseline update out/head/*"), 0));
  EXPECT_TRUE(FileHas({"time_ns: 100000"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update out --device=sm_90-h200"), 2, {"wrong device"}));
}

TEST_F(Baseline, BuildsBazelTargetsFromWhereBazelRunWasTyped) {
  Write("tools/bazel", R"(#!/bin/sh
echo "$@" >> "$HOME.log"
case $1 in
  query) echo //ops:gemm; echo //ops:gemm_perf_test ;;
  cquery) echo bin/gemm_perf_test ;;
  info) dirname "$HOME" ;;
esac)");
  Fake("bin/gemm_perf_test", "gemm/a 100");
  EXPECT_TRUE(Gave(Sh("here=$PWD; cd /; BUILD_WORKING_DIRECTORY=$here/tools "
                      "kernelgate baseline update --config=cuda //ops/..."),
                   0));
  EXPECT_TRUE(FileHas({"gemm/a"}));
  EXPECT_TRUE(Gave(Sh("cat .home.log"), 0, {"build --config=cuda //ops:gemm_perf_test\n"}));
}

TEST_F(Baseline, ARenamedCaseKeepsItsBaselineAndComments) {
  Write(kGemmFile,
        "version: 1\ntolerance_percent: 7\n\n# Mine.\ncases { id: 'gemm/a' time_ns: 100000 }\n");
  EXPECT_TRUE(Gave(Sh("kernelgate baseline rename gemm/a matmul/a"), 0));
  EXPECT_EQ(Read(kGemmFile), "");
  EXPECT_TRUE(Gave(Sh("cat perf_gates/thresholds/*/matmul.textproto"), 0,
                   {"# Mine.", "tolerance_percent: 7"}));
  Fake("perf", "matmul/a 120");
  EXPECT_TRUE(Gave(Sh("./perf"), 1, {"+20.0%"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline rename gemm/a gemm/b"), 2, {"gemm/a has no baseline"}));
}

TEST_F(Baseline, WaiversAndQuarantinesNeedAReasonAndExpire) {
  ASSERT_TRUE(Gave(Update("gemm/a 100\ngemm/b 100"), 0));
  const std::string why = " --reason=Known --expires=2999-01-01";
  EXPECT_TRUE(Gave(Sh("kernelgate baseline waive --case=gemm/a --expires=2999-01-01"), 2));
  EXPECT_TRUE(
      Gave(Sh("kernelgate baseline waive --case=gemm/a --reason=x --expires=2001-01-01"), 2));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline waive --case=gemm/a --up-to=25%" + why), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline quarantine --case=gemm/b" + why), 0));
  Fake("perf", "gemm/a 120\ngemm/b 300");
  EXPECT_TRUE(Gave(Sh("./perf"), 0, {"waived until 2999-01-01: Known", "1 quarantined"}));
  Fake("perf", "gemm/a 130\ngemm/b WRONG");
  EXPECT_TRUE(Gave(Sh("./perf"), 1, {"its waiver covers only 25%", "gemm/b: the result is"}));
  Fake("perf", "gemm/a 120\ngemm/b 300");
  EXPECT_TRUE(Gave(Sh(std::string("sed -i s/2999/2001/ ") + kGemmFile + " && ./perf"), 1,
                   {"2 regressions", "waiver expired on 2001-01-01", "quarantine ended"}));
}

TEST_F(Baseline, ACaseWithNoBaselineIsQuarantinedOnOneNamedDevice) {
  ASSERT_TRUE(Gave(Update("gemm/a 100"), 0));
  const std::string command = "kernelgate baseline quarantine --reason=Noisy --expires=2999-01-01";
  EXPECT_TRUE(Gave(Sh(command + " --case=gemm/b"), 2));
  EXPECT_TRUE(Gave(Sh(command + " --case='gemm/b*' --device=sm_90-h100"), 2));
  EXPECT_TRUE(Gave(Sh(command + " --case=gemm/b --device=sm_90-h100"), 0));
  Fake("perf", "gemm/a 100\ngemm/b 300");
  EXPECT_TRUE(Gave(Sh("./perf"), 0, {"1 quarantined"}));
}

TEST_F(Baseline, EveryEditWaitsForAnotherAndKeepsItsChange) {
  Fake("perf", "gemm/a 50");
  const std::string why = " --case=gemm/a --reason=Known --expires=2999-01-01";
  const std::pair<std::string, std::string> edits[] = {{"update ./perf", "time_ns: 50000"},
                                                       {"rename gemm/a gemm/c", "gemm/c"},
                                                       {"prune --case=gemm/a", "gemm/b"},
                                                       {"waive" + why, "waiver"},
                                                       {"quarantine" + why, "quarantine"}};
  for (const auto& [edit, effect] : edits) {
    Write(kGemmFile, "version: 1\ncases { id: 'gemm/a' time_ns: 100000 }\n");
    EXPECT_TRUE(Gave(
        Behind(edit, std::string("echo 'cases { id: \"gemm/b\" time_ns: 777 }' >>") + kGemmFile),
        0));
    EXPECT_TRUE(FileHas({"time_ns: 777", effect}));
  }
  const std::string before = Read(kGemmFile);
  EXPECT_TRUE(Gave(Behind("prune --op=gemm", "kill $!"), 143));
  EXPECT_EQ(Read(kGemmFile), before);
  EXPECT_EQ(Sh("find perf_gates -type f").text, std::string(kGemmFile) + "\n");
}

TEST_F(Baseline, AnEditMadeDuringTheMeasuringNeedNotWaitAndIsKept) {
  ASSERT_TRUE(Gave(Update("gemm/a 100"), 0));
  Fake("perf", "gemm/a 50");
  Write("meddler", R"(#!/bin/sh
case $1 in --measure*)
  timeout 60 kernelgate baseline waive --case=gemm/a --reason=Known --expires=2999-01-01 || exit
esac
exec ./perf "$@")");
  EXPECT_TRUE(Gave(Sh("kernelgate baseline update ./meddler"), 0));
  EXPECT_TRUE(FileHas({"time_ns: 50000", "Known"}));
}

TEST_F(Baseline, AFileThatCannotBeWrittenLeavesTheOthersAlone) {
  ASSERT_TRUE(Gave(Update("gemm/a 100\nsoftmax/a 100"), 0));
  const std::string state = "grep -r '' perf_gates | sort";
  const std::string before =
      Sh("printf '#%2000s.\\n' >>perf_gates/thresholds/sm_90-h100/softmax.textproto; " + state)
          .text;
  EXPECT_TRUE(Gave(Sh("trap '' XFSZ; ulimit -f 1; kernelgate baseline waive --case='*' --reason=x "
                      "--expires=2999-01-01"),
                   2, {"softmax.textproto: cannot write", "no file was changed"}));
  EXPECT_EQ(Sh(state).text, before);
}

TEST_F(Baseline, PruningNeedsAChoiceOfCases) {
  ASSERT_TRUE(Gave(Update("gemm/a 100"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline prune"), 2, {"--case or --op"}));
  EXPECT_TRUE(Gave(Sh("kernelgate baseline prune --op=gemm"), 0, {"removed"}));
  EXPECT_EQ(Read(kGemmFile), "");
}

}  // namespace
}  // namespace kernelgate::perf_gates
