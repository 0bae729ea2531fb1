// The licence texts of what a bundle holds.
#ifndef KERNELGATE_TOOLS_PROJECT_LICENCES_H_
#define KERNELGATE_TOOLS_PROJECT_LICENCES_H_

#include <string>

#include "absl/status/status.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {

// Puts them where an install has them. It says on standard error which it could not find.
absl::Status CopyLicences(const Project::Programs& programs, const std::string& bundle);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_LICENCES_H_
