// The folder of a `profiler suite`: a result file for each op, which is also the record of how far
// the run has come.
#ifndef KERNELGATE_TOOLS_PROFILING_SUITE_FOLDER_H_
#define KERNELGATE_TOOLS_PROFILING_SUITE_FOLDER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/proto/results.pb.h"
#include "kernelgate/tools/profiling/measure_flags.h"

namespace kernelgate::profiler {

struct SuiteFlags : MeasureFlags {
  std::string out;
  bool resume = false;
  bool worker = false;
};

// One op's share of a run.
struct SuiteOp {
  std::string name;
  std::string path;
  std::vector<testing::Case> cases;
  // Whether those are all the cases of its tier.
  bool whole = false;
};

// The ops that have a case in this shard.
absl::StatusOr<std::vector<SuiteOp>> PlanSuite(const SuiteFlags& flags, bool emulated);

// What must stay the same for a resumed run's results to belong with the earlier ones.
std::string RunSettings(const SuiteFlags& flags, const Environment& environment);

// Leaves a file in which the cases still to be measured are NOT_RUN.
absl::Status PrepareFile(const SuiteOp& op, const Environment& environment);

// Does that for each op. Refuses a folder that holds another run.
absl::Status PrepareFolder(const SuiteFlags& flags, const Environment& environment,
                           const std::vector<SuiteOp>& ops);

// Refuses a file that lists other cases than the op's.
absl::StatusOr<Results> ReadOpResults(const SuiteOp& op);

// After a worker has ended. A case that it was running gets `death` as its reason, or is NOT_RUN
// again if that is empty. Returns each op's results.
absl::StatusOr<std::vector<Results>> Settle(const std::vector<SuiteOp>& ops,
                                            const std::string& death);

int CountOf(CaseResult::Status status, const Results& results);

}  // namespace kernelgate::profiler

#endif  // KERNELGATE_TOOLS_PROFILING_SUITE_FOLDER_H_
