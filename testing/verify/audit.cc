#include "kernelgate/testing/verify/audit.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/encoding.h"

namespace kernelgate::testing {
namespace {

// A condition is audited on a forged copy of its whole output.
constexpr int64_t kMaxForgedElements = int64_t{1} << 22;

// Says where each element of a forged output comes from. Nothing is copied, as a sound bound
// rejects a forgery within a few elements.
struct Forgery {
  // The elements before this one stay as they are.
  int64_t first = 0;
  // With no constant, each element takes its successor's value, and the last keeps its own.
  std::optional<double> constant = 0;

  template <class Values>
  double At(int64_t i, int64_t count, const Values& values) const {
    return constant ? *constant : values(std::min(i + 1, count - 1));
  }
};

// The checked elements of one output.
struct Audited {
  const TensorState& output;
  int64_t count;
  // Returns what an element should be, before it is rounded to its type.
  std::function<double(int64_t)> right;
  std::function<bool(const Forgery&)> accepts;
  // Where order is free, a shift may be as right as the original.
  bool shift_is_wrong;
};

// `by_one` also counts an integer that is off by one. Otherwise that may be a rounding, but a check
// that lets every element be so could not tell a mask from a constant.
bool ChangesSeveral(const Audited& audited, const Forgery& forgery, bool by_one) {
  const DType type = audited.output.type();
  const auto rounded = [&](int64_t i) { return RoundTo(type, audited.right(i)); };
  by_one &= !IsFloat(type);
  int64_t changes = 0;
  for (int64_t i = forgery.first; i < audited.count && changes < kMinChanges; ++i) {
    const double forged = forgery.At(i, audited.count, rounded), right = rounded(i);
    // Values that are equal in exact arithmetic can differ by a rounding.
    changes += int{std::abs(forged - right) > 2 * Spacing(type, right) ||
                   (by_one && forged != right && std::abs(forged - audited.right(i)) > 0.75)};
  }
  return changes >= kMinChanges;
}

// Returns the constant that is most likely to pass, as 1/n is for a long softmax.
double MeanOf(const Audited& audited) {
  const DType type = audited.output.type();
  double mean = 0;
  for (int64_t i = 0; i < audited.count; ++i) {
    const double value = RoundTo(type, audited.right(i));
    if (std::isfinite(value)) mean += value / static_cast<double>(audited.count);
  }
  return RoundTo(type, mean);
}

// Finds the shortest tail that holds several values other than zero, or else takes the whole
// output.
Forgery TailOfRareValues(const Audited& audited) {
  int64_t first = audited.count;
  for (int64_t found = 0; first > 0 && found < kMinChanges;)
    found += int{audited.right(--first) != 0};
  return {first};
}

absl::Status AuditOutput(const Audited& audited, std::set<std::string_view>& rejected) {
  if (audited.count < kMinChanges) {
    if (audited.count > 0 && !audited.accepts({})) rejected.insert(kSmallForgery);
    return absl::OkStatus();
  }
  // These are in the order of kForgeries. The tail is zeros, since any bound would reject poison.
  const Forgery forgeries[] = {{},
                               {0, MeanOf(audited)},
                               {0, std::nullopt},
                               {audited.count - std::max(kMinChanges, audited.count / 16)}};
  for (size_t i = 0; i < kForgeries.size(); ++i) {
    const Forgery& forgery = forgeries[i];
    const bool is_shift = !forgery.constant, is_tail = i + 1 == kForgeries.size();
    if (audited.accepts(forgery)) {
      if ((!is_shift || audited.shift_is_wrong) &&
          ChangesSeveral(audited, forgery, !is_shift && !is_tail)) {
        return absl::FailedPreconditionError(absl::StrCat(
            "the check of ", audited.output.name(), " is too loose to trust: it accepts ",
            std::string(kForgeries[i]), " in place of the kernel's result"));
      }
      if (!is_tail || audited.accepts(TailOfRareValues(audited))) continue;
    }
    rejected.insert(kForgeries[i]);
  }
  return absl::OkStatus();
}

absl::Status AuditExpectation(const TensorState& output, const CheckedOutput& checked,
                              std::set<std::string_view>& rejected) {
  const std::vector<Bounded>& expected = checked.expected->values;
  const int64_t count = std::ssize(expected);
  const auto accepts = [&](const Forgery& forgery) {
    for (int64_t i = forgery.first; i < count; ++i) {
      const double forged = forgery.At(i, count, [&](int64_t j) { return checked.got[j]; });
      if (!Accepts(output.type(), expected[i], forged)) return false;
    }
    return true;
  };
  return AuditOutput({output, count, [&](int64_t i) { return expected[i].value; }, accepts, true},
                     rejected);
}

// Returns the elements that lie within a list, or for another output those that the kernel has
// written.
std::vector<int64_t> ElementsThatMatter(const Definition& definition, const CheckedCall& call,
                                        const TensorState& output) {
  std::vector<int64_t> numbers;
  for (size_t i = 0; i < definition.conditions.size(); ++i) {
    const Condition& list = definition.conditions[i];
    const auto is_output = [&](const Tensor& each) { return &each.state() == &output; };
    if (list.kind != Condition::Kind::kList || std::ranges::none_of(list.outputs, is_output))
      continue;
    for (const auto& [number, row] : call.conditions[i].rows) {
      for (int64_t j = 0; j < row.length; ++j)
        numbers.push_back(number * output.shape().back() + j);
    }
    return numbers;
  }
  const uint64_t poison =
      kPoison * uint64_t{0x0101010101010101} >> (64 - 8 * SizeOf(output.type()));
  for (int64_t i = 0; i < output.layout().count; ++i) {
    if (output.WrittenBits(i) != poison) numbers.push_back(i);
  }
  return numbers;
}

// Every condition sees the forgery, as one may check the order and another the values.
absl::Status AuditConditions(const Instance& instance, const CheckedCall& call, TensorState& output,
                             std::set<std::string_view>& rejected) {
  const Definition& definition = instance.definition();
  const std::vector<int64_t> numbers = ElementsThatMatter(definition, call, output);
  const int64_t count = std::ssize(numbers);
  std::vector<uint64_t> bits;
  for (const int64_t number : numbers) bits.push_back(output.WrittenBits(number));
  const auto got = [&](int64_t i) { return Decode(output.type(), bits[i]); };
  const auto holds = [&](Effort effort) {
    return std::ranges::all_of(definition.conditions, [&](const Condition& condition) {
      return CheckCondition(definition, condition, Pass(), effort, instance.SampleSeed()).ok();
    });
  };
  const auto accepts = [&](const Forgery& forgery) {
    for (int64_t i = forgery.first; i < count; ++i) {
      output.SetWrittenBits(numbers[i], Encode(output.type(), forgery.At(i, count, got)));
    }
    // A sound condition needs few indices to reject a forgery.
    const bool accepted = holds(Effort::kProbe) && holds(Effort::kThorough);
    for (int64_t i = forgery.first; i < count; ++i) output.SetWrittenBits(numbers[i], bits[i]);
    return accepted;
  };
  return AuditOutput({output, count, got, accepts, false}, rejected);
}

}  // namespace

absl::Status Audit(const Instance& instance, const CheckedCall& call,
                   std::set<std::string_view>& rejected) {
  const Definition& definition = instance.definition();
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    KG_RETURN_IF_ERROR(
        AuditExpectation(definition.expectations[i].output.state(), call.outputs[i], rejected));
  }
  for (const auto& state : definition.states) {
    if (!state->is_output() || definition.HasExpectation(*state) ||
        state->layout().count > kMaxForgedElements)
      continue;
    KG_RETURN_IF_ERROR(AuditConditions(instance, call, *state, rejected));
  }
  return absl::OkStatus();
}

absl::Status AuditExactOutputs(const Definition& definition, const CheckedCall& call,
                               std::set<std::string_view>& rejected) {
  const auto all_rejected = [&] {
    return std::ranges::all_of(kForgeries,
                               [&](std::string_view name) { return rejected.contains(name); });
  };
  for (size_t i = 0; i < call.outputs.size() && !all_rejected(); ++i) {
    const auto is_exact = [](Bounded each) { return each.error == 0 && std::isfinite(each.value); };
    if (!std::ranges::all_of(call.outputs[i].expected->values, is_exact)) continue;
    KG_RETURN_IF_ERROR(
        AuditExpectation(definition.expectations[i].output.state(), call.outputs[i], rejected));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::testing
