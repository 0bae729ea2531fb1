#include "kernelgate/tools/project/bazel.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {

Bazel::Bazel(const std::string& workspace, std::string directory, Words flags)
    : program_(PathExists(workspace + "/tools/bazel") ? workspace + "/tools/bazel" : "bazel"),
      directory_(std::move(directory)),
      flags_(std::move(flags)) {}

absl::StatusOr<ProcessResult> Bazel::Run(const std::string& verb, const Words& arguments) const {
  return RunProcess(Concatenate({{program_, verb}, flags_, arguments}),
                    {.directory = directory_, .capture_out = false, .capture_err = false});
}

absl::Status Bazel::Build(const Words& targets) const {
  KG_ASSIGN_OR_RETURN(const ProcessResult result, Run("build", targets));
  return result.ok() ? absl::OkStatus() : absl::UnknownError("bazel build " + result.Describe());
}

absl::StatusOr<Words> Bazel::Ask(Words arguments, const std::string& expression) const {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  if (!expression.empty()) {
    // A large change makes an expression too long for a command line.
    KG_RETURN_IF_ERROR(WriteFileAtomically(folder.path() + "/query", expression));
    arguments.push_back("--query_file=" + folder.path() + "/query");
  }
  KG_ASSIGN_OR_RETURN(const ProcessResult result,
                      RunProcess(Concatenate({{program_}, arguments}), {.directory = directory_}));
  if (!result.ok()) {
    return absl::UnknownError(absl::StrCat("bazel ", arguments[0], " ", result.Describe()));
  }
  return Words(absl::StrSplit(result.out, '\n', absl::SkipEmpty()));
}

absl::StatusOr<Words> Bazel::Query(const std::string& expression) const {
  return Ask({"query"}, expression);
}

absl::StatusOr<Words> Bazel::ConfiguredQuery(const std::string& expression,
                                             const Words& flags) const {
  KG_ASSIGN_OR_RETURN(Words lines, Ask(Concatenate({{"cquery"}, flags_, flags}), expression));
  // A label is followed by its configuration.
  for (std::string& line : lines) {
    if (line.ends_with(')')) line = line.substr(0, line.rfind(" ("));
  }
  return lines;
}

absl::StatusOr<std::string> Bazel::ActionQuery(const std::string& expression) const {
  const Words output = {"--output=jsonproto", "--include_param_files", "--noinclude_artifacts"};
  KG_ASSIGN_OR_RETURN(const Words lines,
                      Ask(Concatenate({{"aquery"}, flags_, output}), expression));
  return absl::StrJoin(lines, "\n");
}

absl::StatusOr<std::string> Bazel::ExecutionRoot() const {
  KG_ASSIGN_OR_RETURN(const Words lines, Ask({"info", "execution_root"}));
  if (lines.empty()) return absl::UnknownError("bazel info gave no execution root");
  return lines.back();
}

void Bazel::Shutdown() const { Ask({"shutdown"}).IgnoreError(); }

bool IsWorkspace(const std::string& folder) {
  for (const char* marker : {"WORKSPACE", "WORKSPACE.bazel", "MODULE.bazel", "REPO.bazel"}) {
    if (PathExists(absl::StrCat(folder, "/", marker))) return true;
  }
  return false;
}

bool IsOwnWorkspace(const std::string& workspace) {
  return absl::StrContains(ReadFile(workspace + "/WORKSPACE").value_or(""),
                           R"(workspace(name = "kernelgate"))");
}

std::string QuerySet(const Words& labels) {
  return labels.empty() ? "set()" : absl::StrCat("set(\"", absl::StrJoin(labels, "\" \""), "\")");
}

}  // namespace kernelgate::perf_gates
