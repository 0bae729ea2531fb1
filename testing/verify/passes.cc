#include "kernelgate/testing/verify/passes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "kernelgate/testing/problem/hard_values.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/lists.h"
#include "kernelgate/testing/verify/pass_bounds.h"

namespace kernelgate::testing {
namespace {

// Stress values are made on the host, one call each, and hard ones are tried there first.
constexpr int64_t kMaxStressedElements = int64_t{1} << 24;

// No cache would key a smaller input by a sample of it.
constexpr int64_t kMinSampledElements = 256;

// The timer uses the draws 0 and 1.
enum Draw : uint64_t { kOtherDraw = 2, kFirstHardDraw };

// Special values are repeated on each device for inputs of up to this size, where they cost little.
constexpr int64_t kMaxRepeatedElements = 2048;

void AddStressPasses(const Definition& definition, bool passed_elsewhere,
                     std::vector<Pass>& passes) {
  const auto first = std::ssize(passes);
  for (const CustomValues& custom : definition.custom_values) {
    const bool repeated = custom.special && passed_elsewhere;
    const int64_t max_elements = repeated ? kMaxRepeatedElements : kMaxStressedElements;
    if (custom.pass.empty() || custom.input.state().layout().count > max_elements) continue;
    if (std::ranges::count(passes.begin() + first, passes.end(), custom.pass, &Pass::name) > 0)
      continue;
    passes.push_back({custom.special ? Pass::Kind::kSpecial : Pass::Kind::kStress, custom.pass});
  }
}

void AddHardPasses(const Definition& definition, bool passed_elsewhere, std::vector<Pass>& passes) {
  int hard = 0, with_sign = 0;
  for (const TensorState* input : definition.Inputs()) {
    if (input->layout().count > kMaxStressedElements) return;
    if (!GetsHardValues(definition, *input)) continue;
    ++hard;
    with_sign += int{HardRange(input->type(), definition.compute_type, Pass(), 0).low < 0};
  }
  const auto add = [&](const char* name, Pass::Signs signs) {
    passes.push_back(
        {Pass::Kind::kHard, name, kFirstHardDraw + static_cast<uint64_t>(signs), signs});
  };
  if (with_sign > 0) add("large negative", Pass::Signs::kNegative);
  // What differs between devices is mostly padding, whose zeros show among negative values.
  if (with_sign > 0 && passed_elsewhere) return;
  if (hard > 0) add("large positive", Pass::Signs::kPositive);
  // The product of two inputs is positive in both of those.
  if (with_sign > 1) add("large alternating", Pass::Signs::kAlternating);
}

// Each call changes the end of one input alone, since a change to any other might be the one that a
// launcher notices.
void AddOtherPasses(const Definition& definition, std::vector<Pass>& passes) {
  const std::vector<TensorState*> inputs = definition.Inputs();
  if (inputs.empty()) return;
  passes.push_back({Pass::Kind::kOther, "other", kOtherDraw});
  const int count = static_cast<int>(inputs.size());
  for (int group = 0; group < std::min(count, Pass::kMaxLateGroups); ++group) {
    const char* more = group + Pass::kMaxLateGroups < count ? " and more" : "";
    passes.push_back({.kind = Pass::Kind::kOther,
                      .name = absl::StrCat("other (new end of ", inputs[group]->name(), more, ")"),
                      .draw = kOtherDraw,
                      .late_groups = group + 1});
  }
  const TensorState* largest = definition.LargestPlainInput();
  const int64_t elements = largest == nullptr ? 0 : largest->layout().count;
  if (elements < kMinSampledElements || elements > kMaxStressedElements) return;
  Pass inside = passes.back();
  inside.name = absl::StrCat("other (new values inside ", largest->name(), ")");
  inside.changes_inside = true;
  passes.push_back(std::move(inside));
}

// Returns the smallest share of any output's sampled values that the pass can judge.
double JudgedShare(const Definition& definition, const Pass& pass, uint64_t seed) {
  definition.ChooseValues(pass, seed);
  definition.RunHostReferences();
  double least = 1;
  const auto add = [&](DType type, std::vector<Bounded>& values) {
    if (values.empty()) return;
    FitBounds(pass, type, values);
    const auto judged =
        std::ranges::count_if(values, [](Bounded each) { return std::isfinite(each.error); });
    least = std::min(least, static_cast<double>(judged) / static_cast<double>(values.size()));
  };
  for (const Expectation& expectation : definition.expectations) {
    Expected expected = ComputeExpected(definition, expectation, Effort::kProbe, seed, {});
    add(expectation.output.type(), expected.values);
  }
  for (const Condition& list : definition.conditions) {
    if (list.kind != Condition::Kind::kList || list.points->layout().count == 0) continue;
    ExpectedList items = ItemsOf(definition, list, list.points->IndexOf(0));
    for (size_t i = 0; i < list.outputs.size(); ++i)
      add(list.outputs[i].type(), items.columns()[i]);
  }
  // A reference that uses a value as an index reads outside its tensor when the value is too large.
  return definition.TakeStrayRead().empty() ? least : -1;
}

}  // namespace

std::vector<Pass> PassesOf(const Definition& definition, bool passed_elsewhere) {
  std::vector<Pass> passes;
  if (definition.exact) passes.push_back({Pass::Kind::kExact, "exact"});
  passes.emplace_back();
  // Whether a launcher reuses old results does not depend on the device.
  if (!passed_elsewhere) AddOtherPasses(definition, passes);
  AddStressPasses(definition, passed_elsewhere, passes);
  AddHardPasses(definition, passed_elsewhere, passes);
  return passes;
}

int ChooseHardLevel(const Definition& definition, Pass pass, uint64_t seed) {
  // Without a reference, nothing says that an output can hold its result.
  for (const auto& state : definition.states) {
    if (state->is_output() && !definition.HasExpectation(*state) && !definition.IsInList(*state)) {
      return Pass::kLastLevel;
    }
  }
  int best = Pass::kLastLevel;
  double best_share = 0;
  for (pass.level = 0; pass.level <= Pass::kLastLevel && best_share < 1; ++pass.level) {
    const double share = JudgedShare(definition, pass, seed);
    if (share <= best_share) continue;
    best = pass.level;
    best_share = share;
  }
  return best;
}

}  // namespace kernelgate::testing
