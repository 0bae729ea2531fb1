#include "kernelgate/tools/cli/shards.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/runner/check.h"
#include "kernelgate/perf_gates/verdict/conclude.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

absl::StatusOr<Words> FindReports(const std::string& path) {
  if (!IsDirectory(path)) return Words{path};
  Words files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry->path().filename() == "report.json") files.push_back(entry->path());
  }
  if (error) return absl::UnknownError(absl::StrCat(path, ": ", error.message()));
  std::ranges::sort(files);
  return files;
}

// One that cannot be read goes to `errors`, so that the others are still shown.
absl::StatusOr<std::vector<ShardReport>> ReadShards(const Words& paths, Words& errors) {
  std::vector<ShardReport> shards;
  for (const std::string& path : paths) {
    KG_ASSIGN_OR_RETURN(const Words files, FindReports(path));
    for (const std::string& file : files) {
      const absl::StatusOr<std::string> json = ReadFile(file);
      Report report;
      if (!json.ok()) {
        errors.emplace_back(json.status().message());
      } else if (const auto status = FromVersionedJson(*json, kReportVersion, report);
                 !status.ok()) {
        errors.push_back(absl::StrCat(file, ": ", status.message()));
      } else if (file == path || !report.has_merged_shards()) {
        shards.push_back({file, std::move(report)});
      }
    }
  }
  return shards;
}

// Each shard's own patch would rewrite the same files, so one is made from all their results.
absl::StatusOr<std::string> JointPatch(const std::vector<ShardReport>& shards,
                                       const std::string& thresholds, GateRun& run) {
  for (const ShardReport& shard : shards) {
    const std::string folder = fs::path(shard.path).parent_path() / "head";
    for (const std::string& file : ListDirectory(folder).value_or(Words())) {
      KG_ASSIGN_OR_RETURN(run.head.emplace_back(), ReadResultsFile(file));
    }
  }
  std::string patch =
      SuggestPatch(FolderLoader(thresholds), RepositoryPath(thresholds), Today(), run);
  run.head.clear();  // they stay in the shards' folders
  return patch;
}

absl::StatusOr<int> Merge(const Words& paths, const ExpectedShards& expected,
                          const std::string& thresholds, const Outputs& outputs) {
  Words errors;
  KG_ASSIGN_OR_RETURN(const std::vector<ShardReport> shards, ReadShards(paths, errors));
  GateRun run;
  run.report = MergeShards(shards, expected);
  run.may_be_empty = std::ranges::all_of(
      shards, [](const ShardReport& each) { return each.report.shard().may_compare_nothing(); });
  run.report.mutable_errors()->Add(errors.begin(), errors.end());
  std::string patch;
  if (!thresholds.empty()) {
    if (!IsDirectory(thresholds)) return absl::NotFoundError(thresholds + ": no such folder");
    KG_ASSIGN_OR_RETURN(patch, JointPatch(shards, thresholds, run));
  }
  return Publish(std::move(run), patch, outputs);
}

}  // namespace

std::string Self() {
  std::error_code error;
  return fs::read_symlink("/proc/self/exe", error);
}

absl::Status CheckGate(const Words& gate) {
  const bool measuring_pr = std::ranges::any_of(
      gate, [](const std::string& word) { return word.starts_with("--measure"); });
  if (gate.empty() ||
      !(gate[0] == "ab" || gate[0] == "check" || (gate[0] == "pr" && measuring_pr))) {
    return absl::InvalidArgumentError(
        "after --, give `ab`, `check` or `pr --measure`, with its arguments");
  }
  return absl::OkStatus();
}

Words ShardCommand(Words gate, const Shard& shard, const std::string& out, const Words& flags) {
  // Last, where they win over the user's; but what follows "--" is the measured program's.
  const Words ours =
      Concatenate({flags,
                   {absl::StrCat("--shard=", shard.number, "/", shard.count),
                    absl::StrCat("--shard-total=", shard.Total()), "--out=" + out},
                   shard.group.empty() ? Words() : Words{"--shard-group=" + shard.group}});
  gate.insert(std::ranges::find(gate, "--"), ours.begin(), ours.end());
  gate.insert(gate.begin(), Self());
  return gate;
}

void AddPatchFlag(Command& command, std::string& thresholds) {
  command.Text("--thresholds", "DIR", thresholds,
               "Make one patch for these thresholds from all the shards");
}

int PublishMerged(const Words& paths, const ExpectedShards& expected, const std::string& thresholds,
                  const Outputs& outputs) {
  const absl::StatusOr<int> code = Merge(paths, expected, thresholds, outputs);
  return code.ok() ? *code : PublishError(code.status(), outputs);
}

}  // namespace kernelgate::perf_gates
