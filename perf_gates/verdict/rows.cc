#include "kernelgate/perf_gates/verdict/rows.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "kernelgate/perf_gates/reports/units.h"
#include "kernelgate/perf_gates/verdict/counts.h"

namespace kernelgate::perf_gates {
namespace {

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

}  // namespace

Rows::Rows(CaseReport::Gate gate, const Measurements& head, const Rules& rules)
    : gate_(gate), head_(head), rules_(rules) {
  *judgement_.report.add_head_environments() = head.environment;
  for (const std::string& error : head.errors) judgement_.report.add_errors(error);
}

CaseReport& Rows::Add(const std::string& id, const std::string& op) {
  CaseReport& row = *judgement_.report.add_cases();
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
  row.set_fails(verdict == CaseReport::REGRESSION || verdict == CaseReport::ERROR ||
                verdict == CaseReport::MISSING || verdict == CaseReport::NO_BASELINE ||
                (verdict == CaseReport::INCONCLUSIVE && rules_.strict) ||
                (verdict == CaseReport::NOT_GATED && rules_.require_thresholds));
  if (!message.empty()) Remark(row, message);
}

void Rows::Compare(CaseReport& row, const CasePolicy& policy, double time_tolerance,
                   Comparison comparison) {
  if (row.base().has_counts() != row.head().has_counts()) {
    Set(row, CaseReport::ERROR, "one side has counts and the other a time");
  } else if (row.head().has_counts()) {
    row.set_tolerance(policy.CountTolerance());
    const CountChange counts =
        CompareCounts(row.base().counts(), row.head().counts(), row.tolerance());
    if (counts.change) row.set_change(*counts.change);
    Set(row, counts.verdict, counts.message);
    ApplyExceptions(row, policy);
  } else if (policy.Quarantined(rules_.today)) {
    row.set_change(row.head().time_ns() / row.base().time_ns() - 1);
    Set(row, CaseReport::QUARANTINED, "");
    ApplyExceptions(row, policy);
  } else {
    row.set_tolerance(time_tolerance);
    comparison.tolerance = std::log1p(time_tolerance);
    comparison.screening = rules_.screening;
    comparisons_.push_back(std::move(comparison));
    timed_.push_back({&row, policy});
  }
}

void Rows::ApplyExceptions(CaseReport& row, const CasePolicy& policy) const {
  if (row.verdict() == CaseReport::ERROR) return;
  const Quarantine& quarantine = policy.entry->quarantine();
  if (policy.Quarantined(rules_.today)) {
    return Set(row, CaseReport::QUARANTINED,
               absl::StrCat("quarantined until ", quarantine.expires(), ": ", quarantine.reason()));
  }
  if (policy.entry->has_quarantine())
    Remark(row, "its quarantine ended on " + quarantine.expires());

  if (!policy.entry->has_waiver()) return;
  const Waiver& waiver = policy.entry->waiver();
  const double limit = waiver.up_to_percent() / 100;
  if (!policy.WaiverHolds(rules_.today))
    return Remark(row, "its waiver expired on " + waiver.expires());
  if (row.verdict() != CaseReport::REGRESSION) return;
  if (waiver.has_up_to_percent() && (!row.has_change() || row.change() > limit)) {
    return Remark(row, "its waiver covers only " + FormatPercent(limit));
  }
  Set(row, CaseReport::WAIVED,
      absl::StrCat("waived until ", waiver.expires(), ": ", waiver.reason()));
}

void Rows::Record(const Decision& decision, const Comparison& comparison, CaseReport& row) const {
  row.set_change(AsFraction(decision.change));
  row.mutable_interval()->set_low(AsFraction(decision.low));
  row.mutable_interval()->set_high(AsFraction(decision.high));
  row.set_smallest_detectable(AsFraction(decision.smallest_detectable));
  const bool stored = comparison.stored.has_value();
  switch (decision.outcome) {
    case Decision::kPass:
      Set(row, CaseReport::PASS, "");
      break;
    case Decision::kSlower:
      Set(row, CaseReport::REGRESSION, "");
      break;
    case Decision::kFaster:
      Set(row, CaseReport::IMPROVED, stored ? "faster than its baseline, which is now stale" : "");
      break;
    case Decision::kInconclusive:
      Set(row, CaseReport::INCONCLUSIVE,
          comparison.head.size() > 1 ? "too noisy to tell"
          : stored                   ? "one process cannot confirm it"
                                     : "");
      break;
  }
  if (const auto& modes = decision.modes) {
    const std::string base = DescribeModes(comparison.base, *modes, *row.mutable_base());
    const std::string head = DescribeModes(comparison.head, *modes, *row.mutable_head());
    Remark(row, absl::StrCat("two modes, ", FormatDuration(std::exp(modes->fast)), " and ",
                             FormatDuration(std::exp(modes->slow)), ": slow in ",
                             stored ? head : absl::StrCat(base, " base and ", head, " head"),
                             " processes"));
  }
}

Judgement Rows::Finish() && {
  const std::vector<Decision> decisions = Decide(comparisons_, rules_.false_alarm_rate);
  bool blind = false;
  for (size_t i = 0; i < decisions.size(); ++i) {
    CaseReport& row = *timed_[i].row;
    Record(decisions[i], comparisons_[i], row);
    ApplyExceptions(row, timed_[i].policy);
    if (!decisions[i].settled) judgement_.unsettled.insert(row.id());
    blind |= !decisions[i].saw_process_noise;
  }
  if (blind) {
    judgement_.report.add_notes(
        "with one process a side, kernelgate cannot see process noise, so it judges conservatively "
        "and only a large slowdown fails; measure three or more processes a side");
  }
  return std::move(judgement_);
}

}  // namespace kernelgate::perf_gates
