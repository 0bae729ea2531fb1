#include "kernelgate/perf_gates/verdict/rows.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/units.h"
#include "kernelgate/perf_gates/verdict/counts.h"
#include "kernelgate/perf_gates/verdict/trace.h"

namespace kernelgate::perf_gates {
namespace {

// The share of the false-alarm rate that the tails get, and the host times too.
constexpr double kRateShareOfMetric = 0.1;
// A hint of how host times scatter, for where one process cannot show it.
constexpr double kHostNoise = 0.1;
// A process on a core that it shares takes about this much longer over every launch.
constexpr double kHostModeGap = 0.6;
// Memory is nearly exact, but an op may tune itself, and other programs move the free memory.
constexpr int kProcessesToConfirmMemory = 3;

void Remark(CaseReport& row, const std::string& remark) {
  row.set_message(row.message().empty() ? remark : absl::StrCat(row.message(), "; ", remark));
}

// Capped, as an interval from two wild values can overflow.
double AsFraction(double logarithm) { return std::expm1(std::min(logarithm, 100.0)); }

// Records the side's two speeds if it has both, and says how often it was slow.
std::string DescribeModes(const std::vector<double>& values, const Modes& modes, Measured& side) {
  std::vector<double> fast, slow;
  for (const double value : values) (value > modes.boundary ? slow : fast).push_back(value);
  if (!fast.empty() && !slow.empty()) {
    side.add_modes_ns(std::exp(Mean(fast)));
    side.add_modes_ns(std::exp(Mean(slow)));
  }
  return absl::StrCat(slow.size(), " of ", values.size());
}

// For a CaseReport or a Metric.
template <class Message>
void SetChange(const Decision& decision, Message& message) {
  message.set_change(AsFraction(decision.change));
  message.mutable_interval()->set_low(AsFraction(decision.low));
  message.mutable_interval()->set_high(AsFraction(decision.high));
}

CaseReport::Verdict VerdictOf(Decision::Outcome outcome) {
  if (outcome == Decision::kPass) return CaseReport::PASS;
  if (outcome == Decision::kInconclusive) return CaseReport::INCONCLUSIVE;
  return outcome == Decision::kSlower ? CaseReport::REGRESSION : CaseReport::IMPROVED;
}

bool ConfirmsMemory(const Measured& head) {
  return head.has_counts() || head.samples_ns_size() >= kProcessesToConfirmMemory;
}

}  // namespace

Rows::Rows(CaseReport::Gate gate, const Measurements& head, const Rules& rules)
    : gate_(gate), head_(head), rules_(rules) {
  *judgement_.report.add_head_environments() = head.environment;
  for (const std::string& error : head.errors) judgement_.report.add_errors(error);
}

CaseReport& Rows::Add(const std::string& id, const std::string& op, const CasePolicy& policy) {
  CaseReport& row = *judgement_.report.add_cases();
  pending_.push_back({&row, policy});
  row.set_id(id);
  row.set_op(op);
  row.set_device(DeviceName(head_.environment));
  row.set_gate(gate_);
  if (const auto found = head_.cases.find(id); found != head_.cases.end()) {
    *row.mutable_head() = Describe(found->second);
    if (const int throttled = found->second.throttled_samples; throttled > 0) {
      Remark(row, absl::StrCat("the device was throttled during ", throttled, " samples"));
    }
  }
  return row;
}

void Rows::Set(CaseReport& row, CaseReport::Verdict verdict, const std::string& message) const {
  row.set_verdict(verdict);
  row.set_fails(verdict == CaseReport::WRONG || verdict == CaseReport::REGRESSION ||
                verdict == CaseReport::ERROR || verdict == CaseReport::MISSING ||
                verdict == CaseReport::NO_BASELINE ||
                (verdict == CaseReport::INCONCLUSIVE && rules_.strict) ||
                (verdict == CaseReport::NOT_GATED && rules_.require_thresholds));
  if (!message.empty()) Remark(row, message);
}

void Rows::Reject(CaseReport& row, const CaseMeasurements& head) const {
  Set(row, head.wrong ? CaseReport::WRONG : CaseReport::ERROR, head.problem);
}

void Rows::Compare(double time_tolerance, Comparison comparison, const CaseMeasurements* base,
                   const CaseMeasurements& head) {
  Pending& pending = pending_.back();
  CaseReport& row = *pending.row;
  if (row.base().has_counts() != row.head().has_counts()) {
    return Set(row, CaseReport::ERROR, "one side has counts and the other a time");
  }
  pending.compared = true;
  if (row.head().has_counts()) {
    row.set_tolerance(pending.policy.CountTolerance());
    const CountChange counts =
        CompareCounts(row.base().counts(), row.head().counts(), row.tolerance());
    if (counts.change) row.set_change(*counts.change);
    Set(row, counts.verdict, counts.message);
    if (counts.verdict == CaseReport::ERROR) return;
  } else if (pending.policy.Quarantined(rules_.today)) {
    row.set_change(row.head().time_ns() / row.base().time_ns() - 1);
    return Set(row, CaseReport::QUARANTINED, "");
  } else {
    time_tolerance = ResolvableTolerance(head, row.base().time_ns(), time_tolerance);
    row.set_tolerance(time_tolerance);
    comparison.tolerance = std::log1p(time_tolerance);
    comparison.screening = rules_.screening;
    comparison.usual_mode_gap = UsualModeGap(row.base().time_ns(), comparison.noise_hint);
    if (base != nullptr) comparison.base = Logarithms(base->times_ns);
    comparison.head = Logarithms(head.times_ns);
    pending.timed = times_.comparisons.size();
    times_.comparisons.push_back(std::move(comparison));
  }
  for (const MetricChange& change :
       CompareMetrics(row.base(), row.head(), row.tolerance(), gate_)) {
    if (change.kind == Metric::MEMORY) {
      pending.metrics.push_back({change});
    } else if (pending.timed) {
      AddTimedMetric(change, base, head);
    }
  }
}

void Rows::AddTimedMetric(const MetricChange& change, const CaseMeasurements* base,
                          const CaseMeasurements& head) {
  Pending& pending = pending_.back();
  const bool tail = change.kind == Metric::TAIL;
  // Single iterations scatter more than their medians do.
  if (tail && base != nullptr && base->tails_are_measured != head.tails_are_measured) return;
  const auto values = tail ? &CaseMeasurements::tails_ns : &CaseMeasurements::host_times_ns;
  // It is paired and screened as the typical time is.
  Comparison comparison = times_.comparisons.back();
  comparison.head = Logarithms(head.*values);
  if (base != nullptr) {
    comparison.base = Logarithms(base->*values);
  } else {
    comparison.stored = Summary{.center = std::log(change.before)};
  }
  comparison.tolerance = std::log1p(change.allowed / change.before);
  comparison.gross_slowdown = change.gross / change.before;
  if (!tail) {
    comparison.noise_hint = kHostNoise;
    comparison.usual_mode_gap = kHostModeGap;
  }
  Family& family = FamilyOf(change.kind);
  pending.metrics.push_back({change, family.comparisons.size()});
  family.comparisons.push_back(std::move(comparison));
}

void Rows::DecideFamilies() {
  double rate = rules_.false_alarm_rate;
  for (Family* family : {&tails_, &host_times_}) {
    if (family->comparisons.empty()) continue;
    family->decisions = Decide(family->comparisons, kRateShareOfMetric * rules_.false_alarm_rate);
    rate -= kRateShareOfMetric * rules_.false_alarm_rate;
  }
  times_.decisions = Decide(times_.comparisons, rate);
}

std::string Rows::WhyDoubtFails(const Decision& decision, const Comparison& comparison) const {
  const bool suspect = decision.outcome != Decision::kPass && decision.high > comparison.tolerance;
  if (rules_.out_of_time && suspect && !decision.settled) {
    return "--budget ran out before it was settled";
  }
  if (!decision.gross || decision.outcome == Decision::kSlower) return "";
  const size_t count = comparison.head.size();
  return absl::StrCat(count, count == 1 ? " process" : " processes",
                      " cannot confirm it, but it is too much slower to pass");
}

bool Rows::RecordTime(const Decision& decision, const Comparison& comparison,
                      CaseReport& row) const {
  SetChange(decision, row);
  row.set_smallest_detectable(AsFraction(decision.smallest_detectable));
  const bool stored = comparison.stored.has_value();
  if (const std::string why = WhyDoubtFails(decision, comparison); !why.empty()) {
    Set(row, CaseReport::INCONCLUSIVE, why);
    row.set_fails(true);
  } else if (decision.outcome == Decision::kInconclusive) {
    Set(row, CaseReport::INCONCLUSIVE,
        comparison.head.size() > 1 ? "too noisy to tell, or too few processes"
        : stored                   ? "one process cannot confirm it"
                                   : "");
  } else {
    const bool stale = stored && decision.outcome == Decision::kFaster;
    Set(row, VerdictOf(decision.outcome),
        stale ? "faster than its baseline, which is now stale" : "");
  }
  if (const auto& modes = decision.modes) {
    const std::string base = DescribeModes(comparison.base, *modes, *row.mutable_base());
    const std::string head = DescribeModes(comparison.head, *modes, *row.mutable_head());
    Remark(row, absl::StrCat("two modes, ", FormatDuration(std::exp(modes->fast)), " and ",
                             FormatDuration(std::exp(modes->slow)), ": slow in ",
                             stored ? head : absl::StrCat(base, " base and ", head, " head"),
                             " processes"));
  }
  return decision.settled;
}

// A metric leaves the row alone unless it measures beyond its tolerance. Its noise alone is no
// reason to measure again, as tails and host times are never as steady as the typical time.
bool Rows::RecordMetric(const PendingMetric& pending, bool time_regressed, CaseReport& row) {
  const MetricChange& change = pending.change;
  Metric& metric = *row.add_metrics();
  metric.set_kind(change.kind);
  if (change.before > 0) metric.set_tolerance(change.allowed / change.before);
  bool settled = true;
  std::string doubt;
  if (change.kind == Metric::MEMORY) {
    if (change.before > 0) metric.set_change(change.after / change.before - 1);
    if (change.after == change.before) metric.set_change(0);
    metric.set_verdict(change.Worse()    ? CaseReport::REGRESSION
                       : change.Better() ? CaseReport::IMPROVED
                                         : CaseReport::PASS);
    settled = !change.Worse() || ConfirmsMemory(row.head());
  } else {
    const Family& family = FamilyOf(change.kind);
    const Decision& decision = family.decisions[pending.index];
    const Comparison& comparison = family.comparisons[pending.index];
    SetChange(decision, metric);
    if (decision.change <= comparison.tolerance) {
      metric.set_verdict(decision.outcome == Decision::kFaster ? CaseReport::IMPROVED
                                                               : CaseReport::PASS);
    } else {
      doubt = WhyDoubtFails(decision, comparison);
      metric.set_verdict(doubt.empty() ? VerdictOf(decision.outcome) : CaseReport::INCONCLUSIVE);
      settled = decision.settled;
    }
    // A slower kernel has a slower tail, which needs no mention.
    if (change.kind == Metric::TAIL && time_regressed) return true;
  }
  if (metric.verdict() == CaseReport::REGRESSION) Set(row, CaseReport::REGRESSION, change.Text());
  if (metric.verdict() == CaseReport::INCONCLUSIVE && row.verdict() != CaseReport::REGRESSION) {
    const bool fails = row.fails() || !doubt.empty();
    Set(row, CaseReport::INCONCLUSIVE,
        absl::StrCat(change.Text(), ": ", doubt.empty() ? "too noisy to tell" : doubt));
    if (fails) row.set_fails(true);
  }
  return settled;
}

bool Rows::Leaks(const CaseReport& row) const {
  return row.head().memory().leaked_bytes_per_call() > 0 &&
         !(rules_.forgive_old_leak && row.base().memory().leaked_bytes_per_call() > 0);
}

// A leak needs no base to be wrong.
bool Rows::RecordLeak(CaseReport& row) const {
  Metric& metric = *row.add_metrics();
  metric.set_kind(Metric::LEAK);
  metric.set_verdict(CaseReport::REGRESSION);
  Set(row, CaseReport::REGRESSION,
      absl::StrCat("it leaks ", FormatBytes(row.head().memory().leaked_bytes_per_call()),
                   " of device memory on each call"));
  return ConfirmsMemory(row.head());
}

void Rows::ApplyExceptions(const Pending& pending) const {
  CaseReport& row = *pending.row;
  const CasePolicy& policy = pending.policy;
  if (row.verdict() == CaseReport::ERROR || !(pending.compared || Leaks(row))) return;
  const Quarantine& quarantine = policy.entry->quarantine();
  if (!policy.Quarantined(rules_.today)) {
    if (policy.entry->has_quarantine())
      Remark(row, "its quarantine ended on " + quarantine.expires());
  } else if (!Leaks(row)) {
    return Set(row, CaseReport::QUARANTINED,
               absl::StrCat("quarantined until ", quarantine.expires(), ": ", quarantine.reason()));
  }

  if (!policy.entry->has_waiver()) return;
  const Waiver& waiver = policy.entry->waiver();
  const double limit = waiver.up_to_percent() / 100;
  if (!policy.WaiverHolds(rules_.today))
    return Remark(row, "its waiver expired on " + waiver.expires());
  if (!row.fails() || WorstChange(row) <= 0) return;
  if (waiver.has_up_to_percent() && WorstChange(row) > limit) {
    return Remark(row, "its waiver covers only " + FormatPercent(limit));
  }
  Set(row, CaseReport::WAIVED,
      absl::StrCat("waived until ", waiver.expires(), ": ", waiver.reason()));
}

Judgement Rows::Finish() && {
  DecideFamilies();
  for (const Pending& pending : pending_) {
    CaseReport& row = *pending.row;
    bool settled = true;
    if (const std::optional<size_t> i = pending.timed) {
      settled = RecordTime(times_.decisions[*i], times_.comparisons[*i], row);
    }
    const bool time_regressed = row.verdict() == CaseReport::REGRESSION;
    for (const PendingMetric& metric : pending.metrics) {
      settled &= RecordMetric(metric, time_regressed, row);
    }
    if (Leaks(row)) settled &= RecordLeak(row);
    ApplyExceptions(pending);
    if (!settled) judgement_.unsettled.insert(row.id());
  }
  if (!std::ranges::all_of(times_.decisions, &Decision::saw_process_noise)) {
    judgement_.report.add_notes(
        "with one process a side, kernelgate cannot see process noise, so it judges conservatively "
        "and only a large slowdown fails; measure three or more processes a side");
  }
  return std::move(judgement_);
}

}  // namespace kernelgate::perf_gates
