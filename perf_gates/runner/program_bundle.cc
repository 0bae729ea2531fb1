// A bundle's profiler and benchmarks, as one Program.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/runner/program.h"
#include "kernelgate/perf_gates/verdict/measurements.h"

namespace kernelgate::perf_gates {

bool IsBundle(const std::string& path) { return PathExists(path + "/BUNDLE"); }

std::string BundleOf(const std::string& program) {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::canonical(
      absl::StrContains(program, '/') ? program : "/proc/self/exe", error);
  const std::string folder = path.parent_path().parent_path();
  return !error && IsBundle(folder) ? folder : "";
}

absl::StatusOr<Program> Program::OpenBundle(Words command, const ProgramOptions& options) {
  const std::string bundle = command[0];
  if (SaysWhereResultsAre(command, options.command)) {
    return absl::InvalidArgumentError(
        bundle +
        " is a bundle, which gives its own results: it takes no --trace, --results or columns");
  }
  Words benchmarks = ListDirectory(absl::StrCat(bundle, "/", kBenchmarksFolder)).value_or(Words());
  std::erase_if(benchmarks, IsDirectory);
  command[0] += "/bin/profiler";
  command.insert(command.begin() + 1, "perf");
  Program program;
  if (benchmarks.empty() || PathExists(command[0])) {
    ProgramOptions own = options;
    own.command = {};
    own.may_be_any_command = false;
    KG_ASSIGN_OR_RETURN(program, OpenOne(std::move(command), own));
  }
  for (const std::string& path : benchmarks) {
    KG_ASSIGN_OR_RETURN(Program benchmark,
                        OpenOne({path}, {.timeout = options.timeout, .may_be_any_command = false}));
    KG_RETURN_IF_ERROR(program.AddBenchmark(std::move(benchmark)));
  }
  if (!program.command_.empty()) return program;
  for (const std::string& suite : options.suites) program.suites_[suite] = Plan();
  const auto is_wanted = [&](const Plan::DevicePlan& device) {
    return options.device.empty() ||
           MatchesPattern(options.device, DeviceName(device.environment()));
  };
  if (std::ranges::any_of(program.plan_.devices(), is_wanted)) return program;
  return absl::FailedPreconditionError(
      absl::StrCat("wrong device: no benchmark of ", bundle, " is for ", options.device));
}

absl::Status Program::AddBenchmark(Program benchmark) {
  const Plan::DevicePlan& own = benchmark.plan_.devices(0);
  auto& devices = *plan_.mutable_devices();
  const auto shared = std::ranges::find_if(devices, [&](const Plan::DevicePlan& device) {
    return DeviceName(device.environment()) == DeviceName(own.environment());
  });
  if (shared == devices.end()) {
    *devices.Add() = own;
  } else {
    const std::set<std::string> taken = PlannedCases(*shared);
    for (const std::string& id : PlannedCases(own)) {
      if (!taken.contains(id)) continue;
      return absl::AlreadyExistsError(
          absl::StrCat("the case ", id, " of ", own.ops(0).name(), " is also in another op on ",
                       DeviceName(own.environment()), ": give one of them another name"));
    }
    shared->mutable_ops()->MergeFrom(own.ops());
  }
  foreign_ops_.merge(PlannedOps(own));
  benchmarks_.push_back(std::move(benchmark));
  return absl::OkStatus();
}

void Program::AlignDevices(Program& a, Program& b) {
  for (const auto& [from, to] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    for (const Plan::DevicePlan& device : from->plan_.devices()) {
      const bool only_benchmarks = !from->benchmarks_.empty() &&
                                   std::ranges::includes(from->foreign_ops_, PlannedOps(device));
      if ((only_benchmarks || to->command_.empty()) &&
          FindDevice(to->plan_, DeviceName(device.environment())) == nullptr) {
        *to->plan_.add_devices()->mutable_environment() = device.environment();
      }
    }
  }
}

}  // namespace kernelgate::perf_gates
