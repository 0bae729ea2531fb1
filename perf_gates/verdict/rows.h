// The part of judging that the paired and the stored gate share.

#ifndef KERNELGATE_PERF_GATES_VERDICT_ROWS_H_
#define KERNELGATE_PERF_GATES_VERDICT_ROWS_H_

#include <optional>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/verdict/judge.h"
#include "kernelgate/perf_gates/verdict/metrics.h"

namespace kernelgate::perf_gates {

// Collects one device's rows. Timed cases are decided together, at the end.
class Rows {
 public:
  Rows(CaseReport::Gate gate, const Measurements& head, const Rules& rules);

  // The row stays where it is until Finish.
  CaseReport& Add(const std::string& id, const std::string& op, const CasePolicy& policy = {});
  void Set(CaseReport& row, CaseReport::Verdict verdict, const std::string& message) const;
  // For a case that has a problem.
  void Reject(CaseReport& row, const CaseMeasurements& head) const;

  // Judges the latest row, which has both sides, by its counts or its times. `comparison` is for
  // times, and gets its values, tolerance and screening here. The stored gate has no `base`.
  void Compare(double time_tolerance, Comparison comparison, const CaseMeasurements* base,
               const CaseMeasurements& head);

  Judgement& judgement() { return judgement_; }
  Judgement Finish() &&;

 private:
  // Comparisons of one quantity, which learn their noise from each other.
  struct Family {
    std::vector<Comparison> comparisons;
    std::vector<Decision> decisions;
  };
  struct PendingMetric {
    MetricChange change;
    size_t index = 0;  // in its family, if it is a time
  };
  struct Pending {
    CaseReport* row;
    CasePolicy policy;
    bool compared = false;
    std::optional<size_t> timed = std::nullopt;  // the index in `times_`
    std::vector<PendingMetric> metrics = {};
  };

  Family& FamilyOf(Metric::Kind kind) { return kind == Metric::TAIL ? tails_ : host_times_; }
  void AddTimedMetric(const MetricChange& change, const CaseMeasurements* base,
                      const CaseMeasurements& head);
  void DecideFamilies();
  bool Leaks(const CaseReport& row) const;
  // These return whether more processes would change nothing.
  bool RecordTime(const Decision& decision, const Comparison& comparison, CaseReport& row) const;
  bool RecordMetric(const PendingMetric& pending, bool time_regressed, CaseReport& row);
  bool RecordLeak(CaseReport& row) const;
  // Why a slowdown that is not confirmed must fail all the same; empty if it need not.
  std::string WhyDoubtFails(const Decision& decision, const Comparison& comparison) const;
  void ApplyExceptions(const Pending& pending) const;

  CaseReport::Gate gate_;
  const Measurements& head_;
  const Rules& rules_;
  Judgement judgement_;
  std::vector<Pending> pending_;
  Family times_;
  Family tails_;
  Family host_times_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_ROWS_H_
