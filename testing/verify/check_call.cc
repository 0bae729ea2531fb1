#include "kernelgate/testing/verify/check_call.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/parallel.h"
#include "kernelgate/testing/verify/pass_bounds.h"

namespace kernelgate::testing {
namespace {

// A model's outputs share the effort of this many outputs, so that checking a deep model takes no
// longer.
constexpr int64_t kMaxOutputsAtFullEffort = 32;

absl::Status InLayerOf(const Expectation& expectation, const absl::Status& status) {
  if (status.ok() || expectation.layer.empty()) return status;
  return WithContext("layer " + expectation.layer + ": ", status);
}

Effort ShareOf(Effort effort, const Definition& definition) {
  const int64_t outputs = std::ssize(definition.expectations);
  if (definition.layers.empty() || outputs <= kMaxOutputsAtFullEffort) return effort;
  return Effort{static_cast<int64_t>(effort) / outputs * kMaxOutputsAtFullEffort};
}

class CallChecker {
 public:
  CallChecker(Instance& instance, CallCheck check)
      : instance_(instance),
        definition_(instance.definition()),
        check_(std::move(check)),
        is_model_(!definition_.layers.empty()),
        shares_references_(!is_model_ && !definition_.references_read_outputs) {}

  absl::StatusOr<CheckedCall> Run() && {
    KG_RETURN_IF_ERROR(instance_.CheckInputsAndWorkspace());
    KG_RETURN_IF_ERROR(ScanOutputs());
    const auto repeats = [&](const auto& scan) {
      return Repeats(check_.other_inputs, *scan.first);
    };
    // If an op reuses an old result, new values at the end of an input may make only a few elements
    // wrong.
    if (check_.pass.late_groups > 0 &&
        (!definition_.deterministic || std::ranges::all_of(call_.scans, repeats))) {
      check_.effort = std::max(check_.effort, Effort::kStandard);
    }
    check_.effort = ShareOf(check_.effort, definition_);
    if (is_model_ || !definition_.conditions.empty()) KG_RETURN_IF_ERROR(instance_.FetchOutputs());
    if (check_.same_inputs == nullptr || !shares_references_) definition_.RunHostReferences();
    KG_RETURN_IF_ERROR(CheckExpectations());
    for (const Condition& condition : definition_.conditions) {
      auto checked = CheckCondition(definition_, condition, check_.pass, check_.effort,
                                    instance_.SampleSeed());
      KG_RETURN_IF_ERROR(
          Explained(condition.residual, condition.outputs[0].state(), checked.status()));
      call_.errors.checked += checked->checked;
      call_.conditions.push_back(*std::move(checked));
    }
    return std::move(call_);
  }

 private:
  absl::Status ScanOutputs() {
    const auto scan = [&](const Expectation& expectation, const Tensor& output) {
      if (call_.scans.contains(&output.state())) return absl::OkStatus();
      const absl::StatusOr<harness::ScanResult> result = instance_.BufferOf(output).Inspect();
      if (result.ok()) call_.scans.emplace(&output.state(), *result);
      return InLayerOf(expectation, result.status());
    };
    for (const Expectation& each : definition_.expectations)
      KG_RETURN_IF_ERROR(scan(each, each.output));
    for (const Condition& each : definition_.conditions) {
      for (const Tensor& output : each.CheckedTensors())
        KG_RETURN_IF_ERROR(scan(each.residual, output));
    }
    return absl::OkStatus();
  }

  bool Repeats(const CheckedCall* earlier, const TensorState& output) const {
    return earlier != nullptr && earlier->scans.at(&output).hash == call_.scans.at(&output).hash;
  }

  absl::Status Explained(const Expectation& expectation, const TensorState& output,
                         absl::Status status) const {
    // Two passes of hard or special values may well overflow alike.
    const bool mild =
        check_.pass.kind == Pass::Kind::kRandom || check_.pass.kind == Pass::Kind::kOther;
    if (absl::IsDataLoss(status) && mild && Repeats(check_.other_inputs, output)) {
      status = WithContext(
          absl::StrCat("new values at the same addresses gave the old ", output.name(),
                       ", so the op seems to remember its result, or an input outside Setup: "),
          status);
    }
    return InLayerOf(expectation, status);
  }

  Expected Compute(const Expectation& expectation, Effort effort) const {
    std::vector<int64_t> suspects;
    const uint64_t suspect = call_.scans.at(&expectation.output.state()).first_suspect;
    if (suspect != harness::ScanResult::kNone) suspects.push_back(static_cast<int64_t>(suspect));
    return ComputeExpected(definition_, expectation, effort, instance_.SampleSeed(), suspects);
  }

  std::shared_ptr<const Expected> Fitted(const Expectation& expectation, Expected expected) const {
    return std::make_shared<const Expected>(
        FitToPass(definition_, check_.pass, expectation, std::move(expected)));
  }

  // Takes the values that another device has computed, if the kernel meets them.
  absl::StatusOr<std::shared_ptr<const Expected>> SharedOrOwn(size_t number) {
    const Expectation& expectation = definition_.expectations[number];
    const TensorState& output = expectation.output.state();
    Expected probe = Compute(expectation, Effort::kProbe);
    if (std::ssize(probe.numbers) == output.layout().count)
      return Fitted(expectation, std::move(probe));
    const std::string key =
        absl::StrCat(instance_.id(), " ", check_.pass.name, " ", number, " ", output.Describe(),
                     internal::device_flushes_operands ? " flushed" : "");
    if (auto found = check_.shared->Find(key, probe)) {
      CheckedOutput& checked = call_.outputs[number];
      KG_ASSIGN_OR_RETURN(checked.got, instance_.BufferOf(expectation.output).Read(found->numbers));
      if (Errors errors = call_.errors; Compare(output, *found, checked.got, errors).ok()) {
        call_.errors = errors;
        return found;
      }
      checked.got.clear();
    }
    auto own = Fitted(expectation, Compute(expectation, check_.effort));
    check_.shared->Keep(key, probe, own);
    return own;
  }

  absl::Status CheckExpectations() {
    const std::vector<Expectation>& expectations = definition_.expectations;
    const CheckedCall* same = check_.same_inputs;
    call_.outputs.resize(expectations.size());
    // Finds the outputs that need a reference of their own.
    std::vector<size_t> unknown;
    for (size_t i = 0; i < expectations.size(); ++i) {
      const TensorState* output = &expectations[i].output.state();
      if (Repeats(same, *output)) continue;
      if (same != nullptr && shares_references_ &&
          same->scans.at(output).first_suspect == call_.scans.at(output).first_suspect) {
        call_.outputs[i].expected = same->outputs[i].expected;
      } else if (check_.shared != nullptr && shares_references_ &&
                 check_.effort == Effort::kThorough) {
        KG_ASSIGN_OR_RETURN(call_.outputs[i].expected, SharedOrOwn(i));
      } else {
        unknown.push_back(i);
      }
    }
    // Each of a deep model's outputs is too little work to share out, so each thread takes whole
    // ones.
    const int64_t count = std::ssize(unknown);
    ParallelFor(count, count > kMaxOutputsAtFullEffort ? 1 : count,
                [&](int64_t begin, int64_t end) {
                  for (const size_t i : std::span(unknown).subspan(begin, end - begin)) {
                    call_.outputs[i].expected =
                        Fitted(expectations[i], Compute(expectations[i], check_.effort));
                  }
                });
    KG_RETURN_IF_ERROR(definition_.FirstMistake());
    const bool nan_is_poison =
        check_.pass.kind != Pass::Kind::kHard && check_.pass.kind != Pass::Kind::kSpecial;
    for (size_t i = 0; i < expectations.size(); ++i) {
      CheckedOutput& checked = call_.outputs[i];
      // SharedOrOwn may have compared it already.
      if (checked.expected == nullptr || !checked.got.empty()) continue;
      const Tensor& output = expectations[i].output;
      KG_ASSIGN_OR_RETURN(checked.got, instance_.BufferOf(output).Read(checked.expected->numbers));
      KG_RETURN_IF_ERROR(Explained(
          expectations[i], output.state(),
          Compare(output.state(), *checked.expected, checked.got, call_.errors, nan_is_poison)));
    }
    return absl::OkStatus();
  }

  Instance& instance_;
  const Definition& definition_;
  CallCheck check_;
  bool is_model_;
  // A reference that depends on what the call left, as a layer's does, serves no other call.
  bool shares_references_;
  CheckedCall call_;
};

std::string ExampleOfDifference(const TensorState& output, const CheckedOutput& first,
                                const CheckedOutput& second) {
  if (first.expected->numbers != second.expected->numbers) return "";
  for (size_t i = 0; i < first.got.size(); ++i) {
    if (!(first.got[i] < second.got[i] || first.got[i] > second.got[i])) continue;
    return absl::StrFormat(" (at %s, %.9g and then %.9g)",
                           ToString(output.IndexOf(first.expected->numbers[i])), first.got[i],
                           second.got[i]);
  }
  return "";
}

absl::Status CallsDiffer(const std::string& where) {
  return absl::DataLossError(absl::StrCat(
      "two calls on the same inputs left different values in ", where,
      ": a race, or an element that is never written. If the op sums with atomics, say so with "
      "Nondeterministic()"));
}

}  // namespace

absl::Status WithContext(const std::string& context, const absl::Status& status) {
  return {status.code(), absl::StrCat(context, status.message())};
}

absl::StatusOr<CheckedCall> CheckLastCall(Instance& instance, CallCheck check) {
  return CallChecker(instance, std::move(check)).Run();
}

absl::Status CheckIdentical(const Definition& definition, const CheckedCall& first,
                            const CheckedCall& second) {
  const auto differs = [&](const TensorState& output) {
    return first.scans.at(&output).hash != second.scans.at(&output).hash &&
           !definition.IsInList(output);
  };
  for (size_t i = 0; i < definition.expectations.size(); ++i) {
    const TensorState& output = definition.expectations[i].output.state();
    if (!differs(output)) continue;
    return CallsDiffer(output.name() +
                       ExampleOfDifference(output, first.outputs[i], second.outputs[i]));
  }
  for (size_t i = 0; i < definition.conditions.size(); ++i) {
    for (const Tensor& output : definition.conditions[i].outputs) {
      if (differs(output.state())) return CallsDiffer(output.state().name());
    }
    for (const auto& [number, row] : first.conditions[i].rows) {
      const auto again = second.conditions[i].rows.find(number);
      if (again == second.conditions[i].rows.end() || again->second.hash == row.hash) continue;
      return CallsDiffer(definition.conditions[i].name);
    }
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
