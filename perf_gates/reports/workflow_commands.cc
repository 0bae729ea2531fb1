#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/reports/case_listing.h"
#include "kernelgate/perf_gates/reports/renderers.h"
#include "kernelgate/perf_gates/reports/wording.h"

namespace kernelgate::perf_gates {
namespace {

// GitHub shows this many annotations of each level from one step, and drops the others unseen.
constexpr size_t kMaxPerLevel = 10;

struct Annotation {
  std::string title;
  std::string message;
  std::string file = "";
};

Annotation Annotate(const Finding& finding) {
  const CaseReport& row = *finding[0];
  const std::string title =
      absl::StrCat(VerdictName(row.verdict()), CauseSuffix(row), ": ", row.id());
  std::string details = Details(finding);
  if (details.empty()) details = Reason(row);
  // A title is cut short, so a list of places goes into the message.
  if (finding.size() > 1) return {title, PlacesText(finding, true, true) + "\n" + details};
  return {row.device().empty() ? title : title + " on " + row.device(), details};
}

std::string Property(StringView text) {
  return absl::StrReplaceAll(Printable(Shorten(text, 200)),
                             {{"%", "%25"}, {":", "%3A"}, {",", "%2C"}});
}

std::string Commands(const char* level, std::vector<Annotation> annotations) {
  if (annotations.size() > kMaxPerLevel) {
    const size_t more = annotations.size() - (kMaxPerLevel - 1);
    annotations.resize(kMaxPerLevel);
    annotations.back() = {"kernelgate", absl::StrCat(FormatCount(more), " more are in the report")};
  }
  std::string out;
  for (const auto& [title, message, file] : annotations) {
    absl::StrAppend(&out, "::", level, file.empty() ? " " : " file=" + Property(file) + ",",
                    "title=", Property(title), "::",
                    absl::StrReplaceAll(PrintableLines(message, ""), {{"%", "%25"}, {"\n", "%0A"}}),
                    "\n");
  }
  return out;
}

}  // namespace

std::string RenderWorkflowCommands(const Report& report) {
  std::vector<Annotation> errors, warnings, notices;
  for (const std::string& error : report.errors()) errors.push_back({"kernelgate", error});
  for (const PolicyChange& change : report.policy_changes()) {
    if (change.loosens())
      warnings.push_back({"policy loosened", PolicyChangeText(change), change.file()});
  }
  if (!report.skipped_ops().empty()) notices.push_back({"skipped", SkippedText(report)});
  if (report.verdict() == Report::NOT_GATED)
    warnings.push_back({"kernelgate: " + Outcome(report), kNothingCompared});
  for (const Finding& finding : FindingsOf(RowsOf(report))) {
    const CaseReport& row = *finding[0];
    const auto add_to = [&](std::vector<Annotation>& level) { level.push_back(Annotate(finding)); };
    if (row.fails()) {
      add_to(errors);
    } else if (row.verdict() == CaseReport::INCONCLUSIVE) {
      add_to(warnings);
    } else if (row.verdict() == CaseReport::IMPROVED) {
      add_to(notices);
    }
  }
  return Commands("error", std::move(errors)) + Commands("warning", std::move(warnings)) +
         Commands("notice", std::move(notices));
}

}  // namespace kernelgate::perf_gates
