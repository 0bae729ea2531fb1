#include "kernelgate/tools/project/command_in_copy.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/tools/project/folders.h"
#include "kernelgate/tools/project/git.h"
#include "kernelgate/tools/project/shared_code.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

// These say where code is loaded from.
constexpr const char* kSearchPaths[] = {"PATH", "LD_LIBRARY_PATH", "PYTHONPATH"};

// Code never comes from the working tree, even if the copy lacks it. Data such as a model may.
std::string ValueInCopy(const std::string& name, const std::string& value, const fs::path& original,
                        const fs::path& copy) {
  const bool finds_code = std::ranges::count(kSearchPaths, name) > 0;
  Words entries = absl::StrSplit(value, ':');
  for (std::string& entry : entries) {
    const std::optional<fs::path> place = PlaceWithin(original, entry);
    // Either folder may be inside the other.
    if (!place || (PlaceWithin(original, copy) && PlaceWithin(copy, entry))) continue;
    if (PathExists(copy / *place) || (finds_code && !IsInPythonEnvironment(original, *place)))
      entry = copy / *place;
  }
  return absl::StrJoin(entries, ":");
}

// RunProcess would search our own PATH.
absl::StatusOr<std::string> FindInCopy(const std::string& program, const std::string& search_path,
                                       const fs::path& copy) {
  if (absl::StrContains(program, '/')) return program;
  for (const std::string& folder : Concatenate({{"."}, absl::StrSplit(search_path, ':')})) {
    const std::string path = copy / folder / program;
    if (!IsDirectory(path) && access(path.c_str(), X_OK) == 0) return path;
  }
  return absl::NotFoundError(
      absl::StrCat("cannot run ", program, ": outside the working tree, it is not on PATH"));
}

Words EntriesOf(const char* search_path) {
  const char* value = std::getenv(search_path);
  return absl::StrSplit(value == nullptr ? "" : value, ':');
}

absl::Status CheckSearchPaths(const Git& git, const fs::path& root, const fs::path& here) {
  for (const char* name : kSearchPaths) {
    for (const std::string& entry : EntriesOf(name)) {
      if (!PlaceWithin(root, entry) || PlaceWithin(here, entry) ||
          git.Run({"ls-files", "--", entry}).value_or("").empty()) {
        continue;
      }
      return absl::InvalidArgumentError(
          absl::StrCat(name, " leads to ", entry,
                       ", but each commit runs in a copy of the current folder alone: run from ",
                       root.string()));
    }
  }
  return absl::OkStatus();
}

absl::Status CheckNamesNone(const Words& folders, const char* what, const Words& command) {
  for (const std::string& word : command) {
    for (const std::string& folder : folders) {
      if (!absl::StrContains(word + "/", folder + "/") && !PlaceWithin(folder, word)) continue;
      return absl::InvalidArgumentError(absl::StrCat(
          word, " leads into ", what, ", but each commit runs in a copy: use a relative path"));
    }
  }
  return absl::OkStatus();
}

}  // namespace

bool IsInCheckout(const std::string& folder) {
  return Git(folder).Run({"rev-parse", "--show-toplevel"}).ok();
}

absl::Status CheckRunsInAnyCopy(const Words& command) {
  const Git git(".");
  std::error_code error;
  const fs::path here = fs::current_path(error);
  // What needs the repository says so later.
  const fs::path root = git.Run({"rev-parse", "--show-toplevel"}).value_or(here.string());
  Words folders = {root};
  // The shell's name for it may go through a link.
  const char* named = std::getenv("PWD");
  for (fs::path each = named == nullptr ? "" : named; each.has_relative_path();
       each = each.parent_path()) {
    if (PlaceWithin(root, each)) folders.push_back(each);
  }
  KG_RETURN_IF_ERROR(CheckNamesNone(folders, "the working tree", command));
  return CheckSearchPaths(git, root, here);
}

absl::Status CheckStaysOutOf(const std::string& folder, const Words& command) {
  std::error_code error;
  return CheckNamesNone({fs::weakly_canonical(fs::absolute(folder, error), error)}, "the job",
                        command);
}

absl::Status CheckUsesNoOtherTree(const Words& trees, const std::string& original,
                                  const Words& command) {
  std::error_code error;
  for (const std::string& each : trees) {
    const fs::path tree = fs::canonical(each, error);
    if (error || fs::equivalent(tree, original, error)) continue;
    KG_RETURN_IF_ERROR(CheckNamesNone({tree}, tree.c_str(), command));
    for (const char* name : kSearchPaths) {
      for (const std::string& entry : EntriesOf(name)) {
        const std::optional<fs::path> place = PlaceWithin(tree, entry);
        if (!place || IsInPythonEnvironment(tree, *place)) continue;
        return absl::InvalidArgumentError(
            absl::StrCat(name, " leads to ", entry,
                         ", so both sides would run the code there: use a relative path"));
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Program> OpenInCopy(Words command, const std::string& original,
                                   const std::string& copy, ProgramOptions options, Watch watch) {
  std::error_code error;
  const fs::path from = fs::canonical(original, error), folder = fs::canonical(copy, error);
  options.command.directory = copy;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::pair<std::string, std::string> variable =
        absl::StrSplit(*each, absl::MaxSplits('=', 1));
    const std::string value = ValueInCopy(variable.first, variable.second, from, folder);
    if (value == variable.second) continue;
    options.command.environment[variable.first] = value;
    if (variable.first != "PATH") continue;
    KG_ASSIGN_OR_RETURN(command[0], FindInCopy(command[0], value, folder));
  }
  if (from == folder) return Program::Open(std::move(command), options);
  return OpenWithOwnCode(command, from, folder, options, watch);
}

}  // namespace kernelgate::perf_gates
