// Makes one call of an op, and finds the mistakes that its outputs need not show.

#ifndef KERNELGATE_TESTING_VERIFY_WATCHED_CALL_H_
#define KERNELGATE_TESTING_VERIFY_WATCHED_CALL_H_

#include <array>
#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "kernelgate/runtime/call_watch.h"
#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/device/instance.h"

namespace kernelgate::testing {

// These bytes make zero, a large positive and a large negative number of every type, and the
// integer 1.
inline constexpr std::array<uint8_t, 4> kGarbage = {0x00, 0x7b, 0xfb, 0x01};

struct CallSetting {
  runtime::Schedule schedule = runtime::Schedule::kForward;
  // The outputs and the workspace start with this byte. When the emulator runs in forward order, so
  // does all unwritten memory.
  uint8_t poison = kPoison;
  // The workspace instead keeps what the last call left, such as flags that are set.
  bool keeps_workspace = false;
  // See runtime::CallWatch.
  std::optional<int> delay = {};
};

// Runs the op's set-up and its launch. Returns DataLoss if either ignores a failed launch, or
// leaves work on another stream. `watch` gets what was seen, even when the call fails.
absl::Status CallWatched(Instance& instance, const CallSetting& setting, runtime::CallWatch& watch);

// Adds what the watch saw that could explain a failure.
absl::Status WithFindings(const runtime::CallWatch& watch, const absl::Status& status);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_VERIFY_WATCHED_CALL_H_
