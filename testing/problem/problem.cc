#include "kernelgate/testing/problem.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/problem/host_element.h"
#include "kernelgate/testing/problem/index_values.h"
#include "kernelgate/testing/spec/encoding.h"

namespace kernelgate {
namespace {

using testing::Role;

Tensor Add(testing::Definition& definition, std::string name, Role role, DType type, Shape shape,
           TensorOptions options) {
  definition.states.push_back(std::make_shared<testing::TensorState>(
      std::move(name), role, type, std::move(shape), std::move(options)));
  return definition.tensors.emplace_back(*definition.states.back());
}

Tensor AddIndices(Problem& q, std::string name, DType type, Shape shape, int64_t highest) {
  const auto high = static_cast<double>(std::max<int64_t>(highest, 0));
  if (IsFloat(type) || high > testing::LimitsOf(type).highest) {
    q.Invalid(absl::StrCat(name, " needs an integer type that holds ", highest, ", which ",
                           NameOf(type), " is not"));
  }
  return q.In(std::move(name), type, std::move(shape), {.range = Range{0, high}});
}

}  // namespace

void ExpectedList::Add(std::initializer_list<Value> item, Bounded key) {
  if (item.size() != columns_.size()) {
    has_other_width_ = true;
    return;
  }
  for (size_t i = 0; i < columns_.size(); ++i) columns_[i].push_back(item.begin()[i]);
  keys_.push_back(key);
}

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

Tensor Problem::Permutation(std::string name, DType type, Shape shape) {
  const int64_t length = shape.empty() ? 1 : std::max<int64_t>(shape.back(), 0);
  const Tensor tensor = AddIndices(*this, std::move(name), type, std::move(shape), length - 1);
  Generate(tensor, testing::DistinctValues(tensor.state(), length, length));
  return tensor;
}

Tensor Problem::Offsets(std::string name, DType type, int64_t segments, int64_t total) {
  if (segments < 0 || total < 0 || (segments == 0 && total > 0)) {
    Invalid(absl::StrCat(name, " cannot split ", total, " elements into ", segments, " segments"));
  }
  const Tensor tensor = AddIndices(*this, std::move(name), type, {segments + 1}, total);
  Generate(tensor, testing::OffsetValues(tensor.state(), total));
  return tensor;
}

Tensor Problem::BlockTable(std::string name, DType type, Shape shape, int64_t blocks) {
  const Tensor tensor =
      AddIndices(*this, std::move(name), type, std::move(shape), std::max<int64_t>(blocks, 0) - 1);
  const int64_t count = tensor.state().layout().count;
  if (count > blocks) {
    Invalid(absl::StrCat(tensor.state().name(), " has ", count, " entries, but there are only ",
                         blocks, " blocks"));
  }
  Generate(tensor, testing::DistinctValues(tensor.state(), count, blocks));
  return tensor;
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

void Problem::ExpectList(std::vector<Tensor> outputs, ListOptions options,
                         ListReference reference) {
  if (outputs.empty() || outputs[0].shape().empty()) {
    return Invalid("a list needs an output with at least one axis");
  }
  const std::string name = absl::StrJoin(outputs, ", ", [](std::string* text, const Tensor& each) {
    text->append(each.state().name());
  });
  const Shape& shape = outputs[0].shape();
  if (std::ranges::any_of(outputs, [&](const Tensor& each) { return each.shape() != shape; })) {
    Invalid(name + " make one list, but differ in shape");
  }
  AddCondition(name, std::move(outputs), Shape(shape.begin(), shape.end() - 1), false, nullptr);
  testing::Condition& list = definition_.conditions.back();
  list.kind = testing::Condition::Kind::kList;
  list.list_options = options;
  list.list_reference = std::move(reference);
  if (!options.length) return;
  const testing::TensorState& length = options.length->state();
  if (!length.is_output() || length.layout().count != list.points->layout().count) {
    Invalid(absl::StrCat("the length of the list in ", name, " must be an output with ",
                         list.points->layout().count, " element(s), one for each row"));
  }
}

void Problem::AddCondition(std::string name, std::vector<Tensor> outputs, Shape shape,
                           bool is_predicate, ElementReference residual) {
  if (outputs.empty()) Invalid("'" + name + "' names no output");
  for (const Tensor& each : outputs) {
    if (!each.state().is_output()) Invalid(each.state().name() + " is checked, but is no output");
  }
  const auto points = std::make_shared<testing::TensorState>("'" + name + "'", Role::kOut, kF64,
                                                             std::move(shape), TensorOptions());
  if (!points->mistake().empty()) Invalid(points->mistake());
  using Kind = testing::Condition::Kind;
  definition_.conditions.push_back({is_predicate ? Kind::kPredicate : Kind::kResidual,
                                    std::move(name),
                                    std::move(outputs),
                                    points,
                                    {Tensor(*points), {}, nullptr, std::move(residual)}});
}

bool Problem::ok() const { return definition_.FirstMistake().ok(); }

void Problem::Exact() { definition_.exact = true; }

void Problem::Stress(std::string name, const Tensor& input, Values values) {
  if (!input.state().is_input())
    Invalid(input.state().name() + " is given values, but is no input");
  definition_.custom_values.push_back({std::move(name), input, std::move(values)});
}

void Problem::SpecialValues(std::vector<Tensor> inputs) {
  if (definition_.special_inputs)
    Invalid("SpecialValues is called twice: name every input at once");
  for (const Tensor& input : inputs) {
    if (!input.state().is_input())
      Invalid(input.state().name() + " is given values, but is no input");
  }
  definition_.special_inputs = std::move(inputs);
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
