#include "kernelgate/testing/problem.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/testing/definition.h"
#include "kernelgate/testing/host_element.h"

namespace kernelgate {
namespace {

using testing::Role;

Tensor Add(testing::Definition& definition, std::string name, Role role, DType type, Shape shape,
           TensorOptions options) {
  definition.states.push_back(std::make_shared<testing::TensorState>(
      std::move(name), role, type, std::move(shape), std::move(options)));
  return definition.tensors.emplace_back(*definition.states.back());
}

}  // namespace

Tensor Problem::In(std::string name, DType type, Shape shape, TensorOptions options) {
  return Add(definition_, std::move(name), Role::kIn, type, std::move(shape), std::move(options));
}

Tensor Problem::Out(std::string name, DType type, Shape shape, TensorOptions options) {
  return Add(definition_, std::move(name), Role::kOut, type, std::move(shape), std::move(options));
}

Tensor Problem::InOut(std::string name, DType type, Shape shape, TensorOptions options) {
  return Add(definition_, std::move(name), Role::kInOut, type, std::move(shape),
             std::move(options));
}

Tensor Problem::Workspace(int64_t bytes) {
  return Add(definition_, "workspace", Role::kWorkspace, kU8, {bytes}, {});
}

void Problem::SetLaunch(Call call) {
  if (definition_.launch) Invalid("Launch is called twice: queue every kernel from one function");
  definition_.launch = std::move(call);
}

void Problem::SetSetup(Call call) {
  if (definition_.setup) Invalid("Setup is called twice: queue every kernel from one function");
  definition_.setup = std::move(call);
}

void Problem::Expect(const Tensor& output, ElementReference reference) {
  ExpectSlices(output, {}, nullptr);
  definition_.expectations.back().element_reference = std::move(reference);
}

void Problem::ExpectSlices(const Tensor& output, std::vector<int64_t> axes,
                           SliceReference reference) {
  const std::string& name = output.state().name();
  if (!output.state().is_output()) Invalid(name + " has a reference, but is no output");
  for (const int64_t axis : axes) {
    if (axis < 0 || axis >= std::ssize(output.shape()) ||
        std::count(axes.begin(), axes.end(), axis) > 1) {
      Invalid(absl::StrCat("axes [", absl::StrJoin(axes, ", "), "] are not distinct axes of ", name,
                           ", which has ", output.shape().size()));
    }
  }
  definition_.expectations.push_back({output, std::move(axes), std::move(reference)});
}

void Problem::ExpectHost(const std::vector<Tensor>& outputs, Tolerance tolerance,
                         std::function<void()> reference) {
  if (!(tolerance.absolute >= 0 && tolerance.relative >= 0)) Invalid("a tolerance is negative");
  definition_.host_references.push_back(std::move(reference));
  for (const Tensor& output : outputs) Expect(output, testing::HostElement{output, tolerance});
}

bool Problem::ok() const { return definition_.FirstMistake().ok(); }

void Problem::Exact() { definition_.exact = true; }

void Problem::Stress(std::string name, const Tensor& input, Values values) {
  if (!input.state().is_input())
    Invalid(input.state().name() + " is given values, but is no input");
  definition_.custom_values.push_back({std::move(name), input, std::move(values)});
}

void Problem::Generate(const Tensor& input, Values values) { Stress("", input, std::move(values)); }

void Problem::ComputeType(DType type) { definition_.compute_type = type; }
void Problem::Nondeterministic() { definition_.deterministic = false; }
void Problem::Flops(double flops) { definition_.flops = flops; }
void Problem::Bytes(double bytes) { definition_.bytes = bytes; }

void Problem::Invalid(std::string why) {
  definition_.refusal.Update(absl::InvalidArgumentError(std::move(why)));
}

void Problem::Unsupported(std::string why) {
  definition_.refusal.Update(absl::UnimplementedError(std::move(why)));
}

}  // namespace kernelgate
