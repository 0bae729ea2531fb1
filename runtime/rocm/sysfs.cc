#include "kernelgate/runtime/rocm/sysfs.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <iomanip>

namespace kernelgate::runtime {
namespace {

// Power control holds the draw just under the cap.
constexpr double kCappedFraction = 0.98;

// 0 if the file is missing.
int64_t ReadNumber(const std::filesystem::path& path) {
  int64_t value = 0;
  std::ifstream file(path);
  file >> std::setbase(0) >> value;
  return value;
}

// The sensors are the edge, the hot spot and the memory; the driver slows down at "crit".
bool IsTooHot(const std::filesystem::path& hwmon) {
  for (const std::string sensor : {"temp1", "temp2", "temp3"}) {
    const int64_t limit = ReadNumber(hwmon / (sensor + "_crit"));
    if (limit > 0 && ReadNumber(hwmon / (sensor + "_input")) >= limit) return true;
  }
  return false;
}

}  // namespace

int ReadPciId(const std::string& card) { return static_cast<int>(ReadNumber(card + "/device")); }

std::optional<Telemetry> ReadHwmon(const std::string& card) {
  std::error_code error;
  const std::filesystem::directory_iterator first(card + "/hwmon", error);
  if (first == std::filesystem::directory_iterator()) return std::nullopt;
  const std::filesystem::path& hwmon = first->path();
  const int64_t core_hertz = ReadNumber(hwmon / "freq1_input");
  if (core_hertz == 0) return std::nullopt;
  const auto cap = static_cast<double>(ReadNumber(hwmon / "power1_cap"));
  // A chip has one or the other.
  const auto power = static_cast<double>(
      std::max(ReadNumber(hwmon / "power1_input"), ReadNumber(hwmon / "power1_average")));
  return Telemetry{
      .core_mhz = static_cast<int>(core_hertz / 1'000'000),
      .memory_mhz = static_cast<int>(ReadNumber(hwmon / "freq2_input") / 1'000'000),
      .power_capped = cap > 0 && power >= kCappedFraction * cap,
      .throttled = IsTooHot(hwmon),
  };
}

}  // namespace kernelgate::runtime
