#include "kernelgate/ops/models/support/encoder_attention.h"

#include <cmath>

#include "kernelgate/ops/llm/support/backward.h"
#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/products.h"

namespace kernelgate::models {

using llm::kKeys;
using llm::kParts;
using llm::kQueries;
using llm::kValues;
using llm::Part;

SelfAttention AddSelfAttention(Net& net, const std::string& name, const Tensor& qkv,
                               const Heads& heads, bool training) {
  const int64_t row = kParts * heads.width();
  const auto part = [&](Part which) {
    return net.model.View(qkv, {heads.sequences, heads.tokens, heads.count, heads.size},
                          {row, heads.sequences * row, kParts * heads.size, 1}, which * heads.size);
  };
  const llm::Attention inputs =
      AttentionOf(part(kQueries), part(kKeys), part(kValues), /*causal=*/false);
  return {name, inputs, AddAttention(net, name, inputs, training)};
}

Tensor AddGradients(Net& net, const SelfAttention& attention, const Tensor& dy) {
  const Tensor& y = attention.result.y;
  const llm::AttentionGradients gradients = {attention.inputs, y, attention.result.log_sums.value(),
                                             net.model.View(dy, y.shape(), y.strides())};
  const int64_t size = attention.inputs.heads.size;
  Shape shape = y.shape(), strides = attention.inputs.q.strides();
  shape.insert(shape.end() - 1, kParts);
  strides.insert(strides.end() - 1, size);
  const Model::Layer added = net.model.Add(attention.name + ".dx", [&](Problem& layer) {
    const Tensor dqkv = layer.Out("y", net.type, shape, {.strides = strides});
    gradients.DefineLaunch(layer, [=] {
      llm::AttentionGradients::Outputs outputs;
      for (const Part part : {kQueries, kKeys, kValues}) {
        outputs[part] = llm::OnDevice<void>(dqkv);
        outputs[part].data = dqkv.device<char>() + part * size * SizeOf(dqkv.type());
      }
      return outputs;
    });
    layer.ExpectSlices(dqkv, {4}, [=](const Slice& slice) {
      return gradients.Reference(static_cast<Part>(slice[0][3]), slice[0]);
    });
  });
  return net.model.View(added["y"], {dy.shape()[0], kParts * dy.shape()[1]});
}

Tensor AddUnfusedAttention(Net& net, const std::string& name, const Tensor& qkv,
                           const Heads& heads) {
  const int64_t all_heads = heads.sequences * heads.count;
  const auto strides = [&](int64_t parts) {
    return Shape{parts * heads.size, parts * heads.size * all_heads, 1};
  };
  const auto part = [&](Part which) {
    return net.model.View(qkv, {all_heads, heads.tokens, heads.size}, strides(kParts),
                          which * heads.size);
  };
  const double scale = 1 / std::sqrt(static_cast<double>(heads.size));
  const Tensor scores = Multiply(net, name + ".scores", {part(kQueries), part(kKeys), scale});
  const Tensor weights = Softmax(net, name + ".softmax", scores);
  const Tensor y =
      Multiply(net, name + ".mix", {weights, Transposed(net, part(kValues))}, strides(1));
  return net.model.View(y, {heads.tokens * heads.sequences, heads.width()});
}

}  // namespace kernelgate::models
