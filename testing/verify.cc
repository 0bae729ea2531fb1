#include "kernelgate/testing/verify.h"

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/audit.h"
#include "kernelgate/testing/parallel.h"

namespace kernelgate::testing {
namespace {

using runtime::Schedule;

// A model's outputs share the effort of this many, so that checking a deep one takes no longer.
constexpr int64_t kMostOutputsAtFullEffort = 32;

absl::Status WithContext(const std::string& context, const absl::Status& status) {
  return {status.code(), absl::StrCat(context, status.message())};
}

absl::Status InLayerOf(const Expectation& expectation, const absl::Status& status) {
  if (status.ok() || expectation.layer.empty()) return status;
  return WithContext("layer " + expectation.layer + ": ", status);
}

Effort ShareOf(Effort effort, const Definition& definition) {
  const int64_t outputs = std::ssize(definition.expectations);
  if (definition.layers.empty() || outputs <= kMostOutputsAtFullEffort) return effort;
  return Effort{static_cast<int64_t>(effort) / outputs * kMostOutputsAtFullEffort};
}

struct CheckedOutput {
  const TensorState* tensor;
  harness::ScanResult scan;
  // Both are empty for a second call whose output is the same as the first's.
  std::shared_ptr<const Expected> expected = nullptr;
  std::vector<double> got = {};
};

std::shared_ptr<const Expected> ExpectedFor(const Instance& instance,
                                            const Expectation& expectation, const Pass& pass,
                                            Effort effort, const harness::ScanResult& scan) {
  std::vector<int64_t> suspects;
  if (scan.first_suspect != harness::ScanResult::kNone) {
    suspects.push_back(static_cast<int64_t>(scan.first_suspect));
  }
  Expected expected =
      ComputeExpected(instance.definition(), expectation, effort, instance.SampleSeed(), suspects);
  if (pass.kind == Pass::Kind::kExact) {
    for (Bounded& value : expected.values) value.error = 0;
  }
  return std::make_shared<const Expected>(std::move(expected));
}

// `earlier` is empty, or is the check of another call on the same inputs and saves its references.
absl::StatusOr<std::vector<CheckedOutput>> CheckCall(Instance& instance, const Pass& pass,
                                                     Effort effort,
                                                     const std::vector<CheckedOutput>& earlier,
                                                     Errors& errors) {
  const Definition& definition = instance.definition();
  KG_RETURN_IF_ERROR(instance.CheckInputsAndWorkspace());
  // A layer's reference depends on what the call left, and so is not the same for every call.
  const bool is_model = !definition.layers.empty();
  if (is_model) KG_RETURN_IF_ERROR(instance.FetchOutputs());
  if (earlier.empty() || is_model) definition.RunHostReferences();
  effort = ShareOf(effort, definition);
  const std::vector<Expectation>& expectations = definition.expectations;
  std::vector<CheckedOutput> outputs;
  // Which of the outputs need a reference of their own.
  std::vector<size_t> unknown;
  for (size_t i = 0; i < expectations.size(); ++i) {
    const GuardedBuffer& buffer = instance.BufferOf(expectations[i].output);
    const absl::StatusOr<harness::ScanResult> scan = buffer.Inspect();
    KG_RETURN_IF_ERROR(InLayerOf(expectations[i], scan.status()));
    CheckedOutput& output = outputs.emplace_back(CheckedOutput{&buffer.tensor(), *scan});
    if (!earlier.empty() && earlier[i].scan.hash == scan->hash) continue;
    if (!earlier.empty() && !is_model && earlier[i].scan.first_suspect == scan->first_suspect) {
      output.expected = earlier[i].expected;
    } else {
      unknown.push_back(i);
    }
  }
  // Each of a deep model's outputs is too little work to share out, so each thread takes whole
  // ones.
  const int64_t count = std::ssize(unknown);
  ParallelFor(count, count > kMostOutputsAtFullEffort ? 1 : count, [&](int64_t begin, int64_t end) {
    for (const size_t i : std::span(unknown).subspan(begin, end - begin)) {
      outputs[i].expected = ExpectedFor(instance, expectations[i], pass, effort, outputs[i].scan);
    }
  });
  KG_RETURN_IF_ERROR(definition.FirstMistake());
  for (size_t i = 0; i < expectations.size(); ++i) {
    CheckedOutput& output = outputs[i];
    if (output.expected == nullptr) continue;
    KG_ASSIGN_OR_RETURN(output.got,
                        instance.BufferOf(expectations[i].output).Read(output.expected->numbers));
    KG_RETURN_IF_ERROR(
        InLayerOf(expectations[i], Compare(*output.tensor, *output.expected, output.got, errors)));
  }
  return outputs;
}

absl::StatusOr<std::vector<CheckedOutput>> CallAndCheck(Instance& instance, const Pass& pass,
                                                        Schedule schedule, uint8_t poison,
                                                        const std::vector<CheckedOutput>& earlier,
                                                        Effort effort = Effort::kThorough) {
  KG_RETURN_IF_ERROR(instance.Prepare(poison));
  runtime::SetSchedule(schedule);
  const absl::Status called =
      instance.session().Run(instance.id(), [&] { return instance.Call(); });
  runtime::SetSchedule(Schedule::kForward);
  KG_RETURN_IF_ERROR(called);
  Errors errors;
  return CheckCall(instance, pass, effort, earlier, errors);
}

absl::Status CheckIdentical(const CheckedOutput& first, const CheckedOutput& second) {
  if (first.scan.hash == second.scan.hash) return absl::OkStatus();
  std::string example;
  const bool same_points = first.expected->numbers == second.expected->numbers;
  for (size_t i = 0; same_points && i < first.got.size(); ++i) {
    if (!(first.got[i] < second.got[i] || first.got[i] > second.got[i])) continue;
    example = absl::StrFormat(" (at %s, %.9g and then %.9g)",
                              ToString(first.tensor->IndexOf(first.expected->numbers[i])),
                              first.got[i], second.got[i]);
    break;
  }
  return absl::DataLossError(absl::StrCat(
      "two calls on the same inputs left different values in ", first.tensor->name(), example,
      ": a race, or an element that is never written. If the op sums with atomics, say so with "
      "Nondeterministic()"));
}

absl::Status VerifyPass(Instance& instance, const Pass& pass,
                        std::set<std::string_view>& rejected) {
  KG_RETURN_IF_ERROR(instance.Load(pass));
  const bool random = pass.kind == Pass::Kind::kRandom;
  KG_ASSIGN_OR_RETURN(
      const std::vector<CheckedOutput> first,
      CallAndCheck(instance, pass, random ? Schedule::kForward : Schedule::kReverse, kPoison, {}));
  if (!random) return absl::OkStatus();

  const auto second = CallAndCheck(instance, pass, Schedule::kShuffled, kOtherPoison, first);
  if (!second.ok()) return WithContext("second call: ", second.status());
  for (size_t i = 0; i < first.size(); ++i) {
    if (instance.definition().deterministic) {
      KG_RETURN_IF_ERROR(CheckIdentical(first[i], (*second)[i]));
    }
    KG_RETURN_IF_ERROR(Audit(*first[i].tensor, *first[i].expected, first[i].got, rejected));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Errors> VerifyLastCall(Instance& instance, Effort effort) {
  Errors errors;
  KG_RETURN_IF_ERROR(CheckCall(instance, Pass(), effort, {}, errors).status());
  return errors;
}

absl::Status VerifyExactlyIfLoose(Instance& instance, const Errors& errors, Effort effort) {
  constexpr double kLoose = 0.02;
  if (!instance.definition().exact || errors.total_bound <= kLoose * errors.total_magnitude)
    return absl::OkStatus();
  const Pass pass = {Pass::Kind::kExact, "exact"};
  KG_RETURN_IF_ERROR(instance.Load(pass));
  const absl::Status status =
      CallAndCheck(instance, pass, Schedule::kForward, kPoison, {}, effort).status();
  return status.ok() ? status : WithContext("exact inputs: ", status);
}

absl::StatusOr<std::set<std::string_view>> VerifyEveryPass(Instance& instance) {
  std::set<std::string_view> rejected;
  for (const Pass& pass : instance.Passes()) {
    const absl::Status status = VerifyPass(instance, pass, rejected);
    if (!status.ok()) return WithContext(pass.name + " inputs: ", status);
  }
  return rejected;
}

}  // namespace kernelgate::testing
