#include "kernelgate/ops/models/support/attention.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "kernelgate/kernels/layers/attention.h"
#include "kernelgate/kernels/layers/pointwise.h"
#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/products.h"

namespace kernelgate::models {
namespace {

enum Part { kQueries, kKeys, kValues, kParts };

double ScaleOf(const Heads& heads) { return 1 / std::sqrt(static_cast<double>(heads.size)); }

Tensor BySlot(Net& net, const Tensor& qkv, const Heads& heads) {
  return net.model.View(qkv, {heads.tokens, heads.groups(), heads.queries_per_key + 2, heads.size});
}

// Returns the strides of [group][token][channel], in rows that hold `parts` matrices side by side
// for each head.
Shape HeadStrides(const Heads& heads, int64_t parts) {
  return {parts * heads.size, parts * heads.size * heads.groups(), 1};
}

Tensor ByHead(Net& net, const Tensor& x, const Heads& heads, int64_t parts, int64_t part = 0) {
  return net.model.View(x, {heads.groups(), heads.tokens, heads.size}, HeadStrides(heads, parts),
                        part * heads.size);
}

// Returns the softmax of one query's scores, as the kernel multiplies with it.
std::vector<Bounded> WeightsOf(const Tensor& qkv, const Heads& heads, const Index& query,
                               int64_t keys) {
  std::vector<Bounded> weights(keys);
  double maximum = -HUGE_VAL;
  for (int64_t key = 0; key < keys; ++key) {
    weights[key] = Sum(heads.size,
                       [&](int64_t c) {
                         return qkv(query[0], query[1], query[2], c) *
                                qkv(key, query[1], heads.queries_per_key, c);
                       }) /
                   std::sqrt(static_cast<double>(heads.size));
    maximum = std::max(maximum, weights[key].value);
  }
  for (Bounded& weight : weights) weight = Exp(weight - maximum);
  const Bounded sum = Sum(keys, [&](int64_t key) { return weights[key]; });
  for (Bounded& weight : weights) {
    // The kernel rounds to f16 relative to the running maximum, so the direction is not known.
    if (qkv.type() == kF16) weight.error += std::max(0x1p-11 * weight.value, 0x1p-25);
    weight = weight / sum;
  }
  return weights;
}

}  // namespace

bool HeadsFit(const Params& p, Problem& q, int64_t key_heads) {
  const int64_t size = p["width"] / p["heads"];
  if (size * p["heads"] != p["width"] || size % 8 != 0 || size > kernels::layers::kMaxHeadSize) {
    q.Invalid("width / heads must be a multiple of 8, up to 64");
  } else if (p["heads"] % key_heads != 0) {
    q.Invalid("heads must be a multiple of key_heads");
  }
  return q.ok();
}

Angles MakeAngles(Problem& q, const Heads& heads) {
  constexpr double kBase = 10000;
  const Shape shape = {heads.tokens, heads.size / 2};
  const Angles angles = {q.In("cosines", kF32, shape), q.In("sines", kF32, shape)};
  const auto angle = [size = static_cast<double>(heads.size)](const Index& i) {
    return static_cast<double>(i[0]) * std::pow(kBase, -2.0 * static_cast<double>(i[1]) / size);
  };
  q.Generate(angles.cosines, [=](const Index& i, double) { return std::cos(angle(i)); });
  q.Generate(angles.sines, [=](const Index& i, double) { return std::sin(angle(i)); });
  return angles;
}

Tensor Rotate(Net& net, const std::string& name, const Tensor& qkv, const Heads& heads,
              const Angles& angles) {
  const Tensor x = BySlot(net, qkv, heads);
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), x.shape());
    layer.Launch([=](Stream stream) {
      return kernels::layers::Rotate(
          {x.type(), heads.tokens, heads.groups(), heads.queries_per_key, heads.size, x.device(),
           angles.cosines.device<float>(), angles.sines.device<float>(), y.device()},
          stream);
    });
    layer.Expect(y, [=](const Index& i) {
      if (i[2] == heads.queries_per_key + 1) return x(i);
      const int64_t half = heads.size / 2;
      const Bounded partner = x(i[0], i[1], i[2], (i[3] + half) % heads.size);
      return x(i) * angles.cosines(i[0], i[3] % half) +
             (i[3] < half ? -partner : partner) * angles.sines(i[0], i[3] % half);
    });
  })["y"];
}

Tensor FusedAttention(Net& net, const std::string& name, const Tensor& input, const Heads& heads,
                      bool causal) {
  const Tensor qkv = BySlot(net, input, heads);
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", qkv.type(),
                               {heads.tokens, heads.groups(), heads.queries_per_key, heads.size});
    layer.Launch([=](Stream stream) {
      return kernels::layers::Attention(
          {qkv.type(), static_cast<int>(heads.tokens), static_cast<int>(heads.groups()),
           static_cast<int>(heads.queries_per_key), static_cast<int>(heads.size), causal,
           qkv.device(), y.device()},
          stream);
    });
    layer.ExpectSlices(y, {3}, [=](const Slice& slice) {
      const int64_t keys = causal ? slice[0][0] + 1 : heads.tokens;
      return [=, weights = WeightsOf(qkv, heads, slice[0], keys)](const Index& i) {
        return Sum(keys, [&](int64_t key) {
          return weights[key] * qkv(key, i[1], heads.queries_per_key + 1, i[3]);
        });
      };
    });
    layer.Flops((causal ? 2.0 : 4.0) * static_cast<double>(heads.tokens * heads.tokens) *
                static_cast<double>(heads.sequences * heads.width()));
  });
  return net.model.View(added["y"], {heads.tokens * heads.sequences, heads.width()});
}

Attention AddAttention(Net& net, const std::string& name, const Tensor& qkv, const Heads& heads) {
  const auto part = [&](Part which) { return ByHead(net, qkv, heads, kParts, which); };
  const Tensor scores =
      Multiply(net, name + ".scores", {{part(kQueries), part(kKeys), ScaleOf(heads)}});
  const Tensor weights = Softmax(net, name + ".softmax", scores);
  const Tensor y = Multiply(net, name + ".mix", {{weights, Transposed(net, part(kValues))}},
                            HeadStrides(heads, 1));
  return {name, heads, qkv, weights,
          net.model.View(y, {heads.tokens * heads.sequences, heads.width()})};
}

Tensor AddGradients(Net& net, const Attention& attention, const Tensor& gradient) {
  const Heads& heads = attention.heads;
  const auto part = [&](Part which) { return ByHead(net, attention.qkv, heads, kParts, which); };
  const auto flip = [&](const Tensor& x) { return Transposed(net, x); };
  const Tensor dy = ByHead(net, gradient, heads, 1);
  const Tensor dweights = Multiply(net, attention.name + ".mix.dx", {{dy, part(kValues)}});
  const Tensor dscores =
      SoftmaxGradient(net, attention.name + ".softmax.dx", attention.weights, dweights);
  Shape strides = HeadStrides(heads, kParts);
  strides.insert(strides.begin(), heads.size);
  const Tensor dqkv = Multiply(net, attention.name + ".dqkv",
                               {{dscores, flip(part(kKeys)), ScaleOf(heads)},
                                {flip(dscores), flip(part(kQueries)), ScaleOf(heads)},
                                {flip(attention.weights), flip(dy)}},
                               strides);
  return net.model.View(dqkv, attention.qkv.shape());
}

}  // namespace kernelgate::models
