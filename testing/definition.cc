#include "kernelgate/testing/definition.h"

#include <algorithm>

namespace kernelgate::testing {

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
    const bool expected = std::any_of(
        expectations.begin(), expectations.end(),
        [&](const Expectation& each) { return &each.output.state() == &tensor.state(); });
    if (tensor.state().is_output() && !expected) {
      return absl::InvalidArgumentError("output " + tensor.state().name() +
                                        " has no reference: call Expect for it");
    }
  }
  if (expectations.empty()) return absl::InvalidArgumentError("the definition has no output");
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

void Definition::ChooseValues(const Pass& pass, uint64_t seed) const {
  uint64_t tensor_number = 0;
  for (const auto& state : states) {
    Transform transform;
    for (const CustomValues& custom : custom_values) {
      if (&custom.input.state() != state.get()) continue;
      const bool for_this_pass = pass.kind == Pass::Kind::kStress && custom.pass == pass.name;
      if (for_this_pass || (custom.pass.empty() && !transform)) transform = custom.transform;
    }
    state->SetValues(harness::Hash(seed, (pass.draw << 32) + tensor_number++),
                     pass.kind == Pass::Kind::kExact, std::move(transform));
  }
  // Only now, as one input's values may be made from another's.
  for (const auto& state : states) state->Precompute();
}

}  // namespace kernelgate::testing
