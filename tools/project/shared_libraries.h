// The shared libraries that a program needs beside it on another host.
#ifndef KERNELGATE_TOOLS_PROJECT_SHARED_LIBRARIES_H_
#define KERNELGATE_TOOLS_PROJECT_SHARED_LIBRARIES_H_

#include <map>
#include <string>

#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

// From the name that a program asks for to the file that it gets.
using Libraries = std::map<std::string, std::string>;

// All but the C library, the GPU's driver and ROCm, which must be the host's own.
absl::StatusOr<Libraries> LibrariesToCarry(const std::string& program);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_SHARED_LIBRARIES_H_
