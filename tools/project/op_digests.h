// Sums up the built code that timing each op runs, so that two commits' builds can be compared.
#ifndef KERNELGATE_TOOLS_PROJECT_OP_DIGESTS_H_
#define KERNELGATE_TOOLS_PROJECT_OP_DIGESTS_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {

using OpDigests = std::map<std::string, std::string>;

// An op's covers all that is linked into the profiler, with the flags and shared libraries, but
// for the files that only other ops' perf tests link. Follows the project's Build.
absl::StatusOr<OpDigests> DigestOps(const Project& project, const std::string& profiler);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_OP_DIGESTS_H_
