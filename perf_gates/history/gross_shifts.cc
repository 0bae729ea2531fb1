#include "kernelgate/perf_gates/history/gross_shifts.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "kernelgate/perf_gates/statistics/summary.h"

namespace kernelgate::perf_gates {
namespace {

// So many runs before a shift show what is usual for the case.
constexpr int kUsualRuns = 30;
// A case may always have had two speeds. Luck must be this unlikely to have kept its slow runs
// late.
constexpr double kMaxChanceOfLuck = 0.01;

// What the runs from some position to the last show, against the runs before them.
struct SlowRuns {
  std::vector<double> times;
  int runs = 0;  // slow or not
  bool latest_is_slow = false;

  int count() const { return static_cast<int>(times.size()); }
  // Not negative if a third of the runs or more are slow.
  int Score() const { return 3 * count() - runs; }
};

// Nothing if the case has had its old speed for long enough to be mended.
std::optional<SlowRuns> SlowRunsFrom(const std::vector<double>& times, int first, double limit) {
  SlowRuns slow = {{}, static_cast<int>(times.size()) - first, times.back() > limit};
  int streak = 0, longest_streak = kShortestLevel - 1;
  for (size_t i = first; i < times.size(); ++i) {
    if (times[i] > limit) {
      slow.times.push_back(times[i]);
      longest_streak = std::max(longest_streak, streak);
      streak = 0;
    } else if (++streak >= kMinRuns) {
      return std::nullopt;
    }
  }
  return streak > longest_streak ? std::nullopt : std::optional(slow);
}

// The chance that, in a random order, no slow run would be among the `earlier` runs.
double ChanceOfLuck(const SlowRuns& slow, int earlier) {
  double chance = 1;
  for (int i = 0; i < slow.count(); ++i)
    chance *= (slow.runs - i) / (1.0 * earlier + slow.runs - i);
  return chance;
}

// Whether the fit has half of the slowdown or more, from about the same run on.
bool Explains(const std::vector<Shift>& shifts, int first, double slowdown) {
  double fitted = 1;
  for (const Shift& shift : shifts) {
    if (shift.to > first - kShortestLevel) fitted *= shift.after / shift.before;
  }
  return fitted * fitted >= slowdown;
}

// A fit smooths an intermittent slowdown into a step, which it may put a few runs late.
bool FitIsLate(const std::vector<double>& times, const std::vector<Shift>& shifts, int first,
               double limit) {
  if (shifts.empty() || shifts.back().kind != Shift::kStep) return false;
  const int fitted = shifts.back().to;
  return fitted > first && fitted < first + kMinRuns &&
         std::count_if(
             times.begin() + fitted, times.end(), [&](double time) { return time <= limit; }) >=
             kShortestLevel;
}

// The first of the runs that show what was usual at `first`. They reach back past no step.
int StartOfUsual(const std::vector<Shift>& shifts, int first) {
  int start = std::max(0, first - kUsualRuns);
  for (const Shift& shift : shifts) {
    if (shift.kind == Shift::kStep && shift.to <= first - kShortestLevel)
      start = std::max(start, shift.to);
  }
  return start;
}

struct Candidate {
  Shift shift;
  int score;
};

// The gross shift whose first slow run is `first`, if there is one.
std::optional<Candidate> GrossShiftAt(const std::vector<double>& times, const ShiftRules& rules,
                                      const std::vector<Shift>& shifts, int start, int first) {
  const double margin = std::max(rules.gross, rules.tolerance);
  // This spares nearly every run the sorting below.
  if (times[first] < (1 + margin) * *std::min_element(&times[start], &times[first])) return {};
  std::vector<double> usual(times.begin() + start, times.begin() + first);
  std::ranges::sort(usual);
  // One wild run must not hide a shift, but two are the case's noise.
  if (std::ssize(usual) >= kMinRuns) usual.pop_back();
  const double before = Median(usual);
  const double limit = std::max(before * (1 + margin), usual.back() * (1 + rules.tolerance));
  if (times[first] <= limit) return {};
  const std::optional<SlowRuns> slow = SlowRunsFrom(times, first, limit);
  if (!slow || slow->Score() < 0) return {};

  const int earlier = static_cast<int>(usual.size());
  const bool few = std::min(earlier, slow->count()) < kShortestLevel;
  const double slowdown = std::exp(Mean(Logarithms({times.begin() + first, times.end()}))) / before;
  if (slowdown < 1 + std::max(margin, few ? 2 * rules.gross : 0)) return {};
  if (Explains(shifts, first, slowdown) && !FitIsLate(times, shifts, first, limit)) return {};

  const bool intermittent = slow->count() < slow->runs;
  const bool confirmed = slow->count() >= kShortestLevel &&
                         (!intermittent || ChanceOfLuck(*slow, earlier) <= kMaxChanceOfLuck);
  // One run at the old speed clears one wild run, and time clears what it has not confirmed.
  const bool cleared = !slow->latest_is_slow && 2 * slow->count() <= slow->runs;
  if (!confirmed && (cleared || slow->runs > kUsualRuns)) return {};
  const double after =
      Median({slow->times.begin(), slow->times.begin() + std::min(slow->count(), kUsualRuns)});
  return Candidate{
      {confirmed ? Shift::kStep : Shift::kSuspect, first - 1, first, before, after, intermittent},
      slow->Score()};
}

}  // namespace

std::vector<Shift> WithGrossShifts(const std::vector<double>& times, const ShiftRules& rules,
                                   std::vector<Shift> shifts) {
  // Each round looks past the shift that the one before it found.
  for (int done = 0;;) {
    std::optional<Candidate> best;
    for (int first = done + 1; first < std::ssize(times); ++first) {
      const std::optional<Candidate> candidate =
          GrossShiftAt(times, rules, shifts, std::max(done, StartOfUsual(shifts, first)), first);
      if (candidate && (!best || candidate->score > best->score)) best = candidate;
    }
    if (!best) return shifts;
    const Shift& found = best->shift;
    // The fit may have followed an intermittent slowdown up and down.
    std::erase_if(shifts, [&](const Shift& shift) {
      return shift.to == found.to || (found.intermittent && shift.to > found.to);
    });
    shifts.insert(std::ranges::upper_bound(shifts, found.to, {}, &Shift::to), found);
    done = found.to;
  }
}

}  // namespace kernelgate::perf_gates
