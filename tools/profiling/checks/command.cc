#include "kernelgate/tools/profiling/checks/command.h"

#include <cstdio>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/tools/profiling/checks/recorder.h"

namespace kernelgate::profiler {
namespace {

struct ChecksFlags : testing::RunFlags {
  std::string op;
  std::string like;
  std::string out;
};

absl::Status RunChecks(const ChecksFlags& flags) {
  KG_ASSIGN_OR_RETURN(const auto ops,
                      KG_CATCH(testing::FindOps(testing::RegisteredOps(), {flags.op})));
  KG_ASSIGN_OR_RETURN(const auto devices, testing::ChooseDevices(flags.device));
  OpChecks like;
  if (!flags.like.empty()) {
    KG_ASSIGN_OR_RETURN(like, perf_gates::ReadChecks(flags.like));
  }
  KG_ASSIGN_OR_RETURN(const OpChecks checks,
                      RecordChecks(*ops.front(), devices, flags.tier(), like));
  if (!flags.out.empty()) return perf_gates::WriteChecks(flags.out, checks);
  std::fputs(perf_gates::ToJson(checks).c_str(), stdout);
  return absl::OkStatus();
}

}  // namespace

int ChecksMain(const testing::CommandLine& line) {
  ChecksFlags flags;
  Command command(
      "profiler checks",
      "Prints what an op's cases check, as JSON: tensors, work, passes, samples of the reference's "
      "values and bounds, and instrumentation.",
      "Example:\n  profiler checks softmax");
  command.RequiredText("op", "OP", flags.op, "One of `profiler list`");
  AddTierFlag(command, flags.tier_name,
              "full also samples the references of that tier's cases (presubmit)");
  AddDeviceFlag(command, flags.device);
  command.Text("--out", "FILE", flags.out, "Write a binary proto here, and print nothing");
  command.Text("--like", "FILE", flags.like, "Use the input values of another build's --out");
  if (const std::optional<int> code = command.Parse(line.arguments)) return *code;
  const absl::Status status = RunChecks(flags);
  return status.ok() ? kExitPass : testing::ReportError(status);
}

}  // namespace kernelgate::profiler
