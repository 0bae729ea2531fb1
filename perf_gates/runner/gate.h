// Runs a gate: screens every case, then measures the suspects again until they are settled.

#ifndef KERNELGATE_PERF_GATES_RUNNER_GATE_H_
#define KERNELGATE_PERF_GATES_RUNNER_GATE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kernelgate/perf_gates/runner/program.h"
#include "kernelgate/perf_gates/verdict/judge.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {

struct Schedule {
  // No process starts that would end after this, but for the first of each side. Without it, a
  // gate goes on until every case is settled or has had `max_processes`.
  std::optional<absl::Duration> budget = std::nullopt;
  int max_processes = 24;                       // a side
  std::optional<uint64_t> seed = std::nullopt;  // of the order of base and head
  Shard shard = {};
};

// Gives a device's thresholds; those of other ops may be left out, unless `ops` is empty.
using ThresholdsLoader = std::function<absl::StatusOr<DeviceThresholds>(
    const std::string& device, const std::set<std::string>& ops)>;

// Loads from `folder`, or nothing if that is empty.
ThresholdsLoader FolderLoader(const std::string& folder);

// For a gate of all ops of that origin: leaves out the files that other gates keep, but for those
// that are `present` or that the filter names.
void DropOtherGates(Origin origin, const std::set<std::string>& present, const CaseFilter& filter,
                    DeviceThresholds& thresholds);

struct GateRequest {
  const Program* head = nullptr;
  const Program* base = nullptr;  // for the paired gate
  bool stored = false;            // for the gate against stored baselines
  ThresholdsLoader thresholds = FolderLoader("");
  CaseFilter filter = {};
  // Whether the head has every op, so that the thresholds of any other are stale.
  bool whole_suite = false;
  Rules rules = {};
  Schedule schedule = {};
};

struct GateRun {
  Report report;  // not yet concluded
  std::vector<Results> base;
  std::vector<Results> head;
  std::set<std::string> full_only;   // cases that the presubmit tier lacks
  std::set<std::string> benchmarks;  // as in Program
  bool may_be_empty = false;         // whether a run that compares no case may exit with 0
};

absl::StatusOr<GateRun> RunGate(const GateRequest& request);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_GATE_H_
