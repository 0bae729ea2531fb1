// Turns a stopwatch's iterations into samples: warm-up, batching, and a check of every iteration's
// output.

#ifndef KERNELGATE_TESTING_TIMING_TIMER_H_
#define KERNELGATE_TESTING_TIMING_TIMER_H_

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/runtime/launch_log.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/testing/timing/stopwatch.h"

namespace kernelgate::testing {

// Brings an idle device up to speed. It uses neutral work, because a power-hungry kernel that had
// to do so itself would measure differently as the first case than as the last.
class DeviceWarmer {
 public:
  explicit DeviceWarmer(Stopwatch& stopwatch) : stopwatch_(stopwatch) {}

  // The first process to warm the device leaves its speed here, and a later one that finds the
  // device still as fast needs no warm-up.
  void ShareFile(std::string path) { shared_file_ = std::move(path); }

  absl::Status WarmIfIdle();
  void NoteBusy() { last_busy_seconds_ = stopwatch_.NowSeconds(); }

 private:
  absl::StatusOr<bool> IsAsFastAsWhenWarm();
  int CoreMhz();

  Stopwatch& stopwatch_;
  std::string shared_file_;
  double last_busy_seconds_ = -std::numeric_limits<double>::infinity();
};

// No pass has this draw, or any after it.
inline constexpr uint64_t kFirstNewDraw = 1000;

// Short timing takes fewer samples, and does not wait for a case's time to settle.
enum class Timing { kStandard, kShort };

// Times an instance. Its iterations alternate between two sets of inputs at the same addresses, so
// that no call can reuse the result of the one before. Two kinds of op get the second set in every
// iteration: one with a set-up, which may keep what it derives from its inputs, and one with inputs
// on the host, which it may read while its iterations are still queued.
//
// On the host, each timed call instead has values that the op has never seen. No cache of results
// can then shorten it, nor can a processor that has learnt the branches for the old values.
class CaseTimer {
 public:
  // Holds the times of one call, over one batch of iterations.
  struct Sample {
    double device_ns;  // the median
    double host_ns;    // the mean
  };

  CaseTimer(Stopwatch& stopwatch, Instance& instance, Cache cache, bool check_iterations);
  CaseTimer(const CaseTimer&) = delete;

  // Each of these loads a set of inputs. The first also leaves the output of one call for the
  // caller to verify, and later iterations on those inputs must match it.
  absl::Status CallOnFirstInputs();
  absl::Status LoadSecondInputs();
  bool TimesFirstInputs() const;
  bool TimesNewInputs() const { return stopwatch_.IsOfHost() && TimesFirstInputs(); }
  // If every iteration had the second inputs, this checks that the first still give the output that
  // they did.
  absl::Status CallOnFirstInputsAgain();

  // Runs the case until its time settles, and sizes the batches.
  absl::Status WarmUp(Timing timing);

  // Returns DataLoss if an iteration's output differs from the others on the same inputs.
  absl::StatusOr<Sample> TakeSample();

  // Leaves the output of a single call on timed inputs for the caller to verify, and checks that
  // the iterations matched it.
  absl::Status Finish();

  // Whether both sets of inputs gave the very same output.
  bool IgnoredNewInputs() const;
  // Returns the launches of one call of the warm-up.
  const std::vector<runtime::SeenLaunch>& launches() const { return launches_; }
  // Returns the time of one call in each iteration since the warm-up.
  const std::vector<double>& iteration_times_ns() const { return iteration_times_ns_; }
  int64_t calls() const { return calls_; }

 private:
  absl::Status Load(const Pass& pass);
  bool HasFirstInputs(int iteration) const {
    return alternates_ && (iterations_checked_ + iteration) % 2 == 0;
  }
  absl::Status BeginIteration(int iteration, bool first_inputs);
  absl::Status Call();
  absl::Status CallOnce(bool first_inputs);
  absl::Status CheckIterations(int count,
                               const std::function<bool(int iteration)>& has_first_inputs);
  void ForgetAccumulatedOutputs();
  absl::StatusOr<std::vector<double>> TimeBatch();
  absl::StatusOr<double> TimeOnNewInputs();
  absl::Status CallAgainOnNewInputs(size_t number);

  Stopwatch& stopwatch_;
  Instance& instance_;
  Iteration iteration_;
  bool check_iterations_;
  bool alternates_ = false;
  bool watch_next_call_ = false;
  std::vector<runtime::SeenLaunch> launches_;
  int iterations_per_batch_ = 1;
  int calls_per_iteration_ = 1;
  int64_t calls_ = 0;
  int64_t iterations_checked_ = 0;
  std::vector<double> host_seconds_;  // of the iterations of this batch
  std::vector<double> iteration_times_ns_;
  runtime::Memory fingerprints_;
  // These are the hashes of the outputs for the second inputs and for the first.
  std::array<std::optional<uint64_t>, 2> expected_fingerprints_;
  std::optional<uint64_t> first_fingerprint_;              // of the very first call
  std::vector<std::optional<uint64_t>> new_fingerprints_;  // of each call on new inputs
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TIMING_TIMER_H_
