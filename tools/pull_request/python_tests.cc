#include "kernelgate/tools/pull_request/python_tests.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {
namespace {

// A test checks less if it gains one of the first of these, or loses one of the second.
constexpr std::string_view kLooseningTerms[] = {
    "tolerance=", "deterministic=", "timed=", "range=", "mark.skip", "mark.xfail", "pytest.skip("};
constexpr std::string_view kCheckingTerms[] = {"reference=", "special_values="};

// Returns each use of the term with the expression that follows it, without white space.
std::multiset<std::string> UsesOfTerm(std::string text, std::string_view term) {
  std::erase_if(text, absl::ascii_isspace);
  std::multiset<std::string> uses;
  for (size_t start = 0; (start = text.find(term, start)) != std::string::npos; ++start) {
    size_t end = start + term.size();
    bool in_parameters = text.compare(end, 6, "lambda") == 0;
    for (int depth = 0; term.ends_with('=') && end < text.size(); ++end) {
      depth += int{absl::StrContains("([{", text[end])} - int{absl::StrContains(")]}", text[end])};
      in_parameters &= text[end] != ':';
      if (depth < 0 || (depth == 0 && text[end] == ',' && !in_parameters)) break;
    }
    uses.insert(text.substr(start, end - start));
  }
  return uses;
}

// Returns the first use of any term that `text` has more often than `other`.
template <class Terms>
std::optional<std::string> FindExtraUse(const std::string& text, const std::string& other,
                                        const Terms& terms) {
  for (const std::string_view term : terms) {
    const std::multiset<std::string> uses = UsesOfTerm(text, term), known = UsesOfTerm(other, term);
    for (const std::string& use : uses) {
      if (uses.count(use) > known.count(use)) return use;
    }
  }
  return std::nullopt;
}

}  // namespace

void ReviewPythonTests(const std::string& base, const std::string& head, bool approved,
                       Report& report) {
  namespace fs = std::filesystem;
  std::set<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(base, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().extension() == ".py") files.insert(entry->path().lexically_relative(base));
  }
  bool weakened = false;
  for (const fs::path& file : files) {
    const std::string before = ReadFile(base / file).value_or("");
    if (!absl::StrContains(before, "kernelgate") || !absl::StrContains(before, ".check(")) continue;
    const std::string after = ReadFile(head / file).value_or("");
    if (after == before) continue;
    const std::optional<std::string> gained = FindExtraUse(after, before, kLooseningTerms);
    const std::optional<std::string> lost = FindExtraUse(before, after, kCheckingTerms);
    PolicyChange& change = *report.add_policy_changes();
    change.set_file(file);
    change.set_description(gained ? absl::StrCat("it has a new `", *gained, "`")
                           : lost ? absl::StrCat("it no longer has `", *lost, "`")
                                  : "it is edited, which may change what it checks");
    change.set_loosens(gained || lost);
    weakened |= change.loosens();
  }
  if (weakened && !approved) {
    report.add_errors(
        absl::StrCat("the change may make Python tests check less, as listed", kUnlessApproved));
  }
}

}  // namespace kernelgate::perf_gates
