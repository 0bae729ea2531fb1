#include "kernelgate/testing/problem/definition.h"

#include <algorithm>
#include <charconv>

#include "kernelgate/testing/problem/hard_values.h"

namespace kernelgate::testing {
namespace {

bool IsAmong(const TensorState& tensor, const std::vector<Tensor>& tensors) {
  return std::ranges::any_of(tensors, [&](const Tensor& each) { return &each.state() == &tensor; });
}

// The end of a tensor is short enough to escape a hash of the rest, and long enough to change a
// sum or a maximum.
int64_t LateElements(int64_t count) {
  return std::max(count / 32, std::min<int64_t>(8, (count + 1) / 2));
}

// The new values must slip between the points of a sample that keys a cache, so they are few and at
// no round position. In a large input they are more, as only a sample of the output is checked.
Transform WithNewValuesInside(const TensorState& input) {
  const int64_t count = input.layout().count;
  const int64_t begin = static_cast<int64_t>(0.618 * static_cast<double>(count)) / 8 * 8 + 1;
  const int64_t end = begin + std::max<int64_t>(3, count >> 16);
  return [&input, begin, end](const Index& index, double random) {
    const int64_t number = input.Number(index);
    if (number < begin || number >= end) return random;
    harness::Generator whole_range = input.generator();
    whole_range.narrow_until = 0;
    return whole_range(number);
  };
}

}  // namespace

std::vector<Tensor> Condition::CheckedTensors() const {
  std::vector<Tensor> tensors = outputs;
  if (list_options.length) tensors.push_back(*list_options.length);
  return tensors;
}

// The figures are those of Microsoft's MMA-Sim.
internal::Truncation TruncationOf(std::string_view architecture) {
  if (!architecture.starts_with("sm_")) return {};
  int version = 0;
  std::from_chars(architecture.data() + 3, architecture.data() + architecture.size(), version);
  if (version >= 90) return {.products_per_step = 16, .extra_bits = 2};
  if (version >= 75) return {.products_per_step = 8, .extra_bits = 1};
  return {.products_per_step = 4, .extra_bits = 0};
}

absl::Status Definition::FirstMistake() const {
  for (const Tensor& tensor : tensors) {
    const std::string mistake = tensor.state().mistake();
    if (!mistake.empty()) return absl::InvalidArgumentError(mistake);
  }
  for (const auto& view : views) {
    if (!view->mistake().empty()) return absl::InvalidArgumentError(view->mistake());
  }
  return refusal;
}

absl::Status Definition::Check() const {
  if (absl::Status mistake = FirstMistake(); !mistake.ok()) return mistake;
  if (!launch) return absl::InvalidArgumentError("the definition never calls Launch");
  for (const Tensor& tensor : tensors) {
    const bool expected = HasExpectation(tensor.state()) ||
                          std::ranges::any_of(conditions, [&](const Condition& each) {
                            return IsAmong(tensor.state(), each.CheckedTensors());
                          });
    if (tensor.state().is_output() && !expected) {
      return absl::InvalidArgumentError("output " + tensor.state().name() +
                                        " has no reference: call Expect for it");
    }
  }
  if (expectations.empty() && conditions.empty())
    return absl::InvalidArgumentError("the definition has no output");
  return absl::OkStatus();
}

double Definition::Bytes() const {
  if (bytes) return *bytes;
  double total = 0;
  for (const Tensor& tensor : tensors) {
    const TensorState& state = tensor.state();
    const int passes = int{state.is_input()} + int{state.is_output()};
    total += static_cast<double>(state.layout().count) * SizeOf(state.type()) * passes;
  }
  return total;
}

double Definition::Footprint() const {
  double total = 0;
  for (const auto& state : states) {
    total += static_cast<double>(state->span()) * SizeOf(state->type());
  }
  return total;
}

void Definition::RunHostReferences() const {
  for (const auto& view : views) view->ForgetHostCopy();
  for (const auto& reference : host_references) reference();
}

bool Definition::RepeatsBits() const {
  return deterministic &&
         std::ranges::count(conditions, Condition::Kind::kList, &Condition::kind) == 0;
}

bool Definition::HasInOut() const {
  return std::ranges::any_of(
      tensors, [](const Tensor& each) { return each.state().role() == Role::kInOut; });
}

bool Definition::SuitsTensorCores() const {
  // A norm takes fewer, and a product this short loses too little to matter.
  constexpr double kLeastFlopsPerResult = 64;
  int narrow_inputs = 0;
  double narrow_elements = 0, results = 0;
  for (const Tensor& tensor : tensors) {
    const TensorState& state = tensor.state();
    const auto elements = static_cast<double>(state.layout().count);
    if (state.role() == Role::kIn && SizeOf(state.type()) <= 2) {
      ++narrow_inputs;
      narrow_elements += elements;
    }
    if (state.is_output()) results += elements;
  }
  // A reduction, a dot product and a gemv use most elements only once.
  const bool reuses_operands = narrow_inputs >= 2 && flops > 2 * narrow_elements;
  return compute_type == kF32 && reuses_operands && flops >= kLeastFlopsPerResult * results;
}

bool Definition::MayTruncate(const Expectation& expectation) const {
  return expectation.suits_tensor_cores.value_or(SuitsTensorCores());
}

bool Definition::HasExpectation(const TensorState& output) const {
  return std::ranges::any_of(
      expectations, [&](const Expectation& each) { return &each.output.state() == &output; });
}

bool Definition::IsInList(const TensorState& output) const {
  return std::ranges::any_of(conditions, [&](const Condition& each) {
    return each.kind == Condition::Kind::kList && IsAmong(output, each.CheckedTensors());
  });
}

std::string Definition::TakeStrayRead() const {
  std::string first;
  for (const auto* list : {&states, &views}) {
    for (const auto& state : *list) {
      std::string read = state->TakeStrayRead();
      if (first.empty()) first = std::move(read);
    }
  }
  return first;
}

void Definition::ShowResults(ResultSource source) const {
  for (const auto& state : states) {
    if (state->is_output()) state->ShowResults(source);
  }
}

std::vector<TensorState*> Definition::Inputs() const {
  std::vector<TensorState*> inputs;
  for (const auto& state : states) {
    if (state->is_input() && state->layout().count > 0) inputs.push_back(state.get());
  }
  return inputs;
}

const TensorState* Definition::LargestPlainInput() const {
  const TensorState* largest = nullptr;
  for (const TensorState* input : Inputs()) {
    if (TransformOf(*input)) continue;
    if (largest == nullptr || input->layout().count > largest->layout().count) largest = input;
  }
  return largest;
}

Transform Definition::TransformOf(const TensorState& input, const std::string& stress) const {
  Transform transform;
  for (const CustomValues& custom : custom_values) {
    if (&custom.input.state() != &input) continue;
    if (custom.pass.empty() ? !transform : custom.pass == stress) transform = custom.transform;
  }
  return transform;
}

void Definition::ChooseValues(const Pass& pass, uint64_t seed) const {
  using enum Pass::Kind;
  const std::string stress = pass.kind == kStress || pass.kind == kSpecial ? pass.name : "";
  uint64_t tensor_number = 0;
  int input_number = 0, hard_number = 0;
  const TensorState* changed_inside = pass.changes_inside ? LargestPlainInput() : nullptr;
  for (const auto& state : states) {
    const int64_t count = state->layout().count;
    Variation variation;
    if (pass.kind == kHard && GetsHardValues(*this, *state)) {
      variation.range = HardRange(state->type(), compute_type, pass, hard_number++);
    } else if (pass.kind == kOther && state->is_input() && count > 0) {
      const bool late = input_number++ % Pass::kMaxLateGroups < pass.late_groups;
      variation.narrow_until = count - (late ? LateElements(count) : 0);
    }
    state->SetValues(
        harness::Hash(seed, (pass.draw << 32) + tensor_number++), pass.kind == kExact,
        state.get() == changed_inside ? WithNewValuesInside(*state) : TransformOf(*state, stress),
        variation);
  }
  // This needs a second loop, as one input's values may be made from another's.
  for (const auto& state : states) {
    state->Precompute();
    // The other passes check few elements.
    if (pass.kind == kRandom || pass.kind == kExact || pass.kind == kStress) state->CacheValues();
  }
}

}  // namespace kernelgate::testing
