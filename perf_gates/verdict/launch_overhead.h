// A GPU's cost for each launch differs from one process to the next, by about 0.2 us on an H100.
// That is a tenth of a short kernel's time, and the harness measures it with a kernel of its own,
// so it can be taken out as a control variate.

#ifndef KERNELGATE_PERF_GATES_VERDICT_LAUNCH_OVERHEAD_H_
#define KERNELGATE_PERF_GATES_VERDICT_LAUNCH_OVERHEAD_H_

#include <optional>
#include <utility>

#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {

// Both sides, with the times that they would have had if every process had the mean overhead. Empty
// if some process did not measure it, or if that makes the sides no steadier.
std::optional<std::pair<CaseMeasurements, CaseMeasurements>> AtEqualLaunchOverhead(
    const CaseMeasurements& base, const CaseMeasurements& head);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_LAUNCH_OVERHEAD_H_
