#include "kernelgate/testing/device/watchdog.h"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/exit_codes.h"

namespace kernelgate::testing {

Watchdog::Watchdog(double timeout_seconds, std::function<void(const std::string&)> on_hang)
    : timeout_seconds_(timeout_seconds),
      on_hang_(std::move(on_hang)),
      thread_(&Watchdog::Run, this) {}

Watchdog::~Watchdog() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_requested_.notify_one();
  thread_.join();
}

void Watchdog::Arm(const std::string& case_id) {
  const std::lock_guard lock(mutex_);
  case_id_ = case_id;
  seconds_watched_ = 0;
}

void Watchdog::Disarm() {
  const std::lock_guard lock(mutex_);
  seconds_watched_.reset();
}

void Watchdog::Run() {
  // Counting ticks, not reading a clock, leaves out the time that the process spent suspended.
  constexpr std::chrono::duration<double> kTick(0.1);
  std::unique_lock lock(mutex_);
  while (!stop_requested_.wait_for(lock, kTick, [this] { return stopping_; })) {
    if (!seconds_watched_) continue;
    if (*seconds_watched_ < timeout_seconds_) {
      *seconds_watched_ += kTick.count();
      continue;
    }
    const std::string message = absl::StrCat("the kernel hangs: it did not finish in ",
                                             timeout_seconds_, " s (--timeout sets the limit)");
    std::fprintf(stderr, "kernelgate: %s: %s\n", case_id_.c_str(), message.c_str());
    if (on_hang_) on_hang_(message);
    std::fflush(nullptr);
    std::_Exit(kExitCouldNotJudge);
  }
}

}  // namespace kernelgate::testing
