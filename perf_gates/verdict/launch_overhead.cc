#include "kernelgate/perf_gates/verdict/launch_overhead.h"

#include <algorithm>
#include <vector>

#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {
namespace {

// A larger correction means that something else disturbed the harness's kernel.
constexpr double kMaxCorrection = 0.15;

CaseMeasurements AtOverhead(CaseMeasurements side, double overhead_ns) {
  double launches = 0;
  for (const Launches::Kernel& kernel : side.launches.kernels()) launches += kernel.launches();
  for (size_t i = 0; i < side.times_ns.size(); ++i) {
    const double limit = kMaxCorrection * side.times_ns[i];
    const double extra = std::clamp(
        std::max(launches, 1.0) * (side.launch_overheads_ns[i] - overhead_ns), -limit, limit);
    const double factor = 1 - extra / side.times_ns[i];
    side.times_ns[i] *= factor;
    if (i < side.tails_ns.size()) side.tails_ns[i] *= factor;
  }
  return side;
}

// Within the sides only, so that a difference between them has no say.
double Scatter(const CaseMeasurements& base, const CaseMeasurements& head) {
  return Summarize(Logarithms(base.times_ns), 0).variance +
         Summarize(Logarithms(head.times_ns), 0).variance;
}

}  // namespace

std::optional<std::pair<CaseMeasurements, CaseMeasurements>> AtEqualLaunchOverhead(
    const CaseMeasurements& base, const CaseMeasurements& head) {
  std::vector<double> overheads;
  for (const CaseMeasurements* side : {&base, &head}) {
    const std::vector<double>& own = side->launch_overheads_ns;
    if (own.empty() || own.size() != side->times_ns.size()) return std::nullopt;
    overheads.insert(overheads.end(), own.begin(), own.end());
  }
  std::pair sides(AtOverhead(base, Mean(overheads)), AtOverhead(head, Mean(overheads)));
  if (Scatter(sides.first, sides.second) >= Scatter(base, head)) return std::nullopt;
  return sides;
}

}  // namespace kernelgate::perf_gates
