// Runs a command that knows nothing of kernelgate, as it is, and collects its results.

#ifndef KERNELGATE_PERF_GATES_RUNNER_ANY_COMMAND_H_
#define KERNELGATE_PERF_GATES_RUNNER_ANY_COMMAND_H_

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/readers/read_results.h"

namespace kernelgate::perf_gates {

// In a command's arguments, this stands for a new file to which the command writes its results.
inline constexpr char kResultsPlaceholder[] = "{results}";

struct CommandRun {
  ProcessResult process;
  // A process that fails may still leave results, which can tell why.
  absl::StatusOr<Results> results;
};

// Empty if nothing went wrong.
std::string FailureOf(const CommandRun& run);

// Runs a command, and gives its kernels as the cases of `op`.
using Tracer = std::function<absl::StatusOr<CommandRun>(
    const Words& command, ProcessOptions process, const std::string& op)>;

// Keeps other gates off the devices of a process, for as long as what it returns is held.
using DeviceLocker = std::function<absl::StatusOr<std::shared_ptr<void>>(ProcessOptions& process)>;

struct CommandOptions {
  // The file that it writes, from its folder. If empty or "-", its standard output is read.
  std::string results = "";
  ReadOptions read = {};
  Tracer tracer = nullptr;
  DeviceLocker lock_devices = nullptr;
  // The op of all its cases; see OpOfCommand.
  std::string op = "";
  // Where it runs, if not in our folder.
  std::string directory = "";
  decltype(ProcessOptions::environment) environment = {};
};

// The folder and the environment that the options ask for.
ProcessOptions ProcessOf(const CommandOptions& options, absl::Duration timeout);

// Whether the options or the arguments say where the results are, so that nothing need be tried.
bool SaysWhereResultsAre(const Words& command, const CommandOptions& options);

// The options' op; or else the program's name, or for an interpreter that of its script or module.
std::string OpOfCommand(const Words& command, const CommandOptions& options);

// For the results of a command that failed: nothing tells which of its cases that has spoilt.
void FailMeasuredCases(const std::string& why, Results& results);

// An error means that it could not be started. Nothing from an earlier run is ever read.
absl::StatusOr<CommandRun> RunAnyCommand(Words command, const CommandOptions& options,
                                         absl::Duration timeout);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_ANY_COMMAND_H_
