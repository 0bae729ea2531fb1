// Sums up a call's launches for a result file, with the resources of their kernels.

#ifndef KERNELGATE_TESTING_TIMING_LAUNCHES_H_
#define KERNELGATE_TESTING_TIMING_LAUNCHES_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/runtime/launch_log.h"

namespace kernelgate::testing {

using KernelDescriber =
    std::function<std::optional<runtime::KernelFacts>(const runtime::SeenLaunch&)>;

// The result is empty if the runtime cannot describe one of the kernels, since a partial list would
// mislead. This queries the runtime and reads the program's own file, so call it after the timing.
Launches DescribeLaunches(const std::vector<runtime::SeenLaunch>& seen,
                          const std::string& architecture,
                          const KernelDescriber& describe = runtime::DescribeKernel);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_LAUNCHES_H_
