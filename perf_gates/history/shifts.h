// Finds where a case's speed changed in a series of runs. docs/history.md gives the method.
#ifndef KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_
#define KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_

#include <vector>

namespace kernelgate::perf_gates {

struct Shift {
  enum Kind { kStep, kCreep };
  Kind kind;
  // Positions in the series: the last value before the shift, and the first after it.
  int from;
  int to;
  double before;
  double after;
};

struct ShiftRules {
  double tolerance = 0.05;  // a smaller shift is not reported
  int series_count = 1;     // how many are searched, and share the false-alarm rate
};

// A shorter series shows too little of its noise, and has no shifts.
inline constexpr int kFewestRuns = 8;

// For times, which are positive and noisy. Oldest first, as is the result.
std::vector<Shift> FindShifts(const std::vector<double>& times, const ShiftRules& rules);

// For counts, of which every change is real.
std::vector<Shift> FindExactShifts(const std::vector<double>& counts);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_SHIFTS_H_
