// `bundle`: the project's tests and gates, to carry to a GPU host.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/shared_flags.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/runner/publish.h"
#include "kernelgate/tools/cli/commands.h"
#include "kernelgate/tools/project/bundle.h"
#include "kernelgate/tools/project/git.h"
#include "kernelgate/tools/project/licences.h"
#include "kernelgate/tools/project/toolkit.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kBundleExamples[] = R"(Examples:
  kernelgate bundle --backend=cuda bundle.tar.gz
  kernelgate bundle --build-dir=build --op=axpb bundle

Copy the bundle anywhere, then:
  ctest --test-dir bundle --output-on-failure
  bundle/bin/profiler list
  bundle/bin/kernelgate baseline update)";

struct BundleFlags {
  BuildFlags build;
  std::string thresholds;
  std::string out;
};

absl::StatusOr<std::string> ThresholdsFolder(const std::string& flag, const std::string& root) {
  if (!flag.empty()) {
    if (!IsDirectory(flag)) return absl::NotFoundError(flag + ": no such folder");
    std::error_code error;
    return fs::proximate(flag, root, error).string();
  }
  for (const std::string& folder : UsualThresholdsFolders()) {
    if (IsDirectory(root + "/" + folder)) return folder;
  }
  std::fputs("kernelgate: found no thresholds to carry; --thresholds names their folder\n", stderr);
  return UsualThresholdsFolders().back();
}

// `out` appears whole or not at all.
absl::Status Write(const BundleContents& contents, const std::set<std::string>& project_ops,
                   const fs::path& out) {
  std::error_code error;
  const fs::path staging = absl::StrCat(out.string(), ".partial.", getpid());
  const absl::Cleanup remove = [&] { fs::remove_all(staging, error); };
  const bool archive = out.string().ends_with(".tar.gz") || out.string().ends_with(".tar.xz");
  const fs::path name = archive ? out.stem().stem() : out.filename();
  KG_ASSIGN_OR_RETURN(const std::set<std::string> ops, WriteBundle(contents, staging / name));
  if (contents.tested_ops.empty()) KG_RETURN_IF_ERROR(CheckLinked(project_ops, ops));
  KG_RETURN_IF_ERROR(CopyLicences(contents.programs, staging / name));
  if (archive) {
    KG_ASSIGN_OR_RETURN(const ProcessResult tar,
                        RunProcess({"tar", "-C", staging, "--auto-compress", "-cf",
                                    staging / out.filename(), "--", name}));
    if (!tar.ok()) return absl::UnknownError("tar " + tar.Describe());
  }
  fs::rename(staging / out.filename(), out, error);
  if (error) return absl::UnknownError(absl::StrCat(out.string(), ": ", error.message()));
  std::fprintf(stderr, "kernelgate: made %s, with %zu %s\n", out.c_str(), ops.size(),
               ops.size() == 1 ? "op" : "ops");
  return absl::OkStatus();
}

absl::Status Run(const BundleFlags& flags, const Invocation& invocation) {
  if (!invocation.after_dashes.empty()) {
    return absl::InvalidArgumentError("bundle takes nothing after --; see --help");
  }
  std::error_code error;
  const fs::path out = (fs::absolute(flags.out, error) / "").lexically_normal().parent_path();
  // An earlier bundle may hold results and updated thresholds.
  if (PathExists(out) && !(IsDirectory(out) && fs::is_empty(out, error))) {
    return absl::AlreadyExistsError(flags.out + " exists; remove it, or name another");
  }
  CatchInterrupts();
  BuildForOtherHosts();
  KG_ASSIGN_OR_RETURN(Checkout checkout, Checkout::Find(invocation.workspace, flags.build));
  if (checkout.flags.build_dir.empty()) KG_RETURN_IF_ERROR(checkout.flags.ChooseBackend());
  KG_ASSIGN_OR_RETURN(const std::string thresholds,
                      ThresholdsFolder(flags.thresholds, checkout.root));
  KG_ASSIGN_OR_RETURN(const auto lock, CacheLock::Take(checkout));
  const std::unique_ptr<Project> project = checkout.Head();
  KG_ASSIGN_OR_RETURN(const Project::Contents contents, project->Survey());
  KG_ASSIGN_OR_RETURN(const Project::Programs programs, project->Build(/*with_kernelgate=*/true));
  return Write(
      {programs, Git(checkout.root).Describe(), checkout.root, thresholds, flags.build.only_ops},
      contents.ops, out);
}

}  // namespace

void AddBundle(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<BundleFlags>();
  Command command =
      parent.Subcommand("bundle", "Pack the tests and gates for a GPU host with no build system",
                        kBundleExamples, [flags, &invocation] {
                          const absl::Status status = Run(*flags, invocation);
                          return status.ok() ? kExitPass : PublishError(status);
                        });
  command.RequiredText("out", "OUT", flags->out,
                       "A new folder, or an archive if it ends in .tar.gz or .tar.xz");
  flags->build.AddTo(command);
  flags->build.AddTargetsTo(command);
  flags->build.AddBuildDirTo(command);
  AddOpFlag(command, flags->build.only_ops, "Build and pack only this op; may be repeated");
  command.Text("--thresholds", "DIR", flags->thresholds, "The folder to carry (thresholds)");
}

}  // namespace kernelgate::perf_gates
