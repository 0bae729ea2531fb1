// Finds where a case's speed changed in a series of runs. docs/history.md gives the method.
#ifndef KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_
#define KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_

#include <vector>

namespace kernelgate::perf_gates {

struct Shift {
  // A suspect is a large slowdown that too few runs have shown to confirm it.
  enum Kind { kStep, kCreep, kSuspect };
  Kind kind;
  // Positions in the series: the last value before the shift, and the first after it.
  int from;
  int to;
  double before;
  double after;
  // Whether the case has also had runs at its old speed since. `after` is that of the slow runs.
  bool intermittent = false;
};

struct ShiftRules {
  double tolerance = 0.05;  // a smaller shift is not reported
  int series_count = 1;     // how many are searched, and share the false-alarm rate
  // A slowdown of this much, or twice it over few runs, is reported without a t test.
  double gross = 0.25;
  // A smaller step is reported only once it has kMinRuns on each side.
  double brief_tolerance = 0;

  // The tail is a third of the calls, so three tolerances in it cost the mean time one. A few bad
  // nights of a machine show in it first.
  ShiftRules ForTail() const { return {3 * tolerance, series_count, 3 * gross, 0.5}; }
};

// So many runs make a new level.
inline constexpr int kShortestLevel = 3;
// A shorter series shows too little of its noise, and has only gross shifts.
inline constexpr int kMinRuns = 8;

// For times, which are positive and noisy. Oldest first, as is the result.
std::vector<Shift> FindShifts(const std::vector<double>& times, const ShiftRules& rules);

// For counts and sizes, of which every change is real. Changes within `slack` add up to creep.
std::vector<Shift> FindExactShifts(const std::vector<double>& counts, double slack = 0);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_
