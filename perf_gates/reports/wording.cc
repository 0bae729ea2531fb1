#include "kernelgate/perf_gates/reports/wording.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/reports/metrics.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kSkipped[] = "not timed, as the built code is unchanged";

std::string JoinNonEmpty(std::vector<std::string> parts, const char* separator) {
  std::erase(parts, "");
  return absl::StrJoin(parts, separator);
}

std::string Counted(int count, const char* words, const char* plural_ending = "") {
  if (count <= 0) return "";
  return absl::StrCat(FormatCount(count), " ", words, count == 1 ? "" : plural_ending);
}

std::string Labelled(const std::string& label, const std::string& text) {
  return text.empty() ? "" : label + text;
}

std::string TimeText(const Measured& side) {
  return side.has_time_ns() ? FormatDuration(side.time_ns()) : "";
}

// "+15.0% (95% interval +14.1% to +15.9%), tolerance 5%", of a case or of one of its metrics.
template <typename Judged>
std::string ChangeText(const Judged& judged) {
  std::string change = judged.has_change() ? FormatChange(judged.change()) : "";
  if (judged.has_interval())
    absl::StrAppend(&change, " (95% interval ", IntervalText(judged.interval()), ")");
  return JoinNonEmpty(
      {change, judged.has_tolerance() ? "tolerance " + FormatPercent(judged.tolerance()) : ""},
      ", ");
}

// "host time 4.10 us -> 304 us, +7315%, tolerance 20%: regression".
std::string MetricLine(const CaseReport& row, Metric::Kind kind) {
  std::string line = MetricSides(row, kind);
  if (line.empty() || IsZeroBytes(row, kind)) return "";
  if (kind == Metric::MEMORY) absl::StrAppend(&line, " (", MemoryParts(row), ")");
  if (kind == Metric::LEAK) line += " a call";
  if (const Metric* metric = FindMetric(row, kind)) {
    line = JoinNonEmpty({line, ChangeText(*metric)}, ", ");
    if (metric->verdict() != CaseReport::PASS) line += ": " + VerdictName(metric->verdict());
  }
  return absl::StrCat(MetricName(kind), " ", line);
}

// Beside other figures, the case's own must say what they are of.
std::string NamedFigures(const CaseReport& row) {
  const bool alone = std::ranges::all_of(
      kMetricKinds, [&](Metric::Kind kind) { return MetricLine(row, kind).empty(); });
  return Labelled(alone ? "" : row.head().has_counts() ? "counts " : "typical time ", Figures(row));
}

}  // namespace

std::string VerdictName(CaseReport::Verdict verdict) {
  if (!CaseReport::Verdict_IsValid(verdict)) return "unknown";
  return absl::StrReplaceAll(absl::AsciiStrToLower(CaseReport::Verdict_Name(verdict)),
                             {{"_", " "}});
}

std::string CauseSuffix(const CaseReport& row) {
  const std::string names = RegressedMetrics(row);
  return names.empty() ? "" : absl::StrCat(" (", names, ")");
}

std::string Outcome(const Report& report) {
  const Report::Verdict verdict =
      Report::Verdict_IsValid(report.verdict()) ? report.verdict() : Report::COULD_NOT_JUDGE;
  return absl::StrReplaceAll(Report::Verdict_Name(verdict), {{"_", " "}});
}

std::string TotalsText(const Report& report) {
  const Report::Totals& totals = report.totals();
  if (totals.cases() == 0) return "no cases";
  const std::string verdicts = JoinNonEmpty(
      {Counted(totals.wrong(), "wrong"), Counted(totals.regressions(), "regression", "s"),
       Counted(totals.errors(), "error", "s"), Counted(totals.missing(), "missing"),
       Counted(totals.no_baseline(), "with no baseline"),
       Counted(totals.inconclusive(), "inconclusive"), Counted(totals.waived(), "waived"),
       Counted(totals.quarantined(), "quarantined"), Counted(totals.improved(), "improved"),
       Counted(totals.added(), "added"), Counted(totals.removed(), "removed"),
       Counted(totals.not_gated(), "not gated"), Counted(totals.unsupported(), "unsupported"),
       Counted(totals.passed(), "passed")},
      ", ");
  return absl::StrCat(Counted(totals.cases(), "case", "s"), ": ", verdicts);
}

std::string ShardText(const Report::Shard& shard) {
  return JoinNonEmpty(
      {absl::StrCat("shard ", shard.number(), "/", shard.count()), Labelled("of ", shard.group())},
      " ");
}

std::string Heading(const Report& report) {
  std::set<std::string> devices;
  for (const Environment& environment : report.head_environments())
    devices.insert(environment.device().key());
  for (const CaseReport& row : report.cases()) devices.insert(row.device());
  std::erase_if(devices,
                [&](const std::string& key) { return absl::StrContains(report.title(), key); });
  return JoinNonEmpty({report.title(), report.has_shard() ? ShardText(report.shard()) : "",
                       Labelled("on ", absl::StrJoin(devices, " and "))},
                      ", ");
}

std::string IntervalText(const CaseReport::Interval& interval) {
  return absl::StrCat(FormatChange(interval.low()), " to ", FormatChange(interval.high()));
}

std::string Figures(const CaseReport& row) {
  return JoinNonEmpty(
      {JoinNonEmpty({TimeText(row.base()), TimeText(row.head())}, " -> "), ChangeText(row)}, ", ");
}

std::string Reason(const CaseReport& row) {
  if (row.message().empty()) return JoinNonEmpty({VerdictName(row.verdict()), Figures(row)}, ", ");
  // A timed regression's message may be only a remark, such as that the device was throttled.
  const bool timed_regression = row.verdict() == CaseReport::REGRESSION && row.has_interval();
  return timed_regression ? "regression; " + row.message() : row.message();
}

std::string MendVerb(const CaseReport& row) {
  if (row.verdict() == CaseReport::IMPROVED) return "lock in";
  return row.verdict() == CaseReport::REGRESSION ? "accept" : "mend";
}

std::string Details(const Finding& finding) {
  std::vector<std::string> lines;
  const auto add = [&](const RowText& text) {
    for (std::string& line : DistinctTexts(finding, text)) lines.push_back(std::move(line));
  };
  add(&CaseReport::message);
  add(NamedFigures);
  for (const Metric::Kind kind : kMetricKinds)
    add([kind](const CaseReport& row) { return MetricLine(row, kind); });
  add(&CaseReport::explanation);
  for (const CaseRows& rows : GroupRows(finding, &CaseReport::reproduce_command))
    lines.push_back(Labelled("to reproduce: ", rows[0]->reproduce_command()));
  for (const CaseRows& rows : GroupRows(finding, &CaseReport::mend_command))
    lines.push_back(Labelled("to " + MendVerb(*rows[0]) + ": ", rows[0]->mend_command()));
  return JoinNonEmpty(std::move(lines), "\n");
}

std::string SkippedText(const Report& report) {
  return Labelled(absl::StrCat(kSkipped, ": "), absl::StrJoin(report.skipped_ops(), ", "));
}

std::vector<CaseReport> SkippedRows(const Report& report) {
  std::vector<CaseReport> rows;
  for (const std::string& op : report.skipped_ops()) {
    CaseReport& row = rows.emplace_back();
    row.set_id(op);
    row.set_op(op);
    row.set_verdict(CaseReport::NOT_GATED);
    row.set_message(kSkipped);
  }
  return rows;
}

std::string PolicyChangeText(const PolicyChange& change) {
  return JoinNonEmpty({change.file(), change.case_id(), change.description()}, ": ");
}

}  // namespace kernelgate::perf_gates
