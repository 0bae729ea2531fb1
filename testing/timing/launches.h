// Sums up a call's launches for a result file, with the resources of their kernels.

#ifndef KERNELGATE_TESTING_TIMING_LAUNCHES_H_
#define KERNELGATE_TESTING_TIMING_LAUNCHES_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/runtime/launch_log.h"

namespace kernelgate::testing {

// Empty if the runtime cannot describe one of the kernels: a part would mislead. It asks the
// runtime and reads this program's own file, so it is for after the timing.
Launches DescribeLaunches(const std::vector<runtime::SeenLaunch>& seen,
                          const std::string& architecture);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_LAUNCHES_H_
