#include "kernelgate/perf_gates/verdict/measurements.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"
#include "kernelgate/perf_gates/statistics/summary.h"
#include "kernelgate/perf_gates/verdict/layers.h"

namespace kernelgate::perf_gates {
namespace {

// Wide enough for any real time, and narrow enough that every ratio of two is finite.
constexpr double kShortestNs = 1e-12;
constexpr double kLongestNs = 1e18;

std::string ProblemOf(const CaseResult& result) {
  const auto because = [&](const std::string& what) {
    return result.message().empty() ? what : absl::StrCat(what, ": ", result.message());
  };
  switch (result.status()) {
    case CaseResult::OK:
      break;
    case CaseResult::UNSUPPORTED:
      return "";
    case CaseResult::NOT_RUN:
      return because("not run");
    case CaseResult::WRONG:
      return because("the result is rejected");
    case CaseResult::BAD_ENVIRONMENT:
      return because("environment error");
    default:
      return result.message().empty() ? "the case failed" : result.message();
  }
  if (result.trace_part() == TRACED_KERNEL &&
      (result.launches().kernels_size() != 1 || result.launches().kernels(0).launches() == 0)) {
    return "a traced kernel must say how often it was launched";
  }
  if (result.has_counts()) return result.counts().ByteSizeLong() > 0 ? "" : "its counts are empty";
  if (result.samples_ns().empty()) return "it has no time and no counts";
  std::vector<double> times(result.samples_ns().begin(), result.samples_ns().end());
  times.insert(times.end(), result.host_samples_ns().begin(), result.host_samples_ns().end());
  if (result.has_launch_overhead_ns()) times.push_back(result.launch_overhead_ns());
  if (result.has_tail_ns()) times.push_back(result.tail_ns());
  for (const double time : times) {
    if (!(time > kShortestNs && time < kLongestNs)) {
      return absl::StrCat("a time of ", time, " ns is not a measurement");
    }
  }
  if (result.clocks().throttled_samples() >= result.samples_ns_size()) {
    return "environment error: the device was throttled during every sample";
  }
  return "";
}

// How `result` contradicts the processes before it.
std::string ConflictOf(const CaseResult& result, const CaseMeasurements& before, int process) {
  if (before.processes.empty()) return "";
  if (before.processes.back() == process) return "one process lists it twice";
  if ((result.status() == CaseResult::UNSUPPORTED) == before.unsupported.empty()) {
    return "only some processes could run it";
  }
  if (result.trace_part() != before.trace_part) return "only some processes traced it";
  if (result.has_counts() != before.counts.has_value() ||
      (before.counts && result.trace_part() != TRACED_LAUNCHES &&
       result.counts().SerializeAsString() != before.counts->SerializeAsString())) {
    return "its counts differ between processes";
  }
  return "";
}

// Another program on the device can make one process seem to leak, but hardly every process.
DeviceMemory Least(const DeviceMemory& a, const DeviceMemory& b) {
  DeviceMemory least = a.peak_allocated_bytes() < b.peak_allocated_bytes() ? a : b;
  least.set_leaked_bytes_per_call(std::min(a.leaked_bytes_per_call(), b.leaked_bytes_per_call()));
  return least;
}

Summary SummarizeTimes(const std::vector<double>& times) {
  return Summarize(Logarithms(times), TrimOf(static_cast<int>(times.size())));
}

double TypicalTime(const std::vector<double>& times) {
  return times.size() == 1 ? times[0] : std::exp(SummarizeTimes(times).center);
}

void AddResult(const CaseResult& result, int process, CaseMeasurements& into) {
  into.op = FileStem(result.op());
  // A wrong result outranks any other problem.
  if (result.status() == CaseResult::WRONG && !std::exchange(into.wrong, true))
    into.problem.clear();
  if (into.problem.empty()) into.problem = ProblemOf(result);
  if (into.problem.empty()) into.problem = ConflictOf(result, into, process);
  into.processes.push_back(process);
  if (!into.problem.empty()) return;
  into.trace_part = result.trace_part();
  if (into.trace_part == TRACED_KERNEL && result.status() == CaseResult::OK) {
    into.launch_counts.push_back(result.launches().kernels(0).launches());
  }
  if (into.launches.kernels().empty()) into.launches = result.launches();
  if (result.has_layers()) into.layers.push_back(result.layers());
  if (result.has_memory())
    into.memory = Least(result.memory(), into.memory.value_or(result.memory()));
  into.flops = result.flops();
  into.bytes = result.bytes();
  into.throttled_samples += result.clocks().throttled_samples();
  if (result.status() == CaseResult::UNSUPPORTED) {
    into.unsupported = result.message().empty() ? "unsupported" : result.message();
  } else if (result.has_counts()) {
    into.counts = result.counts();
    if (into.trace_part == TRACED_LAUNCHES) {
      into.launch_counts.push_back(result.counts().launches());
      into.counts->set_launches(std::ranges::min(into.launch_counts));
    }
  } else {
    const size_t tails = into.tails_ns.size();
    into.AddRepetitions({result.samples_ns().begin(), result.samples_ns().end()});
    if (result.has_tail_ns()) {
      into.tails_ns.resize(tails);
      into.tails_ns.push_back(result.tail_ns());
      into.tails_are_measured = true;
    }
    if (result.has_launch_overhead_ns())
      into.launch_overheads_ns.push_back(result.launch_overhead_ns());
    if (const auto& host = result.host_samples_ns(); !host.empty()) {
      into.host_times_ns.push_back(ProcessTime({host.begin(), host.end()}));
    }
  }
}

}  // namespace

void CaseMeasurements::AddRepetitions(const std::vector<double>& repetitions_ns) {
  times_ns.push_back(ProcessTime(repetitions_ns));
  repetition_spreads.push_back(RepetitionSpread(repetitions_ns));
  if (const std::optional<double> tail = TailTime(repetitions_ns)) tails_ns.push_back(*tail);
}

void Measurements::Add(const Results& process) {
  if (process_count == 0) environment = process.environment();
  whole_ops.insert(process.whole_ops().begin(), process.whole_ops().end());
  bool explained = false;
  for (const CaseResult& result : process.cases()) {
    if (result.peer()) continue;
    CaseMeasurements& into = cases[result.id()];
    AddResult(result, process_count, into);
    into.origin = process.origin();
    // Only our harness knows the device compiler, and only it verifies.
    into.unverified |= !process.environment().compiler().empty() && !result.has_verification();
    explained |= !into.problem.empty();
  }
  if (process.cases().empty()) {
    errors.insert("a process measured no case");
  } else if (!process.complete() && !explained) {
    errors.insert("a process ended before its results were complete");
  }
  ++process_count;
}

std::string DeviceName(const Environment& environment) {
  const DeviceIdentity& device = environment.device();
  return device.key().empty() ? device.product() : device.key();
}

std::map<std::string, Measurements> GroupByDevice(const std::vector<Results>& processes) {
  std::map<std::string, Measurements> by_device;
  for (const Results& process : processes)
    by_device[DeviceName(process.environment())].Add(process);
  return by_device;
}

Measured Describe(const CaseMeasurements& measurements) {
  Measured measured;
  if (!measurements.Usable()) return measured;
  if (!measurements.layers.empty()) *measured.mutable_layers() = TypicalLayers(measurements.layers);
  if (measurements.memory) *measured.mutable_memory() = *measurements.memory;
  if (measurements.counts) {
    *measured.mutable_counts() = *measurements.counts;
    return measured;
  }
  const std::vector<double>& times = measurements.times_ns;
  const Summary summary = SummarizeTimes(times);
  const double time = TypicalTime(times);
  measured.set_time_ns(time);
  if (const auto& tails = measurements.tails_ns; tails.size() == times.size()) {
    measured.set_tail_ns(TypicalTime(tails));
  }
  if (const auto& host = measurements.host_times_ns; host.size() == times.size()) {
    measured.set_host_ns(TypicalTime(host));
  }
  measured.mutable_samples_ns()->Add(times.begin(), times.end());
  if (summary.dof > 0) measured.set_noise(std::sqrt(summary.variance));
  if (std::isnormal(measurements.flops / time))
    measured.set_tflops(measurements.flops / time / 1e3);
  if (std::isnormal(measurements.bytes / time)) {
    measured.set_gigabytes_per_second(measurements.bytes / time);
  }
  return measured;
}

Measured Describe(const CaseThreshold& entry) {
  Measured measured;
  if (entry.has_counts()) *measured.mutable_counts() = entry.counts();
  if (entry.has_layers()) *measured.mutable_layers() = entry.layers();
  if (entry.has_memory()) *measured.mutable_memory() = entry.memory();
  if (entry.has_time_ns()) measured.set_time_ns(entry.time_ns());
  if (entry.has_tail_ns()) measured.set_tail_ns(entry.tail_ns());
  if (entry.has_host_ns()) measured.set_host_ns(entry.host_ns());
  if (entry.has_noise_percent()) measured.set_noise(entry.noise_percent() / 100);
  return measured;
}

}  // namespace kernelgate::perf_gates
