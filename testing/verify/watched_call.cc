#include "kernelgate/testing/verify/watched_call.h"

#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::testing {
namespace {

absl::Status RunWatched(Instance& instance, runtime::CallWatch& watch,
                        const std::function<absl::Status()>& queue) {
  Session& session = instance.session();
  runtime::BeginCall(watch, session.stream());
  absl::Status status = session.Run(instance.id(), queue);
  // This shows work that the hooks cannot see, such as a shared library's.
  absl::StatusOr<uint64_t> when_done = absl::CancelledError();
  if (status.ok() && watch.delay > runtime::kGivenStream) when_done = instance.OutputFingerprint();
  status.Update(session.Run(instance.id(), [] {
    runtime::EndCall();
    return absl::OkStatus();
  }));
  // The next launch must not be blamed for this call's error.
  static_cast<void>(LastLaunchStatus());
  KG_RETURN_IF_ERROR(status);
  if (!watch.failed_launch.empty()) {
    return absl::DataLossError("a launch failed, and the op did not notice: " +
                               watch.failed_launch);
  }
  if (!watch.stream_mistake.empty()) return absl::DataLossError(watch.stream_mistake);
  if (!when_done.ok()) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const uint64_t at_last, instance.OutputFingerprint());
  if (at_last == *when_done) return absl::OkStatus();
  return absl::DataLossError(absl::StrCat("work that writes an output", runtime::kIsNotJoined));
}

}  // namespace

absl::Status CallWatched(Instance& instance, const CallSetting& setting,
                         runtime::CallWatch& watch) {
  const bool forward = setting.schedule == runtime::Schedule::kForward;
  watch = {.garbage = forward ? setting.poison : kPoison};
  KG_RETURN_IF_ERROR(instance.Poison(setting.poison, !setting.keeps_workspace));
  if (forward) instance.MarkUnwritten(!setting.keeps_workspace);
  if (instance.definition().setup) {
    KG_RETURN_IF_ERROR(RunWatched(instance, watch, [&] { return instance.CallSetup(); }));
  }
  watch.delay = setting.delay;
  if (setting.delay == runtime::kGivenStream) {
    KG_RETURN_IF_ERROR(instance.ArriveLate(setting.poison));
  }
  runtime::SetSchedule(setting.schedule);
  absl::Status status = RunWatched(instance, watch, [&] { return instance.Call(); });
  runtime::SetSchedule(runtime::Schedule::kForward);
  return status;
}

absl::Status WithFindings(const runtime::CallWatch& watch, const absl::Status& status) {
  if (status.ok()) return status;
  std::string message(status.message());
  for (const auto* findings : {&watch.stale_reads, &watch.unwritten_reads}) {
    for (const std::string& finding : *findings) absl::StrAppend(&message, "\n  seen: ", finding);
  }
  if (watch.possible_delays > 0)
    message += "\n  seen: other streams are in use. Is there a missing event?";
  return {status.code(), message};
}

}  // namespace kernelgate::testing
