// Tells whether two builds of a file hold the same code.
#ifndef KERNELGATE_PERF_GATES_DEVICE_CODE_OBJECT_DIGEST_H_
#define KERNELGATE_PERF_GATES_DEVICE_CODE_OBJECT_DIGEST_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

// For an object file or an archive of them, it covers all host and device code and data, but not
// what depends only on where the source is: debug information, the positions that
// std::source_location and the emulator's checks record, the `roots` of source files' paths, and
// the names that device compilers derive from those paths. Any other file counts byte for byte.
// Digests may be compared within one process.
absl::StatusOr<uint64_t> ObjectDigest(std::string_view file, const std::vector<std::string>& roots);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_DEVICE_CODE_OBJECT_DIGEST_H_
