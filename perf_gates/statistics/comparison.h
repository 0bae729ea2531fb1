// What the statistics know of one case. Times and changes are natural logarithms throughout.

#ifndef KERNELGATE_PERF_GATES_STATISTICS_COMPARISON_H_
#define KERNELGATE_PERF_GATES_STATISTICS_COMPARISON_H_

#include <optional>
#include <vector>

#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {

// No machine is trusted to repeat better than this, however well a few processes agree.
inline constexpr double kMinNoise = 0.003;

// A slowdown of this fraction never passes, confirmed or not. Unchanged code seldom shows as much.
inline constexpr double kGrossSlowdown = 0.25;

struct Comparison {
  // One value per process, in the order run. `head` is not empty, nor `base` unless `stored`.
  std::vector<double> base = {};
  std::vector<double> head = {};
  // Stands for `base`. A count of 0 means that the centre is exact.
  std::optional<Summary> stored = std::nullopt;
  // Whether base[i] and head[i] ran next to each other.
  bool paired = false;
  double tolerance = 0;
  // A fraction, not a logarithm. It is doubled where a side has only one process.
  double gross_slowdown = kGrossSlowdown;
  // How far apart the two speeds of a case tend to be, if it has two, as a fraction.
  double usual_mode_gap = 0;
  // Anything that tends to grow with the case's noise: its stored noise, or the spread of its
  // repetitions. How much it says is learned from the suite.
  double noise_hint = 0;
  // How many of the first values only screened the case; 0 if their number was fixed beforehand.
  int screening = 0;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STATISTICS_COMPARISON_H_
