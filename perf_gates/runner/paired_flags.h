// Flags that the commands which compare a base with a head have in common.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PAIRED_FLAGS_H_
#define KERNELGATE_PERF_GATES_RUNNER_PAIRED_FLAGS_H_

#include <optional>

#include "kernelgate/perf_gates/runner/advice.h"
#include "kernelgate/perf_gates/runner/check.h"

namespace kernelgate::perf_gates {

struct PairedFlags {
  std::optional<double> tolerance = std::nullopt;
  CaseFilter filter = {};
  Rules rules = {.today = Today()};
  Outputs outputs = {};

  void AddTo(Command& command);
  // `rules`, with the tolerance.
  Rules GetRules() const;
  // Those that a command which reproduces a case needs too.
  Words ToRepeat() const;
};

void AddScheduleFlags(Command& command, Schedule& schedule);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PAIRED_FLAGS_H_
