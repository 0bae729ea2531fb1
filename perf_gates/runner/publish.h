// Prints a gate's outcome, and leaves it in files.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PUBLISH_H_
#define KERNELGATE_PERF_GATES_RUNNER_PUBLISH_H_

#include <string>

#include "absl/status/status.h"
#include "kernelgate/perf_gates/runner/gate.h"

namespace kernelgate::perf_gates {

// Each may be empty. A file named "-" goes to standard output, in place of the table.
struct Outputs {
  // Gets report.json, report.md, thresholds.patch, and a file per process under base/ and head/.
  std::string folder = "";
  std::string markdown = "";
  std::string junit = "";
  std::string json = "";
  std::string csv = "";
  std::string html = "";
  // Where a reader will find `folder`, if that differs.
  std::string folder_as_shown = "";
};

// To a file, or to standard output if `path` is "-".
absl::Status WriteOutput(const std::string& path, const std::string& text);

// A patch that makes the thresholds, at `folder` in their repository, agree with a run: baselines
// for new, slower and faster cases, and none for missing ones. If it cannot be made, a note says
// why.
std::string SuggestPatch(const ThresholdsLoader& thresholds, const std::string& folder,
                         absl::CivilDay today, GateRun& run);

// For a gate that is about to measure. Should it be killed, an earlier run's verdict must not be
// taken for its own.
void RemoveOldReports(const Outputs& outputs);

// Concludes the report and writes everything. Returns the exit code.
int Publish(GateRun run, const std::string& patch, const Outputs& outputs);

// Prints the error. Unless it is an interrupt, the report files get it too, so that none is left
// over from an earlier run. Returns the exit code.
int PublishError(const absl::Status& error, const Outputs& outputs = {});

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PUBLISH_H_
