// The two halves of `kernelgate pr`, which meet in a folder that can be copied between machines:
//   job.json
//   base/, head/    bundles, if there is anything to measure; only the head has the command
//   tree/           in their place, where any command is gated: the merge base's files
//   head-tree/      the working tree's, if the command is to run on another machine
//   thresholds/     merge-base/, base-branch/ and head/

#ifndef KERNELGATE_TOOLS_PULL_REQUEST_JOB_H_
#define KERNELGATE_TOOLS_PULL_REQUEST_JOB_H_

#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/runner/gate.h"
#include "kernelgate/perf_gates/runner/paired_flags.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {

inline constexpr int kJobVersion = 1;
inline constexpr char kUnlessApproved[] = "; after review, --approve-thresholds accepts that";
inline constexpr char kOrStoredOnly[] = "; --stored-only gates without it";

struct JobFolder {
  std::string path;

  std::string Manifest() const { return path + "/job.json"; }
  std::string BaseBundle() const { return path + "/base"; }
  std::string HeadBundle() const { return path + "/head"; }
  std::string BaseTree() const { return path + "/tree"; }
  std::string HeadTree() const { return path + "/head-tree"; }
  std::string MergeBaseThresholds() const { return path + "/thresholds/merge-base"; }
  std::string BaseBranchThresholds() const { return path + "/thresholds/base-branch"; }
  std::string HeadThresholds() const { return path + "/thresholds/head"; }
};

struct BuildOptions {
  Checkout checkout = {};
  Words kernelgate = {};  // runs the command again in the checkout
  std::string base = "";
  std::string thresholds = "";  // from the checkout's root; empty for the usual folder
  Words ops = {};               // to gate, whatever changed
  bool all = false;
  bool stored_only = false;
  bool portable = false;  // whether the job is for another machine
};

absl::Status BuildJob(BuildOptions options, const JobFolder& folder);

// For a command that runs in the current folder, and in the merge base's copy of it. `build` is a
// shell command for both, and may be empty. The options' checkout is not used. A job that is
// `portable` has a copy of the head too, and the kernelgate command.
absl::Status BuildCommandJob(BuildOptions options, const std::string& build,
                             const JobFolder& folder);

struct MeasureOptions {
  PairedFlags paired = {};
  ProgramOptions program = {};
  Schedule schedule = {};
  bool approve_thresholds = false;
  bool all = false;          // also time the ops whose code is unchanged
  bool job_is_kept = false;  // whether its folder outlives the command
  Words reproduce = {};      // repeats the run, given --case
  // For a job of BuildCommandJob: the command, and the flags that say how to measure it.
  Words command = {};
  Words command_flags = {};
};

struct JobOutcome {
  GateRun run;
  std::string patch;
};

absl::StatusOr<JobOutcome> MeasureJob(const MeasureOptions& options, const JobFolder& folder);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PULL_REQUEST_JOB_H_
