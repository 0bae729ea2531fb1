#include <algorithm>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/text.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/reports/case_listing.h"
#include "kernelgate/perf_gates/reports/renderers.h"
#include "kernelgate/perf_gates/reports/wording.h"

namespace kernelgate::perf_gates {
namespace {

// Small enough that the worst case always fits, however much of it needs escaping.
constexpr size_t kMaxTextBytes = 1000;
constexpr int kSkippedOpsPerRemark = 20;

// Backticks that nothing in `text` can close.
std::string Fence(StringView text, size_t at_least) {
  size_t run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    at_least = std::max(at_least, run + 1);
  }
  return std::string(at_least, '`');
}

std::string CodeBlock(const std::string& lines) {
  const std::string fence = Fence(lines, 3);
  return lines.empty() ? "" : absl::StrCat(fence, "text\n", lines, fence, "\n\n");
}

// A bar ends a cell even inside code, and parsers disagree on one that follows a backslash.
std::string CodeCell(StringView text) {
  if (text.empty()) return "";
  const std::string code = absl::StrReplaceAll(Printable(text), {{"\\|", "\\\\x7c"}, {"|", "\\|"}});
  const std::string fence = Fence(code, 1);
  const char* space = fence.size() > 1 ? " " : "";
  return absl::StrCat(fence, space, code, space, fence);
}

// Text for the middle of a line, with no markup, link, mention or issue reference in it.
std::string Prose(StringView text) {
  const std::string printable =
      Printable(absl::StrReplaceAll(Shorten(text, kMaxTextBytes), {{"\n", " "}}));
  std::string out;
  for (const char c : printable) {
    if (absl::StrContains("\\`*_[]<>&|~$#:", c) || (c == '.' && out.ends_with("www"))) out += '\\';
    out += c;
    if (c == '@' || c == '#') out += "&#8203;";
  }
  return out;
}

std::string MarkdownTable(const Table& table) {
  if (table.rows.empty()) return "";
  std::string out;
  std::string rule;
  for (const Column& column : table.columns) {
    absl::StrAppend(&out, "| ", column.title, " ");
    rule += column.align == Align::kRight ? "|--:" : "|---";
  }
  absl::StrAppend(&out, "|\n", rule, "|\n");
  for (const auto& row : table.rows) {
    for (size_t c = 0; c < row.size(); ++c) {
      const bool from_outside = c == 0 || table.columns[c].title == "device";
      absl::StrAppend(&out, "| ", from_outside ? CodeCell(row[c]) : row[c], " ");
    }
    out += "|\n";
  }
  return out + "\n";
}

// The first rows, up to `limit`. Only the worst finding is ever shown in part.
CaseListing::Cases WholeFindings(const CaseRows& rows, size_t limit) {
  const auto first = std::span(rows).first(std::min(limit + 1, rows.size()));
  if (first.size() <= limit) return first;
  const size_t whole = first.size() - FindingsOf(first).back().size();
  return first.first(whole > 0 ? whole : limit);
}

// Reconciles the totals with the shorter list that follows them.
std::string Counting(const Report& report) {
  CaseRows rows = RowsOf(report);
  if (FindingsOf(rows).size() == rows.size()) return "";
  std::erase_if(rows, [](const CaseReport* row) { return !row->fails(); });
  const size_t findings = FindingsOf(rows).size();
  const std::string failing =
      findings == rows.size()
          ? ""
          : absl::StrCat(" The ", FormatCount(rows.size()), " that fail are ",
                         FormatCount(findings), findings == 1 ? " finding." : " findings.");
  return absl::StrCat("The totals count a case once for each device and gate.", failing, "\n\n");
}

struct Remark {
  const char* label;
  std::string text;
};

class Document {
 public:
  explicit Document(const Report& report)
      : report_(report),
        listing_(report, kMaxTextBytes),
        heading_(Prose(Heading(report))),
        counting_(Counting(report)) {
    for (const Finding& finding : FindingsOf(RowsOf(report))) {
      const bool plain = finding[0]->verdict() == CaseReport::PASS && !finding[0]->fails();
      CaseRows& rows = plain ? passed_ : notable_;
      rows.insert(rows.end(), finding.begin(), finding.end());
    }
    if (report.verdict() == Report::NOT_GATED) remarks_.push_back({"Not gated", kNothingCompared});
    for (const std::string& error : report.errors()) remarks_.push_back({"Error", error});
    for (const bool loosens : {true, false}) {
      for (const PolicyChange& change : report.policy_changes()) {
        if (change.loosens() != loosens) continue;
        remarks_.push_back(
            {loosens ? "Policy loosened" : "Policy changed", PolicyChangeText(change)});
      }
    }
    // In parts, as a long remark would be cut short.
    Report part;
    for (int i = 0; i < report.skipped_ops_size(); ++i) {
      part.add_skipped_ops(report.skipped_ops(i));
      if (part.skipped_ops_size() < kSkippedOpsPerRemark && i + 1 < report.skipped_ops_size()) {
        continue;
      }
      remarks_.push_back({"Skipped", SkippedText(std::exchange(part, {}))});
    }
    for (const std::string& note : report.notes()) remarks_.push_back({"Note", note});
  }

  size_t entries() const { return std::max(remarks_.size(), notable_.size() + passed_.size()); }

  // With no more than `limit` cases, and as many remarks.
  std::string Write(size_t limit) const {
    const auto notable = WholeFindings(notable_, limit);
    const auto passed = WholeFindings(passed_, limit - std::min(limit, notable_.size()));
    std::string out = absl::StrCat(
        "### kernelgate: ", Outcome(report_), "\n\n**", TotalsText(report_), "**",
        heading_.empty() ? "" : " &middot; ", heading_, "\n\n", counting_, Remarks(limit),
        MarkdownTable(listing_.MakeFindingsTable(notable)), CodeBlock(listing_.Explain(notable)));
    if (!passed.empty()) {
      absl::StrAppend(&out, "<details><summary>", FormatCount(passed_.size()),
                      " passed</summary>\n\n", MarkdownTable(listing_.MakeFindingsTable(passed)),
                      CodeBlock(listing_.Explain(passed)), "</details>\n\n");
    }
    absl::StrAppend(&out, LeftOut(notable.size(), passed.size()), Patch());
    out.pop_back();
    return out;
  }

 private:
  std::string Remarks(size_t limit) const {
    std::string out;
    for (const Remark& remark : std::span(remarks_).first(std::min(limit, remarks_.size()))) {
      absl::StrAppend(&out, "- **", remark.label, ":** ", Prose(remark.text), "\n");
    }
    if (remarks_.size() > limit) {
      absl::StrAppend(&out, "- ", FormatCount(remarks_.size() - limit),
                      " more errors, policy changes or notes are in the JSON report.\n");
    }
    return out.empty() ? "" : out + "\n";
  }

  std::string LeftOut(size_t notable_shown, size_t passed_shown) const {
    const size_t count = notable_.size() - notable_shown + passed_.size() - passed_shown;
    if (count == 0) return "";
    const auto failing =
        std::ranges::count_if(std::span(notable_).subspan(notable_shown), &CaseReport::fails);
    return absl::StrCat("Left out for size: ", FormatCount(count), " more (", FormatCount(failing),
                        " failing). The JSON report has every case.\n\n");
  }

  std::string Patch() const {
    if (report_.patch_file().empty() || report_.patch_file().size() > kMaxTextBytes) return "";
    return "To update the thresholds to this run:\n\n" +
           CodeBlock(Printable(ShellJoin({"git", "apply", report_.patch_file()})) + "\n");
  }

  const Report& report_;
  CaseListing listing_;
  std::string heading_;
  std::string counting_;
  // The rows of a finding are next to one another.
  CaseRows notable_;
  CaseRows passed_;
  std::vector<Remark> remarks_;
};

}  // namespace

std::string RenderMarkdown(const Report& report, size_t max_bytes) {
  const Document document(report);
  // No entry is shorter than ten bytes.
  size_t too_many = std::min(document.entries(), max_bytes / 10);
  if (std::string all = document.Write(too_many); all.size() <= max_bytes) return all;
  size_t fitting = 0;
  while (too_many - fitting > 1) {
    const size_t middle = fitting + (too_many - fitting) / 2;
    (document.Write(middle).size() <= max_bytes ? fitting : too_many) = middle;
  }
  return document.Write(fitting);
}

}  // namespace kernelgate::perf_gates
