#include "kernelgate/perf_gates/policy/edits.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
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

}  // namespace

absl::StatusOr<std::vector<FileEdit>> PlanEdits(const std::vector<DeviceThresholds>& devices) {
  std::vector<FileEdit> edits;
  for (const DeviceThresholds& device : devices) {
    KG_ASSIGN_OR_RETURN(const std::vector<FileEdit> more, PlanDeviceEdits(device));
    edits.insert(edits.end(), more.begin(), more.end());
  }
  return edits;
}

absl::Status ApplyEdits(const std::string& folder, const std::vector<FileEdit>& edits) {
  const auto path_of = [&](const FileEdit& edit) { return absl::StrCat(folder, "/", edit.path); };
  for (const FileEdit& edit : edits) {
    if (ReadFile(path_of(edit)).value_or("") != edit.before) {
      return absl::AbortedError(path_of(edit) + ": changed meanwhile, so nothing was written");
    }
  }
  // Removals come last, so that a failure halfway through a rename loses nothing.
  for (const FileEdit& edit : edits) {
    if (!edit.after.empty()) KG_RETURN_IF_ERROR(WriteFileAtomically(path_of(edit), edit.after));
  }
  for (const FileEdit& edit : edits) {
    std::error_code error;
    if (edit.after.empty() && !std::filesystem::remove(path_of(edit), error)) {
      return absl::UnknownError(absl::StrCat(path_of(edit), ": cannot remove: ", error.message()));
    }
  }
  return absl::OkStatus();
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

}  // namespace kernelgate::perf_gates
