// The record of what an op checks, as a file that one program hands to another.

#ifndef KERNELGATE_PERF_GATES_CHECKS_RECORD_H_
#define KERNELGATE_PERF_GATES_CHECKS_RECORD_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/checks.pb.h"

namespace kernelgate::perf_gates {

inline constexpr int kChecksVersion = 1;

// The file is a binary proto, since it is mostly samples. Another version is Unimplemented.
absl::StatusOr<OpChecks> ReadChecks(const std::string& path);
absl::Status WriteChecks(const std::string& path, const OpChecks& checks);
// Python writes the record in its JSON form.
absl::StatusOr<OpChecks> ReadChecksJson(const std::string& path);

// A device that the record lacks has no case.
const OpChecks::Device& ChecksOn(const OpChecks& checks, const std::string& device);

bool HasUse(const CaseChecks& checks, int use);

// Gives each of the base's tensors the position of the head's that stands for it, or -1. They are
// matched by name, and those that are left by their order, so either may change.
std::vector<int> MatchTensors(const CaseChecks& base, const CaseChecks& head);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_CHECKS_RECORD_H_
