// Our own dialect, and what both share: includes, YAML, ranges, limits and selection.

#include <filesystem>

#include "kernelgate/tools/profiling/sweep/tests/fixture.h"

namespace kernelgate::sweep {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class OwnDialect : public SweepTest {
 protected:
  OwnDialect() {
    AddOp("fill").Size("n");
    Op tile = AddOp("tile");
    tile.Types({kF16, kF32}).Size("m").Size("n").List("shape", "", std::vector<int64_t>{1});
    tile.Variants({"narrow", "wide"}).Peer("vendor");
  }
};

TEST_F(OwnDialect, ReadsVersion1) {
  EXPECT_THAT(ReadPaths({std::string(kData) + "/version_1.yaml"}),
              ElementsAre("tile/f16/m8_n8_shape2x3", "tile/f16/m16_n16_shape2x3",
                          "tile/f16/m32_n32_shape2x3", "tile/f32/m1_n2", "tile/f32/m1_n6",
                          "tile/f32/m3_n3_shape4x5/hot/wide", "tile/f32/m3_n3_shape4x5/hot/vendor",
                          "tile/f16/m0_n7", "tile/f32/m0_n7"));
  EXPECT_EQ(sweep_.problems.at(0).level, "demo");
}

TEST_F(OwnDialect, FlagsOverrideTheCacheAndTheVariant) {
  options_ = {.cache = Cache::kHot, .variant = "vendor"};
  EXPECT_THAT(Read("ops: {tile: {dtype: f16, m=n: 1, variant: [narrow, wide], cache: cold}}"),
              ElementsAre("tile/f16/m1_n1/hot/vendor"));
  EXPECT_EQ(sweep_.problems.at(0).level, "a");
}

TEST_F(OwnDialect, AnOpWithoutTheVariantIsNamedAndTheRestRun) {
  options_ = {.variant = "vendor"};
  EXPECT_THAT(Read("ops: {fill: {n: 1}, tile: {dtype: f16, m=n: 1}}"),
              ElementsAre("fill/n=1", "tile/f16/m1_n1/vendor"));
  EXPECT_THAT(MissingFunctions(sweep_.problems, options_.variant),
              ElementsAre(::testing::HasSubstr("no op for 'fill' with the variant 'vendor'")));
}

TEST_F(OwnDialect, RangesReachTheirEndsWithoutOverflow) {
  EXPECT_THAT(Read("ops: {fill: {n: [1..6..2, 7 .. 8, 9..9]}}"),
              ElementsAre("fill/n1", "fill/n3", "fill/n5", "fill/n7", "fill/n8", "fill/n9"));
  EXPECT_EQ(Read("ops: {fill: {n: 1..9223372036854775807..*2}}").size(), 63);
  EXPECT_EQ(Read("ops: {fill: {n: 9223372036854775806..9223372036854775807}}").size(), 2);
}

TEST_F(OwnDialect, OwnKeysBeatMergedOnesAndEarlierMapsBeatLater) {
  EXPECT_THAT(Read("definitions: [&a {m: 1, n: 1}, &b {m: 2, n: 2, dtype: f32}]\n"
                   "ops: {tile: {n: 3, <<: [*a, *b]}}"),
              ElementsAre("tile/f32/m1_n3"));
}

TEST_F(OwnDialect, AMistakeNamesItsLine) {
  const std::string tile = "ops:\n  tile:\n    m: 1\n";
  ExpectMistakes({
      {tile + "    n:\n      - 2\n      - two", "a.yaml:6: n is 'two', which is not a whole"},
      {tile + "    k: 2", "a.yaml:4: op tile has no parameter 'k'; it has dtype, m, n, shape"},
      {tile + "    dtype: f64", "a.yaml:4: dtype is 'f64', but must be one of f16, f32"},
      {tile + "    variant: fast", "a.yaml:4: op tile has no variant 'fast'"},
      {tile + "    cache: warm", "a.yaml:4: cache is 'warm'"},
      {tile, "a.yaml:3: n needs a value"},
      {tile + "    n:\n\n    dtype: f16", "a.yaml:4: n has no value"},
      {tile + "    m=n: 2", "a.yaml:4: m is given twice"},
      {tile + "    n: {a: 1}", "a.yaml:4: n is given a map"},
      {tile + "    n: []", "a.yaml:4: n is an empty list"},
      {tile + "    n: 1,024", "a.yaml:4: n is '1,024'; write a number with no comma"},
      {tile + "    n: [1,024]", "a.yaml:4: n has the value '024'"},
      {tile + "    n: 64..8", "a.yaml:4: the range 64..8 of n runs backwards"},
      {tile + "    n: 1..8..0", "a.yaml:4: the range 1..8..0 of n needs a step"},
      {tile + "    n: 0..8..*2", "a.yaml:4: the range 0..8..*2 of n must start at 1"},
      {tile + "    each: [3]", "a.yaml:4: each takes a map"},
      {tile + "    each: {each: {n: 1}}", "a.yaml:4: a grid takes one `each`"},
      {tile + "    <<: 3", "a.yaml:4: << takes a map"},
      {tile + "    n: *absent", "a.yaml:4: the referenced anchor is not defined"},
      {tile + "    n: &loop [*loop]", "a.yaml:4: this alias stands inside what it names"},
      {tile + "    n: [1, 2\n    dtype: f16\n\n", "a.yaml:4: in the brackets that open here"},
      {tile + "    n: '2\n    dtype: f16", "a.yaml:4: a quote that opens on or after this line"},
      {"ops: {fill: {n:1}}", "a.yaml:1: n:1 has no value; put a space after the colon"},
      {tile + "level: x\nlevel: y", "a.yaml:5: level is given twice"},
      {tile + "levels: x", "a.yaml:4: unknown key 'levels'"},
      {tile + "level: ../up", "a.yaml:4: the level is '../up'"},
      {tile + "version: 2", "a.yaml:4: version is '2', and this profiler reads 1"},
      {"ops: [fill]", "a.yaml:1: ops takes a map"},
      {"\n, ops", "a.yaml:2: this is not YAML"},
      {"", "a.yaml: it has neither `ops:` nor rocBLAS's `Tests:`"},
      {std::string("\nops\0", 5), "a.yaml:2: a zero byte"},
  });
}

TEST_F(OwnDialect, IncludesShareAnchorsAndKeepTheirLines) {
  Write("sub/sizes.yaml", "definitions: &sizes [1, 2]");
  Write("sub/more sizes.yaml", "include: sizes.yaml  # beside this file\nops: {fill: {n: 3}}");
  const std::string start = "# One.\ninclude: 'sub/more sizes.yaml'\n";
  EXPECT_THAT(Read(start + "ops: {fill: {n: *sizes}}"),
              ElementsAre("fill/n3", "fill/n1", "fill/n2"));
  ExpectMistakes({{start + "ops: {fill: {n: x}}", "a.yaml:3: n is 'x'"},
                  {start + "include: absent.yaml", "a.yaml:3: cannot find 'absent.yaml'"},
                  {start + "include: sub", "a.yaml:3: sub is not a plain file"},
                  {start + "include:\n  - sub/sizes.yaml", "a.yaml:3: include needs one path"}});
  Write("sub/sizes.yaml", "\n\ndefinitions: &sizes [1, -2]");
  EXPECT_THAT(Read(start + "ops: {fill: {n: *sizes}}"),
              ElementsAre("sub/sizes.yaml:3: n is -2, but a size cannot be negative\n"
                          "  included from sub/more sizes.yaml:1\n  included from a.yaml:2"));
}

TEST_F(OwnDialect, RefusesAnIncludeCycleUnderAnyName) {
  Write("b.yaml", "\ninclude: link.yaml");
  std::filesystem::create_symlink("a.yaml", folder_.path() + "/link.yaml");
  EXPECT_THAT(Read("include: b.yaml"),
              ElementsAre("b.yaml:2: an include cycle: a.yaml would include itself\n"
                          "  included from a.yaml:1"));
}

TEST_F(OwnDialect, RefusesWhatWouldExpandPastALimit) {
  ExpectMistakes({
      {"ops: {fill: {n: 0..9000000000000000000}}", "a.yaml:1: the range 0..9000000000000000000 of"},
      {"ops: {tile: {m: 1..300, n: 1..200}}",
       "a.yaml:1: this brings the sweep to 120000 problems, and the limit is 100000"},
      {"ops:\n fill: {n: 1..60000}\n tile: {dtype: f16, m=n: 1..60000}", "a.yaml:3: this brings"},
      {"ops: " + std::string(100, '[') + std::string(100, ']'), "a.yaml:1: this is nested deeper"},
  });
  std::string aliases = "definitions:\n- &a0 []\n";
  for (int i = 1; i < 40; ++i) {
    absl::StrAppend(&aliases, "- &a", i, " [*a", i - 1, ", *a", i - 1, "]\n");
    Write(absl::StrCat(i, ".yaml"),
          absl::StrCat("include: ", i - 1, ".yaml\ninclude: ", i - 1, ".yaml"));
  }
  Write("0.yaml", "");
  EXPECT_THAT(Read(aliases), ElementsAre(HasSubstr("passes the limit of 2000000 values")));
  EXPECT_THAT(Read("include: 39.yaml"), ElementsAre(HasSubstr("passes the limit of 1000")));
}

TEST_F(OwnDialect, ReadsWhatWindowsAndWebPagesGive) {
  EXPECT_THAT(Read("\xef\xbb\xbfops:\r\n\u00a0\u00a0fill: {n: 4}\r\n"), ElementsAre("fill/n4"));
}

TEST_F(OwnDialect, SearchesFoldersAndSelects) {
  Write("one/x.yml", "ops: {fill: {n: [1, 2]}, absent: {k: 1..2}}");
  const std::string twice = Write("two/y.yaml", "ops: {fill: {n: 3}}");
  Write("two/machine.yaml", "GBps: 1600");
  EXPECT_THAT(ReadPaths({folder_.path(), twice}),
              ElementsAre("fill/n1", "fill/n2", "absent/k=1", "absent/k=2", "fill/n3"));
  EXPECT_THAT(sweep_.warnings, ElementsAre(StartsWith("two/machine.yaml: skipped")));
  EXPECT_THAT(MissingFunctions(sweep_.problems),
              ElementsAre(EndsWith(
                  "x.yml:1: this profiler has no op for 'absent', so 2 problems cannot run")));

  EXPECT_EQ(Select({"z"}, {}, {}, sweep_.problems).message(),
            "no level matches 'z'; choose from x, y");
  ASSERT_TRUE(Select({"x"}, {"fill"}, {"*2"}, sweep_.problems).ok());
  ASSERT_EQ(sweep_.problems.size(), 1);
  EXPECT_EQ(sweep_.problems[0].test_case.id, "fill/n2");
}

}  // namespace
}  // namespace kernelgate::sweep
