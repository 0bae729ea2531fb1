#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "kernelgate/kernels/layers/weights.h"
#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {
namespace {

namespace layers = kernels::layers;

struct Parameter {
  std::string name;
  // This is the parameter's offset in the record, in elements.
  int64_t first;
  int64_t count;
};

double InitialValue(int64_t number) {
  auto hash = static_cast<uint64_t>(number);
  for (int round = 0; round < 2; ++round)
    hash = (hash ^ (hash >> 16)) * 0x45d9f3b % (uint64_t{1} << 32);
  return std::ldexp(static_cast<double>(hash >> 8), -23) - 1;
}

// Defines the values that a module has before it is loaded.
void DefineInitialise(DType type, const std::vector<Parameter>& parameters, float bound,
                      Problem& layer) {
  std::vector<Tensor> tensors;
  for (const Parameter& each : parameters) {
    layer.Expect(tensors.emplace_back(layer.Out(each.name, type, {each.count})),
                 [=](const Index& i) { return Bounded(InitialValue(each.first + i[0])) * bound; });
  }
  layer.Launch([=](Stream stream) {
    for (size_t i = 0; i < tensors.size(); ++i) {
      const LaunchStatus status =
          layers::InitialiseWeights(type, tensors[i].device(), parameters[i].count,
                                    static_cast<uint32_t>(parameters[i].first), bound, stream);
      if (!status.ok()) return status;
    }
    return LaunchStatus::Ok();
  });
}

void DefineLoad(const Tensor& record, const std::vector<Parameter>& parameters, bool one_by_one,
                Problem& layer) {
  std::vector<Tensor> tensors;
  for (const Parameter& each : parameters) {
    layer.Expect(tensors.emplace_back(layer.Out(each.name, record.type(), {each.count})),
                 [=](const Index& i) { return record(each.first + i[0]); });
  }
  layer.Launch([=](Stream stream) {
    const int size = SizeOf(record.type());
    std::vector<layers::WeightCopy> copies;
    for (size_t i = 0; i < tensors.size(); ++i) {
      copies.push_back({tensors[i].device(), record.device<char>() + parameters[i].first * size,
                        parameters[i].count * size});
    }
    const size_t step = one_by_one ? 1 : copies.size();
    for (size_t i = 0; i < copies.size(); i += step) {
      const LaunchStatus status = layers::CopyWeights(std::span(copies).subspan(i, step), stream);
      if (!status.ok()) return status;
    }
    return LaunchStatus::Ok();
  });
}

void DefineLoadWeights(const Params& p, Problem& q) {
  if (!Require(p, q, {"layers"}, 63) || !Require(p, q, {"features"}, 8192, 8)) return;
  const int64_t features = p["features"];
  std::vector<Parameter> parameters;
  int64_t total = 0;
  for (int i = 0; i < p["layers"]; ++i) {
    parameters.push_back({std::to_string(i) + ".w", total, features * features});
    parameters.push_back({std::to_string(i) + ".bias", total + features * features, features});
    total += features * (features + 1);
  }
  const Tensor record = q.In("record", p.type(), {total});
  Model model(q);
  if (p.variant() == "sync") {
    const auto bound = static_cast<float>(1 / std::sqrt(static_cast<double>(features)));
    model.Add("initialise",
              [&](Problem& layer) { DefineInitialise(p.type(), parameters, bound, layer); });
  }
  model.Add("load", [&](Problem& layer) {
    DefineLoad(record, parameters, p.variant() == "unfused", layer);
  });
}

KERNELGATE_OP(load_weights) {
  op.Doc(
      "Loads a module of linear layers from one record on the device. `lazy` does only that, in "
      "one "
      "launch; `unfused` takes a launch for each tensor; `sync` first gives the module random "
      "weights.");
  op.Types({kF16, kF32}).Size("layers").Size("features").Variants({"lazy", "sync", "unfused"});
  op.Test("layers=2 features=104").Test("layers=17 features=8 dtype=f16 variant=lazy");
  op.Suite("burn", "layers=12 features=2048 dtype=f16");
  op.Counted("layers=2 features=128 dtype=f16");
  op.Define(DefineLoadWeights);
}

}  // namespace
}  // namespace kernelgate::models
