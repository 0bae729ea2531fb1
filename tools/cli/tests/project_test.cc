// Bundles, and `pr` in projects that are laid out otherwise than kernelgate's own.

#include "absl/strings/match.h"
#include "kernelgate/tools/cli/tests/repository.h"

namespace kernelgate::perf_gates {
namespace {

using Bundle = Repository;

TEST_F(Bundle, GatesWhereverItIsUnpackedAndItsPatchFitsTheProject) {
  ASSERT_TRUE(Gave(OnMain("git mv perf_gates/thresholds thresholds"), 0));
  Op("gemm", "gemm/a 130\ngemm/b 200");
  ASSERT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda out/made.tar.gz"), 0, {"with 2 ops"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda out/made.tar.gz"), 2, {"exists"}));
  ASSERT_TRUE(Gave(Sh("cd out && tar xf made.tar.gz && mv made moved"), 0));
  EXPECT_TRUE(Gave(Sh("grep \"^commit: $(git rev-parse HEAD)-dirty$\" out/moved/BUNDLE"), 0));
  EXPECT_TRUE(Gave(Sh("cat out/moved/CTestTestfile.cmake"), 0,
                   {"add_test(gemm_test bin/profiler test --op=gemm)",
                    "add_test(softmax_perf_test bin/profiler perf --op=softmax "
                    "--out=results/softmax)"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check out/moved --out out/report"), 1, {"gemm/a", "+30.0%"}));
  EXPECT_TRUE(Gave(Sh("git apply out/report/thresholds.patch && git status --short"), 0,
                   {" thresholds/sm_90-h100/gemm.textproto"}));
}

TEST_F(Bundle, TestsOnlyTheOpsNamedAndLeavesNothingAfterAnError) {
  ASSERT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda --op=gemm job/"), 0));
  EXPECT_TRUE(absl::StrContains(Read("job/CTestTestfile.cmake"), "gemm_test"));
  EXPECT_FALSE(absl::StrContains(Read("job/CTestTestfile.cmake"), "softmax"));
  EXPECT_TRUE(
      Gave(Sh("cat .home.builds"), 0, {"build_defs:chosen_ops=gemm", "//:profiler.chosen"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda --op=nope out/b"), 2, {"matches no op"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=hip out/b"), 2, {"hip"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda --thresholds=nope out/b"), 2, {"nope"}));
  // This one shows only once the bundle is half written.
  Write("ops/gemm/unlinked", "");
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda --op=gemm out/b"), 2, {"matches no op"}));
  EXPECT_EQ(Sh("ls out").text, "");
}

TEST_F(Bundle, CarriesEveryLibraryButTheCLibrary) {
  Write(".home/link", Read(".home/link") + "cp \"$(command -v kernelgate)\" \"$1/kernelgate\"\n");
  const Outcome made = Sh("kernelgate bundle --backend=cuda job");
  ASSERT_TRUE(Gave(made, 0));
  EXPECT_FALSE(absl::StrContains(made.text, "warning")) << made.text;
  EXPECT_TRUE(Gave(Sh("mv job out && ldd out/bin/kernelgate"), 0, {"out/bin/../lib/libprotobuf"}));
  EXPECT_TRUE(Gave(Sh("ls out/lib | grep -E '^lib[cm][.]so'"), 1));
  EXPECT_TRUE(Gave(Sh("out/bin/kernelgate check"), 0, {"3 passed"}));
  EXPECT_TRUE(Gave(Sh("cd out/share/doc/kernelgate && cat LICENSE third_party/PACKAGES"), 0,
                   {"Apache License", "protobuf", "cli11", "rapidjson"}));
}

TEST_F(Repository, ACommandsThresholdsAreNotThoseOfADeletedOp) {
  const std::string pr = "kernelgate pr --base main --backend cuda --all";
  Write("bench", "printf 'function,N,rocblas-Gflops,us\\nscal,8,1,50\\n'");
  ASSERT_TRUE(Gave(OnMain("kernelgate baseline update --device=sm_90-h100 -- sh bench"), 0));
  EXPECT_TRUE(Gave(Sh(pr), 0, {"PASS"}));
  EXPECT_TRUE(Gave(Sh("kernelgate pr --base main --device=sm_90-h100 -- sh bench"), 0));
  // An op cannot be deleted by calling it a command.
  const std::string file = " perf_gates/thresholds/sm_90-h100/softmax.textproto";
  ASSERT_TRUE(Gave(Sh("rm -r ops/softmax && echo 'origin: COMMAND' >>" + file), 0));
  EXPECT_TRUE(Gave(Sh(pr), 2, {"softmax/a", "MISSING", "LOOSENED", "origin PROJECT -> COMMAND"}));
}

class BazelWorkspace : public Repository {
 protected:
  Outcome Pr(const std::string& flags = "") {
    return Sh("kernelgate pr --base main --backend cuda --out out " + flags);
  }
};

TEST_F(BazelWorkspace, NeedsOneProfilerThatHoldsEveryOp) {
  Write("ops/gemm/unlinked", "");
  EXPECT_TRUE(Gave(Pr(), 2, {"the op gemm is not in the profiler"}));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda job"), 2, {"gemm is not in the profiler"}));
  Write("profilers", "//:one\n//:other\n");
  EXPECT_TRUE(Gave(Pr(), 2, {"several profilers", "--targets"}));
  Write("profilers", "");
  EXPECT_TRUE(Gave(Pr(), 2, {"kernelgate_profiler(name"}));
}

TEST_F(BazelWorkspace, TheChangeThatAdoptsTheGateIsCheckedAgainstItsThresholds) {
  ASSERT_TRUE(Gave(OnMain(": >profilers"), 0));
  Write("profilers", "//:profiler\n");
  EXPECT_TRUE(Gave(Pr("--all"), 0, {"the merge base has no profiler", "5 passed"}));
}

TEST_F(BazelWorkspace, TheMergeBaseDecidesWhereTheThresholdsAre) {
  ASSERT_TRUE(Gave(OnMain("git mv perf_gates/thresholds thresholds"), 0));
  Op("gemm", "gemm/a 130\ngemm/b 200");
  ASSERT_TRUE(Gave(Update(), 0));
  const Outcome outcome = Pr();
  EXPECT_TRUE(Gave(outcome, 1, {"2 regressions", "--thresholds=thresholds"}));
  EXPECT_TRUE(Gave(Pr("--thresholds=nope"), 2, {"no folder 'nope'"}));
}

TEST_F(BazelWorkspace, ABenchmarkOrAnotherBackEndsOpIsNoDeletedOp) {
  ASSERT_TRUE(Gave(OnMain("rm -r ops/softmax && echo softmax >benchmarks"), 0));
  Op("conv", "conv/a 10");
  Write("ops/conv/BUILD", "incompatible");
  Write("ops/conv/unlinked", "");
  EXPECT_TRUE(Gave(Pr("--all"), 0, {"not here: softmax", "5 cases: 5 passed"}));
}

TEST_F(BazelWorkspace, AChangeToAnotherRepositorysFilesAffectsEveryOp) {
  ASSERT_TRUE(Gave(OnMain("mkdir -p vendor/lib && touch vendor/lib/WORKSPACE"), 0));
  for (const std::string file : {"vendor/lib/lib.h", "vendor/lib.patch", "vendor/lib.BUILD"}) {
    Write(file, "changed");
    EXPECT_TRUE(Gave(Pr("--stored-only"), 0, {"the change affects gemm, softmax"})) << file;
    ASSERT_TRUE(Gave(Sh("rm " + file), 0));
  }
}

TEST_F(BazelWorkspace, SettingsThatTheChangeCommitsDoNotReachTheBase) {
  Write("user.bazelrc", "slow-flags");
  ASSERT_TRUE(Gave(Pr("--all"), 0));
  ASSERT_TRUE(Gave(Sh("rm .home.builds && git add -f user.bazelrc && " + kCommit), 0));
  ASSERT_TRUE(Gave(Pr(), 0));
  EXPECT_EQ(Sh("grep -c slow-flags .home.builds").text, "1\n");
}

class Benchmarks : public BazelWorkspace {
 protected:
  // It takes its time from a file beside it, as a benchmark may take its data.
  void Add(const std::string& device) {
    Write("plain/BUILD", "kernelgate_benchmark");
    Write("plain/slow", "");
    Write("plain/run", "#!/bin/sh\nSLOW=$(cat slow) exec " +
                           Built("tools/cli/tests/plain_benchmark") + " \"$@\"\n");
    Write("plain/sort.benchmark",
          "op=sort\ndevice=" + device + "\ndirectory=main\nword=./run\n" + "label=//plain:sort\n");
  }
  void AddOnMain(const std::string& device) {
    Add(device);
    ASSERT_TRUE(Gave(Update(), 0, {device + "/sort.textproto"}));
    ASSERT_TRUE(Gave(OnMain("true"), 0));
  }
};

TEST_F(Benchmarks, PrGatesOneThatTheChangeAffects) {
  AddOnMain("any-cpu");
  Op("softmax", "softmax/a 51");
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects softmax\n", "3 cases: 3 passed"}));
  Write("plain/slow", "BM_Copy");
  EXPECT_TRUE(
      Gave(Pr("--device=sm_90-h100"), 1,
           {"the change affects softmax, sort", "2 regressions", "//plain:sort_perf_test"}));
  EXPECT_TRUE(Gave(Sh("git apply out/thresholds.patch"), 0));
}

TEST_F(Benchmarks, OneMayShareTheOpsDevice) {
  AddOnMain("sm_90-h100");
  EXPECT_TRUE(Gave(Pr("--all"), 0, {"14 cases: 14 passed"}));
  Write("plain/slow", "BM_Copy");
  EXPECT_TRUE(Gave(Pr(), 1, {"2 regressions"}));
}

TEST_F(Benchmarks, ANewOneIsAddedAndADeletedOneNeedsApproval) {
  Add("any-cpu");
  EXPECT_TRUE(Gave(Pr(), 0, {"3 added", "no thresholds for any-cpu"}));
  EXPECT_TRUE(Gave(Pr("--require-thresholds"), 2));
  AddOnMain("any-cpu");
  ASSERT_TRUE(Gave(Sh("rm -r plain"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"only the base has it"}));
  ASSERT_TRUE(Gave(Sh("rm -r perf_gates/thresholds/any-cpu"), 0));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"3 removed"}));
}

TEST_F(Benchmarks, AProjectNeedsNoOp) {
  ASSERT_TRUE(Gave(Sh("rm -r ops perf_gates/thresholds/* && : >profilers"), 0));
  AddOnMain("any-cpu");
  Write("plain/slow", "BM_Copy");
  EXPECT_TRUE(Gave(Pr(), 1, {"2 regressions, 4 passed"}));
}

TEST_F(Benchmarks, ABundleCarriesThemWithTheirFiles) {
  AddOnMain("any-cpu");
  ASSERT_TRUE(Gave(Sh("kernelgate bundle --backend=cuda out/old"), 0, {"with 3 ops"}));
  Write("plain/slow", "BM_Copy");
  ASSERT_TRUE(
      Gave(Sh("kernelgate bundle --backend=cuda job && mv job 'out/n w' && rm -r plain"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate check out/old"), 0, {"6 passed"}));
  EXPECT_TRUE(Gave(Sh("kernelgate ab out/old 'out/n w'"), 1, {"1 regression, 5 passed"}));
  const Outcome outcome = Sh("kernelgate check 'out/n w'");
  EXPECT_TRUE(Gave(Sh(Offered(outcome, "reproduce")), 1, {"1 case: 1 regression"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check out/old --device=gfx942"), 2, {"wrong device"}));
  EXPECT_TRUE(
      Gave(Sh("cat out/old/CTestTestfile.cmake"), 0,
           {"add_test(sort_perf_test bin/kernelgate check --out=results/sort benchmarks/sort)"}));
}

TEST_F(Benchmarks, TheBazelRuleDescribesOneAsABundleNeeds) {
  Write("plain/BUILD", "");
  Write("plain/plain.benchmark", *ReadFile("tools/cli/tests/plain.benchmark"));
  ASSERT_TRUE(Gave(Sh("mkdir -p plain/tools/cli/tests && sed -i s/^directory=.*/directory=main/ "
                      "plain/*.benchmark && cp " +
                      Built("tools/cli/tests/plain_benchmark") + " plain/tools/cli/tests"),
                   0));
  EXPECT_TRUE(Gave(Update(), 0, {"any-cpu/plain.textproto"}));
  EXPECT_EQ(Sh("grep -c 'id: ' perf_gates/thresholds/any-cpu/plain.textproto").text, "2\n");
}

class CMakeProject : public Repository {
 protected:
  void SetUp() override {
    Repository::SetUp();
    ASSERT_TRUE(Gave(OnMain("git rm -rq WORKSPACE tools && git mv perf_gates/thresholds . && "
                            "echo 'find_package(kernelgate)' >CMakeLists.txt"),
                     0));
  }
  // --cmake, as the scratch folder may lie in a Bazel workspace.
  Outcome Pr(const std::string& flags = "") {
    return Sh("kernelgate pr --cmake --base main --backend cuda --out out " + flags);
  }
};

TEST_F(CMakeProject, ASlowdownFailsAndThePrintedCommandsWork) {
  EXPECT_TRUE(Gave(Pr(), 0, {"the change affects no op"}));
  Op("gemm", "gemm/a 130\ngemm/b 200");
  const Outcome outcome = Pr("--cmake-flag=-DMINE=1");
  EXPECT_TRUE(Gave(outcome, 1, {"the change affects gemm, softmax", "2 regressions"}));
  EXPECT_EQ(Sh("grep -c -- '-DMINE=1 -DKERNELGATE_BACKEND=cuda' .home.builds").text, "2\n");
  EXPECT_TRUE(Gave(Sh(Offered(outcome, "reproduce")), 1, {"+30.0%"}));
  std::string accept = Offered(outcome, "accept");
  accept.replace(accept.find("SAY WHY"), 7, "Safer, so");
  ASSERT_TRUE(Gave(Sh(accept), 0, {"updated"}));
  EXPECT_TRUE(Gave(Pr(), 1, {"LOOSENED"}));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {"1 waived"}));
}

TEST_F(CMakeProject, ABaseWithoutTheGateIsLeftOutButABrokenOneIsAnError) {
  ASSERT_TRUE(Gave(OnMain("touch broken"), 0));
  ASSERT_TRUE(Gave(Sh("rm broken"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"the merge base does not build", "--stored-only"}));
  ASSERT_TRUE(Gave(OnMain(": >CMakeLists.txt"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"never calls kernelgate_add_op"}));
  Write("CMakeLists.txt", "find_package(kernelgate)");
  EXPECT_TRUE(Gave(Pr(), 0, {"the merge base has no profiler", "5 passed"}));
}

TEST_F(CMakeProject, ABundleTakesTheUsersOwnBuild) {
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --build-dir=out job"), 2, {"not a CMake build"}));
  ASSERT_TRUE(Gave(Sh("cmake -S \"$PWD\" -B out -DKERNELGATE_BACKEND=cuda"), 0));
  EXPECT_TRUE(Gave(Sh("kernelgate bundle --build-dir=out --backend=emu job"), 2, {"--backend"}));
  EXPECT_TRUE(
      Gave(Sh("kernelgate bundle --build-dir=out job && kernelgate check job"), 0, {"3 passed"}));
}

TEST_F(CMakeProject, ABundleLinksOnlyTheOpsNamed) {
  ASSERT_TRUE(Gave(Sh("kernelgate bundle --cmake --backend=cuda --op=gemm job"), 0, {"1 op"}));
  EXPECT_TRUE(Gave(Sh("cat .home.builds"), 0, {"KERNELGATE_CHOSEN_OPS:INTERNAL=gemm"}));
  EXPECT_TRUE(Gave(Sh("kernelgate check job"), 0, {"2 passed"}));
  EXPECT_TRUE(
      Gave(Sh("kernelgate bundle --cmake --backend=cuda --op=nope out/b"), 2, {"matches no op"}));
}

TEST_F(CMakeProject, RefusesBazelsFlagsAndAnotherFolder) {
  EXPECT_TRUE(Gave(Pr("--config=cuda"), 2, {"CMake takes --backend"}));
  EXPECT_TRUE(Gave(Sh("cd ops && kernelgate pr --cmake --base main"), 2, {"no CMakeLists.txt"}));
}

}  // namespace
}  // namespace kernelgate::perf_gates
