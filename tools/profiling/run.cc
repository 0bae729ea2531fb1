#include "kernelgate/tools/profiling/run.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/results_io.h"
#include "kernelgate/testing/environment.h"
#include "kernelgate/testing/meter.h"
#include "kernelgate/tools/profiling/output.h"
#include "kernelgate/tools/profiling/run_flags.h"

namespace kernelgate::profiler {
namespace {

using testing::Case;

absl::StatusOr<std::vector<Case>> CasesFromFlags(const testing::OpSpec& op, const RunFlags& flags) {
  std::vector<std::string> words = flags.parameters;
  if (std::ranges::none_of(words, [](const auto& word) { return word.starts_with("variant="); })) {
    std::vector<std::string> variants = op.variants;
    variants.insert(variants.end(), op.peers.begin(), op.peers.end());
    words.push_back("variant=" + absl::StrJoin(variants, ","));
  }
  return testing::ExpandCases(op, words, flags.cache == "hot" ? Cache::kHot : Cache::kCold);
}

absl::Status Emit(const RunFlags& flags, const Results& results) {
  const std::string text = flags.format == "json"  ? perf_gates::ResultsToJson(results)
                           : flags.format == "csv" ? ResultsToCsv(results)
                                                   : ResultsToTable(results);
  if (flags.out.empty()) {
    std::fputs(text.c_str(), stdout);
    return absl::OkStatus();
  }
  // `bazel run` starts us in another folder than the user's.
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  return WriteFileAtomically(std::filesystem::path(folder != nullptr ? folder : "") / flags.out,
                             text);
}

int ExitCode(const RunFlags& flags, const Results& results) {
  const auto any = [&](CaseResult::Status status) {
    return std::ranges::any_of(results.cases(),
                               [&](const CaseResult& each) { return each.status() == status; });
  };
  int code = any(CaseResult::OK) ? 0 : 2;
  for (const CaseResult& result : results.cases()) {
    if (result.status() == CaseResult::OK) continue;
    if (result.status() != CaseResult::UNSUPPORTED) code = 2;
    // The table gives the reasons itself.
    if (flags.format != "table" || !flags.out.empty()) {
      std::fprintf(stderr, "kernelgate: %s: %s\n", result.id().c_str(), result.message().c_str());
    }
  }
  return any(CaseResult::WRONG) ? 1 : code;
}

absl::StatusOr<int> Run(const RunFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto ops, testing::FindOps(testing::RegisteredOps(), {flags.op}));
  std::vector<Case> cases;
  if (!flags.parameters.empty()) {
    KG_ASSIGN_OR_RETURN(cases, CasesFromFlags(*ops.front(), flags));
  }
  KG_ASSIGN_OR_RETURN(const auto devices, testing::ChooseDevices(flags.device));
  const runtime::DeviceInfo& device = devices.front();
  if (cases.empty()) {
    KG_ASSIGN_OR_RETURN(cases, testing::PerfCases(*ops.front(), device.emulated));
  }
  KG_ASSIGN_OR_RETURN(cases, testing::SelectCases(std::move(cases), flags.globs));

  Results results;
  *results.mutable_environment() = testing::DescribeEnvironment(device, flags.tag);
  for (const Case& each : cases) *results.add_cases() = testing::PlannedResult(each);
  int current = 0;
  const auto keep_results_so_far = [&](const std::string& message) {
    results.mutable_cases(current)->set_status(CaseResult::ERROR);
    results.mutable_cases(current)->set_message(message);
    Emit(flags, results).IgnoreError();
  };
  KG_ASSIGN_OR_RETURN(const auto session,
                      testing::Session::Open(device, testing::DeviceLock::Mode::kExclusive,
                                             flags.session(), keep_results_so_far));
  const testing::Checks checks = flags.verify == "off"   ? testing::Checks::kNone
                                 : flags.verify == "all" ? testing::Checks::kEveryPass
                                                         : testing::Checks::kTimedCalls;
  KG_ASSIGN_OR_RETURN(testing::Meter meter, testing::Meter::Create(*session, checks));
  for (; current < std::ssize(cases); ++current) {
    *results.mutable_cases(current) = meter.Measure(cases[current]);
  }
  results.set_complete(true);
  if (const absl::Status written = Emit(flags, results); !written.ok()) {
    std::fputs(ResultsToTable(results).c_str(), stdout);
    return written;
  }
  return ExitCode(flags, results);
}

}  // namespace

int RunMain(const testing::CommandLine& line) {
  RunFlags flags;
  if (const std::optional<int> code = ParseRunFlags(line, flags)) return *code;
  const absl::StatusOr<int> code = Run(flags);
  return code.ok() ? *code : testing::ReportError(code.status());
}

}  // namespace kernelgate::profiler
