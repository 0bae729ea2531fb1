// `fleet`, which turns a fleet file into jobs, and `merge`, which joins what they report.

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/common/table.h"
#include "kernelgate/perf_gates/fleet/engines.h"
#include "kernelgate/perf_gates/fleet/fleet_file.h"
#include "kernelgate/perf_gates/runner/check.h"
#include "kernelgate/tools/cli/commands.h"
#include "kernelgate/tools/cli/shards.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kMergeExamples[] = R"(Examples:
  kernelgate merge shard-1 shard-2 --markdown report.md
  kernelgate merge shards --fleet fleet.textproto --out results

A shard that is missing, there twice or from another run makes it exit with 2.)";

constexpr char kListExample[] = "Example:\n  kernelgate fleet list fleet.textproto";

constexpr char kMatrixExample[] = R"sh(Example:
  echo "matrix=$(kernelgate fleet matrix fleet.textproto)" >> "$GITHUB_OUTPUT")sh";

constexpr char kSlurmExample[] = R"(Example:
  kernelgate fleet slurm fleet.textproto --out results -- ab old-{backend} new-{backend} > submit
  sh submit

The nodes must see this command, the file and the folders at the same paths.)";

constexpr char kRunExample[] = R"(Example:
  kernelgate fleet run fleet.textproto --job 3 --out shards -- pr --measure job-{backend}

After --, {backend} and {machine} stand for the job's.)";

struct FleetFlags {
  std::string file;
  std::string machine;
  std::string thresholds;
  int job = 0;
  Words paths;
  Outputs outputs;
};

absl::Status List(const Fleet& fleet, const FleetFlags&, const Words&) {
  Table table = {{{"job", Align::kRight}, {"name"}, {"back end"}, {"shard"}, {"flags"}}, {}};
  for (const FleetJob& job : ListJobs(fleet)) {
    table.rows.push_back({std::to_string(job.number), job.Name(), job.machine->backend(),
                          absl::StrCat(job.shard.number, "/", job.shard.count),
                          ShellJoin(job.Flags())});
  }
  return WriteOutput("-", FormatTable(table));
}

absl::Status Matrix(const Fleet& fleet, const FleetFlags& flags, const Words&) {
  const absl::StatusOr<std::string> json = GithubMatrix(fleet);
  if (json.ok()) return WriteOutput("-", *json);
  return absl::InvalidArgumentError(absl::StrCat(flags.file, ": ", json.status().message()));
}

absl::Status Slurm(const Fleet& fleet, const FleetFlags& flags, const Words& gate) {
  KG_RETURN_IF_ERROR(CheckGate(gate));
  const Words merge_flags =
      flags.thresholds.empty() ? Words() : Words{"--thresholds=" + flags.thresholds};
  return WriteOutput(
      "-", SlurmScript(fleet, {Self(), flags.file, flags.outputs.folder, gate, merge_flags}));
}

// Becomes the gate, and so returns only an error.
absl::Status RunJob(const Fleet& fleet, const FleetFlags& flags, const Words& gate) {
  KG_RETURN_IF_ERROR(CheckGate(gate));
  const std::vector<FleetJob> jobs = ListJobs(fleet);
  if (flags.job < 1 || flags.job > std::ssize(jobs)) {
    return absl::InvalidArgumentError(absl::StrCat("give a --job from 1 to ", jobs.size()));
  }
  const FleetJob& job = jobs[flags.job - 1];
  Words words = gate;
  for (std::string& word : words) {
    absl::StrReplaceAll({{"{backend}", job.machine->backend()}, {"{machine}", job.machine->name()}},
                        &word);
  }
  const std::string out = flags.outputs.folder + "/" + job.Name();
  // An earlier run's must not stand in for this one, should it die.
  std::remove((out + "/report.json").c_str());
  words = ShardCommand(words, job.shard, out, job.Flags());
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  execv(argv[0], argv.data());
  return absl::ErrnoToStatus(errno, "cannot run " + words[0]);
}

absl::StatusOr<ExpectedShards> Expected(const FleetFlags& flags) {
  if (flags.paths.empty()) return absl::InvalidArgumentError("name the shards; see --help");
  if (flags.file.empty()) {
    if (flags.machine.empty()) return ExpectedShards();
    return absl::InvalidArgumentError("--machine needs --fleet");
  }
  KG_ASSIGN_OR_RETURN(const Fleet fleet, ReadFleet(flags.file));
  return ExpectShards(fleet, flags.machine);
}

}  // namespace

void AddMerge(Command& parent) {
  auto flags = std::make_shared<FleetFlags>();
  Command command =
      parent.Subcommand("merge", "Join shards into one verdict", kMergeExamples, [flags] {
        const absl::StatusOr<ExpectedShards> expected = Expected(*flags);
        if (!expected.ok()) return PublishError(expected.status(), flags->outputs);
        return PublishMerged(flags->paths, *expected, flags->thresholds, flags->outputs);
      });
  command.List("shards", "PATH", flags->paths,
               "JSON reports, or folders to search for report.json at any depth");
  command.Text("--fleet", "FILE", flags->file, "Expect exactly the jobs of this fleet file");
  command.Text("--machine", "NAME", flags->machine, "Expect only those of this machine type");
  AddPatchFlag(command, flags->thresholds);
  AddOutputFlags(command, flags->outputs);
}

void AddFleet(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<FleetFlags>();
  Command fleet = parent.Subcommand("fleet", "Split a gate over many hosts", kListExample);
  using Action = absl::Status (*)(const Fleet&, const FleetFlags&, const Words& gate);
  const auto add = [&](const char* name, const char* description, const char* example,
                       Action action) {
    Command command = fleet.Subcommand(name, description, example, [=, &invocation] {
      const absl::StatusOr<Fleet> file = ReadFleet(flags->file);
      const absl::Status status =
          file.ok() ? action(*file, *flags, invocation.after_dashes) : file.status();
      return status.ok() ? kExitPass : PublishError(status);
    });
    command.RequiredText("file", "FILE", flags->file, "The fleet file");
    return command;
  };
  add("list", "List the jobs, in the order of starting", kListExample, List);
  add("matrix", "Print a matrix for GitHub Actions", kMatrixExample, Matrix);
  Command slurm = add("slurm", "Print a script that submits Slurm arrays", kSlurmExample, Slurm);
  slurm.RequiredText("--out", "DIR", flags->outputs.folder, "A new folder for every report");
  AddPatchFlag(slurm, flags->thresholds);
  Command run = add("run", "Run one job here", kRunExample, RunJob);
  run.Count("--job", 1, flags->job, "Its number in `fleet list`");
  run.RequiredText("--out", "DIR", flags->outputs.folder, "The job makes its own folder in this");
}

}  // namespace kernelgate::perf_gates
