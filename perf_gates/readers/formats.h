// The reader of each other tool's format. docs/formats.md says what each takes from a file.

#ifndef KERNELGATE_PERF_GATES_READERS_FORMATS_H_
#define KERNELGATE_PERF_GATES_READERS_FORMATS_H_

#include "absl/status/statusor.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/perf_gates/readers/json.h"
#include "kernelgate/perf_gates/readers/read_results.h"

namespace kernelgate::perf_gates {

absl::StatusOr<Results> ReadGoogleBenchmark(const Json& root);

bool IsNvbench(const Json& root);
absl::StatusOr<Results> ReadNvbench(const Json& root);

// `text` is the whole file, in which pytest may have named the tests that failed.
absl::StatusOr<Results> ReadPytestBenchmark(const Json& root, StringView text);
absl::StatusOr<Results> ReadPrimbench(const Json& root);
absl::StatusOr<Results> ReadRocprofJson(const Json& processes);

absl::StatusOr<Results> ReadNamedColumns(StringView text, const ReadOptions& options);

// These take decoded text, and find no cases in the output of another tool.
absl::StatusOr<Results> ReadRocblasBench(StringView text);
absl::StatusOr<Results> ReadCkProfiler(StringView text);
absl::StatusOr<Results> ReadMiopenDriver(StringView text);
absl::StatusOr<Results> ReadLlamaBench(StringView text);
absl::StatusOr<Results> ReadTestBackendOps(StringView text);
absl::StatusOr<Results> ReadPrimbenchCsv(StringView text);
absl::StatusOr<Results> ReadRocprofCsv(StringView text);

// Whether a line of Composable Kernel's says that a verification failed.
bool ReportsWrongCkOutput(StringView line);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_FORMATS_H_
