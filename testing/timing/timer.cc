#include "kernelgate/testing/timing/timer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::testing {
namespace {

using perf_gates::Mean;
using perf_gates::Median;

constexpr double kIdleSeconds = 1;
// Clocks can take 150 ms to rise, and can sit still for much of that.
constexpr double kShortestWarmUpSeconds = 0.2;
constexpr double kLongestWarmUpSeconds = 2;
constexpr double kWarmUpWindowSeconds = 0.04;
constexpr double kSettledChange = 0.01;
constexpr int kMaxWarmUpBatches = 8;
constexpr double kLongestCaseWarmUpSeconds = 0.03;
constexpr int kMaxShortIterations = 3;

// Processes differ by more than iterations do, so a gate gains more from another process than from
// a longer batch. An iteration's flush and checks take about this much beside its calls.
constexpr double kBatchNanoseconds = 4e5;
constexpr double kIterationOverheadNanoseconds = 5e4;
constexpr double kLongIterationNanoseconds = 5e5;
constexpr double kHotIterationNanoseconds = 5e5;
// This keeps a batch inside the driver's launch queue while the stream is held.
constexpr int kMaxCallsPerIteration = 32;
// A slow launcher, such as one in Python, must queue a batch long before the hold gives up.
constexpr double kMaxQueueingNanoseconds = 4e6;

int HowManyFit(double span, double each, int most) {
  return static_cast<int>(std::clamp(span / std::max(each, 1.0), 1.0, static_cast<double>(most)));
}

}  // namespace

int DeviceWarmer::CoreMhz() {
  return stopwatch_.ReadTelemetry().value_or(runtime::Telemetry()).core_mhz;
}

absl::StatusOr<bool> DeviceWarmer::IsAsFastAsWhenWarm() {
  double warm_ns = 0;
  int warm_mhz = 0;
  // The exercise is bound by memory, so it says nothing of the core's clock.
  if (!(std::ifstream(shared_file_) >> warm_ns >> warm_mhz) || warm_mhz == 0) return false;
  KG_RETURN_IF_ERROR(stopwatch_.Exercise().status());  // pays for loading its kernel
  KG_ASSIGN_OR_RETURN(const double nanoseconds, stopwatch_.Exercise());
  return nanoseconds <= warm_ns * (1 + kSettledChange) && CoreMhz() >= warm_mhz;
}

absl::Status DeviceWarmer::WarmIfIdle() {
  const double start = stopwatch_.NowSeconds();
  if (start - last_busy_seconds_ < kIdleSeconds) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(bool warm, IsAsFastAsWhenWarm());
  double previous = std::numeric_limits<double>::infinity();
  while (!warm) {
    const double window_end = stopwatch_.NowSeconds() + kWarmUpWindowSeconds;
    std::vector<double> times;
    do {
      KG_ASSIGN_OR_RETURN(times.emplace_back(), stopwatch_.Exercise());
    } while (stopwatch_.NowSeconds() < window_end);
    const double elapsed = stopwatch_.NowSeconds() - start;
    const double current = Median(times);
    const bool speeding_up = current < previous * (1 - kSettledChange);
    warm = elapsed >= (speeding_up ? kLongestWarmUpSeconds : kShortestWarmUpSeconds);
    if (warm && !shared_file_.empty()) std::ofstream(shared_file_) << current << " " << CoreMhz();
    previous = current;
  }
  NoteBusy();
  return absl::OkStatus();
}

CaseTimer::CaseTimer(Stopwatch& stopwatch, Instance& instance, Cache cache, bool check_iterations)
    : stopwatch_(stopwatch),
      instance_(instance),
      check_iterations_(check_iterations && instance.definition().RepeatsBits()) {
  iteration_.case_id = instance.id();
  // A hot case would repeat its inputs.
  iteration_.cold = cache == Cache::kCold || TimesNewInputs();
  iteration_.before = [this](int iteration) {
    host_seconds_.resize(iteration);  // the stopwatch may start a batch again
    if (iteration_.cold) return BeginIteration(iteration, HasFirstInputs(iteration));
    // A call that is slow at regular intervals must not always be the untimed one.
    if (iteration == 0 && harness::Mix(iterations_checked_) % 2 == 1) KG_RETURN_IF_ERROR(Call());
    KG_RETURN_IF_ERROR(BeginIteration(iteration, HasFirstInputs(iteration)));
    return Call();
  };
  iteration_.timed = [this] {
    const double start = stopwatch_.NowSeconds();
    for (int i = 0; i < calls_per_iteration_; ++i) KG_RETURN_IF_ERROR(Call());
    host_seconds_.push_back(stopwatch_.NowSeconds() - start);
    return absl::OkStatus();
  };
  iteration_.after = [this](int iteration) {
    return instance_.FingerprintOutputs(static_cast<uint64_t*>(fingerprints_.get()) + iteration);
  };
}

absl::Status CaseTimer::Load(const Pass& pass) {
  KG_RETURN_IF_ERROR(instance_.Load(pass));
  if (TimesFirstInputs() && !TimesNewInputs()) KG_RETURN_IF_ERROR(instance_.CacheInputs());
  return instance_.Prepare(kPoison);
}

absl::Status CaseTimer::CallOnFirstInputs() {
  KG_ASSIGN_OR_RETURN(fingerprints_, runtime::Allocate(kMaxIterations * sizeof(uint64_t)));
  KG_RETURN_IF_ERROR(Load({.draw = 1}));
  KG_RETURN_IF_ERROR(CallOnce(/*first_inputs=*/true));
  first_fingerprint_ = expected_fingerprints_[1];
  return absl::OkStatus();
}

bool CaseTimer::TimesFirstInputs() const {
  const Definition& definition = instance_.definition();
  return !definition.setup && std::ranges::none_of(definition.states, [](const auto& state) {
    return state->is_input() && state->on_host();
  });
}

absl::Status CaseTimer::CallOnFirstInputsAgain() {
  expected_fingerprints_[1] = first_fingerprint_;
  KG_RETURN_IF_ERROR(Load({.draw = 1}));
  return CallOnce(/*first_inputs=*/true);
}

absl::Status CaseTimer::LoadSecondInputs() {
  if (TimesNewInputs()) return absl::OkStatus();
  alternates_ = TimesFirstInputs();
  if (alternates_) instance_.KeepInputs();
  return Load(Pass());
}

absl::Status CaseTimer::WarmUp(Timing timing) {
  if (!iteration_.cold) ForgetAccumulatedOutputs();
  const double deadline = stopwatch_.NowSeconds() + kLongestCaseWarmUpSeconds;
  watch_next_call_ = true;  // the first call may have set things up
  // The stopwatch does not hold a case's first batch.
  KG_ASSIGN_OR_RETURN(const Sample first, TakeSample());
  KG_ASSIGN_OR_RETURN(Sample previous, TakeSample());
  const double host_ns = std::min(first.host_ns, previous.host_ns);
  if (!iteration_.cold) {
    calls_per_iteration_ =
        HowManyFit(kHotIterationNanoseconds, previous.device_ns, kMaxCallsPerIteration);
    calls_per_iteration_ = HowManyFit(kMaxQueueingNanoseconds / 2, host_ns, calls_per_iteration_);
    ForgetAccumulatedOutputs();
  }
  const bool is_short = timing == Timing::kShort;
  iterations_per_batch_ = HowManyFit(
      kBatchNanoseconds, previous.device_ns * calls_per_iteration_ + kIterationOverheadNanoseconds,
      is_short ? kMaxShortIterations : kMaxIterations);
  iterations_per_batch_ =
      HowManyFit(kMaxQueueingNanoseconds, host_ns * calls_per_iteration_, iterations_per_batch_);
  // With ten iterations in all, a call that is slow only now and then could be missed.
  if (!is_short && previous.device_ns * calls_per_iteration_ < kLongIterationNanoseconds) {
    iterations_per_batch_ = std::max(iterations_per_batch_, 2);
  }
  for (int batch = 0; !is_short && batch < kMaxWarmUpBatches; ++batch) {
    if (stopwatch_.NowSeconds() > deadline) break;
    KG_ASSIGN_OR_RETURN(const Sample current, TakeSample());
    const double change = std::abs(current.device_ns / previous.device_ns - 1);
    if (change <= kSettledChange) break;
    previous = current;
  }
  iteration_times_ns_.clear();
  return absl::OkStatus();
}

absl::StatusOr<double> CaseTimer::TimeOnNewInputs() {
  KG_RETURN_IF_ERROR(instance_.Load({.draw = kFirstNewDraw + new_fingerprints_.size()}));
  KG_ASSIGN_OR_RETURN(const std::vector<double> times, stopwatch_.Time(iteration_, 1));
  expected_fingerprints_[0].reset();
  KG_RETURN_IF_ERROR(CheckIterations(1, [](int) { return false; }));
  new_fingerprints_.push_back(expected_fingerprints_[0]);
  return times[0];
}

absl::Status CaseTimer::CallAgainOnNewInputs(size_t number) {
  KG_RETURN_IF_ERROR(instance_.Load({.draw = kFirstNewDraw + number}));
  expected_fingerprints_[0] = new_fingerprints_[number];
  iterations_checked_ = static_cast<int64_t>(number) + 1;  // for the message
  return CallOnce(/*first_inputs=*/false);
}

absl::StatusOr<std::vector<double>> CaseTimer::TimeBatch() {
  std::vector<double> times;
  if (TimesNewInputs()) {
    for (int i = 0; i < iterations_per_batch_; ++i) {
      KG_ASSIGN_OR_RETURN(times.emplace_back(), TimeOnNewInputs());
    }
    return times;
  }
  KG_ASSIGN_OR_RETURN(times, stopwatch_.Time(iteration_, iterations_per_batch_));
  KG_RETURN_IF_ERROR(CheckIterations(iterations_per_batch_,
                                     [this](int iteration) { return HasFirstInputs(iteration); }));
  return times;
}

absl::StatusOr<CaseTimer::Sample> CaseTimer::TakeSample() {
  KG_ASSIGN_OR_RETURN(std::vector<double> times, TimeBatch());
  for (double& time : times) iteration_times_ns_.push_back(time /= calls_per_iteration_);
  // No call takes no time, however coarse the clock.
  return Sample{Median(times), std::max(1.0, 1e9 * Mean(host_seconds_) / calls_per_iteration_)};
}

absl::Status CaseTimer::Finish() {
  if (TimesNewInputs()) {
    // An op that skips its work for a while cannot match in both rounds, and then be right.
    for (size_t number = 1; check_iterations_ && number < new_fingerprints_.size(); ++number)
      KG_RETURN_IF_ERROR(CallAgainOnNewInputs(number));
    return CallAgainOnNewInputs(0);
  }
  // The last iteration may already have been a single call on the second inputs.
  if (iteration_.cold && !HasFirstInputs(-1)) return absl::OkStatus();
  if (!iteration_.cold) ForgetAccumulatedOutputs();
  return CallOnce(/*first_inputs=*/false);
}

bool CaseTimer::IgnoredNewInputs() const {
  if (new_fingerprints_.size() > 1 && check_iterations_)
    return new_fingerprints_.front() == new_fingerprints_.back();
  return expected_fingerprints_[0] && expected_fingerprints_[0] == expected_fingerprints_[1];
}

// Every iteration starts from poison, so a call that writes nothing cannot hide behind an earlier
// one. That work is done with checks off too: it is part of what the device's clocks respond to.
absl::Status CaseTimer::BeginIteration(int iteration, bool first_inputs) {
  KG_RETURN_IF_ERROR(runtime::SetBytes(static_cast<uint64_t*>(fingerprints_.get()) + iteration, 0,
                                       sizeof(uint64_t), instance_.session().stream()));
  if (alternates_) KG_RETURN_IF_ERROR(instance_.UseInputs(/*kept=*/first_inputs));
  return instance_.ResetOutputs(kPoison);
}

absl::Status CaseTimer::Call() {
  ++calls_;
  if (!std::exchange(watch_next_call_, false)) return instance_.Call();
  absl::Status status;
  launches_ = runtime::WatchLaunches([&] { status = instance_.Call(); });
  return status;
}

absl::Status CaseTimer::CallOnce(bool first_inputs) {
  KG_RETURN_IF_ERROR(instance_.session().Run(instance_.id(), [&] {
    KG_RETURN_IF_ERROR(BeginIteration(0, first_inputs));
    KG_RETURN_IF_ERROR(Call());
    return iteration_.after(0);
  }));
  return CheckIterations(1, [=](int) { return first_inputs; });
}

absl::Status CaseTimer::CheckIterations(int count,
                                        const std::function<bool(int)>& has_first_inputs) {
  std::array<uint64_t, kMaxIterations> fingerprints = {};
  KG_RETURN_IF_ERROR(runtime::CopyToHost(fingerprints.data(), fingerprints_.get(), count * 8L,
                                         instance_.session().stream()));
  for (int iteration = 0; check_iterations_ && iteration < count; ++iteration) {
    std::optional<uint64_t>& expected = expected_fingerprints_[has_first_inputs(iteration) ? 1 : 0];
    if (!expected) expected = fingerprints[iteration];
    if (fingerprints[iteration] == *expected) continue;
    return absl::DataLossError(absl::StrCat("the output changed in iteration ",
                                            iterations_checked_ + iteration + 1,
                                            " of the timing loop, on inputs that it had before"));
  }
  iterations_checked_ += count;
  return absl::OkStatus();
}

// What an op accumulates in place depends on the number of calls in an iteration.
void CaseTimer::ForgetAccumulatedOutputs() {
  if (instance_.definition().HasInOut()) expected_fingerprints_ = {};
}

}  // namespace kernelgate::testing
