// Unchanged suites to try a rule on: recorded ones, resampled, and simulated ones.

#ifndef KERNELGATE_PERF_GATES_STUDY_WORKLOADS_H_
#define KERNELGATE_PERF_GATES_STUDY_WORKLOADS_H_

#include <functional>
#include <random>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

using Repetitions = std::vector<double>;
using Processes = std::vector<Repetitions>;

struct CaseTrial {
  Processes base;
  Processes head;
};
using Trial = std::vector<CaseTrial>;

// Draws a suite with this many processes a side.
using Workload = std::function<Trial(int processes, std::mt19937_64& random)>;

// Each case's processes, in the order run.
using Recording = std::vector<Processes>;

// A file like those in recordings/, or a folder with one result file per process.
absl::StatusOr<Recording> ReadRecording(const std::string& path);

// Both need twice as many processes as a side has, and use none twice.
Workload Resampled(Recording recording);
// One side is a stretch of the recording, and the other is the stretch that follows it.
Workload BackToBack(Recording recording);

struct Simulation {
  int cases = 1000;
  // Each case's noise between processes is log-uniform between these.
  double least_noise = 0.002;
  double most_noise = 0.03;
  bool heavy_tails = true;       // Student's t with 3 degrees of freedom
  double two_mode_share = 0.05;  // of cases; the modes are 5% to 25% apart
  double drift = 0.12;           // from the first process to the last
};

Workload Simulated(const Simulation& simulation);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_STUDY_WORKLOADS_H_
