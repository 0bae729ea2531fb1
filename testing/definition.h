// What an op's definition said about one case.

#ifndef KERNELGATE_TESTING_DEFINITION_H_
#define KERNELGATE_TESTING_DEFINITION_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/testing/problem.h"
#include "kernelgate/testing/tensor_state.h"

namespace kernelgate::testing {

struct Expectation {
  Tensor output;
  // Empty where each element has a reference of its own.
  std::vector<int64_t> axes;
  // One of these two is set.
  Problem::SliceReference slice_reference;
  Problem::ElementReference element_reference = nullptr;
  // In a model: the layer's name, and its own compute type.
  std::string layer = {};
  std::optional<DType> compute_type = {};
};

struct LayerCall {
  std::string name;
  std::function<LaunchStatus(Stream)> call;
};

struct CustomValues {
  // Empty for every pass.
  std::string pass;
  Tensor input;
  Transform transform;
};

// One set of input values.
struct Pass {
  enum class Kind { kRandom, kExact, kStress };

  Kind kind = Kind::kRandom;
  std::string name = "random";
  // Passes that differ in this draw different random values.
  uint64_t draw = 0;
};

struct Definition {
  // In what has been said so far, or in the use of a tensor since.
  absl::Status FirstMistake() const;
  // That, or what a finished definition lacks.
  absl::Status Check() const;
  double Bytes() const;
  // The memory that the tensors take.
  double Footprint() const;

  // Gives the inputs the values of a pass, as the host sees them.
  void ChooseValues(const Pass& pass, uint64_t seed) const;

  // Runs the whole-tensor references, on what the layers before each have written.
  void RunHostReferences() const;

  // What the handles below point to.
  std::vector<std::shared_ptr<TensorState>> states;
  std::vector<Tensor> tensors;
  // Of a model: tensors that have no memory of their own, and the parts of its launch.
  std::vector<std::shared_ptr<TensorState>> views;
  std::vector<LayerCall> layers;
  std::function<LaunchStatus(Stream)> launch;
  std::function<LaunchStatus(Stream)> setup;
  std::vector<Expectation> expectations;
  std::vector<std::function<void()>> host_references;
  std::vector<CustomValues> custom_values;
  DType compute_type = kF32;
  bool exact = false;
  bool deterministic = true;
  double flops = 0;
  std::optional<double> bytes;
  absl::Status refusal;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_DEFINITION_H_
