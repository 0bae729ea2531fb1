#include "kernelgate/perf_gates/verdict/calibrate.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/verdict/rows.h"
#include "kernelgate/perf_gates/verdict/trace.h"

namespace kernelgate::perf_gates {
namespace {

constexpr size_t kMinProcesses = 4;
// A large suite gets fewer splits, so that the time stays bounded.
constexpr size_t kMaxSplits = 1000;
constexpr size_t kMinSplits = 20;
constexpr size_t kCaseSplits = 500000;

struct Case {
  CaseReport* row;
  std::vector<double> times;  // logarithms
  double noise_hint;
  // For each split, the slowdown that would just have failed.
  std::vector<double> needed = {};
  size_t inconclusive = 0;
};

// Returns whether the split raised a false alarm.
bool TrySplit(const std::vector<size_t>& order, size_t side, const Rules& rules,
              std::vector<Case>& cases) {
  std::vector<Comparison> suite;
  for (const Case& c : cases) {
    Comparison& comparison = suite.emplace_back(
        Comparison{.paired = true,
                   .tolerance = std::log1p(c.row->tolerance()),
                   .usual_mode_gap = UsualModeGap(c.row->head().time_ns(), c.noise_hint),
                   .noise_hint = c.noise_hint});
    for (size_t i = 0; i < side; ++i) {
      comparison.base.push_back(c.times[order[i]]);
      comparison.head.push_back(c.times[order[side + i]]);
    }
  }
  const std::vector<Decision> decisions = Decide(suite, rules.false_alarm_rate);
  bool alarm = false;
  for (size_t i = 0; i < cases.size(); ++i) {
    cases[i].needed.push_back(decisions[i].threshold - decisions[i].change);
    cases[i].inconclusive += decisions[i].outcome == Decision::kInconclusive;
    alarm |= decisions[i].outcome == Decision::kSlower || decisions[i].gross;
  }
  return alarm;
}

}  // namespace

Report Calibrate(const Measurements& measurements, int processes, const Rules& rules,
                 uint64_t seed) {
  Rows rows(CaseReport::PAIRED, measurements, rules);
  std::vector<Case> cases;
  size_t count = SIZE_MAX;
  const Traces traces = TracesOf(measurements);
  for (const auto& [id, c] : measurements.cases) {
    CaseReport& row = rows.Add(id, c.op);
    if (!c.problem.empty()) {
      rows.Reject(row, c);
    } else if (!c.unsupported.empty()) {
      rows.Set(row, CaseReport::UNSUPPORTED, c.unsupported);
    } else if (IsOccasional(traces, id, c)) {
      rows.Set(row, CaseReport::NOT_GATED, "only some processes launch it");
    } else if (c.trace_part == TRACED_LAUNCHES && traces.contains(c.op) &&
               traces.at(c.op).launches_vary) {
      rows.Set(row, CaseReport::NOT_GATED, "it differs between processes");
    } else if (c.counts) {
      rows.Set(row, CaseReport::PASS, "counts are exact, so any increase is seen");
    } else if (c.times_ns.size() < kMinProcesses) {
      rows.Set(row, CaseReport::ERROR,
               absl::StrCat("calibration takes ", kMinProcesses, " processes or more, and it has ",
                            c.times_ns.size()));
    } else {
      row.set_tolerance(ResolvableTolerance(c, row.head().time_ns(), rules.paired_tolerance));
      cases.push_back({&row, Logarithms(c.times_ns), Mean(c.repetition_spreads)});
      count = std::min(count, c.times_ns.size());
    }
  }
  if (cases.empty()) return std::move(rows).Finish().report;

  const size_t side = std::min<size_t>(processes, count / 2);
  const size_t splits = std::clamp(kCaseSplits / cases.size(), kMinSplits, kMaxSplits);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::mt19937_64 random(seed);
  size_t alarms = 0;
  for (size_t split = 0; split < splits; ++split) {
    std::shuffle(order.begin(), order.end(), random);
    alarms += TrySplit(order, side, rules, cases);
  }
  for (const Case& c : cases) {
    c.row->set_smallest_detectable(std::expm1(std::min(Quantile(c.needed, 0.8), 100.0)));
    const bool noisy = 5 * c.inconclusive > splits;
    rows.Set(*c.row, noisy ? CaseReport::INCONCLUSIVE : CaseReport::PASS,
             noisy ? "too noisy to tell in more than 1 comparison in 5" : "");
  }
  Report report = std::move(rows).Finish().report;
  report.set_false_alarm_rate(static_cast<double>(alarms) / static_cast<double>(splits));
  report.add_notes(absl::StrCat("false-alarm rate ", FormatPercent(report.false_alarm_rate()), ": ",
                                alarms, " of ", splits, " random splits of ", count,
                                " unchanged processes failed, with ", side, " a side"));
  report.add_notes("the smallest detectable slowdown is the one that 4 splits in 5 would catch");
  return report;
}

}  // namespace kernelgate::perf_gates
