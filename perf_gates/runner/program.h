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
#include "kernelgate/perf_gates/runner/any_command.h"
#include "kernelgate/perf_gates/runner/plan.h"

namespace kernelgate {
class TemporaryDirectory;
}  // namespace kernelgate

namespace kernelgate::perf_gates {

struct ProgramOptions {
  // For one process. If absent, another's program gets ten minutes. Ours gets no limit: it
  // watches its own kernels, and may rightly wait long for the device.
  std::optional<absl::Duration> timeout = std::nullopt;
  // A glob that chooses among our program's devices, or the name of another program's.
  std::string device = "";
  // "presubmit" or "full". Only our programs have other cases in each.
  std::string tier = "presubmit";
  // Whose cases to list too, for WithinSuites.
  std::vector<std::string> suites = {};
  CommandOptions command = {};
  // Whether a program that lists no cases is tried as it is. A perf test that tried itself would
  // start its gate again, without end.
  bool may_be_any_command = true;
};

// A bundle's folder of Google Benchmark binaries, each behind a script that names its device.
inline constexpr char kBenchmarksFolder[] = "benchmarks";
// Such a script starts its list of benchmarks with these.
inline constexpr char kOpBanner[] = "kernelgate op: ";
inline constexpr char kDeviceBanner[] = "kernelgate device: ";
inline constexpr char kLabelBanner[] = "kernelgate label: ";

bool IsBundle(const std::string& path);
// The bundle that holds `program`, or nothing. A bare name stands for the running program.
std::string BundleOf(const std::string& program);

// One of ours, which takes --plan and --measure; a Google Benchmark binary; any other command,
// which is run as it is; or a bundle, which is its profiler and its benchmarks as one.
class Program {
 public:
  // command[0] may be a bundle's folder. Any other command is run once here, to find its cases.
  static absl::StatusOr<Program> Open(std::vector<std::string> command,
                                      const ProgramOptions& options);

  // Two bundles may differ in their benchmarks, and so in their devices. This gives each the
  // devices that it lacks for that reason, with no case.
  static void AlignDevices(Program& a, Program& b);

  // Has one device or more, our own program's first. Any other program is one op.
  const Plan& plan() const { return plan_; }
  // The planned cases that the presubmit tier lacks. They need no stored baseline.
  const std::set<std::string>& full_only() const { return full_only_; }
  // The part of the plan that is in each of the options' suites, which may be no case.
  const std::map<std::string, Plan>& suites() const { return suites_; }
  // The ops that another's program measures, and that have no correctness test.
  const std::set<std::string>& foreign_ops() const { return foreign_ops_; }
  // Those of them that are a bundle's benchmarks.
  std::set<std::string> benchmarks() const {
    return benchmarks_.empty() ? std::set<std::string>() : foreign_ops_;
  }
  // Whether a process takes as long for one case as for all.
  bool runs_every_case() const { return kind_ == Kind::kAnyCommand; }
  // Whether its cases are the kernels that it launches, which may differ from the plan's.
  bool is_traced() const { return is_traced_; }

  // Differs between two builds, and not between two copies of one.
  std::string Identity() const;

  // The result lists every one of `ids`. If the process fails, they say how. A trace lists what
  // was launched instead, as its cases are judged together.
  absl::StatusOr<Results> Measure(const Plan::DevicePlan& device,
                                  const std::set<std::string>& ids) const;

  // Runs it once with these further flags, and with the folder that its processes share.
  absl::StatusOr<ProcessResult> Run(const Words& flags) const;

 private:
  enum class Kind { kOurs, kGoogleBenchmark, kAnyCommand };

  static absl::StatusOr<Program> OpenOne(Words command, const ProgramOptions& options);
  static absl::StatusOr<Program> OpenBundle(Words command, const ProgramOptions& options);
  absl::Status AddBenchmark(Program benchmark);
  absl::Status ListCases(const std::string& device);
  absl::Status ListForeignCases(const ProcessResult& first_try, const std::string& device);
  absl::Status PlanFromRun(CommandRun run, const std::string& device);
  absl::Status WidenToFullTier(const std::string& device);
  absl::Status ListSuite(const std::string& suite, const std::string& device);
  void PlanBenchmarks(const std::set<std::string>& lines, const std::set<std::string>& banner,
                      const std::string& device);
  absl::StatusOr<Results> MeasureOwnCases(const Plan::DevicePlan& device,
                                          const std::set<std::string>& ids) const;
  absl::StatusOr<Results> MeasureAnyCommand(const std::set<std::string>& ids) const;
  absl::StatusOr<std::vector<std::string>> MeasuringFlags(const Plan::DevicePlan& device,
                                                          const std::set<std::string>& ids,
                                                          const std::string& output) const;
  std::vector<std::string> With(const std::vector<std::string>& flags) const;

  // It is empty for a bundle with no profiler.
  std::vector<std::string> command_;
  Kind kind_ = Kind::kOurs;
  bool may_be_any_command_ = false;
  CommandOptions options_;
  bool is_traced_ = false;
  // Counts need no second process, so these are kept from the run that found the cases.
  std::optional<CommandRun> exact_run_;
  // If it may be no Google Benchmark binary after all, why it is no other command either.
  std::string doubt_;
  std::vector<Program> benchmarks_;
  std::set<std::string> foreign_ops_;
  absl::Duration timeout_;
  // For what its processes leave each other.
  std::shared_ptr<TemporaryDirectory> scratch_;
  Plan plan_;
  std::set<std::string> full_only_;
  std::map<std::string, Plan> suites_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PROGRAM_H_
