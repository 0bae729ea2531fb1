#include "kernelgate/testing/timing/layer_costs.h"

#include <algorithm>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::testing {

absl::StatusOr<LayerCosts> TimeLayers(Instance& instance, Stopwatch& stopwatch, Cache cache) {
  // The first run wakes a device that idled while the output was checked, and is not kept.
  constexpr int kSweeps = 4;
  const absl::Cleanup whole_again = [&] { instance.CallOnly(std::nullopt); };
  const std::vector<LayerCall>& layers = instance.definition().layers;
  const auto count = static_cast<int>(layers.size());
  std::vector<std::vector<double>> times(count);
  int first = 0;
  Iteration iteration = {.case_id = instance.id() + ", layer by layer",
                         .before =
                             [&](int number) {
                               instance.CallOnly(first + number);
                               return absl::OkStatus();
                             },
                         .timed = [&] { return instance.Call(); },
                         .after = [](int) { return absl::OkStatus(); }};
  for (int sweep = 0; sweep < kSweeps; ++sweep) {
    for (first = 0; first < count;) {
      iteration.cold = first == 0 && cache == Cache::kCold;
      const int iterations = iteration.cold ? 1 : std::min(kMaxIterations, count - first);
      KG_ASSIGN_OR_RETURN(const std::vector<double> batch, stopwatch.Time(iteration, iterations));
      for (int i = 0; sweep > 0 && i < iterations; ++i) times[first + i].push_back(batch[i]);
      first += iterations;
    }
  }
  LayerCosts costs;
  for (int i = 0; i < count; ++i) {
    LayerCosts::Layer& layer = *costs.add_layer();
    layer.set_name(layers[i].name);
    layer.set_time_ns(perf_gates::Median(times[i]));
  }
  return costs;
}

absl::StatusOr<LayerCosts> CountLayers(Instance& instance,
                                       const std::function<absl::Status(CaseResult&)>& count) {
  const absl::Cleanup whole_again = [&] { instance.CallOnly(std::nullopt); };
  LayerCosts costs;
  for (const LayerCall& each : instance.definition().layers) {
    instance.CallOnly(costs.layer_size());
    CaseResult result;
    KG_RETURN_IF_ERROR(count(result));
    LayerCosts::Layer& layer = *costs.add_layer();
    layer.set_name(each.name);
    *layer.mutable_counts() = result.counts();
  }
  return costs;
}

absl::StatusOr<std::vector<runtime::SeenLaunch>> WatchLayers(Instance& instance) {
  Session& session = instance.session();
  absl::Status status;
  std::vector<runtime::SeenLaunch> seen = runtime::WatchLaunches([&] {
    status = session.Run(instance.id(), [&] {
      for (const LayerCall& layer : instance.definition().layers) {
        KG_RETURN_IF_ERROR(runtime::ToStatus(layer.call(session.stream())));
      }
      return absl::OkStatus();
    });
  });
  KG_RETURN_IF_ERROR(status);
  return seen;
}

}  // namespace kernelgate::testing
