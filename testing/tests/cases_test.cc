#include "kernelgate/testing/spec/cases.h"

#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/selection.h"
#include "kernelgate/testing/spec/suites.h"
#include "kernelgate/testing/tests/fixture.h"

namespace kernelgate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

class CasesTest : public ::testing::Test {
 protected:
  CasesTest() {
    op_.Types({kF32, kF16})
        .Size("m")
        .Size("ld", "", 0)
        .Real("alpha", "", 1)
        .List("axes", "", Shape());
    op_.Variants({"plain", "fused"}).Peer("vendor").Define([](const Params&, Problem&) {});
  }

  // The ids, or the error.
  static std::vector<std::string> Ids(const absl::StatusOr<std::vector<Case>>& cases) {
    if (!cases.ok()) return {std::string(cases.status().message())};
    std::vector<std::string> ids;
    for (const Case& each : *cases) ids.push_back(each.id);
    return ids;
  }
  std::vector<std::string> Expand(const std::vector<std::string>& words) const {
    return Ids(KG_CATCH(ExpandCases(spec_, words, Cache::kCold)));
  }

  OpSpec spec_ = {"op", ""};
  Op op_{spec_};
};

TEST_F(CasesTest, ChoicesAndVariantsThatAreLeftOutTakeEachValue) {
  EXPECT_THAT(Expand({"m=5"}),
              ElementsAre("op/f32/m5", "op/f32/m5/fused", "op/f16/m5", "op/f16/m5/fused"));
}

TEST_F(CasesTest, IdLeavesOutDefaultsAndKeepsTheDeclaredOrder) {
  EXPECT_THAT(
      Expand({"axes=2x3", "alpha=0.5", "ld=0,8,8", "m=1", "dtype=f16", "variant=vendor"}),
      ElementsAre("op/f16/m1_alpha0.5_axes2x3/vendor", "op/f16/m1_ld8_alpha0.5_axes2x3/vendor"));
}

TEST_F(CasesTest, BadWordsAreNamed) {
  const std::vector<std::pair<std::vector<std::string>, std::string>> refusals = {
      {{"ld=1"}, "m needs a value"},
      {{"m=-4"}, "m is -4, but a size cannot be negative"},
      {{"m=99999999999999999999"}, "overflows 64 bits"},
      {{"m=1e3"}, "is not a whole number"},
      {{"m="}, "is not a whole number"},
      {{"m=1", "m=2"}, "m is given twice"},
      {{"m=1", "n=2"}, "no parameter 'n'; it has dtype, m, ld, alpha, axes"},
      {{"m=1", "dtype=f8"}, "must be one of f32, f16"},
      {{"m=1", "alpha=nan"}, "not a finite number"},
      {{"m=1", "axes=1x"}, "an item of axes"},
      {{"m=1", "variant=x"}, "no variant 'x'; it has plain, fused, vendor"}};
  for (const auto& [words, message] : refusals) {
    EXPECT_THAT(Expand(words), ElementsAre(HasSubstr(message)));
  }
}

TEST_F(CasesTest, EachBackEndGetsItsOwnCases) {
  op_.Test("m=1 dtype=f32 variant=plain").GpuTest("m=2 dtype=f32 variant=plain");
  EXPECT_THAT(Ids(KG_CATCH(TestCases(spec_, true))), ElementsAre("op/f32/m1"));
  EXPECT_THAT(Ids(KG_CATCH(TestCases(spec_, false))), ElementsAre("op/f32/m1", "op/f32/m2"));
  EXPECT_THAT(Ids(KG_CATCH(PerfCases(spec_, true))), ElementsAre("op/f32/m1"));
  EXPECT_THAT(Ids(KG_CATCH(PerfCases(spec_, false))), ElementsAre(HasSubstr("no case to time")));
  op_.Perf("m=3 dtype=f32 variant=fused", Cache::kHot).Counted("m=4 dtype=f32 variant=plain");
  EXPECT_THAT(Ids(KG_CATCH(PerfCases(spec_, false))), ElementsAre("op/f32/m3/hot/fused"));
  EXPECT_THAT(Ids(KG_CATCH(PerfCases(spec_, true))), ElementsAre("op/f32/m4"));
}

TEST_F(CasesTest, MistakeInAGpuCaseShowsOnTheEmulatorWithItsLine) {
  op_.Test("m=1").Perf("n=1");
  const std::string where = "cases_test.cc:" + std::to_string(__LINE__ - 1) + ": ";
  EXPECT_THAT(Ids(KG_CATCH(TestCases(spec_, true))), ElementsAre(HasSubstr(where)));
}

TEST_F(CasesTest, FilterThatSelectsNothingIsAnError) {
  const std::vector<Case> cases = ExpandCases(spec_, {"m=5"}, Cache::kCold);
  EXPECT_THAT(Ids(KG_CATCH(SelectCases(cases, {"*f16*fused"}, {"op/f32/m5"}))),
              ElementsAre("op/f32/m5", "op/f16/m5/fused"));
  EXPECT_THAT(Ids(KG_CATCH(SelectCases(cases, {"*", "*i8*"}))),
              ElementsAre("no case matches '*i8*'"));
  EXPECT_THAT(Ids(KG_CATCH(SelectCases(cases, {}, {"op/f32/m6"}))),
              ElementsAre("there is no case op/f32/m6"));
}

TEST_F(CasesTest, ASuiteSelectsItsOwnGatedCases) {
  const std::string plain = "dtype=f32 variant=plain ";
  op_.Perf(plain + "m=1").Suite("a", plain + "m=2,3").Suite("b", plain + "m=3,4", Cache::kHot);
  op_.Counted(plain + "m=9");
  const auto select = [&](const std::vector<std::string>& suites, bool emulated,
                          Tier tier = Tier::kPresubmit) {
    return Ids(KG_CATCH(SelectSuites(PerfCases(spec_, emulated, tier), suites, emulated)));
  };
  EXPECT_EQ(select({}, false).size(), 5);
  EXPECT_THAT(select({"a"}, false), ElementsAre("op/f32/m2", "op/f32/m3"));
  EXPECT_THAT(select({"b", "a"}, false, Tier::kFull),
              ElementsAre("op/f32/m2", "op/f32/m3", "op/f32/m3/hot", "op/f32/m4/hot"));
  EXPECT_THAT(select({"a"}, true), ElementsAre("op/f32/m9"));
  EXPECT_THAT(select({"a"}, true, Tier::kFull), ElementsAre("op/f32/m9", "op/f32/m2", "op/f32/m3"));
  EXPECT_THAT(select({"a", "c"}, true), ElementsAre(HasSubstr("unknown suite 'c'")));
  EXPECT_THAT(select({""}, false), ElementsAre(HasSubstr("unknown suite ''")));
  op_.Suite("a b", "m=1");
  EXPECT_THAT(Ids(KG_CATCH(PerfCases(spec_, true))),
              ElementsAre(HasSubstr("the suite 'a b' is not named")));
}

TEST_F(CasesTest, AnOpIsWholeUnlessAFilterOrAShardLeavesOutOneOfItsOwnCases) {
  op_.Perf("dtype=f32 variant=plain m=1,2,3");
  const std::vector<OpSpec> ops = {spec_};
  const auto select = [&](const Selection& selection) {
    return Select(ops, selection, false).at(0);
  };
  EXPECT_TRUE(select({.globs = {"op/*"}}).whole);
  EXPECT_FALSE(select({.globs = {"*m1"}}).whole);
  EXPECT_FALSE(select({.shard = 1, .shards = 2}).whole);
  EXPECT_THAT(Ids(select({.shard = 1, .shards = 2}).cases), ElementsAre("op/f32/m1", "op/f32/m3"));
  EXPECT_THAT(Ids(select({.globs = {"*m[23]"}, .shard = 2, .shards = 2}).cases),
              ElementsAre("op/f32/m2"));
  const auto with_peer = [](const OpSpec& op) {
    return WithVariants(PerfCases(op, false), {"plain", "vendor"});
  };
  EXPECT_TRUE(Select(ops, {.globs = {"*m?"}}, false, with_peer).at(0).whole);
}

TEST_F(CasesTest, FaultyOpsAreRefused) {
  const auto problem = [](const std::vector<OpSpec>& ops, const std::vector<std::string>& names) {
    return std::string(KG_CATCH(FindOps(ops, names)).status().message());
  };
  EXPECT_EQ(problem({spec_}, {"op"}), "");
  EXPECT_EQ(problem({spec_}, {"po"}), "unknown op 'po'; the ops are op");
  EXPECT_EQ(problem({spec_, spec_}, {}), "two ops are named op");
  op_.Size("m");
  EXPECT_THAT(problem({spec_}, {}), HasSubstr("the name 'm' is taken"));
}

TEST_F(CasesTest, ReadingAnUndeclaredParameterEndsWithAMessage) {
  const Params params = ExpandCases(spec_, {"m=5"}, Cache::kCold).front().params;
  EXPECT_EQ(params["m"], 5);
  EXPECT_EXIT(params["k"], ::testing::ExitedWithCode(2), "op op reads 'k' as a size");
}

}  // namespace
}  // namespace kernelgate::testing
