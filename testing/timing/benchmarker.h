// Measures cases on one device: times on a GPU, counts on the emulator. A measurement stands only
// if the output is right, the rate is possible and the device was not throttled.

#ifndef KERNELGATE_TESTING_TIMING_BENCHMARKER_H_
#define KERNELGATE_TESTING_TIMING_BENCHMARKER_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/spec/cases.h"
#include "kernelgate/testing/timing/memory_watch.h"
#include "kernelgate/testing/timing/timer.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/verified_outputs.h"

namespace kernelgate::testing {

// Returns the case's result with the status NOT_RUN.
CaseResult PlannedResult(const Case& test_case);

// Returns the status of a case whose measurement ended so.
CaseResult::Status ResultStatus(const absl::Status& status);

// A gate, which measures a case in many processes, samples the output of the timed calls less
// closely than a single run does.
enum class Checks { kNone, kTimedCalls, kTimedCallsClosely, kEveryPass };

class Benchmarker {
 public:
  // Takes one sample and returns its nanoseconds, which are 0 on the emulator.
  using Sampler = std::function<absl::StatusOr<double>()>;
  // Calls the sampler repetitions() times, or until it fails.
  using Loop = std::function<absl::Status(const Sampler&)>;

  static absl::StatusOr<Benchmarker> Create(Session& session, Checks checks,
                                            Timing timing = Timing::kStandard);
  // With no stopwatch, it takes the emulator's counts instead of times.
  Benchmarker(Session& session, std::unique_ptr<Stopwatch> stopwatch, Checks checks,
              Timing timing = Timing::kStandard);

  int repetitions() const { return !stopwatch_ ? 1 : timing_ == Timing::kShort ? 3 : 10; }

  // Reuses the warm-up and the checks of earlier processes that were given this folder.
  void ShareFolder(const std::string& folder);

  CaseResult Measure(const Case& test_case);
  CaseResult Measure(const Case& test_case, const Loop& loop);

 private:
  absl::Status Run(const Case& test_case, const Loop& loop, CaseResult& result);
  absl::Status Count(Instance& instance, CaseResult& result);
  absl::Status CountAndVerify(Instance& instance, const Loop& loop, MemoryWatch& memory,
                              CaseResult& result);
  absl::Status TimeAndVerify(Instance& instance, Cache cache, const Loop& loop, MemoryWatch& memory,
                             CaseResult& result);
  absl::Status TakeSamples(CaseTimer& timer, const Loop& loop, MemoryWatch& memory,
                           CaseResult& result);
  absl::Status AddTimeSavedByReuse(Instance& instance, Cache cache, bool may_change_inputs,
                                   CaseResult& result);
  absl::Status Verify(Instance& instance, Effort effort, Errors& errors, CaseResult& result);
  absl::Status AddLayers(Instance& instance, Cache cache, CaseResult& result);

  Session& session_;
  std::unique_ptr<Stopwatch> stopwatch_;
  std::optional<DeviceWarmer> warmer_;
  Checks checks_;
  Timing timing_;
  VerifiedOutputs verified_;
  std::string shared_folder_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_BENCHMARKER_H_
