#include "kernelgate/tools/project/git.h"

#include <cstdio>
#include <filesystem>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {
namespace {

Words SplitAtNuls(const std::string& text) { return absl::StrSplit(text, '\0', absl::SkipEmpty()); }

}  // namespace

absl::StatusOr<std::string> Git::Run(const Words& arguments, const std::string& index) const {
  ProcessOptions options = {
      .directory = directory_,
      .environment = {{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_OPTIONAL_LOCKS", "0"}}};
  if (!index.empty()) options.environment["GIT_INDEX_FILE"] = index;
  const Words command = Concatenate({{"git"}, arguments});
  KG_ASSIGN_OR_RETURN(ProcessResult result, RunProcess(command, options));
  if (!result.ok()) return absl::UnknownError(ShellJoin(command) + " " + result.Describe());
  if (result.out.ends_with('\n')) result.out.pop_back();
  return result.out;
}

absl::StatusOr<Git::Base> Git::FindBase(const std::string& name) const {
  if (name.starts_with('-'))
    return absl::InvalidArgumentError("--base=" + name + " is not a commit");
  KG_ASSIGN_OR_RETURN(const std::string head, Run({"rev-parse", "--verify", "HEAD"}));
  const bool shallow = Run({"rev-parse", "--is-shallow-repository"}).value_or("") == "true";
  const std::pair<std::string, std::string> parts = absl::StrSplit(name, absl::MaxSplits('/', 1));
  const bool remote_branch = !parts.second.empty() && Run({"remote", "get-url", parts.first}).ok();
  Words fetch = {"fetch", "--no-tags", "--no-recurse-submodules",
                 remote_branch ? parts.first : "origin"};
  if (remote_branch)
    fetch.push_back(absl::StrCat("+refs/heads/", parts.second, ":refs/remotes/", name));

  const auto find = [&]() -> absl::StatusOr<Base> {
    KG_ASSIGN_OR_RETURN(std::string tip,
                        Run({"rev-parse", "--verify", "--quiet", name + "^{commit}"}));
    KG_ASSIGN_OR_RETURN(std::string merge_base, Run({"merge-base", tip, head}));
    return Base{std::move(tip), std::move(merge_base)};
  };
  std::vector<Words> attempts;
  if (shallow) attempts = {{head, "--depth=256"}, {"--unshallow"}};
  if (!shallow && remote_branch) attempts = {{}};
  absl::StatusOr<Base> base = find();
  absl::Status fetched;
  for (size_t i = 0; i < attempts.size() && !base.ok(); ++i) {
    std::fprintf(stderr, "kernelgate: fetching history to find the merge base with %s\n",
                 name.c_str());
    fetched = Run(Concatenate({fetch, attempts[i]})).status();
    base = find();
  }
  if (base.ok()) return base;
  return absl::NotFoundError(absl::StrCat(
      "--base=", name, " is not a commit that shares history with HEAD",
      shallow ? " in this shallow clone" : "", fetched.ok() ? "" : "; ", fetched.message()));
}

std::string Git::Describe() const {
  const absl::StatusOr<std::string> head = Run({"rev-parse", "--verify", "HEAD"});
  if (!head.ok()) return "";
  // New baselines do not change what is measured.
  const absl::StatusOr<std::string> changes =
      Run({"status", "--porcelain", "--untracked-files=no", "--", ".", ":!*.textproto"});
  return changes.ok() && changes->empty() ? *head : *head + "-dirty";
}

bool Git::Has(const std::string& commit, const std::string& path) const {
  return Run({"rev-parse", "--verify", "--quiet", commit + ":./" + path}).ok();
}

absl::StatusOr<Words> Git::ChangedFiles(const std::string& commit) const {
  KG_ASSIGN_OR_RETURN(const std::string tracked, Run({"diff", "--name-only", "--no-renames",
                                                      "--relative", "-z", commit, "--"}));
  KG_ASSIGN_OR_RETURN(const std::string untracked,
                      Run({"ls-files", "--others", "--exclude-standard", "-z"}));
  return SplitAtNuls(tracked + untracked);
}

absl::Status Git::Export(const std::string& commit, const std::string& path,
                         const std::string& folder, const std::string& index) const {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  KG_RETURN_IF_ERROR(Run({"cat-file", "-e", commit + "^{tree}"}).status());
  const absl::StatusOr<std::string> tree =
      Run({"rev-parse", "--verify", "--quiet", commit + ":./" + path});
  if (absl::IsCancelled(tree.status())) return tree.status();
  KG_ASSIGN_OR_RETURN(const std::string repository, Run({"rev-parse", "--absolute-git-dir"}));
  // The settings keep git from writing to the repository, or leaving files out.
  KG_RETURN_IF_ERROR(
      Git(folder)
          .Run({"--git-dir=" + repository, "--work-tree=.", "-c", "core.splitIndex=false", "-c",
                "core.fsmonitor=false", "-c", "core.sparseCheckout=false", "read-tree",
                "--no-recurse-submodules", "--reset", "-u",
                tree.value_or(Run({"hash-object", "-t", "tree", "/dev/null"}).value_or(""))},
               index)
          .status());
  if (!tree.ok()) return absl::OkStatus();

  KG_ASSIGN_OR_RETURN(const std::string entries,
                      Run({"ls-tree", "-r", "-z", "--full-tree", *tree}));
  for (const std::string& entry : SplitAtNuls(entries)) {
    if (!entry.starts_with("160000 commit ")) continue;
    const Words fields = absl::StrSplit(entry, absl::MaxSplits(absl::ByAnyChar(" \t"), 3));
    const std::string checkout = absl::StrCat(directory_, "/", path, "/", fields[3]);
    // One that the user has not checked out is one that the build does without.
    if (!PathExists(checkout + "/.git")) continue;
    KG_RETURN_IF_ERROR(
        Git(checkout).Export(fields[2], "", folder + "/" + fields[3],
                             absl::StrCat(index, "-", absl::BytesToHexString(fields[3]))));
  }
  return absl::OkStatus();
}

absl::Status Git::ExportWorkingTree(const std::string& folder, const std::string& index) const {
  namespace fs = std::filesystem;
  // This comes first, as `folder` may be in the working tree.
  KG_ASSIGN_OR_RETURN(const Words changed, ChangedFiles("HEAD"));
  // A file that has left the index may now be ignored, and hold secrets.
  KG_ASSIGN_OR_RETURN(const std::string listed,
                      Run({"ls-files", "--cached", "--others", "--exclude-standard", "-z"}));
  const Words paths = SplitAtNuls(listed);
  const std::set<std::string> kept(paths.begin(), paths.end());
  KG_RETURN_IF_ERROR(Export("HEAD", "", folder, index));
  std::error_code error;
  for (const std::string& path : changed) fs::remove_all(fs::path(folder) / path, error);
  for (const std::string& path : changed) {
    if (!kept.contains(path)) continue;
    const fs::path from = fs::path(directory_) / path, to = fs::path(folder) / path;
    const fs::file_status status = fs::symlink_status(from, error);
    if (fs::is_directory(status) && PathExists(from / ".git")) {
      KG_RETURN_IF_ERROR(
          Git(from).ExportWorkingTree(to, absl::StrCat(index, "+", absl::BytesToHexString(path))));
    } else if (fs::exists(status) && !fs::is_directory(status)) {
      fs::create_directories(to.parent_path(), error);
      fs::copy(from, to, fs::copy_options::copy_symlinks, error);
      if (error)
        return absl::UnknownError(absl::StrCat("cannot copy ", path, ": ", error.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
