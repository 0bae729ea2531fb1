// The part of judging that the paired and the stored gate share.

#ifndef KERNELGATE_PERF_GATES_VERDICT_ROWS_H_
#define KERNELGATE_PERF_GATES_VERDICT_ROWS_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/verdict/judge.h"

namespace kernelgate::perf_gates {

// Collects one device's rows. Timed cases are decided together, at the end.
class Rows {
 public:
  Rows(CaseReport::Gate gate, const Measurements& head, const Rules& rules);

  // The row stays where it is until Finish.
  CaseReport& Add(const std::string& id, const std::string& op);
  void Set(CaseReport& row, CaseReport::Verdict verdict, const std::string& message) const;

  // Judges a row that has both sides, by its counts or its times. `comparison` is for times, and
  // gets its tolerance and screening here.
  void Compare(CaseReport& row, const CasePolicy& policy, double time_tolerance,
               Comparison comparison);

  Judgement& judgement() { return judgement_; }
  Judgement Finish() &&;

 private:
  struct Timed {
    CaseReport* row;
    CasePolicy policy;
  };

  void ApplyExceptions(CaseReport& row, const CasePolicy& policy) const;
  void Record(const Decision& decision, const Comparison& comparison, CaseReport& row) const;

  CaseReport::Gate gate_;
  const Measurements& head_;
  const Rules& rules_;
  Judgement judgement_;
  std::vector<Timed> timed_;
  std::vector<Comparison> comparisons_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_ROWS_H_
