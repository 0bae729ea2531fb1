#include "kernelgate/tools/project/op_digests.h"

#include <algorithm>
#include <filesystem>
#include <functional>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/object_digest.h"
#include "kernelgate/tools/project/shared_libraries.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

bool IsFile(const fs::path& path) {
  std::error_code error;
  return fs::is_regular_file(path, error);
}

bool NamesAnInput(const std::string& text) {
  if (text.starts_with('@')) return true;  // of further arguments
  const fs::path extension = fs::path(text).extension();
  return !text.starts_with('-') && (extension == ".o" || extension == ".a" || extension == ".lo");
}

// The files that a word of a link command makes the linker read.
absl::StatusOr<Words> InputsOf(const std::string& word, const Project::Links& links) {
  const fs::path directory = links.directory;
  Words inputs;
  if (IsFile(directory / word)) return Words{directory / word};
  const Words parts = absl::StrSplit(word, absl::ByAnyChar(",="), absl::SkipEmpty());
  for (std::string part : parts) {
    if (part.starts_with("-T")) part.erase(0, 2);
    if (IsFile(directory / part)) {
      inputs.push_back(directory / part);
    } else if (NamesAnInput(part)) {
      return absl::NotFoundError("the link's input " + part + " cannot be read");
    }
    if (!part.starts_with("-l")) continue;
    const std::string name =
        part.starts_with("-l:") ? part.substr(3) : "lib" + part.substr(2) + ".a";
    for (auto flag = links.profiler.begin(); flag != links.profiler.end(); ++flag) {
      if (!flag->starts_with("-L")) continue;
      const bool apart = *flag == "-L" && flag + 1 != links.profiler.end();
      const fs::path library = directory / (apart ? flag[1] : flag->substr(2)) / name;
      if (IsFile(library)) inputs.push_back(library);
    }
  }
  return inputs;
}

absl::StatusOr<std::string> DigestFiles(const Words& paths, const Words& roots) {
  std::string digests;
  for (const std::string& path : paths) {
    KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
    const absl::StatusOr<uint64_t> digest = ObjectDigest(bytes, roots);
    if (!digest.ok())
      return absl::UnknownError(absl::StrCat(path, ": ", digest.status().message()));
    absl::StrAppend(&digests, " ", *digest);
  }
  return digests;
}

Words WithoutOutput(Words command) {
  const auto flag = std::ranges::find(command, "-o");
  if (command.end() - flag >= 2) command.erase(flag, flag + 2);
  return command;
}

}  // namespace

absl::StatusOr<OpDigests> DigestOps(const Project& project, const std::string& profiler) {
  KG_ASSIGN_OR_RETURN(Project::Links links, project.LinkCommands());
  links.profiler = WithoutOutput(links.profiler);
  if (links.profiler.empty()) return absl::NotFoundError("the profiler's link is not known");
  // One may be inside another.
  std::ranges::sort(links.roots, std::greater(), &std::string::size);
  const auto portable = [&](std::string word) {
    for (const std::string& root : links.roots) absl::StrReplaceAll({{root, "ROOT"}}, &word);
    return word;
  };

  std::map<std::string, std::string> contents;  // by word; empty for a mere flag
  for (const std::string& word : links.profiler) {
    if (contents.contains(word)) continue;
    KG_ASSIGN_OR_RETURN(const Words inputs, InputsOf(word, links));
    KG_ASSIGN_OR_RETURN(contents[word], DigestFiles(inputs, links.roots));
  }

  OpDigests digests;
  std::set<std::string> of_ops;
  for (const auto& [op, command] : links.by_op) {
    for (const std::string& word : WithoutOutput(command)) {
      absl::StrAppend(&digests[op], portable(word), contents[word], "\n");
      of_ops.insert(word);
    }
  }
  // As a set, since each op that is added repeats some flags.
  std::set<std::string> common;
  for (const std::string& word : links.profiler) {
    if (word.starts_with('-') || !of_ops.contains(word))
      common.insert(portable(word) + contents[word]);
  }
  KG_ASSIGN_OR_RETURN(const Libraries libraries, LibrariesToCarry(profiler));
  for (const auto& [name, path] : libraries) {
    KG_ASSIGN_OR_RETURN(const std::string digest, DigestFiles({path}, links.roots));
    common.insert(name + digest);
  }
  for (auto& [op, digest] : digests) digest += absl::StrJoin(common, "\n");
  return digests;
}

}  // namespace kernelgate::perf_gates
