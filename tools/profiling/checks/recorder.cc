#include "kernelgate/tools/profiling/checks/recorder.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/checks/record.h"
#include "kernelgate/testing/device/instance.h"
#include "kernelgate/tools/profiling/checks/sampler.h"
#include "kernelgate/tools/profiling/checks/watch.h"

namespace kernelgate::profiler {
namespace {

using perf_gates::HasUse;

struct ListedCase {
  testing::Case test_case;
  // What is the same on every device.
  CaseChecks checks;
  // Only one device records costly references, those of stress passes, and the call of a case that
  // is not counted.
  bool skip_references = false;
  bool stressed = false;
  bool watched = false;
};

CaseChecks Identify(const testing::Case& test_case) {
  CaseChecks checks;
  checks.set_id(test_case.id);
  checks.set_hot(test_case.cache == Cache::kHot);
  std::multiset<std::string> numbers;
  for (const Params::Entry& entry : test_case.params.entries()) {
    if (!std::holds_alternative<std::string>(entry.value))
      numbers.insert(testing::ToString(entry.value));
  }
  for (const std::string& number : numbers) checks.add_numbers(number);
  return checks;
}

absl::StatusOr<std::map<std::string, ListedCase>> ListEveryCase(const testing::OpSpec& op) {
  std::map<std::string, ListedCase> listed;
  const auto add = [&](CaseChecks::Use use, const std::vector<testing::Case>& cases) {
    for (const testing::Case& each : cases) {
      listed.try_emplace(each.id, ListedCase{each, Identify(each)})
          .first->second.checks.add_uses(use);
    }
  };
  // This finds a mistake in any kind of case, so the others fail only for want of a case.
  KG_ASSIGN_OR_RETURN(const auto tested, KG_CATCH(TestCases(op, /*emulated=*/false)));
  const std::vector<testing::Case> none;
  add(CaseChecks::TESTED_ON_GPU, tested);
  add(CaseChecks::TESTED_ON_EMULATOR, KG_CATCH(TestCases(op, /*emulated=*/true)).value_or(none));
  add(CaseChecks::TIMED, KG_CATCH(PerfCases(op, /*emulated=*/false)).value_or(none));
  add(CaseChecks::COUNTED, KG_CATCH(PerfCases(op, /*emulated=*/true)).value_or(none));
  add(CaseChecks::IN_FULL_TIER,
      KG_CATCH(TestCases(op, /*emulated=*/false, testing::Tier::kFull)).value_or(none));
  return listed;
}

const CaseChecks& Predecessor(const OpChecks::Device& like, const std::string& id) {
  const CaseChecks* found = &CaseChecks::default_instance();
  for (const CaseChecks& each : like.cases()) {
    if (each.id() == id) return each;
    if (std::ranges::count(each.renamed_to(), id) > 0) found = &each;
  }
  return *found;
}

// Runs what is cheap to run on this device. Returns the positions of the tensors that the call was
// seen not to use.
std::vector<int> Watch(testing::Session& session, ListedCase& listed, CaseChecks& checks) {
  const bool emulated = session.device().emulated;
  const bool wanted = emulated
                          ? HasUse(checks, CaseChecks::COUNTED) ||
                                (HasUse(checks, CaseChecks::TESTED_ON_EMULATOR) && !listed.watched)
                          : HasUse(checks, CaseChecks::TIMED) && checks.has_setup();
  if (!wanted || session.lost()) return {};
  listed.watched = true;
  // A case that fails is for the tests and the gates to report.
  return WatchCase(session, listed.test_case, checks).value_or(std::vector<int>());
}

void RecordCase(testing::Session& session, ListedCase& listed, testing::Tier tier,
                const OpChecks::Device& like, OpChecks::Device& device) {
  absl::StatusOr<testing::Definition> definition = Define(listed.test_case);
  // A definition with a mistake checks nothing.
  if (!definition.ok() && !absl::IsUnimplemented(definition.status())) return;
  CaseChecks& checks = *device.add_cases() = listed.checks;
  if (!definition.ok()) return checks.set_unsupported(std::string(definition.status().message()));
  checks.set_flops(definition->flops);
  checks.set_bytes(definition->Bytes());
  checks.set_deterministic(definition->deterministic);
  checks.set_exact(definition->exact);
  checks.set_has_setup(definition->setup != nullptr);
  CaseSampler sampler(*std::move(definition), checks, Predecessor(like, checks.id()));
  const bool full_only = checks.uses(0) == CaseChecks::IN_FULL_TIER;
  if (full_only && tier != testing::Tier::kFull) return;

  *checks.mutable_random() = sampler.Sample("", !listed.skip_references);
  listed.skip_references |= sampler.costly();
  if (full_only || HasUse(checks, CaseChecks::TESTED_ON_GPU)) {
    for (const std::string& name : sampler.StressPasses())
      *checks.add_stress() = sampler.Sample(name, !listed.skip_references && !listed.stressed);
    listed.stressed = true;
  }
  for (const int tensor : Watch(session, listed, checks))
    checks.mutable_tensors(tensor)->set_bypassed(sampler.ResultNeeds(tensor));
}

}  // namespace

absl::StatusOr<OpChecks> RecordChecks(const testing::OpSpec& op,
                                      const std::vector<runtime::DeviceInfo>& devices,
                                      testing::Tier tier, const OpChecks& like) {
  KG_ASSIGN_OR_RETURN(auto cases, ListEveryCase(op));
  OpChecks checks;
  checks.set_kernelgate_checks_version(perf_gates::kChecksVersion);
  checks.set_op(op.name);
  checks.set_file(op.cases.front().where.file_name());
  for (const runtime::DeviceInfo& info : devices) {
    KG_ASSIGN_OR_RETURN(const auto session,
                        testing::Session::Open(info, testing::DeviceLock::Mode::kShared, {}));
    OpChecks::Device& device = *checks.add_devices();
    device.set_key(info.key);
    for (auto& [id, listed] : cases)
      RecordCase(*session, listed, tier, perf_gates::ChecksOn(like, info.key), device);
  }
  return checks;
}

}  // namespace kernelgate::profiler
