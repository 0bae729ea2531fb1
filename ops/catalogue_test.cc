// Holds the full tier to catalogue.txt, and the suites to suites.txt. Their first lines describe
// their form.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/spec/suites.h"

namespace kernelgate::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using Words = std::vector<std::string>;
// The rows are keyed by the name that starts them.
using Rows = std::map<std::string, std::vector<Words>>;

absl::StatusOr<std::vector<Words>> ExpandSets(const Words& words, const Rows& sets) {
  std::vector<Words> rows = {{}};
  for (const std::string& word : words) {
    std::vector<Words> endings = {{word}};
    if (word.starts_with('$')) {
      if (!sets.contains(word)) return absl::NotFoundError("there is no set " + word);
      endings = sets.at(word);
    }
    std::vector<Words> longer;
    for (const Words& row : rows) {
      for (const Words& ending : endings) {
        Words& joined = longer.emplace_back(row);
        joined.insert(joined.end(), ending.begin(), ending.end());
      }
    }
    rows = longer;
  }
  return rows;
}

absl::StatusOr<Rows> Parse(const std::string& text) {
  Rows sets, ops;
  std::string name;
  for (const std::string& line : Words(absl::StrSplit(text, '\n', absl::SkipWhitespace()))) {
    if (line.starts_with('#')) continue;
    const size_t start = line.find(' ');
    if (start != 0) name = line.substr(0, start);
    std::vector<Words>& rows = (name.starts_with('$') ? sets : ops)[name];
    if (start == std::string::npos) continue;
    for (const std::string& row : Words(absl::StrSplit(line.substr(start), '|'))) {
      KG_ASSIGN_OR_RETURN(const auto more,
                          ExpandSets(absl::StrSplit(row, ' ', absl::SkipEmpty()), sets));
      rows.insert(rows.end(), more.begin(), more.end());
    }
  }
  return ops;
}

// Returns the ids that `rows` ask for and the op's full tier lacks.
Words Missing(const OpSpec& op, const std::vector<Words>& rows) {
  std::set<std::string> ids;
  for (const Case& each : PerfCases(op, /*emulated=*/false, Tier::kFull)) ids.insert(each.id);
  Words missing;
  for (Words row : rows) {
    if (std::ranges::none_of(row, [](const auto& word) { return word.starts_with("variant="); })) {
      row.push_back("variant=" + op.variants.front());
    }
    for (const Case& each : ExpandCases(op, row, Cache::kCold)) {
      if (!ids.contains(each.id)) missing.push_back(each.id);
    }
  }
  return missing;
}

Rows Catalogue() { return Parse(ReadFile("ops/catalogue.txt").value()).value(); }

TEST(CatalogueTest, NamesSixtyFourOps) { EXPECT_EQ(Catalogue().size(), 64); }

TEST(CatalogueTest, FullTierHasEveryCombination) {
  for (const auto& [name, rows] : Catalogue()) {
    EXPECT_THAT(Missing(*FindOps(RegisteredOps(), {name}).front(), rows), IsEmpty()) << name;
  }
}

TEST(CatalogueTest, EveryOpHasItsRows) {
  Words unwritten;
  for (const auto& [name, rows] : Catalogue()) {
    if (rows.empty()) unwritten.push_back(name);
  }
  EXPECT_THAT(unwritten, IsEmpty());
}

// A case that is too large for the emulator would otherwise first show its mistake on a GPU.
TEST(CatalogueTest, EveryCaseOfTheFullTierIsWellDefined) {
  for (const OpSpec& op : RegisteredOps()) {
    for (const Case& each : PerfCases(op, /*emulated=*/false, Tier::kFull)) {
      const absl::Status status = Define(each).status();
      EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status)) << each.id << ": " << status;
    }
  }
}

// Returns the ids that the cases would have with the default variant and a cold cache.
std::set<std::string> Problems(std::vector<Case> cases) {
  std::set<std::string> ids;
  for (Case& each : cases) {
    each.cache = Cache::kCold;
    ids.insert(WithVariants({each}, {each.op->variants.front()}).front().id);
  }
  return ids;
}

std::vector<Case> SuiteCases(const OpSpec& op, const std::string& suite) {
  return InSuites(PerfCases(op, /*emulated=*/false), {suite}, /*emulated=*/false);
}

TEST(SuitesTest, EachSelectsExactlyItsWorkloads) {
  Rows unseen = Parse(ReadFile("ops/suites.txt").value()).value();
  for (const OpSpec& op : RegisteredOps()) {
    for (const std::string& suite : SuitesOf(op)) {
      const auto rows = unseen.extract(suite + "/" + op.name);
      ASSERT_TRUE(rows) << op.name << " is not of " << suite;
      std::set<std::string> wanted;
      for (const Words& row : rows.mapped())
        wanted.merge(Problems(ExpandCases(op, row, Cache::kCold)));
      EXPECT_EQ(Problems(SuiteCases(op, suite)), wanted) << suite;
    }
  }
  for (const auto& [name, rows] : unseen) ADD_FAILURE() << name << " has no case";
}

TEST(SuitesTest, EveryCaseHasAnH100Baseline) {
  for (const OpSpec& op : RegisteredOps()) {
    const std::string stored =
        ReadFile("perf_gates/thresholds/sm_90-h100/" + op.name + ".textproto").value_or("");
    for (const std::string& suite : SuitesOf(op)) {
      for (const Case& each : SuiteCases(op, suite))
        EXPECT_NE(stored.find('"' + each.id + '"'), std::string::npos) << each.id;
    }
  }
}

TEST(CatalogueTest, NamesAMissingTypeShapeVariantOrParameter) {
  OpSpec spec = {"op", ""};
  Op(spec)
      .Types({kF32, kF16})
      .Size("m")
      .Size("n")
      .Variants({"auto", "tiled"})
      .Perf("dtype=f32 m=1 n=2 variant=auto")
      .Full("dtype=f32 m=3 n=4 variant=auto")
      .Full("dtype=f16 m=1 n=2")
      .Test("m=5 n=6");
  const auto missing = [&](const std::string& rows) {
    return Missing(spec, Parse("$A m=1 n=2\n$B $A\n  m=3 n=4\nop " + rows).value().at("op"));
  };
  EXPECT_THAT(missing("dtype=f32 $B | dtype=f16 $A variant=auto,tiled"), IsEmpty());
  EXPECT_THAT(missing("dtype=f32,f16 $B"), ElementsAre("op/f16/m3_n4"));
  EXPECT_THAT(missing("dtype=f32 $A\n  dtype=f32 m=5 n=6"), ElementsAre("op/f32/m5_n6"));
  EXPECT_THAT(missing("dtype=f32 $A variant=tiled"), ElementsAre("op/f32/m1_n2/tiled"));
  EXPECT_THAT([&] { missing("dtype=i8 $A"); },
              ::testing::ThrowsMessage<std::exception>(HasSubstr("must be one of f32, f16")));
  EXPECT_FALSE(Parse("op $C").ok());
}

}  // namespace
}  // namespace kernelgate::testing
