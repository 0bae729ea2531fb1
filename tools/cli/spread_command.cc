// `spread`: one gate over every GPU of this host.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <memory>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/runner/check.h"
#include "kernelgate/tools/cli/commands.h"
#include "kernelgate/tools/cli/shards.h"
#include "kernelgate/tools/project/gpus.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kSpreadExamples[] = R"(Examples:
  kernelgate spread -- ab old-bundle new-bundle
  kernelgate spread --gpus 0,2 --out results -- pr --measure job

Each GPU runs one shard, base and head alike. Each model of GPU gets the whole suite.)";

struct SpreadFlags {
  std::string gpus;
  std::string backend;
  std::string thresholds;
  std::string tier;
  Outputs outputs;
};

struct Placement {
  std::string selector;
  Shard shard = {};
};

struct Placements {
  const char* variable;
  std::vector<Placement> list = {};
};

absl::StatusOr<std::vector<Gpu>> FindGpus(const std::string& backend) {
  std::vector<Gpu> gpus;
  if (backend != "rocm") {
    KG_ASSIGN_OR_RETURN(gpus, FindNvidiaGpus());
  }
  if (gpus.empty() && backend != "cuda") gpus = FindAmdGpus();
  std::erase_if(gpus, [](const Gpu& gpu) { return !gpu.forbidden_file.empty(); });
  if (gpus.empty()) return absl::NotFoundError("there is no GPU to use; see `kernelgate doctor`");
  return gpus;
}

absl::StatusOr<Placements> Place(const SpreadFlags& flags) {
  KG_ASSIGN_OR_RETURN(const std::vector<Gpu> gpus, FindGpus(flags.backend));
  Placements placements = {VisibilityVariable(gpus[0].backend)};
  std::vector<Placement>& list = placements.list;
  const char* chosen = flags.gpus.empty() ? std::getenv(placements.variable) : flags.gpus.c_str();
  if (chosen == nullptr) {
    for (const Gpu& gpu : gpus) {
      if (gpu.split_by_mig) {
        return absl::FailedPreconditionError("GPU " + gpu.index +
                                             " is split by MIG: name slices or GPUs with --gpus");
      }
      list.push_back({gpu.selector, {.group = gpu.key}});
    }
  } else {
    const Words selectors = absl::StrSplit(chosen, ',', absl::SkipWhitespace());
    if (selectors.empty() ||
        std::set(selectors.begin(), selectors.end()).size() < selectors.size()) {
      return absl::InvalidArgumentError(
          absl::StrCat(flags.gpus.empty() ? placements.variable : "--gpus", "=", chosen,
                       " must name one GPU or more, each once"));
    }
    for (const std::string& selector : selectors) list.push_back({selector});
  }
  std::map<std::string, int> counts;
  for (Placement& each : list) each.shard.number = ++counts[each.shard.group];
  for (Placement& each : list) {
    each.shard.count = counts[each.shard.group];
    each.shard.total = static_cast<int>(list.size());
  }
  return placements;
}

absl::StatusOr<int> Run(const SpreadFlags& flags, const Words& gate) {
  KG_RETURN_IF_ERROR(CheckGate(gate));
  KG_ASSIGN_OR_RETURN(const Placements placements, Place(flags));
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  const std::string out = flags.outputs.folder.empty() ? scratch.path() : flags.outputs.folder;
  CatchInterrupts();
  const Words tier = flags.tier.empty() ? Words() : Words{"--tier=" + flags.tier};
  Words reports;
  ExpectedShards expected;
  std::vector<std::future<absl::StatusOr<ProcessResult>>> runs;
  for (const Placement& each : placements.list) {
    const std::string folder = absl::StrCat(out, "/shards/", reports.size() + 1);
    // An earlier run's must not stand in for a shard that dies.
    std::remove(reports.emplace_back(folder + "/report.json").c_str());
    expected.count_by_group[each.shard.group] = each.shard.count;
    expected.total = each.shard.total;
    std::fprintf(stderr, "kernelgate: starting a shard with %s=%s\n", placements.variable,
                 each.selector.c_str());
    runs.push_back(std::async(
        std::launch::async, RunProcess, ShardCommand(gate, each.shard, folder, tier),
        ProcessOptions{.environment = {{placements.variable, each.selector}}, .out_is_log = true}));
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    KG_ASSIGN_OR_RETURN(const ProcessResult result, runs[i].get());
    if (PathExists(reports[i])) continue;
    std::fprintf(stderr, "kernelgate: the shard on GPU %s %s\n",
                 placements.list[i].selector.c_str(), result.Describe().c_str());
  }
  std::erase_if(reports, std::not_fn(PathExists));
  return PublishMerged(reports, expected, flags.thresholds, flags.outputs);
}

}  // namespace

void AddSpread(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<SpreadFlags>();
  Command command = parent.Subcommand(
      "spread", "Split a gate over this host's GPUs", kSpreadExamples, [flags, &invocation] {
        const absl::StatusOr<int> code = Run(*flags, invocation.after_dashes);
        return code.ok() ? *code : PublishError(code.status(), flags->outputs);
      });
  command.Text("--gpus", "LIST", flags->gpus,
               "GPUs of one model, as CUDA_VISIBLE_DEVICES would name them (all that are visible)");
  command.OneOf("--backend", {"cuda", "rocm"}, flags->backend, "For a host that has both kinds");
  AddTierFlag(command, flags->tier);
  AddPatchFlag(command, flags->thresholds);
  AddOutputFlags(command, flags->outputs);
}

}  // namespace kernelgate::perf_gates
