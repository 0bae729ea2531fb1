// What the paired gate would say of one unchanged program on one machine.

#ifndef KERNELGATE_PERF_GATES_VERDICT_CALIBRATE_H_
#define KERNELGATE_PERF_GATES_VERDICT_CALIBRATE_H_

#include <cstdint>

#include "kernelgate/perf_gates/verdict/judge.h"

namespace kernelgate::perf_gates {

// Splits the processes at random into two sides of up to `processes` each, many times over. Gives
// the share of splits that fail, and for each case the slowdown that 4 splits in 5 would catch.
// The report is not yet concluded.
Report Calibrate(const Measurements& measurements, int processes, const Rules& rules,
                 uint64_t seed);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_CALIBRATE_H_
