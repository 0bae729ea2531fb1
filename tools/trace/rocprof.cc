// Runs a program under rocprofv3, and reads its kernel traces.

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/readers/file_limits.h"
#include "kernelgate/tools/trace/injection.h"
#include "kernelgate/tools/trace/tracers.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kTraceSuffix[] = "_kernel_trace.csv";

// ROCm does not put its programs on PATH.
std::string RocprofPath() {
  const char* root = std::getenv("ROCM_PATH");
  const std::string path = absl::StrCat(root == nullptr ? "/opt/rocm" : root, "/bin/rocprofv3");
  return PathExists(path) ? path : "rocprofv3";
}

// rocprofv3 writes nothing for a process that launches no kernel, and it may write a trace while a
// signal ends the process. So only one that lacks both a trace and an orderly end has a gap.
absl::Status CheckEveryProcess(const Injection& injection, const Words& traces) {
  KG_ASSIGN_OR_RETURN(const std::vector<ProcessLog> logs, injection.ReadLogs());
  for (const ProcessLog& log : logs) {
    const auto is_own = [&](const std::string& path) {
      return path.ends_with(absl::StrCat("/", log.pid, kTraceSuffix));
    };
    if (log.is_cut_short && std::ranges::none_of(traces, is_own)) return CutShortError();
  }
  return absl::OkStatus();
}

// Each process writes a file of its own, in a folder that is named after the host.
absl::StatusOr<Results> ReadRocprofFiles(const Injection& injection, const std::string& op) {
  const std::string folder = injection.folder();
  Words paths;
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator entry(folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (entry->path().string().ends_with(kTraceSuffix)) paths.push_back(entry->path());
  }
  if (error) return absl::UnknownError(absl::StrCat(folder, ": ", error.message()));
  KG_RETURN_IF_ERROR(CheckEveryProcess(injection, paths));
  std::ranges::sort(paths);
  std::string table;
  for (const std::string& path : paths) {
    KG_ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kMaxResultFileBytes));
    if (!text.ends_with('\n')) return absl::DataLossError("a trace of rocprofv3 is cut short");
    table.append(text, table.empty() ? 0 : text.find('\n') + 1);
  }
  if (table.empty()) return absl::NotFoundError("rocprofv3 saw the program launch no kernel");
  KG_ASSIGN_OR_RETURN(Results results, ReadResults(table, "rocprofv3's kernel trace"));
  RenameTrace(op, results);
  return results;
}

}  // namespace

absl::StatusOr<CommandRun> TraceWithRocprof(const Words& command, ProcessOptions process,
                                            const std::string& op) {
  // rocprofv3 adds its own library to this list.
  KG_ASSIGN_OR_RETURN(const Injection injection,
                      Injection::Prepare("ROCP_TOOL_LIBRARIES", process));
  const std::string folder = injection.folder();
  // With a fixed name, one process would overwrite another's trace.
  process.environment["ROCPROF_OUTPUT_FILE_NAME"] = std::nullopt;
  KG_ASSIGN_OR_RETURN(ProcessResult result,
                      RunProcess(Concatenate({{RocprofPath(), "--kernel-trace", "--output-format",
                                               "csv", "--output-directory", folder, "--"},
                                              command}),
                                 process));
  return CommandRun{std::move(result), ReadRocprofFiles(injection, op)};
}

}  // namespace kernelgate::perf_gates
