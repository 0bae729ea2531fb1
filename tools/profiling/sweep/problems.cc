#include "kernelgate/tools/profiling/sweep/problems.h"

#include <fnmatch.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <system_error>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/tools/profiling/sweep/dialects.h"

namespace kernelgate::sweep {
namespace {

namespace fs = std::filesystem;

constexpr char kNoSweep[] = "it has neither `ops:` nor rocBLAS's `Tests:` at the start of a line";

absl::Status FindYamlFiles(const std::string& folder, std::vector<std::string>& files) {
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> paths, ListDirectory(folder));
  for (const std::string& path : paths) {
    std::error_code error;
    if (fs::is_directory(fs::symlink_status(path, error))) {
      KG_RETURN_IF_ERROR(FindYamlFiles(path, files));
    } else if (path.ends_with(".yaml") || path.ends_with(".yml")) {
      files.push_back(path);
    }
  }
  return absl::OkStatus();
}

// Returns whether the file is a sweep.
absl::StatusOr<bool> AddFile(const std::string& path, const Reading& reading) {
  KG_ASSIGN_OR_RETURN(const Source source, ReadSource(path, reading.options.include_folders));
  KG_ASSIGN_OR_RETURN(const std::vector<NodePtr> documents, ParseYaml(source));
  std::vector<Place> others;
  for (const NodePtr& document : documents) {
    if (document->Has("ops")) {
      KG_RETURN_IF_ERROR(AddOwnProblems(*document, fs::path(path).stem().string(), reading));
    } else if (document->Has("Tests")) {
      KG_RETURN_IF_ERROR(AddRocblasProblems(*document, reading));
    } else if (!document->items.empty() && document->items.front()->Has("rocblas_function")) {
      return document->place.Mistake(
          "this is a log of rocBLAS's; put `include: PATH/rocblas_template.yaml` above it");
    } else {
      others.push_back(document->place);
    }
  }
  if (others.size() == documents.size()) return false;
  for (const Place& place : others) {
    reading.sweep.warnings.push_back(place.Says(absl::StrCat("skipped a document: ", kNoSweep)));
  }
  return true;
}

absl::Status KeepMatches(const std::string& noun, const std::vector<std::string>& wanted,
                         absl::FunctionRef<const std::string&(const SweepProblem&)> name_of,
                         bool list_names, std::vector<SweepProblem>& problems) {
  if (wanted.empty()) return absl::OkStatus();
  std::set<std::string> names, kept;
  for (const SweepProblem& problem : problems) names.insert(name_of(problem));
  for (const std::string& glob : wanted) {
    bool matched = false;
    for (const std::string& name : names) {
      if (fnmatch(glob.c_str(), name.c_str(), 0) != 0) continue;
      matched = true;
      kept.insert(name);
    }
    if (matched) continue;
    return absl::NotFoundError(
        absl::StrCat("no ", noun, " matches ", perf_gates::Quoted(glob),
                     list_names ? "; choose from " + absl::StrJoin(names, ", ") : "; see --list"));
  }
  std::erase_if(problems, [&](const SweepProblem& each) { return !kept.contains(name_of(each)); });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<const testing::OpSpec*> Reading::FindOp(const std::string& name) const {
  if (std::ranges::find(ops, name, &testing::OpSpec::name) == ops.end()) return nullptr;
  KG_ASSIGN_OR_RETURN(const auto found, KG_CATCH(testing::FindOps(ops, {name})));
  const auto has_variant = [&](const std::vector<std::string>& names) {
    return std::ranges::count(names, options.variant) > 0;
  };
  const testing::OpSpec* const op = found.front();
  const bool fits = options.variant.empty() || has_variant(op->variants) || has_variant(op->peers);
  return fits ? op : nullptr;
}

absl::StatusOr<Sweep> ReadSweep(const std::vector<std::string>& paths,
                                const std::vector<testing::OpSpec>& ops,
                                const SweepOptions& options) {
  Sweep sweep;
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    std::vector<std::string> files;
    if (IsDirectory(path)) {
      KG_RETURN_IF_ERROR(FindYamlFiles(path, files));
      if (files.empty()) return absl::NotFoundError(path + ": the folder holds no .yaml file");
    } else {
      files.push_back(path);
    }
    for (const std::string& file : files) {
      std::error_code error;
      if (!seen.insert(fs::canonical(file, error)).second && !error) continue;
      KG_ASSIGN_OR_RETURN(const bool is_sweep, AddFile(file, {ops, options, sweep}));
      if (is_sweep) continue;
      if (file == path) return absl::InvalidArgumentError(absl::StrCat(file, ": ", kNoSweep));
      sweep.warnings.push_back(absl::StrCat(file, ": skipped: ", kNoSweep));
    }
  }
  std::set<std::string> said;
  std::erase_if(sweep.warnings, [&](const std::string& each) { return !said.insert(each).second; });
  return sweep;
}

absl::Status Select(const std::vector<std::string>& levels,
                    const std::vector<std::string>& functions,
                    const std::vector<std::string>& globs, std::vector<SweepProblem>& problems) {
  const auto level = [](const SweepProblem& each) -> const std::string& { return each.level; };
  const auto function = [](const SweepProblem& each) -> const std::string& {
    return each.function;
  };
  const auto id = [](const SweepProblem& each) -> const std::string& { return each.test_case.id; };
  KG_RETURN_IF_ERROR(KeepMatches("level", levels, level, /*list_names=*/true, problems));
  KG_RETURN_IF_ERROR(KeepMatches("function", functions, function, /*list_names=*/true, problems));
  return KeepMatches("case", globs, id, /*list_names=*/false, problems);
}

std::vector<std::string> MissingFunctions(const std::vector<SweepProblem>& problems,
                                          const std::string& variant) {
  std::map<std::string, std::vector<const SweepProblem*>> missing;
  for (const SweepProblem& problem : problems) {
    if (problem.test_case.op == nullptr) missing[problem.function].push_back(&problem);
  }
  const std::string with =
      variant.empty() ? "" : " with the variant " + perf_gates::Quoted(variant);
  std::vector<std::string> sentences;
  for (const auto& [function, its] : missing) {
    sentences.push_back(its.front()->place.Says(
        absl::StrCat("this profiler has no op for ", perf_gates::Quoted(function), with, ", so ",
                     its.size(), its.size() == 1 ? " problem" : " problems", " cannot run")));
  }
  return sentences;
}

bool IsFolderName(const std::string& name) {
  return !name.empty() && absl::ascii_isalnum(name.front()) &&
         std::ranges::all_of(name, [](char c) {
           return absl::ascii_isalnum(c) || std::string("_-+.:").find(c) != std::string::npos;
         });
}

}  // namespace kernelgate::sweep
