#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/perf_gates/proto_json.h"
#include "kernelgate/tools/cli/affected_ops.h"
#include "kernelgate/tools/cli/git.h"
#include "kernelgate/tools/cli/pr_job.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

bool Names(const BazelFlags& flags, const std::string& config) {
  return std::ranges::any_of(flags.ForBazel(), [&](const std::string& flag) {
    return flag == "--config=" + config || flag.ends_with(":backend=" + config);
  });
}

// A GPU may be found, but the emulator must be asked for: counts are a much weaker gate.
absl::Status ChooseBackend(BuildOptions& options) {
  BazelFlags& flags = options.bazel;
  if (Names(flags, "cuda") || Names(flags, "rocm") || Names(flags, "emu")) return absl::OkStatus();
  const auto detected = RunProcess({options.workspace + "/build_defs/detect_gpu.sh"});
  const std::string backend(absl::StripAsciiWhitespace(detected.ok() ? detected->out : ""));
  if ((backend != "cuda" && backend != "rocm") || Names(flags, "ci")) {
    return absl::FailedPreconditionError(absl::StrCat(
        Names(flags, "ci") ? "--config=ci never picks a back end" : "found no GPU",
        ": give --config=cuda or --config=rocm, or --config=emu to gate on the emulator's counts"));
  }
  std::fprintf(stderr, "kernelgate: found a GPU, so the back end is --config=%s\n",
               backend.c_str());
  flags.configs.push_back(backend);
  return absl::OkStatus();
}

// Reads every file, so a malformed one is found before anything is built. Adds the ops that have
// one.
absl::Status CopyThresholds(const std::string& from, const std::string& to,
                            std::set<std::string>& ops) {
  KG_ASSIGN_OR_RETURN(const std::vector<DeviceThresholds> devices, LoadAllThresholds(from));
  for (const DeviceThresholds& device : devices) {
    for (const auto& [op, file] : device.by_op) {
      KG_RETURN_IF_ERROR(WriteFileAtomically(to + "/" + device.RelativePath(op), file.text));
      ops.insert(op);
    }
  }
  return absl::OkStatus();
}

absl::Status MakeBundle(const std::string& workspace, const BuildOptions& options, const char* side,
                        const std::string& out) {
  std::fprintf(stderr, "kernelgate: building the %s\n", side);
  KG_ASSIGN_OR_RETURN(
      const ProcessResult result,
      RunProcess(Concatenate({{workspace + "/tools/bundle"}, options.bazel.ForBazel(), {out}}),
                 {.directory = workspace, .capture_out = false, .capture_err = false}));
  if (result.ok()) return absl::OkStatus();
  return absl::UnknownError(
      absl::StrCat("the ", side, " does not build: tools/bundle ", result.Describe()));
}

absl::Status BuildBase(const Git& git, const BuildOptions& options, const JobFolder& folder,
                       PullRequestJob& job) {
  const std::string tree = options.cache + "/tree";
  std::error_code error;
  fs::create_directories(options.cache, error);
  const int lock = open((options.cache + "/lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
  const absl::Cleanup unlock = [lock] { close(lock); };
  if (lock < 0 || flock(lock, LOCK_EX | LOCK_NB) != 0) {
    return absl::UnavailableError(
        options.cache +
        " cannot be written, or another `kernelgate pr` in this workspace is using it");
  }
  // What a killed git left. We hold the lock, so it is nobody's.
  fs::remove(options.cache + "/index.lock", error);
  KG_RETURN_IF_ERROR(git.Export(job.merge_base(), "", tree, options.cache + "/index"));
  if (!PathExists(tree + "/tools/bundle")) {
    job.add_notes("the merge base has no tools/bundle, so only stored thresholds are checked");
    return absl::OkStatus();
  }
  // Both sides must be built with the same flags.
  fs::remove(tree + "/user.bazelrc", error);
  fs::copy_file(options.workspace + "/user.bazelrc", tree + "/user.bazelrc", error);
  const absl::Status built = MakeBundle(tree, options, "merge base", folder.BaseBundle());
  Bazel(tree, tree, {}).Shutdown();
  job.set_base_is_built(built.ok());
  if (built.ok() || absl::IsCancelled(built)) return built;
  return absl::UnknownError(absl::StrCat(built.message(), "; --stored-only gates without it"));
}

// `stored` are the ops that have thresholds in the base or the head.
absl::StatusOr<std::set<std::string>> ChooseOps(const Git& git, const BuildOptions& options,
                                                const std::set<std::string>& stored,
                                                PullRequestJob& job) {
  const Bazel bazel(options.workspace, options.workspace, options.bazel.ForBazel());
  KG_ASSIGN_OR_RETURN(const Words labels, FindOps(bazel, options.op_pattern));
  const std::set<std::string> existing = OpNames(labels);
  for (const std::string& op : options.ops) {
    if (!existing.contains(op) && !stored.contains(op))
      return absl::NotFoundError("--op=" + op + " matches no op");
  }
  for (const std::string& op : stored) {
    if (!existing.contains(op)) job.add_deleted_ops(op);
  }
  if (!options.ops.empty()) return std::set(options.ops.begin(), options.ops.end());
  if (existing.empty() && stored.empty())
    return absl::NotFoundError(options.op_pattern + " holds no op");

  std::set<std::string> ops = options.all ? existing : std::set<std::string>();
  ops.insert(job.deleted_ops().begin(), job.deleted_ops().end());
  if (options.all) return ops;
  KG_ASSIGN_OR_RETURN(Words changed, git.ChangedFiles(job.merge_base()));
  // Every perf test depends on every threshold file, but reads only its own.
  std::erase_if(changed, [&](const std::string& path) {
    const bool thresholds = MatchesPattern(options.thresholds + "/*/*.textproto", path);
    if (thresholds) ops.insert(fs::path(path).stem());
    return thresholds;
  });
  KG_ASSIGN_OR_RETURN(const Words affected,
                      AffectedOps(bazel, options.workspace, options.op_pattern, labels, changed));
  ops.merge(OpNames(affected));
  job.add_notes(ops.empty() ? "the change affects no op"
                            : "the change affects " + absl::StrJoin(ops, ", "));
  return ops;
}

}  // namespace

absl::Status BuildJob(BuildOptions options, const JobFolder& folder) {
  KG_RETURN_IF_ERROR(ChooseBackend(options));
  const Git git(options.workspace);
  KG_ASSIGN_OR_RETURN(const Git::Base base, git.FindBase(options.base));
  PullRequestJob job;
  job.set_kernelgate_job_version(kJobVersion);
  job.set_base(options.base);
  job.set_merge_base(base.merge_base);
  job.set_thresholds(options.thresholds);
  job.set_emulator_chosen(Names(options.bazel, "emu"));
  job.set_require_thresholds(Names(options.bazel, "ci"));
  job.set_own_workspace(IsOwnWorkspace(options.workspace));

  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  const std::string exported = scratch.path() + "/merge-base";
  KG_RETURN_IF_ERROR(
      git.Export(base.merge_base, options.thresholds, exported, exported + ".index"));
  KG_RETURN_IF_ERROR(git.Export(base.tip, options.thresholds, folder.BaseBranchThresholds(),
                                scratch.path() + "/index"));
  std::set<std::string> stored;
  KG_RETURN_IF_ERROR(CopyThresholds(options.workspace + "/" + options.thresholds,
                                    folder.HeadThresholds(), stored));
  KG_RETURN_IF_ERROR(CopyThresholds(exported, folder.MergeBaseThresholds(), stored));

  KG_ASSIGN_OR_RETURN(const std::set<std::string> ops, ChooseOps(git, options, stored, job));
  job.mutable_ops()->Add(ops.begin(), ops.end());
  if (!ops.empty()) {
    KG_RETURN_IF_ERROR(MakeBundle(options.workspace, options, "head", folder.HeadBundle()));
    if (options.stored_only) {
      job.add_notes("--stored-only: the head was not compared with the merge base");
    } else {
      KG_RETURN_IF_ERROR(BuildBase(git, options, folder, job));
    }
  }
  // Last, so that a job that was cut short cannot be measured.
  return WriteFileAtomically(folder.Manifest(), ToJson(job));
}

}  // namespace kernelgate::perf_gates
