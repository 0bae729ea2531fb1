#include <algorithm>
#include <filesystem>
#include <map>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"
#include "kernelgate/tools/project/affected_ops.h"
#include "kernelgate/tools/project/bazel.h"
#include "kernelgate/tools/project/link_commands.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kPrintIfIncompatible[] =
    "--starlark:expr=target.label.name if 'IncompatiblePlatformProvider' in providers(target) "
    "else ''";

std::string NameOf(const std::string& label) { return label.substr(label.rfind(':') + 1); }

std::string OpOfLabel(const std::string& label) {
  if (!label.ends_with(kBenchmarkSuffix)) return NameOf(label);
  return FileStem(NameOf(label.substr(0, label.rfind(kBenchmarkSuffix))));
}

class Workspace : public Project {
 public:
  Workspace(const std::string& root, const BuildFlags& flags)
      : root_(root),
        own_(IsOwnWorkspace(root)),
        patterns_(!flags.targets.empty() ? flags.targets : Words{own_ ? "//ops/..." : "//..."}),
        only_ops_(flags.only_ops),
        bazel_(root, root, flags.ForBazel()) {}

  absl::StatusOr<Contents> Survey() override {
    if (!IsWorkspace(root_)) return absl::NotFoundError("there is no Bazel workspace");
    KG_ASSIGN_OR_RETURN(const Words found, Tagged("kernelgate_(op|perf|benchmark)"));
    Contents contents;
    for (const std::string& label : found) {
      if (label.ends_with(kPerfTestSuffix)) {
        contents.other_gates.insert(NameOf(label.substr(0, label.rfind(kPerfTestSuffix))));
      } else {
        (label.ends_with(kBenchmarkSuffix) ? benchmarks_ : ops_).push_back(label);
      }
    }
    for (const std::string& label : Concatenate({ops_, benchmarks_}))
      contents.other_gates.erase(OpOfLabel(label));
    const absl::StatusOr<std::string> profiler = FindProfiler();
    if (!absl::IsNotFound(profiler.status()) || !ops_.empty() || benchmarks_.empty()) {
      KG_ASSIGN_OR_RETURN(profiler_, profiler);
    }
    if (!only_ops_.empty()) KG_RETURN_IF_ERROR(KeepOnlyChosen());
    KG_RETURN_IF_ERROR(DropIncompatible(ops_));
    KG_RETURN_IF_ERROR(DropIncompatible(benchmarks_));
    for (const std::string& label : Concatenate({ops_, benchmarks_}))
      contents.ops.insert(OpOfLabel(label));
    return contents;
  }

  absl::StatusOr<std::set<std::string>> AffectedOps(const Words& changed) const override {
    KG_ASSIGN_OR_RETURN(
        const Words labels,
        perf_gates::AffectedOps(bazel_, root_, Concatenate({ops_, benchmarks_}), changed));
    std::set<std::string> names;
    for (const std::string& label : labels) names.insert(OpOfLabel(label));
    return names;
  }

  absl::StatusOr<Programs> Build(bool with_kernelgate) const override {
    Programs programs;
    std::map<std::string, std::string*> wanted;
    if (!profiler_.empty()) wanted[profiler_] = &programs.profiler;
    if (with_kernelgate) wanted["@kernelgate//tools:kernelgate"] = &programs.kernelgate;
    Words descriptions(benchmarks_.size());
    for (size_t i = 0; i < benchmarks_.size(); ++i) wanted[benchmarks_[i]] = &descriptions[i];
    // Or objects that come from a cache would be absent or stale, for LinkCommands' reader.
    Words labels = {"--remote_download_outputs=all"};
    if (!benchmarks_.empty()) labels.emplace_back("--build_runfile_links");
    for (const auto& [label, path] : wanted) labels.push_back(label);
    KG_RETURN_IF_ERROR(bazel_.Build(labels));
    KG_ASSIGN_OR_RETURN(const std::string execution_root, bazel_.ExecutionRoot());
    for (const auto& [label, path] : wanted) {
      KG_ASSIGN_OR_RETURN(const Words files,
                          bazel_.ConfiguredQuery(QuerySet({label}), {"--output=files"}));
      if (files.empty()) return absl::UnknownError("Bazel made no file for " + label);
      *path = absl::StrCat(execution_root, "/", files[0]);
    }
    for (const std::string& path : descriptions) {
      KG_ASSIGN_OR_RETURN(programs.benchmarks.emplace_back(), ReadBenchmark(path));
    }
    programs.sources = ListDirectory(execution_root + "/external").value_or(Words());
    return programs;
  }

  absl::StatusOr<Links> LinkCommands() const override {
    Words targets = {profiler_};
    for (const std::string& op : ops_) targets.push_back(op + kPerfTestSuffix);
    KG_ASSIGN_OR_RETURN(const std::string json,
                        bazel_.ActionQuery("mnemonic(CppLink, " + QuerySet(targets) + ")"));
    KG_ASSIGN_OR_RETURN(CommandsByTarget commands, ParseActionQuery(json));
    Links links;
    KG_ASSIGN_OR_RETURN(links.directory, bazel_.ExecutionRoot());
    // The execution root is OUTPUT_BASE/execroot/NAME.
    links.roots = {root_, std::filesystem::path(links.directory).parent_path().parent_path()};
    links.profiler = commands[NameOf(profiler_)];
    for (const std::string& op : ops_) {
      links.by_op[NameOf(op)] = commands[NameOf(op) + kPerfTestSuffix];
    }
    return links;
  }

  Words LocalSettings() const override {
    constexpr std::string_view kPrefix = "%workspace%/";
    const std::string bazelrc = ReadFile(root_ + "/.bazelrc").value_or("");
    Words files;
    for (const auto line : absl::StrSplit(bazelrc, '\n')) {
      const Words words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
      if (words.size() > 1 && (words[0] == "try-import" || words[0] == "import") &&
          words[1].starts_with(kPrefix)) {
        files.push_back(words[1].substr(kPrefix.size()));
      }
    }
    return files;
  }

  void Shutdown() const override { bazel_.Shutdown(); }

 private:
  absl::StatusOr<Words> Tagged(const char* tag) const {
    return bazel_.Query(absl::StrCat("attr(tags, '\\b", tag, "\\b', ", QuerySet(patterns_), ")"));
  }

  absl::StatusOr<std::string> FindProfiler() const {
    if (own_) return "//tools:profiler";
    KG_ASSIGN_OR_RETURN(const Words labels, Tagged("kernelgate_profiler"));
    if (labels.size() == 1) return labels[0];
    if (labels.empty()) {
      return absl::NotFoundError(absl::StrCat(
          "there is no profiler in ", absl::StrJoin(patterns_, " "),
          ": add kernelgate_profiler(name = \"profiler\", ops = [...]) to a BUILD file"));
    }
    return absl::InvalidArgumentError(absl::StrCat(
        "there are several profilers (", absl::StrJoin(labels, ", "), "): choose with --targets"));
  }

  absl::Status KeepOnlyChosen() {
    std::set<std::string> unknown(only_ops_.begin(), only_ops_.end());
    for (Words* labels : {&ops_, &benchmarks_}) {
      std::erase_if(*labels, [&](const std::string& label) {
        unknown.erase(OpOfLabel(label));
        return std::ranges::count(only_ops_, OpOfLabel(label)) == 0;
      });
    }
    if (!unknown.empty()) return absl::NotFoundError("--op=" + *unknown.begin() + " matches no op");
    profiler_ = ops_.empty() ? "" : profiler_ + ".chosen";
    return absl::OkStatus();
  }

  // Those whose target_compatible_with rules this back end out.
  absl::Status DropIncompatible(Words& labels) const {
    if (labels.empty()) return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(
        const Words names,
        bazel_.ConfiguredQuery(QuerySet(labels), {"--output=starlark", kPrintIfIncompatible}));
    const std::set<std::string> incompatible(names.begin(), names.end());
    std::erase_if(labels, [&](const auto& label) { return incompatible.contains(NameOf(label)); });
    return absl::OkStatus();
  }

  const std::string root_;
  const bool own_;
  const Words patterns_;
  const Words only_ops_;
  const Bazel bazel_;
  std::string profiler_;
  Words ops_;
  Words benchmarks_;
};

}  // namespace

std::unique_ptr<Project> BazelProject(const std::string& root, const BuildFlags& flags) {
  return std::make_unique<Workspace>(root, flags);
}

}  // namespace kernelgate::perf_gates
