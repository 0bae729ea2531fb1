#include "kernelgate/tools/profiling/measure_flags.h"

#include <cstdlib>

namespace kernelgate::profiler {

void MeasureFlags::AddTo(Command& command) {
  command.OneOf("--verify", {"on", "all", "off"}, verify,
                "Check the timed calls, every pass of the op too, or nothing (on)");
  command.OneOf("--timing", {"standard", "short"}, timing,
                "10 samples once the time has settled, or 3 small ones at once (standard)");
  AddTagFlag(command, tag);
  RunFlags::AddTo(command);
}

absl::StatusOr<testing::Benchmarker> MeasureFlags::CreateBenchmarker(
    testing::Session& session) const {
  using testing::Checks;
  using testing::Timing;
  const Checks checks = verify == "off"   ? Checks::kNone
                        : verify == "all" ? Checks::kEveryPass
                                          : Checks::kTimedCallsClosely;
  return testing::Benchmarker::Create(session, checks,
                                      timing == "short" ? Timing::kShort : Timing::kStandard);
}

std::string UsersPath(const std::string& path) {
  const char* folder = std::getenv("BUILD_WORKING_DIRECTORY");
  return folder == nullptr || path.starts_with('/') ? path : folder + ("/" + path);
}

}  // namespace kernelgate::profiler
