#include <filesystem>
#include <memory>
#include <set>

#include "absl/strings/ascii.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/resources/baseline_file.h"
#include "kernelgate/perf_gates/resources/gate.h"
#include "kernelgate/perf_gates/runner/publish.h"
#include "kernelgate/tools/cli/commands.h"
#include "kernelgate/tools/project/bazel.h"
#include "kernelgate/tools/project/build_flags.h"

namespace kernelgate::perf_gates {
namespace {

constexpr char kResourcesExamples[] = R"(Examples:
  kernelgate resources //ops/...
  kernelgate resources --backend=rocm --list //ops/memory:copy_bytes

With no back end named, it builds for cuda and for rocm. It needs no GPU.)";

constexpr char kResourceBaselineExamples[] = R"(Examples:
  kernelgate baseline resources //ops/...
  kernelgate baseline resources --backend=cuda //ops/gemm:gemm --reason='Larger tiles are faster'

Exit codes: 0 done, 1 worse figures or another compiler need --reason, 2 an error.)";

constexpr char kResourceTestSuffix[] = "_resource_test";
constexpr char kObjectListExtension[] = ".objects";

absl::StatusOr<Words> FindResourceTests(const Bazel& bazel, const Words& targets) {
  KG_ASSIGN_OR_RETURN(
      const Words found,
      bazel.Query("attr(tags, '\\bkernelgate_(op|resources)\\b', " + QuerySet(targets) + ")"));
  std::set<std::string> tests;
  for (const std::string& label : found) {
    tests.insert(label.ends_with(kResourceTestSuffix) ? label : label + kResourceTestSuffix);
  }
  if (tests.empty()) return absl::NotFoundError(ShellJoin(targets) + " holds no op");
  return Words(tests.begin(), tests.end());
}

absl::Status BuildObjectLists(const std::string& workspace, const Words& flags,
                              const Words& targets, std::vector<DeviceObjects>& lists) {
  const Bazel bazel(workspace, "", flags);
  KG_ASSIGN_OR_RETURN(const Words tests, FindResourceTests(bazel, targets));
  KG_RETURN_IF_ERROR(bazel.Build(Concatenate({{"--skip_incompatible_explicit_targets"}, tests})));
  KG_ASSIGN_OR_RETURN(const Words files,
                      bazel.ConfiguredQuery(QuerySet(tests), {"--output=files"}));
  KG_ASSIGN_OR_RETURN(const std::filesystem::path root, bazel.ExecutionRoot());
  for (const std::string& file : files) {
    if (!file.ends_with(kObjectListExtension)) continue;
    DeviceObjects& list = lists.emplace_back();
    KG_ASSIGN_OR_RETURN(list, ReadDeviceObjects(root / file));
    for (auto& object : *list.mutable_objects()) object.set_path(root / object.path());
    std::error_code error;
    list.set_thresholds(std::filesystem::proximate(workspace + "/" + list.thresholds(), error));
  }
  return absl::OkStatus();
}

struct CompiledFlags {
  Words names;
  BuildFlags build;
  std::string thresholds;

  void AddTo(Command& command) {
    command.List("source", "SOURCE", names,
                 "Bazel targets, or the NAME.objects files of a CMake build's resource tests");
    command.OneOf("--backend", {"cuda", "rocm"}, build.backend, "The back end to build for");
    command.List("--config", "NAME", build.configs,
                 "A Bazel config; cuda and rocm name a back end");
    command.List("--bazel-flag", "FLAG", build.bazel_flags,
                 "Another flag for Bazel; may be repeated");
    command.Text("--thresholds", "DIR", thresholds, "In place of each op's own thresholds folder");
  }

  absl::StatusOr<std::vector<CompiledSource>> Open(const Invocation& invocation) const {
    if (names.empty()) return absl::InvalidArgumentError("name a SOURCE; see --help");
    std::vector<DeviceObjects> lists;
    Words targets;
    for (const std::string& name : names) {
      if (name.ends_with(kObjectListExtension)) {
        KG_ASSIGN_OR_RETURN(lists.emplace_back(), ReadDeviceObjects(name));
      } else {
        targets.push_back(name);
      }
    }
    if (targets.empty()) return Surveyed(lists);
    const std::string named = build.NamedBackend();
    if (named == "emu") {
      return absl::InvalidArgumentError("the emulator has no GPU code: name cuda, rocm or neither");
    }
    if (invocation.workspace.empty()) {
      return absl::InvalidArgumentError(targets[0] +
                                        " is no .objects file, and this is no Bazel workspace");
    }
    CatchInterrupts();
    // Both back ends' objects have the same paths, so each is read before the next is built.
    std::vector<CompiledSource> all;
    for (const std::string& backend : named.empty() ? Words{"cuda", "rocm"} : Words{named}) {
      BuildFlags flags = build;
      flags.backend = backend;
      KG_RETURN_IF_ERROR(BuildObjectLists(invocation.workspace, flags.ForBazel(), targets, lists));
      KG_ASSIGN_OR_RETURN(const std::vector<CompiledSource> some,
                          Surveyed(std::exchange(lists, {})));
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }

  absl::StatusOr<std::vector<CompiledSource>> Surveyed(std::vector<DeviceObjects> lists) const {
    for (DeviceObjects& list : lists) {
      if (!thresholds.empty()) list.set_thresholds(thresholds);
    }
    return Survey(lists);
  }
};

}  // namespace

void AddResources(Command& parent, const Invocation& invocation) {
  auto flags = std::make_shared<CompiledFlags>();
  auto options = std::make_shared<ResourceGateOptions>();
  Command command = parent.Subcommand(
      "resources", "Gate kernels' spills, occupancy and matrix instructions, with no GPU",
      kResourcesExamples, [flags, options, &invocation] {
        const auto sources = flags->Open(invocation);
        return sources.ok() ? GateResources(*sources, *options) : PublishError(sources.status());
      });
  flags->AddTo(command);
  options->AddTo(command);
}

void AddBaselineResources(Command& baseline, const Invocation& invocation) {
  auto flags = std::make_shared<CompiledFlags>();
  auto options = std::make_shared<ResourceUpdateOptions>();
  const auto update = [flags, options, &invocation]() -> absl::StatusOr<int> {
    absl::StripAsciiWhitespace(&options->reason);
    if (options->reason == kReasonToFillIn) {
      return absl::InvalidArgumentError("--reason is still the placeholder: say why");
    }
    CatchInterrupts();
    KG_ASSIGN_OR_RETURN(std::vector<CompiledSource> sources, flags->Open(invocation));
    return UpdateResources(std::move(sources), *options);
  };
  Command command = baseline.Subcommand("resources", "Store the resources of compiled kernels",
                                        kResourceBaselineExamples, [update] {
                                          const absl::StatusOr<int> code = update();
                                          return code.ok() ? *code : PublishError(code.status());
                                        });
  flags->AddTo(command);
  command.Text("--reason", "TEXT", options->reason,
               "Accept worse figures or another compiler, and store why with them");
  command.Switch("--dry-run", options->dry_run, "Show the changes and write nothing");
}

}  // namespace kernelgate::perf_gates
