// A flag that takes a time. It is apart from command_line.h, which must not need abseil.

#ifndef KERNELGATE_COMMON_DURATION_FLAG_H_
#define KERNELGATE_COMMON_DURATION_FLAG_H_

#include <optional>
#include <string>

#include "absl/time/time.h"
#include "kernelgate/common/command_line.h"

namespace kernelgate {

// Accepts "90s", "5m", or a number of seconds.
inline void AddDurationFlag(Command& command, const std::string& names,
                            std::optional<absl::Duration>& value, const std::string& help) {
  command.Custom(
      names, "TIME", "a time such as 90s or 5m", help, [&value](const std::string& text) {
        absl::Duration& time = value.emplace();
        return (absl::ParseDuration(text, &time) || absl::ParseDuration(text + "s", &time)) &&
               time > absl::ZeroDuration();
      });
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_DURATION_FLAG_H_
