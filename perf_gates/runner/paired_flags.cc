#include "kernelgate/perf_gates/runner/paired_flags.h"

#include "absl/strings/str_cat.h"
#include "kernelgate/common/duration_flag.h"

namespace kernelgate::perf_gates {

void PairedFlags::AddTo(Command& command) {
  command.Percent("--tolerance", tolerance, "A smaller slowdown passes (3%)");
  AddFilterFlags(command, filter);
  AddStrictFlag(command, rules);
  AddOutputFlags(command, outputs);
}

Rules PairedFlags::GetRules() const {
  Rules complete = rules;
  complete.paired_tolerance = tolerance.value_or(kDefaultPairedTolerance);
  return complete;
}

Words PairedFlags::ToRepeat() const {
  Words words;
  if (tolerance) words.push_back(absl::StrCat("--tolerance=", *tolerance * 100, "%"));
  if (rules.strict) words.emplace_back("--strict");
  return words;
}

void AddScheduleFlags(Command& command, Schedule& schedule) {
  AddDurationFlag(command, "--budget", schedule.budget,
                  "The most time to spend measuring; a suspect that is still unsettled then makes "
                  "it exit with 2 (no limit)");
  command.Count("--max-processes", 1, schedule.max_processes, "The most for one case, a side (24)");
  command.Seed(schedule.seed, "Fixes the random order of base and head");
  AddShardFlags(command, schedule.shard);
}

}  // namespace kernelgate::perf_gates
