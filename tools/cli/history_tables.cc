#include "kernelgate/tools/cli/history_tables.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/csv.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/table.h"
#include "kernelgate/common/text.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/history/runs.h"
#include "kernelgate/perf_gates/history/shifts.h"

namespace kernelgate::perf_gates {
namespace {

using Series = Timeline::Series;

bool IsTypicalTime(const Series& series) { return series.quantity.metric == kTimeMetric; }

std::string MetricCell(const Series& series) {
  return IsTypicalTime(series) ? "" : series.quantity.metric;
}

std::string ValueCell(const Series& series, double value) {
  if (UnitOf(series) == MetricUnit::kNanoseconds) return FormatDuration(value);
  const auto whole = static_cast<uint64_t>(std::min(value, 0x1p63));
  return UnitOf(series) == MetricUnit::kBytes ? FormatBytes(whole) : FormatCount(whole);
}

std::string ChangeCell(double before, double after) {
  if (before == 0) return after == 0 ? FormatChange(0) : "from 0";
  return FormatChange(after / before - 1);
}

std::string ShortCommit(const std::string& commit) {
  constexpr size_t kDigits = 12;
  const size_t end = std::min(commit.find_first_not_of("0123456789abcdef"), commit.size());
  return end > kDigits ? commit.substr(0, kDigits) + commit.substr(end) : commit;
}

std::string RunCell(const StoredRun& run) {
  return absl::StrCat(
      run.labels.commit.empty() ? absl::StrCat("run ", run.number) : ShortCommit(run.labels.commit),
      " ", FormatRunDate(run.labels.time).substr(0, 10));
}

// Its height spans 10% at least, so that small noise looks small.
std::string Sparkline(const std::vector<double>& values) {
  constexpr const char* kBars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
  const size_t width = std::min<size_t>(values.size(), 24);
  std::vector<double> means;
  for (size_t i = 0; i < width; ++i) {
    const auto begin = values.begin() + static_cast<ptrdiff_t>(i * values.size() / width);
    const auto end = values.begin() + static_cast<ptrdiff_t>((i + 1) * values.size() / width);
    means.push_back(std::accumulate(begin, end, 0.0) / static_cast<double>(end - begin));
  }
  const auto [low, high] = std::ranges::minmax(means);
  const double span = std::max(high - low, 0.1 * high);
  std::string line;
  for (const double mean : means)
    line += kBars[span > 0 ? std::lround(7 * (mean - low) / span) : 0];
  return line;
}

std::string Section(const Timeline& timeline, const std::string& body) {
  return absl::StrCat(Printable(TimelineName(timeline.runs[0].labels)), ": ", timeline.runs.size(),
                      timeline.runs.size() == 1 ? " run" : " runs", "\n\n", body, "\n");
}

std::string EachRun(const Timeline& timeline) {
  Table table = {{{"run", Align::kRight}, {"date"}, {"commit"}}, {}};
  for (const StoredRun& run : timeline.runs) {
    table.rows.push_back(
        {absl::StrCat(run.number), FormatRunDate(run.labels.time), ShortCommit(run.labels.commit)});
  }
  for (const Series& series : timeline.series) {
    if (!IsSearched(series)) continue;
    table.columns.push_back(
        {IsTypicalTime(series) ? "time" : series.quantity.metric, Align::kRight});
    for (Words& row : table.rows) row.emplace_back("-");
    for (size_t i = 0; i < series.values.size(); ++i)
      table.rows[series.runs[i]].back() = ValueCell(series, series.values[i]);
  }
  return FormatTable(std::move(table));
}

// What else differs between two runs, and might explain a shift.
std::string OtherDifferences(const RunLabels& from, const RunLabels& to) {
  if (from.toolchain != to.toolchain) return "the toolchain became " + to.toolchain;
  if (from.host != to.host) return "the host became " + to.host;
  return !from.commit.empty() && from.commit == to.commit ? "the commit is the same" : "";
}

bool CanBisect(const RunLabels& from, const RunLabels& to) {
  const auto clean = [](const std::string& commit) {
    return !commit.empty() && !commit.ends_with("-dirty");
  };
  return clean(from.commit) && clean(to.commit) && from.commit != to.commit;
}

const StoredRun& RunAt(const Timeline& timeline, const FoundShift& found, int position) {
  return timeline.runs[found.series->runs[position]];
}

}  // namespace

std::string ShiftNote(const Timeline& timeline, const FoundShift& found) {
  if (found.shift.after > found.shift.before && !found.holds) return "undone since";
  Words notes = {found.shift.kind == Shift::kSuspect ? "not confirmed yet" : "",
                 found.shift.intermittent ? "only in some runs" : "",
                 OtherDifferences(RunAt(timeline, found, found.shift.from).labels,
                                  RunAt(timeline, found, found.shift.to).labels)};
  std::erase(notes, "");
  return absl::StrJoin(notes, "; ");
}

std::string BisectCommand(const Timeline& timeline, const FoundShift& found,
                          const Words& kernelgate) {
  const RunLabels& from = RunAt(timeline, found, found.shift.from).labels;
  const RunLabels& to = RunAt(timeline, found, found.shift.to).labels;
  if (!found.holds || found.shift.kind == Shift::kCreep || !CanBisect(from, to)) return "";
  Words command = {"bisect", "--good=" + from.commit, "--bad=" + to.commit,
                   "--case=" + found.series->quantity.id};
  // Only the emulator counts, and it is never used unless it is named.
  const auto counts = [&](const Series& series) {
    return series.quantity.id == found.series->quantity.id && UnitOf(series) == MetricUnit::kCount;
  };
  if (std::ranges::any_of(timeline.series, counts)) command.emplace_back("--backend=emu");
  return ShellJoin(Concatenate({kernelgate, command}));
}

std::string TimelineName(const RunLabels& labels) {
  return absl::StrCat(labels.device, labels.branch.empty() ? "" : ", branch ", labels.branch,
                      labels.tag.empty() ? "" : ", tag ", labels.tag);
}

std::string RunsTable(const std::vector<Timeline>& timelines) {
  std::string text;
  for (const Timeline& timeline : timelines) {
    Table table = {{{"run", Align::kRight}, {"date"}, {"commit"}, {"host"}, {"toolchain"}}, {}};
    for (const auto& [number, labels] : timeline.runs) {
      table.rows.push_back({absl::StrCat(number), FormatRunDate(labels.time),
                            ShortCommit(labels.commit), labels.host, labels.toolchain});
    }
    text += Section(timeline, FormatTable(std::move(table)));
  }
  return text;
}

std::string TrendTables(const std::vector<Timeline>& timelines) {
  std::string text;
  for (const Timeline& timeline : timelines) {
    Table table = {{{"case"}, {"metric"}}, {}};
    for (const char* title : {"runs", "first", "best", "latest", "change"})
      table.columns.push_back({title, Align::kRight});
    table.columns.push_back({"trend"});
    for (const Series& series : timeline.series) {
      if (!IsSearched(series)) continue;
      const std::vector<double>& values = series.values;
      table.rows.push_back({series.quantity.id, MetricCell(series), absl::StrCat(values.size()),
                            ValueCell(series, values.front()),
                            ValueCell(series, std::ranges::min(values)),
                            ValueCell(series, values.back()),
                            ChangeCell(values.front(), values.back()), Sparkline(values)});
    }
    std::string body = FormatTable(std::move(table));
    if (timeline.series.front().quantity.id == timeline.series.back().quantity.id)
      body += "\n" + EachRun(timeline);
    text += Section(timeline, body);
  }
  return text;
}

std::string HistoryCsv(const std::vector<Timeline>& timelines) {
  std::string csv = "run,date,commit,branch,device,toolchain,tag,host,case,op,metric,value\n";
  for (const Timeline& timeline : timelines) {
    const auto leading_fields = [](const Words& cells) {
      std::string line = CsvLine(cells);
      line.back() = ',';
      return line;
    };
    Words runs;
    for (const auto& [number, labels] : timeline.runs) {
      runs.push_back(leading_fields({absl::StrCat(number), FormatRunDate(labels.time),
                                     labels.commit, labels.branch, labels.device, labels.toolchain,
                                     labels.tag, labels.host}));
    }
    for (const Series& series : timeline.series) {
      const auto& [id, op, metric] = series.quantity;
      const std::string quantity = leading_fields({id, op, metric});
      for (size_t i = 0; i < series.values.size(); ++i)
        absl::StrAppendFormat(&csv, "%s%s%.15g\n", runs[series.runs[i]], quantity,
                              series.values[i]);
    }
  }
  return csv;
}

Changes ListChanges(const std::vector<Timeline>& timelines, double tolerance, int recent,
                    const Words& kernelgate) {
  constexpr const char* kKinds[] = {"step", "creep", "suspect"};
  const ShiftRules rules = RulesFor(timelines, tolerance);
  Changes changes;
  for (const Timeline& timeline : timelines) {
    Table table = {{{"case"},
                    {"metric"},
                    {"kind"},
                    {"before", Align::kRight},
                    {"after", Align::kRight},
                    {"change", Align::kRight},
                    {"from"},
                    {"to"},
                    {"note"}},
                   {}};
    std::string advice;
    for (const FoundShift& found : WorstShiftsFirst(timeline, rules)) {
      const auto& [series, shift, holds] = found;
      table.rows.push_back({series->quantity.id, MetricCell(*series), kKinds[shift.kind],
                            ValueCell(*series, shift.before), ValueCell(*series, shift.after),
                            ChangeCell(shift.before, shift.after),
                            RunCell(RunAt(timeline, found, shift.from)),
                            RunCell(RunAt(timeline, found, shift.to)), ShiftNote(timeline, found)});
      if (!holds) continue;
      if (series->runs[shift.to] >= std::ssize(timeline.runs) - recent)
        ++(shift.kind == Shift::kSuspect ? changes.recent_suspects : changes.recent_slowdowns);
      const std::string command = advice.empty() ? BisectCommand(timeline, found, kernelgate) : "";
      if (!command.empty())
        advice = absl::StrCat("\nto find the commit: ", Printable(command), "\n");
    }
    std::string body = table.rows.empty() ? "no change found\n" : FormatTable(std::move(table));
    const auto too_short = std::ranges::count_if(timeline.series, [](const Series& series) {
      return IsTypicalTime(series) && std::ssize(series.values) < kMinRuns;
    });
    if (timeline.runs.size() == 1) {
      body = "nothing to compare it with\n";
    } else if (too_short > 0) {
      absl::StrAppend(&body, "cases searched only for large slowdowns, as they have under ",
                      kMinRuns, " runs: ", too_short, "\n");
    }
    changes.text += Section(timeline, body + advice);
  }
  return changes;
}

}  // namespace kernelgate::perf_gates
