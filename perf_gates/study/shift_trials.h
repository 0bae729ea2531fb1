// Tries the history's search for shifts on a recording, with each process standing for one run.
#ifndef KERNELGATE_PERF_GATES_STUDY_SHIFT_TRIALS_H_
#define KERNELGATE_PERF_GATES_STUDY_SHIFT_TRIALS_H_

#include "kernelgate/perf_gates/study/workloads.h"

namespace kernelgate::perf_gates {

struct ShiftTrials {
  // The share of unchanged histories in which any case's time or tail is said to have shifted.
  double few_runs;     // every stretch of 2 to 7 runs
  double as_recorded;  // every longer stretch
  double shuffled;     // the whole of it, in random orders
  double year_long;    // 365 runs drawn from it
  // The share of slowdowns found, each planted in one case of a shuffled history.
  double step;         // 10%, half way
  double recent_step;  // 20%, three runs from the end
  double creep;        // 15% from the first run to the last
  double last_run;     // 2x in the last run
  double short_step;   // 2x in the last three of six runs
  double most_runs;    // 10x in six of the last ten runs
  double tail;         // 10x in 3 repetitions of 10, in the last three runs
};

ShiftTrials TryShifts(const Recording& recording, int trials);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STUDY_SHIFT_TRIALS_H_
