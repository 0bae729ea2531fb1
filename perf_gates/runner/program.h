// A program that measures cases, each time in a fresh process.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PROGRAM_H_
#define KERNELGATE_PERF_GATES_RUNNER_PROGRAM_H_

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "kernelgate/perf_gates/policy/policy.h"
#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate {
class TemporaryDirectory;
}  // namespace kernelgate

namespace kernelgate::perf_gates {

struct ProgramOptions {
  // For one process. If absent, a Google Benchmark binary gets ten minutes. Ours gets no limit: it
  // watches its own kernels, and may rightly wait long for the device.
  std::optional<absl::Duration> timeout = std::nullopt;
  // A glob that chooses among our program's devices, or the name of a Google Benchmark binary's.
  std::string device = "";
  // "presubmit" or "full". A Google Benchmark binary has the same cases in both.
  std::string tier = "presubmit";
  // Whose cases to list too, for WithinSuites.
  std::vector<std::string> suites = {};
};

bool IsBundle(const std::string& path);
// The bundle that holds `program`, or nothing. A bare name stands for the running program.
std::string BundleOf(const std::string& program);

// One of ours, which takes --plan and --measure, or any Google Benchmark binary.
class Program {
 public:
  // command[0] may be a bundle's folder.
  static absl::StatusOr<Program> Open(std::vector<std::string> command,
                                      const ProgramOptions& options);

  // Has one device or more. A Google Benchmark binary is one op, named after its file.
  const Plan& plan() const { return plan_; }
  // The planned cases that the presubmit tier lacks. They need no stored baseline.
  const std::set<std::string>& full_only() const { return full_only_; }
  // The part of the plan that is in each of the options' suites, which may be no case.
  const std::map<std::string, Plan>& suites() const { return suites_; }

  // Differs between two builds, and not between two copies of one.
  std::string Identity() const;

  // The result lists every one of `ids`. If the process fails, they say how.
  absl::StatusOr<Results> Measure(const Plan::DevicePlan& device,
                                  const std::set<std::string>& ids) const;

 private:
  absl::Status ListCases(const std::string& device);
  absl::Status WidenToFullTier(const std::string& device);
  absl::Status ListSuite(const std::string& suite, const std::string& device);
  absl::Status ListBenchmarks(const std::string& names, const std::string& device);
  absl::StatusOr<std::vector<std::string>> MeasuringFlags(const Plan::DevicePlan& device,
                                                          const std::set<std::string>& ids,
                                                          const std::string& output) const;
  std::vector<std::string> With(const std::vector<std::string>& flags) const;

  std::vector<std::string> command_;
  bool google_benchmark_ = false;
  absl::Duration timeout_;
  // For what its processes leave each other.
  std::shared_ptr<TemporaryDirectory> scratch_;
  Plan plan_;
  std::set<std::string> full_only_;
  std::map<std::string, Plan> suites_;
};

std::set<std::string> PlannedOps(const Plan::DevicePlan& device);
std::set<std::string> PlannedCases(const Plan::DevicePlan& device, const CaseFilter& filter = {});

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PROGRAM_H_
