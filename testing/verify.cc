#include "kernelgate/testing/verify.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/audit.h"

namespace kernelgate::testing {
namespace {

using runtime::Schedule;

struct CheckedOutput {
  const TensorState* tensor;
  Expected expected;
  std::vector<double> got = {};
  uint64_t hash = 0;
};

// `earlier` is empty, or is the check of another call on the same inputs and saves its references.
absl::StatusOr<std::vector<CheckedOutput>> CheckCall(Instance& instance, const Pass& pass,
                                                     Effort effort,
                                                     const std::vector<CheckedOutput>& earlier,
                                                     Errors& errors) {
  const Definition& definition = instance.definition();
  KG_RETURN_IF_ERROR(instance.CheckInputsAndWorkspace());
  if (earlier.empty()) {
    for (const auto& reference : definition.host_references) reference();
  }
  std::vector<CheckedOutput> outputs;
  for (const Expectation& expectation : definition.expectations) {
    const GuardedBuffer& buffer = instance.BufferOf(expectation.output);
    KG_ASSIGN_OR_RETURN(const harness::ScanResult scan, buffer.Inspect());
    const CheckedOutput* before = earlier.empty() ? nullptr : &earlier[outputs.size()];
    if (before != nullptr && before->hash == scan.hash) {
      outputs.push_back(*before);
      continue;
    }
    std::vector<int64_t> suspects;
    if (scan.first_suspect != harness::ScanResult::kNone) {
      suspects.push_back(static_cast<int64_t>(scan.first_suspect));
    }
    CheckedOutput output = {&buffer.tensor(),
                            ComputeExpected(definition, expectation, effort,
                                            instance.session().options().seed, suspects)};
    KG_RETURN_IF_ERROR(definition.Check());
    if (pass.kind == Pass::Kind::kExact) {
      for (Bounded& value : output.expected.values) value.error = 0;
    }
    KG_ASSIGN_OR_RETURN(output.got, buffer.Read(output.expected.numbers));
    KG_RETURN_IF_ERROR(Compare(*output.tensor, output.expected, output.got, errors));
    output.hash = scan.hash;
    outputs.push_back(std::move(output));
  }
  return outputs;
}

absl::StatusOr<std::vector<CheckedOutput>> CallAndCheck(Instance& instance, const Pass& pass,
                                                        Schedule schedule, uint8_t poison,
                                                        const std::vector<CheckedOutput>& earlier) {
  KG_RETURN_IF_ERROR(instance.Prepare(poison));
  runtime::SetSchedule(schedule);
  const absl::Status called =
      instance.session().Run(instance.id(), [&] { return instance.Call(); });
  runtime::SetSchedule(Schedule::kForward);
  KG_RETURN_IF_ERROR(called);
  Errors errors;
  return CheckCall(instance, pass, Effort::kThorough, earlier, errors);
}

absl::Status CheckIdentical(const CheckedOutput& first, const CheckedOutput& second) {
  if (first.hash == second.hash) return absl::OkStatus();
  std::string example;
  for (size_t i = 0; first.expected.numbers == second.expected.numbers && i < first.got.size();
       ++i) {
    if (!(first.got[i] < second.got[i] || first.got[i] > second.got[i])) continue;
    example = absl::StrFormat(" (at %s, %.9g and then %.9g)",
                              ToString(first.tensor->IndexOf(first.expected.numbers[i])),
                              first.got[i], second.got[i]);
    break;
  }
  return absl::DataLossError(absl::StrCat(
      "two calls on the same inputs left different values in ", first.tensor->name(), example,
      ": a race, or an element that is never written. If the op sums with atomics, say so with "
      "Nondeterministic()"));
}

absl::Status WithContext(const std::string& context, const absl::Status& status) {
  return {status.code(), absl::StrCat(context, status.message())};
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
    KG_RETURN_IF_ERROR(Audit(*first[i].tensor, first[i].expected, first[i].got, rejected));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Errors> VerifyLastCall(Instance& instance, Effort effort) {
  Errors errors;
  KG_RETURN_IF_ERROR(CheckCall(instance, Pass(), effort, {}, errors).status());
  return errors;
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
