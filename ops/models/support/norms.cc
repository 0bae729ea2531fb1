#include "kernelgate/ops/models/support/norms.h"

#include <algorithm>
#include <cmath>

#include "kernelgate/kernels/layers/rowwise.h"
#include "kernelgate/kernels/norm/groupnorm.h"
#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/kernels/softmax/softmax.h"

namespace kernelgate::models {
namespace {

namespace layers = kernels::layers;

// Burn's encoder uses this value.
constexpr float kEpsilon = 1e-5f;

layers::Rows RowsOf(const Tensor& x) { return {x.type(), x.shape()[0], x.shape()[1]}; }

template <class Term>
Bounded Mean(int64_t count, Term term) {
  return Sum(count, term) / static_cast<double>(count);
}

struct Moments {
  Moments(const Tensor& x, int64_t row)
      : mean(Mean(x.shape()[1], [&](int64_t j) { return x(row, j); })) {
    const auto square = [&](int64_t j) { return (x(row, j) - mean) * (x(row, j) - mean); };
    inverse_deviation = 1.0 / Sqrt(Mean(x.shape()[1], square) + kEpsilon);
  }

  Bounded mean;
  Bounded inverse_deviation;
};

// softmax(x)[j] is exp(x[j] - maximum) / sum.
struct Exponentials {
  Exponentials(const Tensor& x, int64_t row) {
    for (int64_t j = 0; j < x.shape()[1]; ++j) maximum = std::max(maximum, x(row, j).value);
    sum = Sum(x.shape()[1], [&](int64_t j) { return Exp(x(row, j) - maximum); });
  }
  Bounded Share(Bounded x) const { return Exp(x - maximum) / sum; }

  double maximum = -HUGE_VAL;
  Bounded sum;
};

Bounded Normalised(const LayerNorm& norm, int64_t row, int64_t column) {
  return (norm.x(row, column) - norm.mean(row)) * norm.inverse_deviation(row);
}

kernels::GroupNormGradientArgs WithInputs(kernels::GroupNormGradientArgs args,
                                          const LayerNorm& norm, const Tensor& dy,
                                          const Tensor& workspace) {
  args.dy = dy.device();
  args.x = norm.x.device();
  args.mean = norm.mean.device<float>();
  args.inverse_deviation = norm.inverse_deviation.device<float>();
  args.gamma = norm.gamma.device();
  args.workspace = workspace.device();
  args.workspace_bytes = workspace.shape()[0];
  return args;
}

}  // namespace

LayerNorm AddLayerNorm(Net& net, const std::string& name, const Tensor& x) {
  const int64_t m = x.shape()[0], n = x.shape()[1];
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const Tensor gamma = net.Factors(layer, "gamma", n), beta = net.Offsets(layer, "beta", n);
    const Tensor mean = layer.Out("mean", kF32, {m}),
                 inverse = layer.Out("inverse_deviation", kF32, {m});
    const Tensor y = layer.Out("y", x.type(), x.shape());
    kernels::LayerNormArgs args = {
        .type = x.type(), .m = m, .n = n, .x_stride = n, .y_stride = n, .epsilon = kEpsilon};
    args.workspace_bytes = kernels::LayerNormWorkspaceBytes(args);
    const Tensor workspace = layer.Workspace(args.workspace_bytes);
    layer.Launch([=](Stream stream) mutable {
      args.x = x.device();
      args.gamma = gamma.device();
      args.beta = beta.device();
      args.y = y.device();
      args.mean = mean.device<float>();
      args.inverse_deviation = inverse.device<float>();
      args.workspace = workspace.device();
      const bool is_short = n * SizeOf(args.type) <= layers::kMaxShortRowBytes;
      return (is_short ? layers::ShortLayerNorm : kernels::LayerNormForward)(args, stream);
    });
    layer.Expect(mean, [=](const Index& i) { return Moments(x, i[0]).mean; });
    layer.Expect(inverse, [=](const Index& i) { return Moments(x, i[0]).inverse_deviation; });
    layer.ExpectSlices(y, {1}, [=](const Slice& row) {
      return [=, of = Moments(x, row[0][0])](const Index& i) {
        return (x(i) - of.mean) * of.inverse_deviation * gamma(i[1]) + beta(i[1]);
      };
    });
  });
  return {name, x, added["gamma"], added["y"], added["mean"], added["inverse_deviation"]};
}

Tensor AddGradients(Net& net, const LayerNorm& norm, const Tensor& dy) {
  const int64_t m = dy.shape()[0], n = dy.shape()[1];
  const kernels::GroupNormGradientArgs sizes = {dy.type(), kernels::GroupShape::OfRows(m, n)};
  net.model.Add(norm.name + ".dweights", [&](Problem& layer) {
    const Tensor dgamma = layer.Out("gamma", dy.type(), {n}),
                 dbeta = layer.Out("beta", dy.type(), {n});
    const Tensor workspace = layer.Workspace(kernels::GroupNormWeightGradientWorkspaceBytes(sizes));
    layer.Launch([=](Stream stream) {
      kernels::GroupNormGradientArgs args = WithInputs(sizes, norm, dy, workspace);
      args.dgamma = dgamma.device();
      args.dbeta = dbeta.device();
      return kernels::GroupNormWeightGradient(args, stream);
    });
    layer.Expect(dgamma, [=](const Index& i) {
      return Sum(m, [&](int64_t row) { return dy(row, i[0]) * Normalised(norm, row, i[0]); });
    });
    layer.Expect(
        dbeta, [=](const Index& i) { return Sum(m, [&](int64_t row) { return dy(row, i[0]); }); });
  });
  return net.model.Add(norm.name + ".dx", [&](Problem& layer) {
    const Tensor dx = layer.Out("y", dy.type(), dy.shape());
    const Tensor workspace = layer.Workspace(kernels::GroupNormDataGradientWorkspaceBytes(sizes));
    layer.Launch([=](Stream stream) {
      kernels::GroupNormGradientArgs args = WithInputs(sizes, norm, dy, workspace);
      args.dx = dx.device();
      return kernels::GroupNormDataGradient(args, stream);
    });
    layer.ExpectSlices(dx, {1}, [=](const Slice& slice) {
      const int64_t row = slice[0][0];
      const auto g = [=](int64_t j) { return dy(row, j) * norm.gamma(j); };
      const Bounded level = Mean(n, g);
      const Bounded slope = Mean(n, [&](int64_t j) { return g(j) * Normalised(norm, row, j); });
      return [=](const Index& i) {
        return norm.inverse_deviation(row) *
               (g(i[1]) - level - Normalised(norm, row, i[1]) * slope);
      };
    });
  })["y"];
}

Tensor Softmax(Net& net, const std::string& name, const Tensor& input) {
  const Tensor x = net.AsRows(input);
  const int64_t m = x.shape()[0], n = x.shape()[1];
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), x.shape());
    kernels::SoftmaxArgs args = {.type = x.type(),
                                 .rank = 2,
                                 .extents = {m, n},
                                 .axes = 0b10,
                                 .x_strides = {n, 1},
                                 .y_strides = {n, 1}};
    args.workspace_bytes = kernels::SoftmaxWorkspaceBytes(args);
    const Tensor workspace = layer.Workspace(args.workspace_bytes);
    layer.Launch([=](Stream stream) mutable {
      args.x = x.device();
      args.y = y.device();
      args.workspace = workspace.device();
      return kernels::Softmax(args, stream);
    });
    layer.ExpectSlices(y, {1}, [=](const Slice& row) {
      return [=, of = Exponentials(x, row[0][0])](const Index& i) { return of.Share(x(i)); };
    });
  });
  return net.model.View(added["y"], input.shape());
}

Tensor CrossEntropy(Net& net, const std::string& name, const Tensor& x, const Tensor& labels) {
  const int64_t m = x.shape()[0];
  const auto label = [=](int64_t row) { return static_cast<int64_t>(labels(row).value); };
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor loss = layer.Out("y", kF32, {1}), dx = layer.Out("dx", x.type(), x.shape());
    layer.Launch([=](Stream stream) {
      return layers::CrossEntropy(RowsOf(x), x.device(), labels.device<int32_t>(),
                                  loss.device<float>(), dx.device(), stream);
    });
    layer.Expect(loss, [=](const Index&) {
      return Mean(
          m, [&](int64_t row) { return -Log(Exponentials(x, row).Share(x(row, label(row)))); });
    });
    layer.Expect(dx, [=](const Index& i) {
      const double wanted = i[1] == label(i[0]) ? 1 : 0;
      return (Exponentials(x, i[0]).Share(x(i)) - wanted) / static_cast<double>(m);
    });
  })["dx"];
}

}  // namespace kernelgate::models
