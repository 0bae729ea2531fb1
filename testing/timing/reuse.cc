#include "kernelgate/testing/timing/reuse.h"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/testing/timing/timer.h"

namespace kernelgate::testing {
namespace {

constexpr size_t kReuseRounds = 7;
constexpr size_t kRoundsToRuleOutReuse = 2;
// Two single calls of any op may differ by this much.
constexpr double kRepeatNoise = 0.1;
constexpr double kRepeatNoiseNanoseconds = 500;
// A cache that is full takes no new inputs, but still has the timed ones. Other values may rightly
// take another time, though not this many times as long.
constexpr double kMaxEffectOfValues = 4;

struct ReuseRound {
  double saved_ns;
  double noise_ns;
};

// Times single calls from a flushed cache, so that they differ only in what the op has seen. A cold
// case gets old, new, old and new inputs. A hot one gets old, new and new, and keeps its output for
// the last. The result is empty if the stopwatch started again, as the inputs were then not new.
absl::StatusOr<std::optional<ReuseRound>> TimeReuseRound(Stopwatch& stopwatch, Instance& instance,
                                                         Cache cache, bool has_new_inputs) {
  const bool hot = cache == Cache::kHot;
  const int count = hot ? 3 : 4;
  int calls = 0;
  const auto before = [&](int number) {
    const bool repeats = hot && number == 2;
    if (has_new_inputs) {
      KG_RETURN_IF_ERROR(instance.UseInputs(/*kept=*/number % 2 == 0));
      if (repeats) KG_RETURN_IF_ERROR(instance.UseInputs(/*kept=*/false));
    }
    return repeats && !instance.definition().HasInOut() ? absl::OkStatus()
                                                        : instance.ResetOutputs(kPoison);
  };
  const Iteration iteration = {.case_id = instance.id(),
                               .before = before,
                               .timed = [&] { return ++calls, instance.Call(); },
                               .after = [](int) { return absl::OkStatus(); }};
  KG_ASSIGN_OR_RETURN(const std::vector<double> times, stopwatch.Time(iteration, count));
  if (calls != count) return std::nullopt;
  const double on_old = times[0], on_new = times[1];
  const double again = kMaxEffectOfValues * on_old < on_new ? on_old : times.back();
  return ReuseRound{on_new - again, kRepeatNoise * on_new + kRepeatNoiseNanoseconds};
}

}  // namespace

absl::StatusOr<std::optional<double>> TimeSavedByReuse(Stopwatch& stopwatch, Instance& instance,
                                                       Cache cache, bool may_change_inputs) {
  if (!may_change_inputs && cache == Cache::kCold) return std::nullopt;
  if (may_change_inputs) instance.KeepInputs();
  std::vector<double> saved, noise;
  bool suspect = false;
  for (uint64_t tries = 0; tries < 2 * kReuseRounds && saved.size() < kReuseRounds; ++tries) {
    if (may_change_inputs) KG_RETURN_IF_ERROR(instance.Load({.draw = kFirstNewDraw + tries}));
    KG_ASSIGN_OR_RETURN(const std::optional<ReuseRound> round,
                        TimeReuseRound(stopwatch, instance, cache, may_change_inputs));
    if (!round) continue;
    saved.push_back(round->saved_ns);
    noise.push_back(round->noise_ns);
    suspect |= round->saved_ns > round->noise_ns / 2;
    if (!suspect && saved.size() == kRoundsToRuleOutReuse) return std::nullopt;
  }
  if (saved.empty()) return 0;
  // It counts in full from twice the noise. A step would give an op near it two speeds.
  const double typical = std::max(perf_gates::Median(saved), 0.0);
  return std::clamp(2 * (typical - perf_gates::Median(noise)), 0.0, typical);
}

}  // namespace kernelgate::testing
