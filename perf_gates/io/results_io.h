// Results and plans as JSON.

#ifndef KERNELGATE_PERF_GATES_IO_RESULTS_IO_H_
#define KERNELGATE_PERF_GATES_IO_RESULTS_IO_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::perf_gates {

// Names a folder that a gate gives all the measuring processes of one program, so that the later
// ones need not repeat the work of the first.
inline constexpr char kSharedFolderVariable[] = "KERNELGATE_SHARED_FOLDER";

inline constexpr int kResultsVersion = 1;

// Both fill in the version.
std::string ResultsToJson(const Results& results);
absl::Status WriteResults(const std::string& path, const Results& results);

// Takes UTF-8. Skips fields that it does not know, and refuses a missing or newer version.
// Errors do not name a file.
absl::StatusOr<Results> ParseResultsJson(std::string_view json);

absl::Status WritePlan(const std::string& path, const Plan& plan);
absl::StatusOr<Plan> ReadPlan(const std::string& path);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_IO_RESULTS_IO_H_
