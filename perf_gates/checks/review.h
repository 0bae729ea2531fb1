// What a pull request takes away from an op's checks.

#ifndef KERNELGATE_PERF_GATES_CHECKS_REVIEW_H_
#define KERNELGATE_PERF_GATES_CHECKS_REVIEW_H_

#include <vector>

#include "kernelgate/perf_gates/proto/checks.pb.h"
#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

// Each kind of weakening is listed once, by its first case, and names no file. The head must have
// been recorded with `--like` the base, so that both had the same inputs.
std::vector<PolicyChange> ListWeakenedChecks(const OpChecks& base, const OpChecks& head);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_CHECKS_REVIEW_H_
