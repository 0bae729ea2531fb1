#include "kernelgate/testing/verify.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/audit.h"
#include "kernelgate/testing/check_call.h"
#include "kernelgate/testing/hard_values.h"
#include "kernelgate/testing/passes.h"

namespace kernelgate::testing {
namespace {

using runtime::Schedule;

// Every checked call is made here, on the inputs that were loaded last.
absl::StatusOr<CheckedCall> CallAndCheck(Instance& instance, Schedule schedule, uint8_t poison,
                                         CallCheck check) {
  KG_RETURN_IF_ERROR(instance.Prepare(poison));
  runtime::SetSchedule(schedule);
  const absl::Status called =
      instance.session().Run(instance.id(), [&] { return instance.Call(); });
  runtime::SetSchedule(Schedule::kForward);
  KG_RETURN_IF_ERROR(called);
  return CheckLastCall(instance, std::move(check));
}

// What these passes show spoils much of an output, so a sample of its elements is enough.
Effort EffortFor(const Pass& pass, const runtime::DeviceInfo& device) {
  using enum Pass::Kind;
  if (pass.kind != kHard && pass.kind != kOther && pass.kind != kSpecial) return Effort::kThorough;
  if (!device.emulated) return Effort::kQuick;
  // Rows differ in where they hold special values.
  return Effort{static_cast<int64_t>(Effort::kSpot) * (pass.kind == kSpecial ? 8 : 1)};
}

// Says what the inputs held, since the op's author did not choose it.
absl::Status WithHardRanges(const Definition& definition, const absl::Status& status) {
  constexpr int kMaxNamed = 3;
  std::string ranges;
  int named = 0;
  for (const TensorState* input : definition.Inputs()) {
    if (!GetsHardValues(definition, *input) || ++named > kMaxNamed) continue;
    absl::StrAppendFormat(&ranges, "%s%s in [%.12g, %.12g]", named > 1 ? ", " : "", input->name(),
                          input->generator().low, input->generator().high);
  }
  return {status.code(),
          absl::StrCat(status.message(), "\n  This call had ", ranges,
                       ". If the op does not cover such values, give the input a range.")};
}

class CaseVerifier {
 public:
  CaseVerifier(Instance& instance, SharedWork* shared)
      : instance_(instance), definition_(instance.definition()), shared_(shared) {}

  absl::StatusOr<std::set<std::string_view>> Run() && {
    const bool passed_elsewhere = shared_ != nullptr && shared_->HasPassed(instance_.id());
    for (Pass& pass : PassesOf(definition_, passed_elsewhere)) {
      const bool hard = pass.kind == Pass::Kind::kHard;
      if (hard) pass.level = ChooseHardLevel(definition_, pass, instance_.session().options().seed);
      const absl::Status status = VerifyPass(pass);
      if (status.ok()) continue;
      return WithContext(pass.name + " inputs: ",
                         hard ? WithHardRanges(definition_, status) : status);
    }
    if (shared_ != nullptr) shared_->NotePassed(instance_.id());
    return std::move(rejected_);
  }

 private:
  absl::Status VerifyPass(const Pass& pass) {
    KG_RETURN_IF_ERROR(instance_.Load(pass));
    const bool random = pass.kind == Pass::Kind::kRandom;
    const CallCheck check = {.pass = pass,
                             .effort = EffortFor(pass, instance_.session().device()),
                             .other_inputs = previous_ ? &*previous_ : nullptr,
                             .shared = shared_};
    KG_ASSIGN_OR_RETURN(
        CheckedCall first,
        CallAndCheck(instance_, random ? Schedule::kForward : Schedule::kReverse, kPoison, check));
    if (random) {
      // The audit reads the outputs on the host, which the second call replaces.
      const absl::Status audited = Audit(instance_, first, rejected_);
      KG_RETURN_IF_ERROR(VerifySecondCall(pass, first));
      KG_RETURN_IF_ERROR(audited);
    } else if (pass.kind == Pass::Kind::kStress || pass.kind == Pass::Kind::kSpecial) {
      KG_RETURN_IF_ERROR(AuditExactOutputs(definition_, first, rejected_));
    }
    first.outputs.clear();
    previous_ = std::move(first);
    return absl::OkStatus();
  }

  absl::Status VerifySecondCall(const Pass& pass, const CheckedCall& first) {
    const auto second = CallAndCheck(instance_, Schedule::kShuffled, kOtherPoison,
                                     {.pass = pass, .same_inputs = &first});
    if (!second.ok()) return WithContext("second call: ", second.status());
    return definition_.deterministic ? CheckIdentical(definition_, first, *second)
                                     : absl::OkStatus();
  }

  Instance& instance_;
  const Definition& definition_;
  SharedWork* shared_;
  // The first call of the pass before.
  std::optional<CheckedCall> previous_;
  std::set<std::string_view> rejected_;
};

}  // namespace

absl::StatusOr<Errors> VerifyLastCall(Instance& instance, Effort effort) {
  KG_ASSIGN_OR_RETURN(const CheckedCall call, CheckLastCall(instance, {.effort = effort}));
  return call.errors;
}

absl::Status VerifyExactlyIfLoose(Instance& instance, const Errors& errors, Effort effort) {
  constexpr double kLoose = 0.02;
  if (!instance.definition().exact || errors.total_bound <= kLoose * errors.total_magnitude)
    return absl::OkStatus();
  const Pass pass = {Pass::Kind::kExact, "exact"};
  KG_RETURN_IF_ERROR(instance.Load(pass));
  const absl::Status status =
      CallAndCheck(instance, Schedule::kForward, kPoison, {pass, effort}).status();
  return status.ok() ? status : WithContext("exact inputs: ", status);
}

absl::StatusOr<std::set<std::string_view>> VerifyEveryPass(Instance& instance, SharedWork* shared) {
  return CaseVerifier(instance, shared).Run();
}

}  // namespace kernelgate::testing
