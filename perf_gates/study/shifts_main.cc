// The error rates in docs/evaluation.md. Usage: tools/bazel run //perf_gates/study:shifts
// [RECORDING...]

#include <cstdio>

#include "kernelgate/perf_gates/history/shifts.h"
#include "kernelgate/perf_gates/study/shift_trials.h"

int main(int argc, char** argv) {
  namespace gates = kernelgate::perf_gates;
  std::vector<std::string> paths(argv + 1, argv + argc);
  if (paths.empty())
    paths = {"perf_gates/study/recordings/h100.txt", "perf_gates/study/recordings/h200.txt"};
  for (const std::string& path : paths) {
    const absl::StatusOr<gates::Recording> recording = gates::ReadRecording(path);
    if (!recording.ok() || recording->front().size() < gates::kMinRuns) {
      std::fprintf(stderr, "%s: %s\n", path.c_str(),
                   recording.ok() ? "too few processes" : recording.status().ToString().c_str());
      return 2;
    }
    const gates::ShiftTrials rates = gates::TryShifts(*recording, 900);
    std::printf(
        "%s\n  false alarms: 2 to 7 runs %.1f%%, as recorded %.1f%%, shuffled %.1f%%, 365 runs "
        "%.1f%%\n"
        "  found: 10%% step %.1f%%, 20%% step three runs ago %.1f%%, 15%% creep %.1f%%\n"
        "  found: 2x in the last run %.1f%%, 2x among six runs %.1f%%, 10x in most runs %.1f%%, "
        "10x in 3 repetitions of 10 %.1f%%\n",
        path.c_str(), 100 * rates.few_runs, 100 * rates.as_recorded, 100 * rates.shuffled,
        100 * rates.year_long, 100 * rates.step, 100 * rates.recent_step, 100 * rates.creep,
        100 * rates.last_run, 100 * rates.short_step, 100 * rates.most_runs, 100 * rates.tail);
  }
}
