#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/io/proto_json.h"
#include "kernelgate/perf_gates/proto/job.pb.h"
#include "kernelgate/perf_gates/resources/baseline_file.h"
#include "kernelgate/perf_gates/resources/review.h"
#include "kernelgate/tools/project/base_tree.h"
#include "kernelgate/tools/project/bazel.h"
#include "kernelgate/tools/project/bundle.h"
#include "kernelgate/tools/project/git.h"
#include "kernelgate/tools/project/licences.h"
#include "kernelgate/tools/project/op_digests.h"
#include "kernelgate/tools/pull_request/job.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kStoredOnlyNote[] = "--stored-only: the head was not compared with the merge base";

// The merge base decides, so that a change cannot escape its thresholds by adding another folder.
absl::StatusOr<std::string> ThresholdsFolder(const Git& git, const BuildOptions& options,
                                             const std::string& merge_base) {
  const Words folders =
      options.thresholds.empty() ? UsualThresholdsFolders() : Words{options.thresholds};
  for (const std::string& folder : folders) {
    if (git.Has(merge_base, folder)) return folder;
  }
  for (const std::string& folder : folders) {
    if (IsDirectory(options.checkout.root + "/" + folder)) return folder;
  }
  return absl::NotFoundError(absl::StrCat("there is no folder '", folders.back(),
                                          "': make it, or name another with --thresholds"));
}

absl::Status CopyResourceBaselines(const std::string& from, const std::string& to) {
  KG_ASSIGN_OR_RETURN(const ResourceBaselines baselines, LoadResourceBaselines(from));
  for (const auto& [path, resources] : baselines) {
    KG_RETURN_IF_ERROR(WriteFileAtomically(to + "/" + path, FormatResources(resources)));
  }
  return absl::OkStatus();
}

// Returns the ops that have thresholds in the merge base or the head.
absl::StatusOr<std::set<std::string>> GatherThresholds(const Git& git, const Git::Base& base,
                                                       const std::string& root,
                                                       const std::string& path,
                                                       const JobFolder& folder) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scratch, TemporaryDirectory::Create());
  const std::string exported = scratch.path() + "/merge-base";
  KG_RETURN_IF_ERROR(git.Export(base.merge_base, path, exported, exported + ".index"));
  KG_RETURN_IF_ERROR(
      git.Export(base.tip, path, scratch.path() + "/tip", scratch.path() + "/tip.index"));
  KG_RETURN_IF_ERROR(
      CopyThresholds(scratch.path() + "/tip", folder.BaseBranchThresholds()).status());
  KG_ASSIGN_OR_RETURN(auto ops, CopyThresholds(root + "/" + path, folder.HeadThresholds()));
  KG_ASSIGN_OR_RETURN(auto earlier, CopyThresholds(exported, folder.MergeBaseThresholds()));
  KG_RETURN_IF_ERROR(CopyResourceBaselines(root + "/" + path, folder.HeadThresholds()));
  KG_RETURN_IF_ERROR(CopyResourceBaselines(exported, folder.MergeBaseThresholds()));
  ops.merge(earlier);
  return ops;
}

bool EditsPackageOfOps(const Git& git, const std::string& merge_base, Words changed) {
  std::erase_if(changed, [](const std::string& path) { return fs::path(path).stem() != "BUILD"; });
  const Words grep = {"grep", "-qE", "kernelgate_(op|benchmark)", merge_base, "--"};
  return !changed.empty() && git.Run(Concatenate({grep, changed})).ok();
}

absl::StatusOr<std::set<std::string>> ChooseOps(const Git& git, const Project& head,
                                                const Project::Contents& contents,
                                                std::set<std::string> stored,
                                                const BuildOptions& options, PullRequestJob& job) {
  for (const std::string& name : contents.other_gates) stored.erase(name);
  if (!contents.other_gates.empty()) {
    job.add_notes("these are gated by their own tests, not here: " +
                  absl::StrJoin(contents.other_gates, ", "));
  }
  for (const std::string& op : options.ops) {
    if (!contents.ops.contains(op) && !stored.contains(op))
      return absl::NotFoundError("--op=" + op + " matches no op");
  }
  for (const std::string& op : stored) {
    if (!contents.ops.contains(op)) job.add_deleted_ops(op);
  }
  if (!options.ops.empty()) return std::set(options.ops.begin(), options.ops.end());
  if (contents.ops.empty() && stored.empty()) return absl::NotFoundError("there is no op");

  std::set<std::string> ops = options.all ? contents.ops : std::set<std::string>();
  ops.insert(job.deleted_ops().begin(), job.deleted_ops().end());
  if (options.all) return ops;
  KG_ASSIGN_OR_RETURN(Words changed, git.ChangedFiles(job.merge_base()));
  // Every perf test depends on every threshold file, but reads only its own.
  std::erase_if(changed, [&](const std::string& path) {
    const bool thresholds = MatchesPattern(job.thresholds() + "/*/*.textproto", path);
    if (thresholds && stored.contains(fs::path(path).stem())) ops.insert(fs::path(path).stem());
    return thresholds;
  });
  KG_ASSIGN_OR_RETURN(std::set<std::string> affected, head.AffectedOps(changed));
  ops.merge(affected);
  // Nothing depends on a deleted op, and only the built merge base can tell that it is gone.
  if (ops.empty() && EditsPackageOfOps(git, job.merge_base(), changed)) ops = contents.ops;
  job.add_notes(ops.empty() ? "the change affects no op"
                            : "the change affects " + absl::StrJoin(ops, ", "));
  return ops;
}

// A file that is moved and edited is listed under its new name.
absl::StatusOr<Words> EditedFiles(const Git& git, const std::string& merge_base) {
  KG_ASSIGN_OR_RETURN(const std::string names,
                      git.Run({"diff", "--name-only", "--find-renames", "--diff-filter=MR",
                               "--relative", "-z", merge_base, "--"}));
  return Words(absl::StrSplit(names, '\0', absl::SkipEmpty()));
}

absl::Status DoesNotBuild(const char* side, const absl::Status& status, const char* remedy = "") {
  if (absl::IsCancelled(status)) return status;
  return absl::UnknownError(
      absl::StrCat("the ", side, " does not build: ", status.message(), remedy));
}

absl::Status WriteSide(const BundleContents& contents, const BuildOptions& options,
                       const std::string& bundle) {
  KG_RETURN_IF_ERROR(WriteBundle(contents, bundle).status());
  return options.portable ? CopyLicences(contents.programs, bundle) : absl::OkStatus();
}

// Returns the profiler's path.
absl::StatusOr<std::string> BuildHead(const Git& git, const Project& head,
                                      const BuildOptions& options, const JobFolder& folder,
                                      const PullRequestJob& job) {
  std::fputs("kernelgate: building the head\n", stderr);
  const absl::StatusOr<Project::Programs> programs = head.Build(/*with_kernelgate=*/true);
  if (!programs.ok()) return DoesNotBuild("head", programs.status());
  KG_RETURN_IF_ERROR(WriteSide({*programs, git.Describe(), options.checkout.root, job.thresholds()},
                               options, folder.HeadBundle()));
  return programs->profiler;
}

// On any device. A new baseline must be checked, whatever the code.
absl::StatusOr<std::set<std::string>> OpsWithOtherThresholds(const JobFolder& folder) {
  std::set<std::pair<std::string, std::string>> only_once;  // a path, and what the file says
  for (const std::string& side : {folder.MergeBaseThresholds(), folder.HeadThresholds()}) {
    KG_ASSIGN_OR_RETURN(const std::vector<DeviceThresholds> devices, LoadAllThresholds(side));
    for (const DeviceThresholds& device : devices) {
      for (const auto& [op, file] : device.by_op) {
        const std::pair entry(device.RelativePath(op), file.thresholds.SerializeAsString());
        if (only_once.erase(entry) == 0) only_once.insert(entry);
      }
    }
  }
  std::set<std::string> ops;
  for (const auto& [path, contents] : only_once) ops.insert(fs::path(path).stem());
  return ops;
}

struct Built {
  const Project& project;
  std::string profiler;
};

absl::Status FindUnchangedOps(const Built& base, const Built& head, const JobFolder& folder,
                              PullRequestJob& job) {
  KG_ASSIGN_OR_RETURN(const std::set<std::string> retuned, OpsWithOtherThresholds(folder));
  KG_ASSIGN_OR_RETURN(const OpDigests before, DigestOps(base.project, base.profiler));
  KG_ASSIGN_OR_RETURN(const OpDigests after, DigestOps(head.project, head.profiler));
  for (const std::string& op : job.ops()) {
    if (before.contains(op) && after.contains(op) && before.at(op) == after.at(op) &&
        !retuned.contains(op)) {
      job.add_unchanged_ops(op);
    }
  }
  return absl::OkStatus();
}

absl::Status BuildBase(const BuildOptions& options, const Built& head, const JobFolder& folder,
                       PullRequestJob& job) {
  const Checkout& checkout = options.checkout;
  std::fputs("kernelgate: building the merge base\n", stderr);
  KG_RETURN_IF_ERROR(ExportBaseTree(checkout, job.merge_base()));

  const std::unique_ptr<Project> base = checkout.Base();
  const absl::Cleanup shutdown = [&] { base->Shutdown(); };
  const absl::Status surveyed = base->Survey().status();
  if (absl::IsNotFound(surveyed)) {
    job.set_base_has_no_profiler(true);
    job.add_notes("the merge base has no profiler, so only stored thresholds are checked");
    return absl::OkStatus();
  }
  const absl::StatusOr<Project::Programs> programs =
      surveyed.ok() ? base->Build(/*with_kernelgate=*/false) : surveyed;
  if (!programs.ok()) {
    return DoesNotBuild("merge base", programs.status(), kOrStoredOnly);
  }
  job.set_base_is_built(true);
  if (!options.all && options.ops.empty() && !head.profiler.empty() &&
      !programs->profiler.empty()) {
    const absl::Status compared = FindUnchangedOps({*base, programs->profiler}, head, folder, job);
    if (absl::IsCancelled(compared)) return compared;
    if (!compared.ok()) {
      job.add_notes(absl::StrCat("no op is skipped, as the built code could not be compared: ",
                                 compared.message()));
    }
  }
  return WriteSide({*programs, job.merge_base(), checkout.BaseTree(), job.thresholds()}, options,
                   folder.BaseBundle());
}

PullRequestJob NewJob(const BuildOptions& options, const Git::Base& base) {
  PullRequestJob job;
  job.set_kernelgate_job_version(kJobVersion);
  job.set_base(options.base);
  job.set_merge_base(base.merge_base);
  return job;
}

}  // namespace

absl::Status BuildCommandJob(BuildOptions options, const std::string& build,
                             const JobFolder& folder) {
  options.checkout.root = ".";
  const Git git(".");
  KG_ASSIGN_OR_RETURN(const Git::Base base, git.FindBase(options.base));
  PullRequestJob job = NewJob(options, base);
  job.mutable_kernelgate()->Add(options.kernelgate.begin(), options.kernelgate.end());
  const std::string head = options.portable ? folder.HeadTree() : ".";
  if (options.portable) {
    KG_RETURN_IF_ERROR(git.ExportWorkingTree(head, head + ".index"));
    std::error_code error;
    const Project::Programs own = {"", fs::canonical("/proc/self/exe", error)};
    KG_RETURN_IF_ERROR(
        WriteSide({own, git.Describe(), folder.path, "thresholds"}, options, folder.HeadBundle()));
    job.set_has_head_tree(true);
    job.set_working_tree(ValidUtf8(fs::current_path(error).string()));
  }
  KG_ASSIGN_OR_RETURN(const Words edited, EditedFiles(git, job.merge_base()));
  job.mutable_edited_files()->Add(edited.begin(), edited.end());
  // The paired gate needs no thresholds.
  const absl::StatusOr<std::string> thresholds = ThresholdsFolder(git, options, base.merge_base);
  if (thresholds.ok() || !options.thresholds.empty()) {
    KG_ASSIGN_OR_RETURN(*job.mutable_thresholds(), thresholds);
    KG_RETURN_IF_ERROR(GatherThresholds(git, base, ".", job.thresholds(), folder).status());
  }
  if (const absl::Status status = RunBuildCommand(build, head); !status.ok())
    return DoesNotBuild("head", status);
  if (options.stored_only) {
    job.add_notes(kStoredOnlyNote);
  } else {
    const std::string tree = folder.BaseTree();
    KG_RETURN_IF_ERROR(git.Export(base.merge_base, "", tree, tree + ".index"));
    if (const absl::Status status = RunBuildCommand(build, tree); !status.ok())
      return DoesNotBuild("merge base", status, kOrStoredOnly);
    job.set_base_is_built(true);
  }
  return WriteFileAtomically(folder.Manifest(), ToJson(job));
}

absl::Status BuildJob(BuildOptions options, const JobFolder& folder) {
  Checkout& checkout = options.checkout;
  KG_RETURN_IF_ERROR(checkout.flags.ChooseBackend());
  KG_ASSIGN_OR_RETURN(const auto lock, CacheLock::Take(checkout));
  const Git git(checkout.root);
  KG_ASSIGN_OR_RETURN(const Git::Base base, git.FindBase(options.base));
  PullRequestJob job = NewJob(options, base);
  KG_ASSIGN_OR_RETURN(*job.mutable_thresholds(), ThresholdsFolder(git, options, base.merge_base));
  job.set_emulator_chosen(checkout.flags.backend == "emu" || checkout.flags.backend == "sim");
  job.set_require_thresholds(checkout.flags.HasConfig("ci"));
  job.set_own_workspace(IsOwnWorkspace(checkout.root));
  if (checkout.flags.cmake) {
    const Words source = checkout.flags.ForKernelgate();
    job.mutable_cmake_source()->Add(source.begin(), source.end());
    job.mutable_kernelgate()->Add(options.kernelgate.begin(), options.kernelgate.end());
  }

  KG_ASSIGN_OR_RETURN(const std::set<std::string> stored,
                      GatherThresholds(git, base, checkout.root, job.thresholds(), folder));
  const std::unique_ptr<Project> head = checkout.Head();
  KG_ASSIGN_OR_RETURN(const Project::Contents contents, head->Survey());
  KG_ASSIGN_OR_RETURN(const std::set<std::string> ops,
                      ChooseOps(git, *head, contents, stored, options, job));
  job.mutable_ops()->Add(ops.begin(), ops.end());
  if (!ops.empty()) {
    KG_ASSIGN_OR_RETURN(const Words edited, EditedFiles(git, job.merge_base()));
    job.mutable_edited_files()->Add(edited.begin(), edited.end());
    KG_ASSIGN_OR_RETURN(const std::string profiler, BuildHead(git, *head, options, folder, job));
    job.set_built_profiler(profiler);
    if (options.stored_only) {
      job.add_notes(kStoredOnlyNote);
    } else {
      KG_RETURN_IF_ERROR(BuildBase(options, {*head, profiler}, folder, job));
    }
  }
  // Last, so that a job that was cut short cannot be measured.
  return WriteFileAtomically(folder.Manifest(), ToJson(job));
}

}  // namespace kernelgate::perf_gates
