#include <filesystem>
#include <fstream>
#include <map>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/readers/results_builder.h"
#include "kernelgate/perf_gates/readers/test_support.h"

namespace kernelgate::perf_gates {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string Bytes(std::u16string_view text, bool little_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(little_endian ? unit : unit >> 8);
    bytes += static_cast<char>(little_endian ? unit >> 8 : unit);
  }
  return bytes;
}

std::string Utf16(std::string_view text, bool little_endian) {
  return Bytes(std::filesystem::path(text).u16string(), little_endian);
}

TEST(Input, EveryFormatReadsTheSameAsItReallyArrives) {
  for (const char* name : kFixtures) {
    const std::string file = Fixture(name);
    const auto with_line_ends = [&](const char* end) {
      return absl::StrReplaceAll(file, {{"\n", end}});
    };
    const std::map<std::string, std::string> forms = {
        {"CRLF", with_line_ends("\r\n")},
        {"CR", with_line_ends("\r")},
        {"CRLF converted twice", with_line_ends("\r\r\n")},
        {"BOM", "\ufeff" + file},
        {"PowerShell", Utf16("\ufeff" + with_line_ends("\r\n"), true)},
        {"UTF-16BE", Utf16("\ufeff" + file, false)},
        {"UTF-16 with no BOM", Utf16(file, true)},
        {"banners",
         "[info] d\xe9marr\xe9 {0}\n{1, 2}\n{\"python\": True}\n{\"level\": \"info\"}\n\n" + file +
             "done.\n"},
        {"colours", with_line_ends("\x1b[0m\n\x1b[1;32m")},
        {"GitHub's log", with_line_ends("\n2026-01-31T12:00:00.1234567Z ")},
        {"Jenkins's log", with_line_ends("\n[2026-01-31T12:00:00.123Z] ")},
        {"no last newline", file.substr(0, file.size() - 1)},
    };
    const std::string expected = MustRead(file).SerializeAsString();
    for (const auto& [form, bytes] : forms) {
      EXPECT_EQ(MustRead(bytes).SerializeAsString(), expected) << name << " as " << form;
    }
  }
}

TEST(Input, ALogCopiedFromAWebPageReadsTheSame) {
  for (const char* name : {"ck_profiler.log", "rocblas_bench.csv"}) {
    EXPECT_EQ(Summary(absl::StrReplaceAll(Fixture(name), {{" ", "\u00a0"}})),
              Summary(Fixture(name)));
  }
}

TEST(Input, NamesKeepTheirScript) {
  EXPECT_EQ(
      Summary(Bytes(u"\ufeff{\"benchmarks\": [{\"name\": \"🚀ضرب\", \"real_time\": 1}]}", true)),
      "🚀ضرب: 1\n");
}

TEST(Input, ANameThatIsNotUnicodeIsAnError) {
  const std::string error = ": ERROR: its name is not valid Unicode; save the file as UTF-8\n";
  EXPECT_EQ(Summary("{\"benchmarks\": [{\"name\": \"caf\xe9\", \"real_time\": 1}]}"),
            "caf\ufffd" + error);
  EXPECT_EQ(Summary(Bytes(u"{\"benchmarks\": [{\"name\": \"x\xdc00y\", \"real_time\": 1}]}", true)),
            "x\ufffdy" + error);
}

// A gate fails on a refused file, and on a case that failed or is missing.
bool LooksWhole(const absl::StatusOr<Results>& part, const Results& whole) {
  if (!part.ok() || part->cases_size() != whole.cases_size()) return false;
  for (int i = 0; i < whole.cases_size(); ++i) {
    if (part->cases(i).id() != whole.cases(i).id() ||
        part->cases(i).status() != whole.cases(i).status())
      return false;
  }
  return true;
}

TEST(Input, AFileCutAtAnyByteIsRefusedOrLacksACaseOrHasTheRightTimes) {
  for (const char* name : kFixtures) {
    const std::string file = Fixture(name);
    const Results whole = MustRead(file);
    for (size_t size = 0; size < file.size(); ++size) {
      const absl::StatusOr<Results> part = ReadResults(file.substr(0, size), name);
      if (!LooksWhole(part, whole)) continue;
      EXPECT_FALSE(std::string_view(name).ends_with(".json") && size < file.size() - 1)
          << name << " cut at " << size;
      for (int c = 0; c < whole.cases_size(); ++c) {
        for (int s = 0; s < part->cases(c).samples_ns_size(); ++s) {
          EXPECT_NEAR(part->cases(c).samples_ns(s) / whole.cases(c).samples_ns(s), 1, 0.01)
              << name << " cut at " << size;
        }
      }
    }
  }
}

TEST(Input, ErrorsNameTheLineAndTheCause) {
  EXPECT_EQ(Summary(" \r\n"), "f: the file is empty");
  EXPECT_THAT(Summary("BM_Copy  12 ns  12 ns  1000\n"),
              StartsWith("f: found no results; the formats are"));
  EXPECT_EQ(Summary(std::string("N,us\n8, 1\n\0", 11)),
            "f:3: a zero byte, so the file is not text; unpack it if it is compressed");
  EXPECT_EQ(Summary("banner\n{\"benchmarks\": [\n{\"name\": \"a\", \"real_"),
            "f:3: the JSON is cut off, so the run or the copy did not finish; the last name in it "
            "is 'a'");
  EXPECT_THAT(Summary("banner\n{\"benchmarks\": [\n{\"name\": \"a\"}\nhello\n]}"),
              StartsWith("f:4: not valid JSON near 'hello'"));
  EXPECT_THAT(Summary("{\"benchmarks\": [\n{\"real_time\": 1,5}\n]}"),
              StartsWith("f:2: not valid JSON"));
  EXPECT_THAT(Summary("{\"benchmarks\": [\n{\"name\": \"a\"}]}\n" + Fixture("nvbench.json")),
              StartsWith("f:3: a second run starts here"));
  EXPECT_THAT(Summary(Fixture("ck_profiler.log") + Fixture("rocblas_bench.csv")),
              HasSubstr("both"));
  EXPECT_THAT(std::string(ReadResultsFile("no/such.json").status().message()),
              HasSubstr("no/such.json"));
}

TEST(Input, RefusesWhatPassesALimit) {
  const auto nested = [](size_t depth) {
    return Summary(absl::StrCat(R"({"benchmarks": [{"name": "a", "real_time": 1}], "x": )",
                                std::string(depth - 1, '['), std::string(depth - 1, ']'), "}"));
  };
  EXPECT_EQ(nested(32), "a: 1\n");
  EXPECT_EQ(nested(33), "f:1: the JSON is nested deeper than the limit of 32 levels");
  EXPECT_EQ(nested(1'000'000), nested(33));
  EXPECT_THAT(Summary("N,us\n" + std::string(17'000, '9') + ",1\n"),
              HasSubstr("longer than the limit of 16384 bytes"));

  std::string long_names = "function,a_type," + std::string(16'000, 'N') + ",us\n";
  for (int i = 0; i < 17'000; ++i) long_names += "f,t,1,1\n";
  EXPECT_THAT(Summary(long_names), StartsWith("f: its names add up to more than the limit"));

  const std::string path = testing::TempDir() + "/huge.json";
  std::ofstream(path).put('{');
  std::filesystem::resize_file(path, (size_t{1} << 30) + 1);  // sparse
  EXPECT_THAT(std::string(ReadResultsFile(path).status().message()),
              testing::AllOf(HasSubstr("huge.json"), HasSubstr("limit")));
  std::filesystem::remove(path);

  EXPECT_TRUE(CheckCaseLimits(1'000'000, "a").ok());
  EXPECT_EQ(CheckCaseLimits(1'000'001, "a").message(), "more than the limit of 1000000 cases");
}

}  // namespace
}  // namespace kernelgate::perf_gates
