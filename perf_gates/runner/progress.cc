#include "kernelgate/perf_gates/runner/progress.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace kernelgate::perf_gates {
namespace {

constexpr size_t kBarWidth = 20;
constexpr char kEraseLine[] = "\r\x1b[K";

}  // namespace

Progress::Progress() : terminal_(isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (terminal_) std::fputs(kEraseLine, stderr);
}

void Progress::Show(const std::string& activity, double fraction_done) {
  if (terminal_) {
    std::string bar(static_cast<size_t>(std::clamp(fraction_done, 0.0, 1.0) * kBarWidth), '#');
    bar.resize(kBarWidth, '-');
    // Cut so that it does not wrap, which would leave lines behind.
    std::fprintf(stderr, "%s[%s] %.56s", kEraseLine, bar.c_str(), activity.c_str());
  } else if (activity != activity_) {
    std::fprintf(stderr, "kernelgate: %s\n", activity.c_str());
  }
  activity_ = activity;
}

std::string Cases(size_t count) {
  return std::to_string(count) + (count == 1 ? " case" : " cases");
}

}  // namespace kernelgate::perf_gates
