// Records what an op's definition said about one case.

#ifndef KERNELGATE_TESTING_PROBLEM_DEFINITION_H_
#define KERNELGATE_TESTING_PROBLEM_DEFINITION_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/problem.h"
#include "kernelgate/testing/problem/tensor_state.h"

namespace kernelgate::testing {

struct Expectation {
  Tensor output;
  // This is empty where each element has a reference of its own.
  std::vector<int64_t> axes;
  // One of these two is set.
  Problem::SliceReference slice_reference;
  Problem::ElementReference element_reference = nullptr;
  // In a model, these are the layer's name and its own compute type.
  std::string layer = {};
  std::optional<DType> compute_type = {};
};

// Records what Require or ExpectList asks of some outputs.
struct Condition {
  enum class Kind { kPredicate, kResidual, kList };

  Kind kind;
  std::string name;
  std::vector<Tensor> outputs;
  // This tensor has no memory. Its elements are the indices, or the rows of a list, to check.
  std::shared_ptr<TensorState> points;
  // Its output is `points`. Unless this is a list, its reference gives a value that must be zero.
  Expectation residual;
  ListOptions list_options = {};
  Problem::ListReference list_reference = nullptr;

  // Returns the outputs, and the lengths of a list.
  std::vector<Tensor> CheckedTensors() const;
};

struct LayerCall {
  std::string name;
  std::function<LaunchStatus(Stream)> call;
};

struct CustomValues {
  // If this is empty, the values apply to every pass.
  std::string pass;
  Tensor input;
  Transform transform;
  // Whether SpecialValues made it.
  bool special = false;
};

// One set of input values.
struct Pass {
  // kHard has large values of one sign. kOther draws from the middle half of each range.
  enum class Kind { kRandom, kExact, kStress, kSpecial, kHard, kOther };
  enum class Signs { kNegative, kPositive, kAlternating };

  // The values of the last level lie within the default ranges.
  static constexpr int kLastLevel = 4;
  static constexpr int kMaxLateGroups = 4;

  Kind kind = Kind::kRandom;
  std::string name = "random";
  // Passes that differ in this draw different random values.
  uint64_t draw = 0;
  // A kHard pass has these signs, and magnitudes that are `level` steps below the largest.
  Signs signs = Signs::kNegative;
  int level = 0;
  // A kOther pass splits the inputs round-robin into kMaxLateGroups groups. In this many groups,
  // the last elements are drawn again, from the whole range.
  int late_groups = 0;
};

struct Definition {
  // Returns the first mistake in the definition so far, or in any later use of a tensor.
  absl::Status FirstMistake() const;
  // Returns that mistake, or else what a finished definition lacks.
  absl::Status Check() const;
  double Bytes() const;
  // Returns the bytes of memory that the tensors take.
  double Footprint() const;

  // Whether two calls on the same inputs must leave the same bits in every output.
  bool RepeatsBits() const;
  bool HasExpectation(const TensorState& output) const;
  bool IsInList(const TensorState& output) const;
  // Forgets every read outside a tensor, and describes the first; empty if there was none.
  std::string TakeStrayRead() const;
  void ShowResults(ResultSource source) const;

  // Returns the inputs that have elements.
  std::vector<TensorState*> Inputs() const;
  // Returns the stress pass's transform, or else the one given to Generate. It may be empty.
  Transform TransformOf(const TensorState& input, const std::string& stress = "") const;
  // Gives the inputs the values of a pass, as the host sees them.
  void ChooseValues(const Pass& pass, uint64_t seed) const;

  // Runs the whole-tensor references, on what the layers before each have written.
  void RunHostReferences() const;

  // The Tensor handles point to these.
  std::vector<std::shared_ptr<TensorState>> states;
  std::vector<Tensor> tensors;
  // A model also has tensors with no memory of their own, and a launch for each layer.
  std::vector<std::shared_ptr<TensorState>> views;
  std::vector<LayerCall> layers;
  std::function<LaunchStatus(Stream)> launch;
  std::function<LaunchStatus(Stream)> setup;
  std::vector<Expectation> expectations;
  std::vector<Condition> conditions;
  std::vector<std::function<void()>> host_references;
  std::vector<CustomValues> custom_values;
  // Holds what SpecialValues was given, if it was called.
  std::optional<std::vector<Tensor>> special_inputs;
  DType compute_type = kF32;
  bool exact = false;
  bool deterministic = true;
  double flops = 0;
  std::optional<double> bytes;
  absl::Status refusal;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_DEFINITION_H_
