#include "kernelgate/testing/verify.h"

#include <algorithm>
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
#include "kernelgate/testing/watched_call.h"

namespace kernelgate::testing {
namespace {

using runtime::Schedule;

// Every checked call is made here, on the inputs that were loaded last.
absl::StatusOr<CheckedCall> CallAndCheck(Instance& instance, const CallSetting& setting,
                                         CallCheck check, runtime::CallWatch& watch) {
  KG_RETURN_IF_ERROR(CallWatched(instance, setting, watch));
  return CheckLastCall(instance, std::move(check));
}

bool HasWorkspace(const Definition& definition) {
  return std::ranges::any_of(definition.states, [](const auto& state) {
    return state->role() == Role::kWorkspace && state->span() > 0;
  });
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
      runtime::CallWatch watch;
      absl::Status verified = VerifyPass(pass, watch);
      if (absl::IsDataLoss(verified) && pass.kind != Pass::Kind::kRandom)
        verified = WithCause(verified, watch);
      const absl::Status status = WithFindings(watch, verified);
      if (status.ok()) continue;
      return WithContext(pass.name + " inputs: ",
                         hard ? WithHardRanges(definition_, status) : status);
    }
    if (shared_ != nullptr) shared_->NotePassed(instance_.id());
    return std::move(rejected_);
  }

 private:
  absl::Status VerifyPass(const Pass& pass, runtime::CallWatch& watch) {
    KG_RETURN_IF_ERROR(instance_.Load(pass));
    const bool random = pass.kind == Pass::Kind::kRandom;
    const CallCheck check = {.pass = pass,
                             .effort = EffortFor(pass, instance_.session().device()),
                             .other_inputs = previous_ ? &*previous_ : nullptr,
                             .shared = shared_};
    KG_ASSIGN_OR_RETURN(
        CheckedCall first,
        CallAndCheck(instance_, {random ? Schedule::kForward : Schedule::kReverse}, check, watch));
    if (random) {
      // The audit reads the outputs on the host, which the second call replaces.
      const absl::Status audited = Audit(instance_, first, rejected_);
      KG_RETURN_IF_ERROR(VerifyMoreCalls(pass, first, watch));
      KG_RETURN_IF_ERROR(audited);
    } else if (pass.kind == Pass::Kind::kStress || pass.kind == Pass::Kind::kSpecial) {
      KG_RETURN_IF_ERROR(AuditExactOutputs(definition_, first, rejected_));
    }
    first.outputs.clear();
    previous_ = std::move(first);
    return absl::OkStatus();
  }

  // The emulator looks for races and unwritten memory in forward order alone.
  absl::Status WithCause(const absl::Status& wrong, runtime::CallWatch& watch) {
    if (!instance_.session().device().emulated) return wrong;
    const absl::Status forward = CallWatched(instance_, {}, watch);
    if (!absl::IsInternal(forward)) return wrong;
    return {wrong.code(),
            absl::StrCat(wrong.message(), "\n  in forward order, ", forward.message())};
  }

  // `watch` is that of the first call.
  absl::Status VerifyMoreCalls(const Pass& pass, const CheckedCall& first,
                               const runtime::CallWatch& watch) {
    const auto again = [&](const std::string& context, const CallSetting& setting) {
      runtime::CallWatch seen;
      const auto call =
          CallAndCheck(instance_, setting, {.pass = pass, .same_inputs = &first}, seen);
      absl::Status status = call.status();
      if (status.ok() && definition_.deterministic)
        status = CheckIdentical(definition_, first, *call);
      return status.ok() ? status : WithContext(context, status);
    };
    KG_RETURN_IF_ERROR(again("second call: ", {Schedule::kShuffled, kOtherPoison}));
    for (int delay = 0; delay < watch.possible_delays; ++delay) {
      const bool given = delay == runtime::kGivenStream;
      KG_RETURN_IF_ERROR(
          again(absl::StrCat("with ", given ? "the given" : "another", " stream held up: "),
                {.delay = delay}));
    }
    // A right kernel may read what nothing wrote, if it discards the value. A GPU does not tell
    // whether it did, and there only the workspace can be given other garbage.
    const bool emulated = instance_.session().device().emulated;
    if (emulated ? watch.unwritten_reads.empty() : !HasWorkspace(definition_))
      return absl::OkStatus();
    for (const uint8_t garbage : kGarbage) {
      KG_RETURN_IF_ERROR(
          again(absl::StrFormat(
                    "the result depends on memory that nothing wrote. With bytes of 0x%02x there, ",
                    garbage),
                {.poison = garbage}));
    }
    return absl::OkStatus();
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
  runtime::CallWatch watch;
  const absl::Status status = CallAndCheck(instance, {}, {pass, effort}, watch).status();
  return status.ok() ? status : WithContext("exact inputs: ", status);
}

absl::StatusOr<std::set<std::string_view>> VerifyEveryPass(Instance& instance, SharedWork* shared) {
  return CaseVerifier(instance, shared).Run();
}

}  // namespace kernelgate::testing
