// Records what an op's cases check.

#ifndef KERNELGATE_TOOLS_PROFILING_CHECKS_RECORDER_H_
#define KERNELGATE_TOOLS_PROFILING_CHECKS_RECORDER_H_

#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/checks.pb.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::profiler {

// Every case is recorded on every device, even one that only another kind of device would run.
// `like` is another build's record, whose inputs are used where its cases match; it may be empty.
absl::StatusOr<OpChecks> RecordChecks(const testing::OpSpec& op,
                                      const std::vector<runtime::DeviceInfo>& devices,
                                      testing::Tier tier, const OpChecks& like);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_CHECKS_RECORDER_H_
