#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/tools/project/link_commands.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

// cmake/package/project.cmake writes it, as lines of KEY=VALUE.
constexpr char kManifest[] = "/kernelgate.project/manifest.txt";
constexpr char kProjectFolder[] = "/kernelgate.project/";

absl::Status RunCMake(const Words& arguments, const std::string& directory = "") {
  ProcessOptions options = {.directory = directory, .capture_out = false, .capture_err = false};
  // So that find_package(kernelgate) finds the package that this command was installed with.
  std::error_code error;
  const fs::path prefix = fs::canonical("/proc/self/exe", error).parent_path().parent_path();
  if (IsDirectory(prefix / "lib/cmake/kernelgate")) {
    const char* others = std::getenv("CMAKE_PREFIX_PATH");
    options.environment["CMAKE_PREFIX_PATH"] =
        others ? absl::StrCat(others, ":", prefix.string()) : prefix.string();
  }
  if (std::getenv("CMAKE_BUILD_PARALLEL_LEVEL") == nullptr) {
    options.environment["CMAKE_BUILD_PARALLEL_LEVEL"] =
        absl::StrCat(std::max(1u, std::thread::hardware_concurrency()));
  }
  const Words command = Concatenate({{"cmake"}, arguments});
  const absl::StatusOr<ProcessResult> result = RunProcess(command, options);
  // That would read as a project with no op.
  if (absl::IsNotFound(result.status())) return absl::UnavailableError(result.status().message());
  KG_RETURN_IF_ERROR(result.status());
  if (result->ok()) return absl::OkStatus();
  return absl::UnknownError(ShellJoin(command) + " " + result->Describe());
}

class CMakeBuild : public Project {
 public:
  CMakeBuild(std::string root, BuildFlags flags, const std::string& folder)
      : root_(std::move(root)),
        flags_(std::move(flags)),
        folder_(flags_.build_dir.empty() ? folder : flags_.build_dir) {}

  absl::StatusOr<Contents> Survey() override {
    std::error_code error;
    // One that is left from another commit would be taken for this one's.
    for (const std::string& path : ListDirectory(folder_ + kProjectFolder).value_or(Words())) {
      if (!IsDirectory(path)) fs::remove(path, error);
    }
    KG_RETURN_IF_ERROR(flags_.build_dir.empty() ? Configure() : Reconfigure());
    const std::string manifest = ReadFile(folder_ + kManifest).value_or("");
    for (const auto line : absl::StrSplit(manifest, '\n')) {
      manifest_.insert(absl::StrSplit(line, absl::MaxSplits('=', 1)));
    }
    ops_ = absl::StrSplit(manifest_["ops"], ';', absl::SkipEmpty());
    Contents contents = {ops_, {}};
    const Words names = absl::StrSplit(manifest_["benchmarks"], ';', absl::SkipEmpty());
    for (const std::string& name : names) {
      const std::string path = absl::StrCat(folder_, kProjectFolder, name, kBenchmarkSuffix);
      if (!PathExists(path)) {
        contents.other_gates.insert(name);
        continue;
      }
      KG_ASSIGN_OR_RETURN(benchmarks_.emplace_back(), ReadBenchmark(path));
      contents.ops.insert(benchmarks_.back().op);
    }
    if (contents.ops.empty() || !manifest_.contains("profiler") ||
        !manifest_.contains("kernelgate")) {
      return absl::NotFoundError(
          "the CMake project never calls kernelgate_add_op or kernelgate_add_benchmark");
    }
    if (!flags_.only_ops.empty()) KG_RETURN_IF_ERROR(KeepOnlyChosen(contents.ops));
    all_ = contents.ops;
    return contents;
  }

  // CMake cannot be asked what depends on a file.
  absl::StatusOr<std::set<std::string>> AffectedOps(const Words& changed) const override {
    return changed.empty() ? std::set<std::string>() : all_;
  }

  absl::StatusOr<Programs> Build(bool with_kernelgate) const override {
    Words targets;
    if (!ops_.empty()) targets.emplace_back("kernelgate_profiler");
    if (!benchmarks_.empty()) targets.emplace_back("kernelgate_benchmarks");
    if (with_kernelgate) targets = {"kernelgate_project"};
    if (!flags_.only_ops.empty()) targets = ChosenTargets();
    KG_RETURN_IF_ERROR(
        RunCMake(Concatenate({{"--build", folder_, "--config", "Release", "--target"}, targets})));
    Words fetched = ListDirectory(folder_ + "/_deps").value_or(Words());
    std::erase_if(fetched, [](const std::string& path) { return !path.ends_with("-src"); });
    return Programs{manifest_.at("profiler"), with_kernelgate ? manifest_.at("kernelgate") : "",
                    benchmarks_, fetched};
  }

  absl::StatusOr<Links> LinkCommands() const override {
    KG_ASSIGN_OR_RETURN(CommandsByTarget commands, ReadCMakeLinks(folder_));
    Links links = {folder_, {root_, folder_}, commands["kernelgate_profiler"], {}};
    for (const std::string& op : ops_) links.by_op[op] = commands[op + "_perf_test"];
    return links;
  }

  Words LocalSettings() const override { return {"CMakeUserPresets.json"}; }

 private:
  absl::Status KeepOnlyChosen(std::set<std::string>& all) {
    for (const std::string& op : flags_.only_ops) {
      if (!all.contains(op)) return absl::NotFoundError("--op=" + op + " matches no op");
    }
    all = {flags_.only_ops.begin(), flags_.only_ops.end()};
    std::erase_if(ops_, [&](const std::string& op) { return !all.contains(op); });
    std::erase_if(benchmarks_, [&](const Benchmark& each) { return !all.contains(each.op); });
    manifest_["profiler"] = manifest_["chosen_profiler"];
    return absl::OkStatus();
  }

  Words ChosenTargets() const {
    Words targets = {"kernelgate_command"};
    if (!ops_.empty()) targets.emplace_back("kernelgate_chosen_profiler");
    for (const Benchmark& each : benchmarks_)
      targets.push_back("kernelgate_benchmark_" + each.name);
    return targets;
  }

  Words ChoiceOfOps() const {
    if (flags_.only_ops.empty()) return {};
    return {"-DKERNELGATE_CHOSEN_OPS:INTERNAL=" + absl::StrJoin(flags_.only_ops, ";")};
  }

  absl::Status Configure() const {
    if (!PathExists(root_ + "/CMakeLists.txt")) {
      return absl::NotFoundError("there is no CMakeLists.txt");
    }
    // Or an option would keep the default that another commit gave it. The objects stay valid.
    std::error_code error;
    fs::remove(folder_ + "/CMakeCache.txt", error);
    KG_RETURN_IF_ERROR(AskForCMakeLinks(folder_));
    Words arguments = {"-S", root_, "-B", folder_};
    const auto is_preset = [](const std::string& flag) { return flag.starts_with("--preset"); };
    if (std::ranges::none_of(flags_.cmake_flags, is_preset)) {
      arguments.emplace_back("-DCMAKE_BUILD_TYPE=Release");
    }
    arguments = Concatenate({arguments, flags_.cmake_flags, ChoiceOfOps()});
    if (!flags_.backend.empty()) arguments.push_back("-DKERNELGATE_BACKEND=" + flags_.backend);
    return RunCMake(arguments, root_);
  }

  absl::Status Reconfigure() const {
    if (PathExists(folder_ + "/CMakeCache.txt"))
      return RunCMake(Concatenate({{folder_}, ChoiceOfOps()}));
    return absl::InvalidArgumentError(folder_ + " is not a CMake build: it has no CMakeCache.txt");
  }

  const std::string root_;
  const BuildFlags flags_;
  const std::string folder_;
  std::map<std::string, std::string> manifest_;
  std::set<std::string> ops_;
  std::vector<Benchmark> benchmarks_;
  std::set<std::string> all_;  // with the benchmarks' ops
};

}  // namespace

std::unique_ptr<Project> CMakeProject(const std::string& root, const BuildFlags& flags,
                                      const std::string& build_folder) {
  return std::make_unique<CMakeBuild>(root, flags, build_folder);
}

}  // namespace kernelgate::perf_gates
