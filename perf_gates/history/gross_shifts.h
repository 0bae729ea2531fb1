// Finds the large slowdowns that a fit of levels and slopes misses: those among few runs, noisy
// runs or many cases, and those that only some runs show, which a fit takes for noise.
#ifndef KERNELGATE_PERF_GATES_HISTORY_GROSS_SHIFTS_H_
#define KERNELGATE_PERF_GATES_HISTORY_GROSS_SHIFTS_H_

#include <vector>

#include "kernelgate/perf_gates/history/shifts.h"

namespace kernelgate::perf_gates {

// Adds to the fit's `shifts` each gross slowdown that still holds, and that they do not explain.
std::vector<Shift> WithGrossShifts(const std::vector<double>& times, const ShiftRules& rules,
                                   std::vector<Shift> shifts);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_GROSS_SHIFTS_H_
