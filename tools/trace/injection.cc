#include "kernelgate/tools/trace/injection.h"

#include <filesystem>
#include <fstream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/tools/injection/log.h"

namespace kernelgate::perf_gates {
namespace {

absl::Status AddLoggedLaunch(StringView line, TimedLaunches& launches) {
  constexpr int kNumbers = 11;
  const std::vector<absl::string_view> fields =
      absl::StrSplit(line, absl::MaxSplits(' ', kNumbers));
  uint64_t n[kNumbers] = {};
  for (int i = 0; i < kNumbers; ++i) {
    if (fields.size() <= kNumbers || !absl::SimpleAtoi(fields[i], &n[i]))
      return absl::DataLossError("the trace is damaged");
  }
  const uint64_t start = n[0], end = n[1];
  if (start == 0 || end < start) {
    return absl::DataLossError(absl::StrCat(
        "CUPTI has no time for ", fields.back(),
        ": it crashed, was still running when the program exited, or left CUPTI no device memory"));
  }
  launches.emplace_back(start, KernelLaunch{.name = std::string(fields.back()),
                                            .grid = {n[2], n[3], n[4]},
                                            .block = {n[5], n[6], n[7]},
                                            .registers = static_cast<uint32_t>(n[8]),
                                            .shared_bytes = static_cast<uint32_t>(n[9]),
                                            .scratch_bytes = static_cast<uint32_t>(n[10]),
                                            .nanoseconds = static_cast<double>(end - start)});
  return absl::OkStatus();
}

absl::StatusOr<ProcessLog> ReadProcessLog(const std::string& path) {
  std::ifstream file(path);
  if (!file) return absl::DataLossError("cannot read " + path);
  const std::string name = std::filesystem::path(path).filename();
  ProcessLog log = {.pid = name.substr(0, name.find('-'))};
  bool busy = false, ended = false;
  for (std::string text; std::getline(file, text);) {
    absl::string_view line = text;
    if (absl::ConsumePrefix(&line, "error ")) return absl::DataLossError(line);
    if (absl::ConsumePrefix(&line, "launch "))
      KG_RETURN_IF_ERROR(AddLoggedLaunch(line, log.launches));
    (text == "end" ? ended : busy) = true;
  }
  log.is_cut_short = busy && !ended;
  return log;
}

}  // namespace

absl::StatusOr<Injection> Injection::Prepare(const char* variable, ProcessOptions& process) {
  KG_ASSIGN_OR_RETURN(TemporaryDirectory scratch, TemporaryDirectory::Create());
  Injection made(std::move(scratch));
  // The library's own search path has ../lib, which must not be a folder that others can write.
  const std::string library = made.folder() + "/lib/libkernelgate_injection.so";
  KG_RETURN_IF_ERROR(WriteFileAtomically(library, injection::Library(), Survives::kCrash));
  const std::string logs = made.folder() + "/logs";
  std::error_code error;
  std::filesystem::create_directory(logs, error);
  process.environment[variable] = library;
  process.environment[injection::kFolderVariable] = logs;
  return made;
}

std::string Injection::folder() const {
  std::error_code error;
  return std::filesystem::absolute(scratch_.path(), error);
}

absl::StatusOr<std::vector<ProcessLog>> Injection::ReadLogs() const {
  KG_ASSIGN_OR_RETURN(const Words paths, ListDirectory(folder() + "/logs"));
  std::vector<ProcessLog> logs;
  for (const std::string& path : paths) {
    KG_ASSIGN_OR_RETURN(logs.emplace_back(), ReadProcessLog(path));
  }
  return logs;
}

absl::Status CutShortError() {
  return absl::DataLossError(
      "a process that used the GPU did not write all its records: it was killed, is still running, "
      "or left through _exit, as a forked worker of Python's multiprocessing does");
}

}  // namespace kernelgate::perf_gates
