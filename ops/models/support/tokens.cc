#include "kernelgate/ops/models/support/tokens.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "kernelgate/kernels/layers/rowwise.h"

namespace kernelgate::models {
namespace {

namespace layers = kernels::layers;

// Returns the normal distribution function. The derivative of erf is under 1.13, and CUDA's and
// HIP's erff are accurate to 4 ulp.
Bounded NormalBelow(Bounded x) {
  const Bounded scaled = x / std::numbers::sqrt2;
  const double erf = std::erf(scaled.value);
  return 0.5 + 0.5 * Bounded(erf, 1.13 * scaled.error + 0x1p-21 * std::abs(erf));
}

Bounded Apply(Pairwise function, Bounded a, Bounded b) {
  if (function == Pairwise::kAdd) return a + b;
  if (function == Pairwise::kGelu) return a * NormalBelow(a);
  return (NormalBelow(a) + a * Exp(-0.5 * a * a) / std::sqrt(2 * std::numbers::pi)) * b;
}

}  // namespace

Tensor MapPairs(Net& net, const std::string& name, Pairwise function, const Tensor& a,
                const Tensor& b) {
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", a.type(), a.shape());
    layer.Launch([=](Stream stream) {
      return layers::MapPairs(
          {a.type(), function, a.shape()[0], a.shape()[1], a.device(), b.device(), y.device()},
          stream);
    });
    layer.Expect(y, [=](const Index& i) { return Apply(function, a(i), b(i)); });
  })["y"];
}

Tensor Ids(Problem& q, const char* name, int64_t count, int64_t limit) {
  return q.In(name, kI32, {count}, {.range = Range{0, static_cast<double>(limit - 1)}});
}

Tensor Embed(Net& net, const std::string& name, const Tensor& ids, int64_t vocabulary,
             int64_t width, int64_t positions, int64_t sequences) {
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor words = layer.In("words", net.type, {vocabulary, width});
    std::optional<Tensor> places;
    if (positions > 0) places = layer.In("places", net.type, {positions, width});
    const Tensor y = layer.Out("y", net.type, {ids.shape()[0], width});
    layer.Launch([=](Stream stream) {
      return layers::Embed({y.type(), y.shape()[0], width},
                           {ids.device<int32_t>(), static_cast<int>(sequences), vocabulary},
                           words.device(), DeviceOrNull(places), places ? 0.5f : 1.0f, y.device(),
                           stream);
    });
    layer.Expect(y, [=](const Index& i) {
      const Bounded word = words(static_cast<int64_t>(ids(i[0]).value), i[1]);
      return places ? (word + (*places)(i[0] / sequences, i[1])) * 0.5 : word;
    });
    // Most of the tables is never read.
    layer.Bytes(static_cast<double>(y.shape()[0] * width * SizeOf(y.type())));
  })["y"];
}

Tensor Scatter(Net& net, const std::string& name, const Tensor& x, const Destinations& to,
               float factor) {
  const int64_t m = x.shape()[0], n = x.shape()[1];
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), {to.rows, n});
    layer.Launch([=](Stream stream) {
      return layers::EmbedGradient(
          {x.type(), m, n}, {DeviceOrNull<int32_t>(to.ids), static_cast<int>(to.repeat), to.rows},
          x.device(), factor, y.device(), stream);
    });
    layer.Expect(y, [=](const Index& i) {
      std::vector<int64_t> sources;
      const int64_t end = to.ids ? m : std::min(m, (i[0] + 1) * to.repeat);
      for (int64_t row = to.ids ? 0 : i[0] * to.repeat; row < end; ++row) {
        if (!to.ids || static_cast<int64_t>((*to.ids)(row).value) == i[0]) sources.push_back(row);
      }
      return factor * Sum(std::ssize(sources), [&](int64_t j) { return x(sources[j], i[1]); });
    });
  })["y"];
}

}  // namespace kernelgate::models
