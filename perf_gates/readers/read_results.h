// Reads a result file in any format that docs/formats.md lists, recognised by its content.

#ifndef KERNELGATE_PERF_GATES_READERS_READ_RESULTS_H_
#define KERNELGATE_PERF_GATES_READERS_READ_RESULTS_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::perf_gates {

// Ids are unique and not empty, and every time is finite and positive: a case that failed, or has
// an impossible time, has a status that says so. A file that cannot be read as a whole is an error,
// which names it, and the line where there is one.
absl::StatusOr<Results> ReadResultsFile(const std::string& path);

// The same for a file's bytes. `name` is for messages.
absl::StatusOr<Results> ReadResults(StringView bytes, StringView name);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_READ_RESULTS_H_
