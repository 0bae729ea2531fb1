// `pr` holds a change to what its merge base checks.

#include "kernelgate/tools/cli/tests/repository.h"

namespace kernelgate::perf_gates {
namespace {

class WeakenedChecks : public Repository {
 protected:
  void SetUp() override {
    Repository::SetUp();
    Gemm("tests gemm/t1 gemm/t2");
    Write("ops/gemm/op.cc", "");
    ASSERT_TRUE(Gave(OnMain("true"), 0));
  }
  void Gemm(const std::string& script) { Op("gemm", "gemm/a 100\ngemm/b 200\n" + script + "\n"); }
  Outcome Pr(const std::string& flags = "") {
    return Sh("kernelgate pr --base main --config cuda --out out " + flags);
  }
};

TEST_F(WeakenedChecks, NeedApprovalAndStrongerOnesDoNot) {
  Gemm("tests gemm/t1");
  Write("ops/gemm/op.cc", "edited");
  const std::string listed = "policy LOOSENED: ops/gemm/op.cc: gemm/t2: it is no longer tested";
  EXPECT_TRUE(Gave(Pr(), 2, {listed, "--approve-thresholds"}));
  EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 0, {listed}));
  Gemm("tests gemm/t1 gemm/t2 gemm/t3");
  EXPECT_TRUE(Gave(Pr(), 0));
}

TEST_F(WeakenedChecks, AreFoundInShardsAndInOpsThatAreNotTimed) {
  ASSERT_TRUE(Gave(OnMain("printf '\\nnightly softmax/a\\n' >> ops/softmax/kernel"), 0));
  Gemm("tests gemm/t1");
  EXPECT_TRUE(Gave(Pr("--suite=nightly"), 2, {"gemm/t2: it is no longer tested"}));
  EXPECT_TRUE(Gave(Sh("kernelgate pr --base main --config cuda --build-only job && for i in 1 2; "
                      "do kernelgate pr --measure job --shard $i/2 --out job/o/$i >/dev/null; "
                      "done; kernelgate merge job/o"),
                   2, {"gemm/t2: it is no longer tested", "--approve-thresholds"}));
}

TEST_F(WeakenedChecks, ARenameCannotShrinkAProblem) {
  ASSERT_TRUE(Gave(Sh("kernelgate baseline rename gemm/a gemm/z"), 0));
  Op("gemm", "gemm/z 100\ngemm/b 200\ntests gemm/t1 gemm/t2\nsmall gemm/z");
  EXPECT_TRUE(Gave(Pr(), 2, {"gemm/z: it is another problem (large -> small)"}));
}

TEST_F(WeakenedChecks, ADeletedOpIsFoundThoughItHadNoThresholds) {
  ASSERT_TRUE(Gave(
      OnMain("rm perf_gates/thresholds/*/softmax.* && echo kernelgate_op >ops/softmax/BUILD"), 0));
  ASSERT_TRUE(Gave(Sh("rm -r ops/softmax"), 0));
  EXPECT_TRUE(Gave(Pr(), 2, {"softmax/a: it is no longer timed"}));
}

TEST_F(WeakenedChecks, WithNoRecordOfTheBaseAnEditedDefinitionNeedsApproval) {
  const std::pair<std::string, std::string> bases[] = {
      {"old", ""}, {"crash", ""}, {"", "--stored-only"}};
  for (const auto& [base, flags] : bases) {
    SCOPED_TRACE(base + flags);
    ASSERT_TRUE(Gave(Sh("git checkout -q ."), 0));
    Gemm("checks " + base);
    ASSERT_TRUE(Gave(OnMain("true"), 0));
    Gemm("# Only the kernel changes.");
    EXPECT_TRUE(Gave(Pr(flags), 0, {"the checks of gemm were not compared"}));
    Write("ops/gemm/op.cc", "edited");
    EXPECT_TRUE(Gave(Pr(flags), 2, {"ops/gemm/op.cc: the definition of gemm is edited"}));
  }
  EXPECT_TRUE(Gave(Pr("--stored-only --approve-thresholds"), 0));
}

TEST_F(WeakenedChecks, AHeadThatCannotBeRecordedDoesNotPass) {
  for (const std::string how : {"crash", "old"}) {
    Gemm("checks " + how);
    EXPECT_TRUE(Gave(Pr("--approve-thresholds"), 2, {"the checks of gemm are not known"})) << how;
  }
}

}  // namespace
}  // namespace kernelgate::perf_gates
