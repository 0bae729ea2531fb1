// Reads and checks threshold files.

#ifndef KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_FILE_H_
#define KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_FILE_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/civil_time.h"
#include "kernelgate/perf_gates/proto/thresholds.pb.h"

namespace kernelgate::perf_gates {

inline constexpr int kThresholdsVersion = 1;
inline constexpr char kDefaultThresholdsFolder[] = "perf_gates/thresholds";

// Errors start with "PATH:LINE: ".
absl::StatusOr<Thresholds> ParseThresholds(std::string_view bytes, const std::string& path);

// Strictly YYYY-MM-DD.
std::optional<absl::CivilDay> ParseDay(const std::string& text);
absl::CivilDay Today();

// `name` as part of a path that stays in its folder. Our own ops and devices are unchanged.
std::string FileStem(std::string_view name);

struct ThresholdsFile {
  std::string text;  // as it is on disk; empty if there is no such file yet
  Thresholds thresholds;
};

// The thresholds of one device.
struct DeviceThresholds {
  std::string device = "";
  // Whether the device has any file, read or not.
  bool gated = false;
  std::map<std::string, ThresholdsFile> by_op = {};

  // "DEVICE/OP.textproto"
  std::string RelativePath(const std::string& op) const;
};

// Reads the files of `ops`, or all if that is empty. An absent folder has none.
absl::StatusOr<DeviceThresholds> LoadThresholds(const std::string& folder,
                                                const std::string& device,
                                                const std::set<std::string>& ops = {});
// The same for every device that has a folder.
absl::StatusOr<std::vector<DeviceThresholds>> LoadAllThresholds(const std::string& folder);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_FILE_H_
