#include "kernelgate/testing/model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/runtime/graph.h"
#include "kernelgate/testing/problem/definition.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate {
namespace {

using testing::Definition;
using testing::Role;
using testing::TensorState;

bool IsPacked(const TensorState& tensor) {
  const harness::Layout& layout = tensor.layout();
  return layout.rank == 0 || (layout.rank == 1 && layout.strides[0] == 1);
}

absl::StatusOr<testing::Case> OneCase(const std::string& op, const std::string& words) {
  const auto found = KG_CATCH(testing::FindOps(testing::RegisteredOps(), {op}));
  if (!found.ok()) return found.status();
  const testing::OpSpec& spec = *found->front();
  std::vector<std::string> list = absl::StrSplit(words, ' ', absl::SkipEmpty());
  if (std::ranges::none_of(list, [](const auto& word) { return word.starts_with("variant="); })) {
    list.push_back("variant=" + spec.variants.front());
  }
  const auto cases = KG_CATCH(testing::ExpandCases(spec, list, Cache::kCold));
  if (!cases.ok()) return cases.status();
  if (cases->size() == 1) return cases->front();
  return absl::InvalidArgumentError(
      absl::StrCat("'", words, "' makes ", cases->size(), " cases of ", op, ", not one"));
}

}  // namespace

// This outlives the Model, which is a local variable of a definition.
struct Model::Calls {
  LaunchStatus Run(const std::vector<testing::LayerCall>& calls, Stream stream) {
    for (const testing::LayerCall& each : calls) {
      const LaunchStatus status = each.call(stream);
      if (status.ok()) continue;
      failure = absl::StrCat("layer ", each.name, ": ", status.message);
      return {status.code, failure.c_str()};
    }
    return LaunchStatus::Ok();
  }

  std::vector<testing::LayerCall> setups;
  std::vector<testing::LayerCall> launches;
  runtime::Graph graph;
  std::string failure;
};

Model::Model(Problem& problem, Dispatch dispatch)
    : problem_(problem), definition_(problem.definition_), calls_(std::make_shared<Calls>()) {
  const bool replay = dispatch == Dispatch::kGraph;
  problem.Setup([calls = calls_, replay](Stream stream) {
    const LaunchStatus status = calls->Run(calls->setups, stream);
    if (!status.ok() || !replay || calls->graph.captured()) return status;
    return calls->graph.Capture(stream, [&] { return calls->Run(calls->launches, stream); });
  });
  problem.Launch([calls = calls_, replay](Stream stream) {
    return replay ? calls->graph.Replay(stream) : calls->Run(calls->launches, stream);
  });
}

Tensor Model::Layer::operator[](const std::string& name) const {
  if (const auto found = tensors_.find(name); found != tensors_.end()) return found->second;
  return model_->Refuse(absl::StrCat("layer ", name_, " has no tensor named ", name));
}

Model::Layer Model::Add(const std::string& name, const std::function<void(Problem&)>& define) {
  Definition layer;
  Problem problem(layer);
  define(problem);
  return Adopt(name, layer);
}

Model::Layer Model::Add(const std::string& name, const std::string& op, const std::string& words,
                        const std::map<std::string, Tensor>& inputs) {
  return Add(name, [&](Problem& layer) {
    const absl::StatusOr<testing::Case> chosen = OneCase(op, words);
    if (!chosen.ok()) return layer.Invalid(std::string(chosen.status().message()));
    chosen->op->define(chosen->params, layer);
    if (!layer.ok()) return;
    const auto& states = layer.definition_.states;
    for (const auto& [input, given] : inputs) {
      const auto found = std::find_if(states.begin(), states.end(), [&input = input](auto& state) {
        return state->name() == input && state->role() == Role::kIn;
      });
      if (found == states.end()) {
        return layer.Invalid(
            absl::StrCat(op, " has no input named ", input, " that it only reads"));
      }
      TensorState& wanted = **found;
      const TensorState& actual = given.state();
      const bool alike = wanted.shape() == actual.shape() && wanted.strides() == actual.strides();
      if (wanted.type() != actual.type() ||
          !(alike || (IsPacked(wanted) && IsPacked(actual) && wanted.span() == actual.span()))) {
        return layer.Invalid(
            absl::StrCat(op, " takes ", wanted.Describe(), ", but is given ", actual.Describe()));
      }
      Bind(wanted, given, 0);
    }
  });
}

Tensor Model::View(const Tensor& tensor, Shape shape, Shape strides, int64_t offset) {
  TensorState& view = *definition_.views.emplace_back(std::make_shared<TensorState>(
      tensor.state().name(), Role::kIn, tensor.type(), std::move(shape),
      TensorOptions{.strides = std::move(strides)}));
  Bind(view, tensor, offset);
  return Tensor(view);
}

void Model::Bind(TensorState& view, const Tensor& tensor, int64_t offset) {
  TensorState& given = tensor.state();
  TensorState& source = given.source() != nullptr ? *given.source() : given;
  if (given.role() != Role::kIn) {
    Refuse(given.name() + " is not an input: take a layer's output from what Add returns");
  } else if (offset < 0 || offset > given.span() - view.span()) {
    Refuse(
        absl::StrCat("a view of ", view.Describe(), " at ", offset, " leaves ", given.Describe()));
  } else if (!source.is_output() && !IsPacked(source) &&
             (view.shape() != source.shape() || view.strides() != source.strides())) {
    Refuse(given.Describe() + " is not packed, so it has no view of another shape");
  } else {
    view.ViewOf(source, given.source_offset() + offset);
  }
}

Model::Layer Model::Adopt(const std::string& name, Definition& layer) {
  const auto same_name = [&](const testing::LayerCall& other) { return other.name == name; };
  if (name.empty() || std::ranges::any_of(definition_.layers, same_name)) {
    Refuse("each layer needs a name of its own, and '" + name + "' is not one");
  }
  if (!layer.layers.empty()) Refuse("layer " + name + " is a model itself: add its layers instead");
  if (const absl::Status status = layer.Check(); !status.ok()) {
    definition_.refusal.Update(
        {status.code(), absl::StrCat("layer ", name, ": ", status.message())});
  }
  const bool suits_tensor_cores = layer.SuitsTensorCores();
  std::erase_if(layer.tensors, [](const Tensor& each) { return each.state().source() != nullptr; });
  definition_.bytes = definition_.Bytes() + layer.Bytes();
  definition_.flops += layer.flops;
  definition_.deterministic &= layer.deterministic;

  Layer added(*this, name);
  // What Setup leaves in a workspace must last, and two of one layer must not overlap.
  bool may_share = !layer.setup;
  for (const std::shared_ptr<TensorState>& state : layer.states) {
    const std::string own_name = state->name();
    state->set_name(absl::StrCat(name, ".", own_name));
    if (state->role() == Role::kWorkspace && std::exchange(may_share, false))
      ShareWorkspace(*state);
    Tensor tensor(*state);
    if (state->source() != nullptr) {
      definition_.views.push_back(state);
    } else {
      definition_.states.push_back(state);
      definition_.tensors.push_back(tensor);
    }
    if (state->is_output()) {
      tensor = Tensor(*definition_.views.emplace_back(
          std::make_shared<TensorState>(state->name(), Role::kIn, state->type(), state->shape(),
                                        TensorOptions{.strides = state->strides()})));
      tensor.state().ViewOf(*state, 0);
    }
    added.tensors_.emplace(own_name, tensor);
  }
  const auto describe_layer = [&](testing::Expectation& expectation) {
    expectation.layer = name;
    expectation.compute_type = layer.compute_type;
    expectation.suits_tensor_cores = suits_tensor_cores;
  };
  for (testing::Expectation& expectation : layer.expectations) {
    describe_layer(expectation);
    definition_.expectations.push_back(std::move(expectation));
  }
  for (testing::Condition& condition : layer.conditions) {
    describe_layer(condition.residual);
    definition_.conditions.push_back(std::move(condition));
  }
  for (const testing::CustomValues& values : layer.custom_values) {
    if (values.pass.empty()) definition_.custom_values.push_back(values);
  }
  for (auto& reference : layer.host_references) {
    definition_.host_references.push_back(std::move(reference));
  }
  if (layer.setup) calls_->setups.push_back({name, layer.setup});
  calls_->launches.push_back({name, layer.launch});
  definition_.layers.push_back(calls_->launches.back());
  return added;
}

// One workspace, as large as the largest, stays in the cache as a real model's would.
void Model::ShareWorkspace(TensorState& workspace) {
  if (workspace_ == nullptr || workspace_->span() < workspace.span()) {
    TensorState* smaller = std::exchange(workspace_, &problem_.Workspace(workspace.span()).state());
    for (const auto& view : definition_.views) {
      if (smaller != nullptr && view->source() == smaller) view->ViewOf(*workspace_, 0);
    }
    std::erase_if(definition_.tensors,
                  [&](const Tensor& each) { return &each.state() == smaller; });
    std::erase_if(definition_.states, [&](const auto& each) { return each.get() == smaller; });
  }
  workspace.ViewOf(*workspace_, 0);
}

Tensor Model::Refuse(const std::string& why) {
  problem_.Invalid(why);
  return Tensor(*definition_.views.emplace_back(
      std::make_shared<TensorState>("nothing", Role::kIn, kF32, Shape{0}, TensorOptions())));
}

}  // namespace kernelgate
