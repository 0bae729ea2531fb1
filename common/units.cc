#include "kernelgate/common/units.h"

#include <cmath>

#include "kernelgate/common/string_util.h"

namespace kernelgate {

std::string FormatSignificant(double value) {
  const double size = std::abs(value);
  if (!(size >= 1e-4 && size < 1e9)) return StringPrintf("%.3g", value);
  if (size >= 99.95) return StringPrintf("%.0f", value);
  return StringPrintf("%#.3g", value);
}

std::string FormatDuration(double nanoseconds) {
  double value = nanoseconds;
  for (const char* unit : {" ns", " us", " ms"}) {
    if (std::abs(value) < 999.5) return FormatSignificant(value) + unit;
    value /= 1000;
  }
  return FormatSignificant(value) + " s";
}

std::string FormatBytes(uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  double value = static_cast<double>(bytes) / 1024;
  for (const char* unit : {" KiB", " MiB", " GiB"}) {
    if (value < 1023.5) return FormatSignificant(value) + unit;
    value /= 1024;
  }
  return FormatSignificant(value) + " TiB";
}

std::string FormatCount(uint64_t count) {
  if (count < 1000) return std::to_string(count);
  return FormatCount(count / 1000) + StringPrintf(",%03d", static_cast<int>(count % 1000));
}

std::string FormatChange(double fraction) {
  const double percent = 100 * fraction;
  if (percent == 0) return "0.0%";
  if (std::abs(percent) < 999.95) return StringPrintf("%+.1f%%", percent);
  return (percent > 0 ? "+" : "") + FormatSignificant(percent) + "%";
}

std::string FormatPercent(double fraction) {
  const double percent = 100 * fraction;
  return (percent < 100 ? StringPrintf("%.3g", percent) : FormatSignificant(percent)) + "%";
}

std::string FormatTeraflops(double flops, double nanoseconds) {
  return flops > 0 && nanoseconds > 0 ? FormatSignificant(flops / nanoseconds / 1000) : "";
}

std::string FormatGigabytesPerSecond(double bytes, double nanoseconds) {
  return bytes > 0 && nanoseconds > 0 ? FormatSignificant(bytes / nanoseconds) : "";
}

}  // namespace kernelgate
