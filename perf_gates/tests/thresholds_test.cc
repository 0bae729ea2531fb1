#include <random>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/io/results_io.h"
#include "kernelgate/perf_gates/policy/edits.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/policy/thresholds_writer.h"

namespace kernelgate::perf_gates {
namespace {

std::string Fixture() { return *ReadFile("perf_gates/tests/testdata/thresholds_v1.textproto"); }

std::string ErrorOf(const std::string& text) {
  return std::string(ParseThresholds(text, "f").status().message());
}

TEST(ThresholdsFile, Version1StaysReadableAndIsRewrittenAsItWas) {
  const Thresholds thresholds = *ParseThresholds(Fixture(), "f");
  EXPECT_EQ(thresholds.cases(1).time_ns(), 1234.5);
  EXPECT_TRUE(thresholds.cases(0).counts().has_barriers());
  EXPECT_EQ(*RewriteThresholds(Fixture(), thresholds, "f"), Fixture());
}

TEST(ThresholdsFile, ErrorsGiveTheLineAndTheCause) {
  const std::pair<std::string, std::string> faults[] = {
      {"", "f:1: version is missing"},
      {"# new\nversion: 2\nunknown { }", "f:2: version is 2, but this kernelgate reads up to 1"},
      {"version: 1\ntolerence_percent: 5", "f:2: Message type"},
      {"version: 1\ncases {\nid: 'a'", "f:3: "},
      {"version: 1\ntolerance_percent: nan", "f:2: tolerance_percent must be finite"},
      {"version: 1\ncases {\nid: 'a'\ntime_ns: 0 }", "f:4: case \"a\": time_ns must be above"},
      {"version: 1\ncases {\nid: 'a'\ntolerance_percent: -1 }", "f:4: case \"a\": tolerance"},
      {"version: 1\n\ncases { time_ns: 1 }", "f:3: case \"\": id is missing"},
      {"version: 1\ncases { id: 'a' }\ncases { id: 'a' }", "f:3: case \"a\": id is that of an"},
      {"version: 1\ncases { id: 'a' counts {} }", "f:2: case \"a\": counts is empty"},
      {"version: 1\ncases { id: 'a'\nwaiver { expires: '2030-01-01' } }",
       "f:3: case \"a\": waiver needs a reason"},
      {"version: 1\ncases { id: 'a'\nquarantine { reason: 'r' expires: '2030-02-30' } }",
       "f:3: case \"a\": quarantine needs expires"},
  };
  for (const auto& [text, message] : faults) {
    EXPECT_TRUE(ErrorOf(text).starts_with(message)) << ErrorOf(text);
  }
}

TEST(ThresholdsWriter, KeepsTheBytesOfACommentThatIsNotUtf8) {
  const std::string comment = "# Gr\xf6\xdf\x65\n";
  const std::string before = comment + "version: 1\ncases { id: 'a' time_ns: 5 }\n";
  Thresholds wanted = *ParseThresholds(before, "f");
  wanted.mutable_cases(0)->set_time_ns(7);
  EXPECT_TRUE(RewriteThresholds(before, wanted, "f")->starts_with(comment));
}

TEST(ThresholdsWriter, KeepsCommentsAndLayoutAndSortsCases) {
  const std::string before = R"(# About the file.
version: 1  # trailing

# About z.
cases {
  id: "z"  # its id { "
  # Above the time.
  time_ns: 1e3  # beside it
  tolerance_percent: 9.50
  provenance {
    date: "old # not a comment"  # inside
  }
}  # after z

# About gone.
cases { id: "gone" }
cases: < id: 'b', time_ns: 5; >
# The end.
)";
  Thresholds wanted = *ParseThresholds(before, "f");
  wanted.mutable_cases(0)->set_time_ns(2000);
  wanted.mutable_cases(0)->mutable_provenance()->set_date("new");
  wanted.mutable_cases(1)->set_id("a");
  wanted.mutable_cases(2)->set_note("é");
  EXPECT_EQ(*RewriteThresholds(before, wanted, "f"), R"(# About the file.
version: 1  # trailing

cases {
  id: "a"
}

cases: < id: 'b', time_ns: 5;
  note: "é"
 >

# About z.
cases {
  id: "z"  # its id { "
  # Above the time.
  time_ns: 2000  # beside it
  tolerance_percent: 9.50
  # inside
  provenance { date: "new" }
}  # after z

# The end.
)");
}

TEST(ThresholdsWriter, TakesFilesAsWindowsEditorsSaveThem) {
  const std::string before =
      "\xEF\xBB\xBFversion: 1\r\n\r\ncases {\r\n  id: 'a'\r\n  time_ns: 1\r\n}";
  Thresholds wanted = *ParseThresholds(before, "f");
  wanted.mutable_cases(0)->set_time_ns(2);
  EXPECT_EQ(*RewriteThresholds(before, wanted, "f"),
            "version: 1\r\n\r\ncases {\r\n  id: 'a'\r\n  time_ns: 2\r\n}\r\n");
}

TEST(ThresholdsWriter, AnyFileThatParsesAfterRandomEditsCanBeRewritten) {
  std::mt19937 random(1);
  const std::string fixture = Fixture();
  const std::string pieces[] = {"#kept\n", "\n", " ",  ",", ";", "\t",   "}", "{",
                                "\"",      "'",  "\\", ":", "-", "\"\"", "<"};
  int parsed = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = fixture;
    for (int edit = 0; edit <= trial % 3; ++edit) {
      text.replace(random() % text.size(), random() % 2, pieces[random() % std::size(pieces)]);
    }
    absl::StatusOr<Thresholds> wanted = ParseThresholds(text, "f");
    if (!wanted.ok()) continue;
    ++parsed;
    for (CaseThreshold& entry : *wanted->mutable_cases()) {
      entry.clear_counts();
      entry.set_time_ns(7);
      entry.mutable_provenance()->set_reason("a \"reason\"\n# here");
    }
    const absl::StatusOr<std::string> after = RewriteThresholds(text, *wanted, "f");
    ASSERT_TRUE(after.ok()) << after.status() << "\n" << text;
    EXPECT_EQ(absl::StrContains(*after, "#kept"), absl::StrContains(text, "#kept")) << text;
  }
  EXPECT_GT(parsed, 300);
}

TEST(Edits, GitAppliesThePatchAndAChangedFileIsNotOverwritten) {
  const TemporaryDirectory folder = *TemporaryDirectory::Create();
  const std::vector<FileEdit> edits = {
      {"d/new", "", "a\n"},
      {"d/gone", "a\nb\n", ""},
      {"d/end", "1\n2\n3\n4\n5", "1\n2\n3\n4\n5\n6\n"},
      {"d/middle", "1\n2\n3\n4\n5\n5\n6\n7\n8\n9\n", "1\n2\n3\n4\n5\n6\n7\n8\n9\n"}};
  for (const FileEdit& edit : edits) {
    if (edit.before.empty()) continue;
    ASSERT_TRUE(WriteFileAtomically(folder.path() + "/t/" + edit.path, edit.before).ok());
  }
  ASSERT_TRUE(WriteFileAtomically(folder.path() + "/patch", MakePatch("./t/", edits)).ok());
  const ProcessResult git =
      *RunProcess({"sh", "-c", "git init -q && git apply patch"}, {.directory = folder.path()});
  ASSERT_TRUE(git.ok()) << git.err;
  for (const FileEdit& edit : edits) {
    EXPECT_EQ(ReadFile(folder.path() + "/t/" + edit.path).value_or(""), edit.after);
  }
  EXPECT_TRUE(absl::IsAborted(ApplyEdits(folder.path() + "/t", edits)));
}

TEST(Policy, AWaiverHoldsThroughItsLastDay) {
  const DeviceThresholds device = {.by_op = {{"gemm", {"", *ParseThresholds(Fixture(), "f")}}}};
  const Policy policy(device);
  EXPECT_TRUE(policy.For("gemm/timed").WaiverHolds(absl::CivilDay(2031, 2, 3)));
  EXPECT_FALSE(policy.For("gemm/timed").WaiverHolds(absl::CivilDay(2031, 2, 4)));
  EXPECT_EQ(policy.For("gemm/timed").TimeTolerance(1000), 0.08);
  EXPECT_EQ(policy.For("other", "gemm").TimeTolerance(1000), 0.1);
  EXPECT_EQ(policy.For("other", "gemm").TimeTolerance(5000), 0.08);
  EXPECT_EQ(policy.For("other", "gemm").TimeTolerance(1e6), 0.05);
}

TEST(FileStem, StaysInItsFolder) {
  EXPECT_EQ(FileStem("sm_90-h100"), "sm_90-h100");
  EXPECT_EQ(FileStem("../x"), "_.._x");
  EXPECT_EQ(FileStem(""), "_");
}

TEST(ResultsIo, RefusesANewerVersionByNameAndSkipsNewerFields) {
  EXPECT_EQ(ParseResultsJson(R"({"kernelgate_results_version": 2, "cases": 5})").status().message(),
            "kernelgate_results_version is 2, but this kernelgate reads up to 1: upgrade it");
  EXPECT_TRUE(ParseResultsJson(R"({"kernelgate_results_version": 1, "later": 5})").ok());
  Results results;
  results.add_cases()->set_message("bad \xFF byte");
  EXPECT_EQ(ParseResultsJson(ResultsToJson(results))->cases(0).message(), "bad \xEF\xBF\xBD byte");
}

}  // namespace
}  // namespace kernelgate::perf_gates
