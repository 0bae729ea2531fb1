// The reader of each other tool's format. docs/formats.md says what each takes from a file.

#ifndef KERNELGATE_PERF_GATES_READERS_FORMATS_H_
#define KERNELGATE_PERF_GATES_READERS_FORMATS_H_

#include "absl/status/statusor.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/perf_gates/readers/json.h"

namespace kernelgate::perf_gates {

absl::StatusOr<Results> ReadGoogleBenchmark(const Json& root);

bool IsNvbench(const Json& root);
absl::StatusOr<Results> ReadNvbench(const Json& root);

// These take decoded text, and find no cases in the output of another tool.
absl::StatusOr<Results> ReadRocblasBench(StringView text);
absl::StatusOr<Results> ReadCkProfiler(StringView text);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_FORMATS_H_
