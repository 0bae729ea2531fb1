// What several processes measured on one device, gathered by case and checked.

#ifndef KERNELGATE_PERF_GATES_VERDICT_MEASUREMENTS_H_
#define KERNELGATE_PERF_GATES_VERDICT_MEASUREMENTS_H_

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/report.pb.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/perf_gates/proto/thresholds.pb.h"

namespace kernelgate::perf_gates {

struct CaseMeasurements {
  std::string op;
  // If set, one process or more failed, and nothing else here may be judged.
  std::string problem;
  // Whether that problem is a wrong result.
  bool wrong = false;
  // If set, why the device cannot run the case.
  std::string unsupported;
  // The indices of the processes that list the case.
  std::vector<int> processes;
  // One for each of those, unless the case has counts.
  std::vector<double> times_ns;
  std::vector<double> repetition_spreads;
  // These three are used only if every one of those processes gave a value.
  std::vector<double> tails_ns;
  std::vector<double> host_times_ns;
  std::vector<double> launch_overheads_ns;
  // Whether the tails are of single iterations, and not of samples that are medians of several.
  bool tails_are_measured = false;
  // The least that any process took.
  std::optional<DeviceMemory> memory;
  std::optional<Counts> counts;
  Launches launches;  // of the first process that has any
  TracePart trace_part = NOT_TRACED;
  // Of a traced kernel, or of a trace's launches: how many each process made.
  std::vector<uint64_t> launch_counts;
  // Of a model: one for each process.
  std::vector<LayerCosts> layers;
  double flops = 0;
  double bytes = 0;
  int throttled_samples = 0;
  Origin origin = PROJECT;
  // Whether our own harness measured it with verification off.
  bool unverified = false;

  // Adds the times of one process.
  void AddRepetitions(const std::vector<double>& repetitions_ns);
  bool Usable() const { return problem.empty() && unsupported.empty(); }
};

// Peers are left out.
struct Measurements {
  void Add(const Results& process);

  Environment environment;  // of the first process
  std::map<std::string, CaseMeasurements> cases;
  std::set<std::string> whole_ops;
  // Failures that no case accounts for.
  std::set<std::string> errors;
  int process_count = 0;
};

// Its key, or its product where a file has no key; may be empty.
std::string DeviceName(const Environment& environment);

std::map<std::string, Measurements> GroupByDevice(const std::vector<Results>& processes);

// The figures that a report shows for one side.
Measured Describe(const CaseMeasurements& measurements);
Measured Describe(const CaseThreshold& entry);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_MEASUREMENTS_H_
