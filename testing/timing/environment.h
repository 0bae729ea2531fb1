// Describes the device, host and commit on which a measurement was made.

#ifndef KERNELGATE_TESTING_TIMING_ENVIRONMENT_H_
#define KERNELGATE_TESTING_TIMING_ENVIRONMENT_H_

#include <string>

#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::testing {

// The commit is $KERNELGATE_COMMIT, or else the one that this program was built from.
Environment DescribeEnvironment(const runtime::DeviceInfo& device, const std::string& tag);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_ENVIRONMENT_H_
