#include "kernelgate/perf_gates/checks/record.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/proto_json.h"

namespace kernelgate::perf_gates {
namespace {

bool IsWhole(const PassChecks& pass, int tensors) {
  const auto is_tensor = [&](int tensor) { return tensor >= 0 && tensor < tensors; };
  const auto whole = [&](const ReferenceSamples& samples) {
    return is_tensor(samples.tensor()) && samples.values_size() == samples.bounds_size();
  };
  return (pass.inputs().empty() || pass.inputs_size() == tensors) &&
         std::ranges::all_of(pass.references(), whole) &&
         std::ranges::all_of(pass.conditions(), [&](const ConditionSamples& condition) {
           return std::ranges::all_of(condition.tensors(), is_tensor) &&
                  std::ranges::all_of(condition.samples(), whole);
         });
}

bool IsWhole(const OpChecks& checks) {
  for (const OpChecks::Device& device : checks.devices()) {
    for (const CaseChecks& each : device.cases()) {
      const auto whole = [&](const PassChecks& pass) { return IsWhole(pass, each.tensors_size()); };
      if (!whole(each.random()) || !std::ranges::all_of(each.stress(), whole)) return false;
    }
  }
  return true;
}

}  // namespace

absl::StatusOr<OpChecks> ReadChecks(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  OpChecks checks;
  const int version = checks.ParseFromString(bytes) ? checks.kernelgate_checks_version() : 0;
  if (version > 0 && version != kChecksVersion) {
    return absl::UnimplementedError(
        absl::StrCat(path, " has version ", version, ", and only ", kChecksVersion, " is read"));
  }
  if (version > 0 && IsWhole(checks)) return checks;
  return absl::InvalidArgumentError(path + " is not what `profiler checks --out` writes");
}

absl::StatusOr<OpChecks> ReadChecksJson(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  OpChecks checks;
  KG_RETURN_IF_ERROR(FromVersionedJson(json, kChecksVersion, checks));
  if (IsWhole(checks)) return checks;
  return absl::InvalidArgumentError(path + " is not what `kernelgate-pytest --checks` writes");
}

absl::Status WriteChecks(const std::string& path, const OpChecks& checks) {
  return WriteFileAtomically(path, checks.SerializeAsString());
}

const OpChecks::Device& ChecksOn(const OpChecks& checks, const std::string& device) {
  for (const OpChecks::Device& each : checks.devices()) {
    if (each.key() == device) return each;
  }
  return OpChecks::Device::default_instance();
}

bool HasUse(const CaseChecks& checks, int use) {
  return std::ranges::count(checks.uses(), use) > 0;
}

std::vector<int> MatchTensors(const CaseChecks& base, const CaseChecks& head) {
  enum class By { kName, kLayout, kOrder };
  std::vector<int> matches(base.tensors_size(), -1);
  std::vector<bool> taken(head.tensors_size());
  for (const By by : {By::kName, By::kLayout, By::kOrder}) {
    for (int i = 0; i < base.tensors_size(); ++i) {
      const TensorChecks& wanted = base.tensors(i);
      for (int j = 0; j < head.tensors_size() && matches[i] < 0; ++j) {
        const TensorChecks& other = head.tensors(j);
        if (taken[j] || other.role() != wanted.role()) continue;
        if (by == By::kName && other.name() != wanted.name()) continue;
        if (by == By::kLayout && other.layout() != wanted.layout()) continue;
        matches[i] = j;
        taken[j] = true;
      }
    }
  }
  return matches;
}

}  // namespace kernelgate::perf_gates
