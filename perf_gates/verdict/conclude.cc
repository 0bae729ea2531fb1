#include "kernelgate/perf_gates/verdict/conclude.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/perf_gates/verdict/metrics.h"

namespace kernelgate::perf_gates {
namespace {

using Totals = Report::Totals;

struct Kind {
  CaseReport::Verdict verdict;
  void (Totals::*set_total)(int32_t);
};

constexpr Kind kWorstFirst[] = {
    {CaseReport::WRONG, &Totals::set_wrong},
    {CaseReport::REGRESSION, &Totals::set_regressions},
    {CaseReport::ERROR, &Totals::set_errors},
    {CaseReport::MISSING, &Totals::set_missing},
    {CaseReport::NO_BASELINE, &Totals::set_no_baseline},
    {CaseReport::WAIVED, &Totals::set_waived},
    {CaseReport::INCONCLUSIVE, &Totals::set_inconclusive},
    {CaseReport::QUARANTINED, &Totals::set_quarantined},
    {CaseReport::IMPROVED, &Totals::set_improved},
    {CaseReport::REMOVED, &Totals::set_removed},
    {CaseReport::ADDED, &Totals::set_added},
    {CaseReport::NOT_GATED, &Totals::set_not_gated},
    {CaseReport::UNSUPPORTED, &Totals::set_unsupported},
    {CaseReport::PASS, &Totals::set_passed},
};

auto SortKey(const CaseReport& row) {
  const Kind* kind = std::ranges::find(kWorstFirst, row.verdict(), &Kind::verdict);
  return std::make_tuple(!row.fails(), kind, -WorstChange(row), std::string_view(row.id()),
                         std::string_view(row.device()), row.gate());
}

template <typename T, typename Key>
void DropRepeats(google::protobuf::RepeatedPtrField<T>& values, Key key) {
  std::set<std::string> seen;
  values.erase(std::remove_if(values.begin(), values.end(),
                              [&](const T& value) { return !seen.insert(key(value)).second; }),
               values.end());
}

bool WasCompared(const CaseReport& row) {
  constexpr CaseReport::Verdict kCompared[] = {CaseReport::PASS, CaseReport::IMPROVED,
                                               CaseReport::INCONCLUSIVE, CaseReport::WAIVED};
  return row.gate() != CaseReport::CORRECTNESS && std::ranges::count(kCompared, row.verdict()) > 0;
}

const char* WhyNothingWasCompared(const Report::Totals& totals) {
  if (totals.cases() == 0) return "there is no case to judge";
  if (totals.not_gated() > 0) {
    return "nothing was compared, as this device has no baselines; check its "
           "name, or record them";
  }
  return "nothing was compared: every case was skipped, unsupported, added or removed";
}

// Needs the totals.
Report::Verdict VerdictOn(Report& report, bool may_be_empty) {
  const Totals& totals = report.totals();
  if (totals.wrong() > 0) return Report::WRONG;
  if (totals.regressions() > 0) return Report::REGRESSION;
  if (totals.failing() > 0 || !report.errors().empty()) return Report::COULD_NOT_JUDGE;
  // An op whose built code is the base's has been compared, though it was not timed.
  if (std::ranges::any_of(report.cases(), WasCompared) || !report.skipped_ops().empty()) {
    return Report::PASS;
  }
  // A shard leaves this question to the merged report, and a quarantine is a choice not to judge.
  if (may_be_empty || report.has_shard() || totals.quarantined() > 0) return Report::NOT_GATED;
  report.add_errors(WhyNothingWasCompared(totals));
  return Report::COULD_NOT_JUDGE;
}

}  // namespace

void Conclude(Report& report, bool may_be_empty) {
  auto& cases = *report.mutable_cases();
  std::sort(cases.pointer_begin(), cases.pointer_end(),
            [](const CaseReport* a, const CaseReport* b) { return SortKey(*a) < SortKey(*b); });
  if (report.has_shard()) report.mutable_shard()->set_may_compare_nothing(may_be_empty);
  const auto device = [](const Environment& environment) { return environment.device().key(); };
  DropRepeats(*report.mutable_notes(), std::identity());
  DropRepeats(*report.mutable_skipped_ops(), std::identity());
  DropRepeats(*report.mutable_errors(), std::identity());
  DropRepeats(*report.mutable_base_environments(), device);
  DropRepeats(*report.mutable_head_environments(), device);

  const auto count = [&](auto predicate) {
    return static_cast<int32_t>(std::count_if(cases.begin(), cases.end(), predicate));
  };
  Totals& totals = *report.mutable_totals();
  totals.set_cases(cases.size());
  totals.set_failing(count([](const CaseReport& row) { return row.fails(); }));
  for (const Kind& kind : kWorstFirst) {
    (totals.*kind.set_total)(count([&](const auto& row) { return row.verdict() == kind.verdict; }));
  }
  report.set_kernelgate_report_version(kReportVersion);
  report.set_verdict(VerdictOn(report, may_be_empty));
}

ExitCode ExitCodeOf(const Report& report) {
  switch (report.verdict()) {
    case Report::PASS:
    case Report::NOT_GATED:
      return kExitPass;
    case Report::REGRESSION:
    case Report::WRONG:
      return kExitFail;
    default:
      return kExitCouldNotJudge;
  }
}

}  // namespace kernelgate::perf_gates
