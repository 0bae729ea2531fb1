#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/reports/case_listing.h"
#include "kernelgate/perf_gates/reports/renderers.h"
#include "kernelgate/perf_gates/reports/wording.h"

namespace kernelgate::perf_gates {
namespace {

// This text is often a CI log. GitHub's runner obeys a line that has only white space, of any
// script, before "::", and "##[" anywhere; Azure's obeys "##vso[".
std::string WithoutRunnerCommands(StringView text) {
  std::vector<std::string> lines = absl::StrSplit(text, '\n');
  for (std::string& line : lines) {
    const size_t first = std::ranges::find_if(line, absl::ascii_isgraph) - line.begin();
    if (line.compare(first, 2, "::") == 0) line.insert(first, 1, '\\');
    absl::StrReplaceAll({{"##[", "#\\x23["}, {"##vso[", "#\\x23vso["}}, &line);
  }
  return absl::StrJoin(lines, "\n");
}

std::string Remarks(const Report& report) {
  std::string out;
  const auto add = [&](const char* label, StringView text) {
    absl::StrAppend(&out, label, ": ", PrintableLines(text, "    "), "\n");
  };
  for (const PolicyChange& change : report.policy_changes()) {
    add(change.loosens() ? "policy LOOSENED" : "policy changed", PolicyChangeText(change));
  }
  if (!report.skipped_ops().empty()) add("skipped", SkippedText(report));
  for (const std::string& note : report.notes()) add("note", note);
  if (!report.patch_file().empty())
    add("to update the thresholds", ShellJoin({"git", "apply", report.patch_file()}));
  for (const std::string& error : report.errors()) add("ERROR", error);
  return out;
}

}  // namespace

std::string RenderTerminal(const Report& report) {
  const CaseListing listing(report);
  const CaseRows cases = RowsOf(report);

  const std::string heading = Printable(Heading(report));
  std::vector<std::string> paragraphs = {
      heading.empty() ? "" : heading + "\n", FormatTable(listing.MakeTable(cases)),
      listing.Explain(cases), Remarks(report),
      absl::StrCat(Outcome(report), " (", TotalsText(report), ")\n")};
  std::erase(paragraphs, "");
  return WithoutRunnerCommands(absl::StrJoin(paragraphs, "\n"));
}

}  // namespace kernelgate::perf_gates
