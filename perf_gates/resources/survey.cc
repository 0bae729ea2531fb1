#include "kernelgate/perf_gates/resources/survey.h"

#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/device_code.h"
#include "kernelgate/perf_gates/device_code/occupancy.h"
#include "kernelgate/perf_gates/resources/baseline_file.h"

namespace kernelgate::perf_gates {
namespace {

absl::StatusOr<std::vector<CompiledSource>> ReadObject(const DeviceObjects& list,
                                                       const DeviceObjects::Object& object) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(object.path()));
  absl::StatusOr<ResourcesByArchitecture> code = ReadDeviceCode(bytes);
  if (!code.ok()) {
    return absl::DataLossError(absl::StrCat(object.path(), ": ", code.status().message()));
  }
  std::vector<CompiledSource> sources;
  for (auto& [architecture, now] : *code) {
    now.set_source(object.source());
    // Any edit would change it, and so the baselines.
    for (KernelResources& kernel : *now.mutable_kernels()) kernel.clear_code_digest();
    // They add code, as another compiler might.
    if (list.assertions()) now.set_compiler(now.compiler() + " with assertions");
    sources.push_back({.architecture = architecture,
                       .now = now,
                       .folder = list.thresholds(),
                       .path = ResourcesPath(architecture, object.source()),
                       .update_command = list.update_command(),
                       .accept_command = list.accept_command()});
  }
  return sources;
}

}  // namespace

absl::Status CompiledSource::LoadBaseline() {
  text.clear();
  stored.Clear();
  if (!IsGatedArchitecture(architecture) || !PathExists(File())) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(text, ReadFile(File()));
  KG_ASSIGN_OR_RETURN(stored, ParseResources(text, File()));
  if (stored.source() != now.source()) {
    return absl::InvalidArgumentError(
        absl::StrCat(File(), " is for ", stored.source(), ", not ", now.source()));
  }
  // That the kernels are gone does not depend on the compiler.
  if (now.kernels().empty()) now.set_compiler(stored.compiler());
  return absl::OkStatus();
}

std::string CompiledSource::Title() const {
  return absl::StrCat(now.source(), " (", architecture, ")");
}

std::string CompiledSource::WhyNotComparable() const {
  return absl::StrCat("the baseline is from ", stored.compiler(), ", and this build from ",
                      now.compiler());
}

absl::StatusOr<std::vector<CompiledSource>> Survey(const std::vector<DeviceObjects>& lists) {
  std::map<std::string, CompiledSource> by_file;
  std::set<std::pair<std::string, std::string>> seen;
  for (const DeviceObjects& list : lists) {
    for (const DeviceObjects::Object& object : list.objects()) {
      if (!seen.emplace(list.thresholds(), object.path()).second) continue;
      KG_ASSIGN_OR_RETURN(const std::vector<CompiledSource> sources, ReadObject(list, object));
      for (const CompiledSource& source : sources) {
        const auto [other, added] = by_file.emplace(source.File(), source);
        if (!added && other->second.now.SerializeAsString() != source.now.SerializeAsString()) {
          return absl::InvalidArgumentError(
              absl::StrCat("two builds of ", source.Title(), " would share ", other->first,
                           ": give each a source file of its own, which may include the other"));
        }
      }
    }
  }
  std::vector<CompiledSource> sources;
  for (auto& [file, source] : by_file) {
    KG_RETURN_IF_ERROR(source.LoadBaseline());
    const bool empty = source.now.kernels().empty() && source.text.empty();
    if (!empty || !IsGatedArchitecture(source.architecture)) sources.push_back(std::move(source));
  }
  return sources;
}

}  // namespace kernelgate::perf_gates
