#include "kernelgate/perf_gates/runner/advice.h"

#include <filesystem>

#include "absl/strings/str_replace.h"
#include "kernelgate/common/text.h"

namespace kernelgate::perf_gates {
namespace {

std::string Join(std::initializer_list<Words> parts) { return ShellJoin(Concatenate(parts)); }

std::string CaseFlag(const CaseReport& row) {
  return "--case=" +
         absl::StrReplaceAll(row.id(), {{"\\", "\\\\"}, {"*", "\\*"}, {"?", "\\?"}, {"[", "\\["}});
}

Words DeviceFlag(const CaseReport& row) {
  return row.device().empty() ? Words() : Words{"--device=" + row.device()};
}

Words MeasuringDeviceFlag(const Advice& advice, const CaseReport& row) {
  return advice.benchmarks.contains(row.op()) ? Words() : DeviceFlag(row);
}

Words ForKernelgate(Words bazel_flags) {
  for (std::string& flag : bazel_flags) {
    if (!flag.starts_with("--config=")) flag.insert(0, "--bazel-flag=");
  }
  return bazel_flags;
}

std::string Reproduce(const Advice& advice, const CaseReport& row, bool full_only) {
  Words which = {CaseFlag(row)};
  if (full_only) which.emplace_back("--tier=full");
  if (row.gate() == CaseReport::PAIRED) return Join({advice.paired, which, advice.paired_end});
  if (const auto test = advice.perf_tests.find(row.op()); test != advice.perf_tests.end()) {
    for (std::string& flag : which) flag.insert(0, "--test_arg=");
    return Join({advice.bazel, {"test"}, advice.bazel_flags, {test->second}, which});
  }
  if (advice.source.empty()) return "";
  return Join({advice.kernelgate,
               {"check"},
               which,
               MeasuringDeviceFlag(advice, row),
               advice.thresholds,
               advice.source});
}

std::string Mend(const Advice& advice, const CaseReport& row) {
  const auto test = advice.perf_tests.find(row.op());
  const bool built = test != advice.perf_tests.end();
  const auto update = [&](const Words& flags) -> std::string {
    if (!built && advice.source.empty()) return "";
    // One command serves all the emulated devices, and every case that lacks a baseline.
    return Join({advice.kernelgate,
                 {"baseline", "update"},
                 flags,
                 row.device().starts_with("emu-") || row.device().starts_with("sim-")
                     ? Words()
                     : MeasuringDeviceFlag(advice, row),
                 advice.thresholds,
                 built ? ForKernelgate(advice.bazel_flags) : Words(),
                 built ? Words{test->second} : advice.source});
  };
  if (row.verdict() == CaseReport::REGRESSION) {
    // No baseline makes a leak pass.
    if (row.head().memory().leaked_bytes_per_call() > 0) return "";
    return update({CaseFlag(row), std::string("--reason=") + kReasonToFillIn});
  }
  if (row.gate() != CaseReport::STORED) return "";
  switch (row.verdict()) {
    case CaseReport::IMPROVED:
      return update({CaseFlag(row)});
    case CaseReport::NO_BASELINE:
    case CaseReport::NOT_GATED:
      return built ? update({"--only-new"}) : update({"--only-new", "--op=" + row.op()});
    case CaseReport::MISSING:
      return Join({advice.kernelgate,
                   {"baseline", "prune", CaseFlag(row)},
                   DeviceFlag(row),
                   advice.thresholds});
    default:
      return "";
  }
}

}  // namespace

Words KernelgateUnderBazel(bool own_workspace) {
  if (own_workspace) return {"tools/bazel", "run", "//tools:kernelgate", "--"};
  return {"bazel", "run", "@kernelgate//tools:kernelgate", "--"};
}

Advice BazelAdvice(const Plan& plan, bool own_workspace) {
  const std::string& backend = plan.devices(0).environment().device().backend();
  Advice advice = {.kernelgate = KernelgateUnderBazel(own_workspace)};
  advice.bazel = {advice.kernelgate[0]};
  // Another workspace may have no such config, or mean something else by it.
  if (!backend.empty()) {
    advice.bazel_flags = {(own_workspace ? "--config=" : "--@kernelgate//build_defs:backend=") +
                          backend};
  }
  for (const Plan::DevicePlan& device : plan.devices()) {
    for (const Plan::OpPlan& op : device.ops()) {
      if (!op.label().empty()) advice.perf_tests[op.name()] = op.label() + "_perf_test";
    }
  }
  return advice;
}

void AddCommands(const Advice& advice, const std::set<std::string>& full_only, Report& report) {
  std::error_code error;
  if (advice.from_here)
    report.set_working_folder(ValidUtf8(std::filesystem::current_path(error).string()));
  for (CaseReport& row : *report.mutable_cases()) {
    if (row.gate() == CaseReport::CORRECTNESS) continue;
    row.set_reproduce_command(Reproduce(advice, row, full_only.contains(row.id())));
    if (!full_only.contains(row.id())) row.set_mend_command(Mend(advice, row));
  }
}

}  // namespace kernelgate::perf_gates
