#include "kernelgate/perf_gates/checks/review.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/checks/record.h"

namespace kernelgate::perf_gates {
namespace {

OpChecks OneCase(const std::string& fields) {
  OpChecks checks;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(
      "kernelgate_checks_version: 1 devices { key: 'gpu' cases { id: 'op/a' uses: TIMED " + fields +
          " } }",
      &checks));
  return checks;
}

OpChecks WithReference(const std::string& samples) {
  return OneCase(
      "tensors { name: 'y' role: OUT epsilon: 1e-3 } "
      "random { references { unit_roundoff: 6e-8 " +
      samples + " } }");
}

// Without the figures.
std::string Listed(const OpChecks& base, const OpChecks& head) {
  std::string text;
  for (const PolicyChange& change : ListWeakenedChecks(base, head)) {
    EXPECT_TRUE(change.loosens());
    text += change.description().substr(0, change.description().find(" ("));
  }
  return text;
}

TEST(ReviewOfChecks, ADerivedBoundMayMoveByAFewRoundingsAndAWideOneByLittle) {
  const auto bound = [](double value) {
    return WithReference(absl::StrCat("values: 1 bounds: ", value));
  };
  EXPECT_EQ(Listed(bound(1e-7), bound(2.5e-7)), "");
  EXPECT_EQ(Listed(bound(1e-7), bound(4e-7)), "the error bound is looser");
  EXPECT_EQ(Listed(bound(1e-3), bound(1.05e-3)), "");
  EXPECT_EQ(Listed(bound(1e-3), bound(1.2e-3)), "the error bound is looser");
  EXPECT_EQ(Listed(bound(0), bound(1e-9)), "the error bound is looser");
  EXPECT_EQ(Listed(bound(1), bound(0)), "");
}

TEST(ReviewOfChecks, AValueMayMoveOnlyWithinWhatTheBaseAccepted) {
  const OpChecks base = WithReference("values: 1 bounds: 0.1");
  EXPECT_EQ(Listed(base, WithReference("values: 1.05 bounds: 0.01")), "");
  EXPECT_EQ(Listed(base, WithReference("values: 1.05 bounds: 0.1")),
            "the reference gives other values");
  EXPECT_EQ(Listed(WithReference("values: 1 bounds: 0"),
                   WithReference("values: 1.0000000000000002 bounds: 0")),
            "");
}

TEST(ReviewOfChecks, NanAndInfinityMatchOnlyThemselves) {
  for (const std::string a : {"nan", "inf", "-inf", "1"}) {
    for (const std::string b : {"nan", "inf", "-inf", "1"}) {
      EXPECT_EQ(
          Listed(WithReference("bounds: 0 values: " + a), WithReference("bounds: 0 values: " + b))
              .empty(),
          a == b)
          << a << " " << b;
    }
  }
}

TEST(ReviewOfChecks, AHostReferenceThatWasNotRunIsJudgedByItsTolerance) {
  const OpChecks sampled = WithReference("values: 2 bounds: 0.01");
  const OpChecks tight = WithReference("tolerance { relative: 0.001 }");
  const OpChecks loose = WithReference("tolerance { relative: 0.1 }");
  EXPECT_EQ(Listed(sampled, tight), "");
  EXPECT_EQ(Listed(loose, tight), "");
  EXPECT_EQ(Listed(sampled, loose), "the error bound is looser");
  EXPECT_EQ(Listed(tight, sampled), "the error bound is looser");
  EXPECT_EQ(Listed(tight, loose), "the tolerance is looser");
}

TEST(ReviewOfChecks, ACaseThatThisDeviceCannotRunIsStillKept) {
  OpChecks base = OneCase("unsupported: 'needs TMA' numbers: '4096'");
  EXPECT_EQ(Listed(base, base), "");
  EXPECT_EQ(Listed(base, OpChecks()), "it is no longer timed");
  OpChecks head = OneCase("unsupported: 'needs TMA' numbers: '64'");
  head.mutable_devices(0)->mutable_cases(0)->set_id("op/b");
  base.mutable_devices(0)->mutable_cases(0)->add_renamed_to("op/b");
  EXPECT_EQ(Listed(base, head), "it is another problem");
}

TEST(ReviewOfChecks, ADamagedRecordIsRefusedAndAnotherVersionIsToldApart) {
  const TemporaryDirectory folder = *TemporaryDirectory::Create();
  const std::string path = folder.path() + "/checks";
  const auto read = [&](const OpChecks& checks) {
    EXPECT_TRUE(WriteChecks(path, checks).ok());
    return ReadChecks(path).status();
  };
  OpChecks checks = WithReference("values: 1 bounds: 0");
  EXPECT_TRUE(read(checks).ok());
  checks.set_kernelgate_checks_version(kChecksVersion + 1);
  EXPECT_TRUE(absl::IsUnimplemented(read(checks)));
  for (const OpChecks& damaged :
       {OpChecks(), WithReference("values: 1"), WithReference("tensor: 1")})
    EXPECT_TRUE(absl::IsInvalidArgument(read(damaged)));
}

}  // namespace
}  // namespace kernelgate::perf_gates
