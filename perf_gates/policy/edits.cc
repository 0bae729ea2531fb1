#include "kernelgate/perf_gates/policy/edits.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <optional>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/file_io.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/policy/thresholds_writer.h"

namespace kernelgate::perf_gates {
namespace {

constexpr size_t kContextLines = 3;

// With their line ends.
std::vector<std::string> Lines(const std::string& text) {
  std::vector<std::string> lines;
  for (size_t at = 0; at < text.size(); at += lines.back().size()) {
    lines.push_back(text.substr(at, std::min(text.find('\n', at), text.size()) + 1 - at));
  }
  return lines;
}

// One hunk, from the first line that differs to the last.
std::string Hunk(const std::vector<std::string>& before, const std::vector<std::string>& after) {
  const size_t head =
      std::mismatch(before.begin(), before.end(), after.begin(), after.end()).first -
      before.begin();
  size_t tail = 0;
  while (head + tail < std::min(before.size(), after.size()) &&
         before[before.size() - 1 - tail] == after[after.size() - 1 - tail]) {
    ++tail;
  }
  const size_t first = head - std::min(head, kContextLines);
  const size_t unshown = tail - std::min(tail, kContextLines);
  const auto range = [&](const std::vector<std::string>& lines) {
    return absl::StrCat(lines.empty() ? 0 : first + 1, ",", lines.size() - unshown - first);
  };
  std::string hunk = absl::StrCat("@@ -", range(before), " +", range(after), " @@\n");
  const auto add = [&](const char* mark, const std::vector<std::string>& lines, size_t begin,
                       size_t end) {
    for (size_t i = begin; i < end; ++i) {
      absl::StrAppend(&hunk, mark, lines[i],
                      lines[i].ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
    }
  };
  add(" ", before, first, head);
  add("-", before, head, before.size() - tail);
  add("+", after, head, after.size() - tail);
  add(" ", before, before.size() - tail, before.size() - unshown);
  return hunk;
}

absl::StatusOr<std::vector<FileEdit>> PlanDeviceEdits(const DeviceThresholds& device) {
  std::vector<FileEdit> edits;
  std::vector<const Thresholds*> wanted;
  std::vector<std::string> texts_that_lose_cases;
  for (const auto& [op, file] : device.by_op) {
    const std::string path = device.RelativePath(op);
    Thresholds old;
    if (!file.text.empty()) {
      KG_ASSIGN_OR_RETURN(old, ParseThresholds(file.text, path));
    }
    if (old.SerializeAsString() == file.thresholds.SerializeAsString()) continue;
    edits.push_back({path, file.text, ""});
    wanted.push_back(&file.thresholds);
    if (old.cases_size() > file.thresholds.cases_size()) texts_that_lose_cases.push_back(file.text);
  }
  for (size_t i = 0; i < edits.size(); ++i) {
    if (wanted[i]->cases().empty()) continue;
    KG_ASSIGN_OR_RETURN(edits[i].after, RewriteThresholds(edits[i].before, *wanted[i],
                                                          edits[i].path, texts_that_lose_cases));
  }
  std::erase_if(edits, [](const FileEdit& edit) { return edit.before == edit.after; });
  return edits;
}

absl::Status RemoveFile(const std::string& path) {
  std::error_code error;
  std::filesystem::remove(path, error);
  return error ? absl::ErrnoToStatus(error.value(), path + ": cannot remove") : absl::OkStatus();
}

// Makes the edits, and lists in `done` those that took effect. A full disk or a folder that cannot
// be written shows while the files are staged, before any of them changes.
absl::Status StageAndCommit(const std::vector<FileEdit>& edits, std::vector<FileEdit>& done) {
  std::vector<std::optional<StagedFile>> staged(edits.size());
  for (size_t i = 0; i < edits.size(); ++i) {
    if (edits[i].after.empty()) continue;
    KG_ASSIGN_OR_RETURN(StagedFile file,
                        KG_CATCH(StagedFile::Create(edits[i].path, edits[i].after)));
    staged[i].emplace(std::move(file));
  }
  for (size_t i = 0; i < edits.size(); ++i) {
    KG_RETURN_IF_ERROR(staged[i] ? KG_CATCH(staged[i]->Commit()) : RemoveFile(edits[i].path));
    done.push_back(edits[i]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<FileEdit>> PlanEdits(const std::vector<DeviceThresholds>& devices) {
  std::vector<FileEdit> edits;
  for (const DeviceThresholds& device : devices) {
    KG_ASSIGN_OR_RETURN(const std::vector<FileEdit> more, PlanDeviceEdits(device));
    edits.insert(edits.end(), more.begin(), more.end());
  }
  return edits;
}

absl::Status ApplyEdits(const std::string& folder, std::vector<FileEdit> edits) {
  for (FileEdit& edit : edits) {
    edit.path = std::filesystem::path(folder) / edit.path;
    if (ReadFile(edit.path).value_or("") != edit.before) {
      return absl::AbortedError(edit.path + ": changed meanwhile, so nothing was written");
    }
  }
  // Removals come last, so that even a crash halfway through a rename loses no case.
  std::ranges::stable_partition(edits, [](const FileEdit& edit) { return !edit.after.empty(); });
  const DeferredSignals deferred;
  std::vector<FileEdit> done;
  const absl::Status status = StageAndCommit(edits, done);
  if (status.ok()) return status;
  std::string left;
  for (const FileEdit& edit : done) {
    const absl::Status undone =
        edit.before.empty() ? RemoveFile(edit.path) : WriteFileAtomically(edit.path, edit.before);
    if (!undone.ok()) absl::StrAppend(&left, "; not restored: ", undone.message());
  }
  return absl::Status(
      status.code(), absl::StrCat(status.message(), left.empty() ? "; no file was changed" : left));
}

std::string MakePatch(const std::string& folder, const std::vector<FileEdit>& edits) {
  std::string patch;
  for (const FileEdit& edit : edits) {
    const std::string path = (std::filesystem::path(folder) / edit.path).lexically_normal();
    absl::StrAppend(&patch, "diff --git a/", path, " b/", path, "\n");
    if (edit.before.empty()) patch += "new file mode 100644\n";
    if (edit.after.empty()) patch += "deleted file mode 100644\n";
    absl::StrAppend(&patch, "--- ", edit.before.empty() ? "/dev/null" : "a/" + path, "\n+++ ",
                    edit.after.empty() ? "/dev/null" : "b/" + path, "\n",
                    Hunk(Lines(edit.before), Lines(edit.after)));
  }
  return patch;
}

absl::Status ApplyAndPrintEdits(const std::string& folder, const std::vector<FileEdit>& edits,
                                bool dry_run) {
  if (edits.empty()) {
    std::puts("no file changes");
  } else if (dry_run) {
    std::printf("%sdry run: nothing was written\n", MakePatch(folder, edits).c_str());
  } else {
    if (CaughtInterrupt() != 0) return absl::CancelledError("interrupted; no file was changed");
    KG_RETURN_IF_ERROR(ApplyEdits(folder, edits));
    for (const FileEdit& edit : edits) {
      std::printf("%s %s\n", edit.after.empty() ? "removed" : "wrote",
                  (std::filesystem::path(folder) / edit.path).c_str());
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
