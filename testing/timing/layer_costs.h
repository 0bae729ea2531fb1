// Measures each layer of a model, after the whole model has been measured and checked.

#ifndef KERNELGATE_TESTING_TIMING_LAYER_COSTS_H_
#define KERNELGATE_TESTING_TIMING_LAYER_COSTS_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/runtime/launch_log.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/timing/stopwatch.h"

namespace kernelgate::testing {

// The layers run in order, each between its own two events, so that each finds in the cache what it
// would in the model.
absl::StatusOr<LayerCosts> TimeLayers(Instance& instance, Stopwatch& stopwatch, Cache cache);

// `count` returns the emulator's counts for one call of the instance.
absl::StatusOr<LayerCosts> CountLayers(Instance& instance,
                                       const std::function<absl::Status(CaseResult&)>& count);

// Runs the layers one by one, and returns what they launch.
absl::StatusOr<std::vector<runtime::SeenLaunch>> WatchLayers(Instance& instance);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_LAYER_COSTS_H_
