#include "kernelgate/perf_gates/fleet/engines.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/json_writer.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/fleet/fleet_file.h"

namespace kernelgate::perf_gates {
namespace {

constexpr size_t kMaxMatrixJobs = 256;

// `command` is shell text, which the job runs.
std::string Sbatch(const SlurmRun& run, const std::string& name, const std::string& own_options,
                   const google::protobuf::RepeatedPtrField<std::string>& users_options,
                   const std::string& command) {
  const std::string logs = absl::StrReplaceAll(run.out, {{"%", "%%"}}) + "/logs/%x-%j.log";
  std::vector<std::string> words = {"--job-name=kernelgate-" + name, "--output=" + logs};
  words.insert(words.end(), users_options.begin(), users_options.end());
  return absl::StrCat("sbatch --parsable ", own_options, " ", ShellJoin(words), " \\\n  ",
                      ShellQuote("--wrap=exec " + command));
}

std::string MergeCommand(const SlurmRun& run, const std::string& machine) {
  std::vector<std::string> words = {run.kernelgate, "merge", run.out + "/shards/" + machine,
                                    "--fleet=" + run.fleet_file};
  if (!machine.empty()) words.push_back("--machine=" + machine);
  words.push_back("--out=" + (machine.empty() ? run.out : run.out + "/machines/" + machine));
  words.insert(words.end(), run.merge_flags.begin(), run.merge_flags.end());
  return ShellJoin(words);
}

}  // namespace

absl::StatusOr<std::string> GithubMatrix(const Fleet& fleet) {
  const std::vector<FleetJob> jobs = ListJobs(fleet);
  if (jobs.size() > kMaxMatrixJobs) {
    return absl::InvalidArgumentError(
        absl::StrCat("the fleet has ", jobs.size(), " jobs, and a matrix takes ", kMaxMatrixJobs));
  }
  for (const FleetJob& job : jobs) {
    if (!job.machine->runs_on().empty()) continue;
    return absl::InvalidArgumentError("machine \"" + job.machine->name() +
                                      "\" needs runs_on for a matrix");
  }
  return ToJsonLine([&](JsonWriter& json) {
    json.Objects("include", jobs, [&](const FleetJob& job) {
      const Fleet::Machine& machine = *job.machine;
      json.Field("job", job.number).Field("name", job.Name()).Field("machine", machine.name());
      json.Field("backend", machine.backend()).Field("runs_on", machine.runs_on());
    });
  });
}

std::string SlurmScript(const Fleet& fleet, const SlurmRun& run) {
  std::string script = absl::StrFormat(R"(#!/bin/sh
set -eu
out=%s
# An earlier run's report could stand in for a job that never ran.
[ ! -e "$out" ] || { echo "kernelgate: $out exists; remove it, or name another" >&2; exit 2; }
submitted=
# Unless a verdict is reached, no job is left behind.
trap 'if [ -n "$submitted" ]; then scancel $(echo "$submitted" | tr : " ") || :; fi; exit 2' EXIT
trap 'exit 2' HUP INT TERM
mkdir -p "$out/logs"
)",
                                       ShellQuote(run.out));
  const std::string task = absl::StrCat(
      ShellJoin({run.kernelgate, "fleet", "run", run.fleet_file, "--out=" + run.out + "/shards"}),
      " --job=\"$SLURM_ARRAY_TASK_ID\" -- ", ShellJoin(run.gate));
  // On a federated cluster, an id is followed by ";CLUSTER".
  constexpr char kRemember[] = ")\njob=${job%%;*}\nsubmitted=$submitted:$job\n";
  int last = 0, rank = 0;
  for (const Fleet::Machine& machine : fleet.machine()) {
    const int first = last + 1;
    last += machine.shards() * machine.suites_size();
    absl::StrAppend(
        &script, "\nmkdir -p \"$out/shards/", machine.name(), "\"\njob=$(",
        Sbatch(run, machine.name(), absl::StrCat("--array=", first, "-", last, " --nice=", rank++),
               machine.sbatch(), task),
        kRemember, "job=$(",
        Sbatch(run, "merge-" + machine.name(), "--dependency=\"afterany:$job\"",
               fleet.merge_sbatch(), MergeCommand(run, machine.name())),
        kRemember);
  }
  absl::StrAppend(
      &script, "\necho \"kernelgate: waiting; each machine type reports in $out/machines\" >&2\n",
      Sbatch(run, "merge", "--wait --dependency=\"afterany$submitted\"", fleet.merge_sbatch(),
             MergeCommand(run, "")),
      " >/dev/null || [ -e \"$out/report.json\" ]\ntrap - EXIT\nexec ", ShellQuote(run.kernelgate),
      " report \"$out/report.json\" --exit-code\n");
  return script;
}

}  // namespace kernelgate::perf_gates
