// Runs a program under CUPTI, and turns the launches that it logs into results.

#include <algorithm>
#include <cstdlib>
#include <iterator>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/tools/injection/log.h"
#include "kernelgate/tools/trace/injection.h"
#include "kernelgate/tools/trace/tracers.h"

namespace kernelgate::perf_gates {
namespace {

// Empty if there is none, which leaves the search to the dynamic loader.
std::string CuptiOfToolkit() {
  const char* home = std::getenv("CUDA_HOME");
  for (const char* folder : {"/extras/CUPTI/lib64", "/lib64", "/lib"}) {
    const std::string path =
        absl::StrCat(home == nullptr ? "/usr/local/cuda" : home, folder, "/libcupti.so");
    if (PathExists(path)) return path;
  }
  return "";
}

absl::StatusOr<Results> ReadCuptiLogs(const Injection& injection, const std::string& op) {
  KG_ASSIGN_OR_RETURN(std::vector<ProcessLog> logs, injection.ReadLogs());
  if (logs.empty()) {
    return absl::NotFoundError(
        "no process loaded the tracer: the program does not use CUDA, clears its environment, or "
        "may not run code from TMPDIR");
  }
  TimedLaunches timed;
  for (ProcessLog& log : logs) {
    if (log.is_cut_short) return CutShortError();
    std::ranges::move(log.launches, std::back_inserter(timed));
  }
  std::ranges::stable_sort(timed, {}, &TimedLaunches::value_type::first);
  std::vector<KernelLaunch> launches;
  launches.reserve(timed.size());
  for (auto& [start, launch] : timed) launches.push_back(std::move(launch));
  NameKernels(launches);
  return ResultsOfLaunches(launches, op);
}

}  // namespace

absl::StatusOr<CommandRun> TraceWithCupti(const Words& command, ProcessOptions process,
                                          const std::string& op) {
  KG_ASSIGN_OR_RETURN(const Injection injection,
                      Injection::Prepare("CUDA_INJECTION64_PATH", process));
  if (const std::string found = CuptiOfToolkit();
      std::getenv(injection::kCuptiVariable) == nullptr && !found.empty()) {
    process.environment[injection::kCuptiVariable] = found;
  }
  KG_ASSIGN_OR_RETURN(ProcessResult result, RunProcess(command, process));
  return CommandRun{std::move(result), ReadCuptiLogs(injection, op)};
}

}  // namespace kernelgate::perf_gates
