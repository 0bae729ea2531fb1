#include "kernelgate/ops/models/support/vision.h"

#include <functional>
#include <utility>

#include "kernelgate/kernels/layers/direct.h"
#include "kernelgate/kernels/layers/pointwise.h"
#include "kernelgate/kernels/reduce/reduce.h"
#include "kernelgate/kernels/window/pool.h"

namespace kernelgate::models {
namespace {

namespace layers = kernels::layers;

constexpr float kBatchNormEpsilon = 1e-3f;

// Holds the tensors of an Epilogue, and its reference. Its rows are pixels.
class EpilogueTensors {
 public:
  EpilogueTensors(Net& net, Problem& layer, const Epilogue& epilogue, int64_t channels)
      : activation_(epilogue.activation) {
    if (epilogue.residual) residual_ = net.AsRows(*epilogue.residual);
    if (epilogue.bias) bias_ = net.Offsets(layer, "bias", channels);
    if (!epilogue.batch_norm) return;
    mean_ = net.Offsets(layer, "mean", channels);
    variance_ = net.Factors(layer, "variance", channels);
    gamma_ = net.Factors(layer, "gamma", channels);
    beta_ = net.Offsets(layer, "beta", channels);
  }

  layers::Epilogue OnDevice() const {
    return {.bias = DeviceOrNull(bias_),
            .mean = DeviceOrNull(mean_),
            .variance = DeviceOrNull(variance_),
            .gamma = DeviceOrNull(gamma_),
            .beta = DeviceOrNull(beta_),
            .epsilon = kBatchNormEpsilon,
            .activation = activation_,
            .residual = DeviceOrNull(residual_)};
  }

  Bounded operator()(Bounded x, int64_t row, int64_t c) const {
    if (bias_) x = x + (*bias_)(c);
    if (mean_) {
      x = (x - (*mean_)(c)) / Sqrt((*variance_)(c) + kBatchNormEpsilon) * (*gamma_)(c) +
          (*beta_)(c);
    }
    if (activation_ == Activation::kRelu) {
      x = Max(x, 0);
    } else if (activation_ != Activation::kNone) {
      const Bounded gate = Min(Max(x + 3, 0), 6) / 6;
      x = activation_ == Activation::kHardSwish ? x * gate : gate;
    }
    return residual_ ? x + (*residual_)(row, c) : x;
  }

 private:
  Activation activation_;
  std::optional<Tensor> bias_, mean_, variance_, gamma_, beta_, residual_;
};

// `gate` has a row for each image.
Tensor MapChannels(Net& net, const std::string& name, const Tensor& input, const Epilogue& epilogue,
                   const std::optional<Tensor>& gate = {}) {
  const Tensor x = net.AsRows(input);
  const int64_t images = gate ? gate->shape()[0] : 1, pixels = x.shape()[0] / images;
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    const EpilogueTensors tensors(net, layer, epilogue, x.shape()[1]);
    const Tensor y = layer.Out("y", x.type(), x.shape());
    layer.Launch([=](Stream stream) {
      return layers::MapChannels({x.type(), images, pixels, x.shape()[1], x.device(),
                                  DeviceOrNull(gate), y.device(), tensors.OnDevice()},
                                 stream);
    });
    layer.Expect(y, [=](const Index& i) {
      return tensors(gate ? x(i) * (*gate)(i[0] / pixels, i[1]) : x(i), i[0], i[1]);
    });
  });
  return net.model.View(added["y"], input.shape());
}

// `define` writes y, with a row for each pixel of `shape`.
Tensor WithEpilogue(Net& net, const std::string& name, const Shape& shape, const Epilogue& epilogue,
                    const std::function<void(Problem&, const EpilogueTensors&)>& define) {
  const Model::Layer added = net.model.Add(name, [&](Problem& layer) {
    define(layer, EpilogueTensors(net, layer, net.fused ? epilogue : Epilogue(), shape.back()));
  });
  Tensor y = net.model.View(added["y"], shape);
  if (net.fused) return y;
  if (epilogue.bias) y = MapChannels(net, name + ".add_bias", y, {.bias = true});
  if (epilogue.batch_norm) y = MapChannels(net, name + ".norm", y, {.batch_norm = true});
  if (epilogue.activation != Activation::kNone) {
    y = MapChannels(net, name + ".activate", y, {.activation = epilogue.activation});
  }
  return epilogue.residual ? MapChannels(net, name + ".add", y, {.residual = epilogue.residual})
                           : y;
}

// An activation takes away about half of the variance.
double GainOf(const Epilogue& epilogue) {
  return epilogue.activation == Activation::kNone ? 1 : 1.4;
}

}  // namespace

Tensor Dense(Net& net, const std::string& name, const Tensor& input, int64_t features,
             const Epilogue& epilogue) {
  const Tensor x = net.AsRows(input);
  const int64_t m = x.shape()[0], k = x.shape()[1];
  Shape shape = input.shape();
  shape.back() = features;
  return WithEpilogue(
      net, name, shape, epilogue, [&](Problem& layer, const EpilogueTensors& tensors) {
        const Tensor w = net.Weights(layer, {features, k}, k, GainOf(epilogue));
        const Tensor y = layer.Out("y", x.type(), {m, features});
        layer.Launch([=](Stream stream) {
          return layers::Dense(
              {x.type(), m, features, k, x.device(), w.device(), y.device(), tensors.OnDevice()},
              stream);
        });
        layer.Expect(y, [=](const Index& i) {
          return tensors(Sum(k, [&](int64_t j) { return x(i[0], j) * w(i[1], j); }), i[0], i[1]);
        });
        layer.Flops(2.0 * static_cast<double>(m * features) * static_cast<double>(k));
      });
}

Tensor Conv(Net& net, const std::string& name, const Tensor& x, Filter filter,
            const Epilogue& epilogue) {
  const bool depthwise = filter.count == 0;
  const int64_t images = x.shape()[0], height = x.shape()[1], width = x.shape()[2];
  const int64_t channels = depthwise ? 1 : x.shape()[3];
  const int64_t filters = depthwise ? x.shape()[3] : filter.count, taps = filter.taps;
  const int64_t rows = (height + 2 * int64_t{filter.pad} - taps) / filter.stride + 1;
  const int64_t columns = (width + 2 * int64_t{filter.pad} - taps) / filter.stride + 1;
  const int64_t terms = taps * taps * channels, pixels = images * rows * columns;
  const auto define = [&](Problem& layer, const EpilogueTensors& tensors) {
    const Tensor w = net.Weights(layer, {taps, taps, channels, filters}, terms, GainOf(epilogue));
    const Tensor y = layer.Out("y", x.type(), {pixels, filters});
    layer.Launch([=](Stream stream) {
      const Shape& strides = x.strides();
      return layers::DirectConv({.type = x.type(),
                                 .images = static_cast<int>(images),
                                 .height = static_cast<int>(height),
                                 .width = static_cast<int>(width),
                                 .depthwise = depthwise,
                                 .channels = static_cast<int>(channels),
                                 .filters = static_cast<int>(filters),
                                 .taps = filter.taps,
                                 .stride = filter.stride,
                                 .pad = filter.pad,
                                 .x = x.device(),
                                 .x_strides = {strides[0], strides[1], strides[2], strides[3]},
                                 .w = w.device(),
                                 .y = y.device(),
                                 .epilogue = tensors.OnDevice()},
                                stream);
    });
    layer.Expect(y, [=](const Index& i) {
      const Bounded sum = Sum(terms, [&](int64_t term) -> Bounded {
        const int64_t down = term % taps, across = term / taps % taps, c = term / taps / taps;
        const int64_t row = i[0] / columns % rows * filter.stride + down - filter.pad;
        const int64_t column = i[0] % columns * filter.stride + across - filter.pad;
        if (row < 0 || row >= height || column < 0 || column >= width) return 0;
        return x(i[0] / columns / rows, row, column, depthwise ? i[1] : c) *
               w(down, across, c, i[1]);
      });
      return tensors(sum, i[0], i[1]);
    });
    layer.Flops(2.0 * static_cast<double>(pixels * filters) * static_cast<double>(terms));
  };
  return WithEpilogue(net, name, {images, rows, columns, filters}, epilogue, define);
}

Tensor MaxPool(Net& net, const std::string& name, const Tensor& x) {
  const Shape& in = x.shape();
  const kernels::WindowGeometry geometry = {in[0], in[3], {{}, {in[1], 2, 2}, {in[2], 2, 2}}};
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), {in[0], in[1] / 2, in[2] / 2, in[3]});
    layer.Launch([=](Stream stream) {
      return kernels::PoolForward(
          {x.type(), kernels::Pooling::kMax, geometry, x.device(), y.device()}, stream);
    });
    layer.Expect(y, [=](const Index& i) {
      const auto at = [&](int down, int across) {
        return x(i[0], 2 * i[1] + down, 2 * i[2] + across, i[3]);
      };
      return Max(Max(at(0, 0), at(0, 1)), Max(at(1, 0), at(1, 1)));
    });
  })["y"];
}

Tensor MeanPool(Net& net, const std::string& name, const Tensor& input) {
  const Shape& in = input.shape();
  const int64_t pixels = in[1] * in[2];
  const Tensor x = net.model.View(input, {in[0], pixels, in[3]});
  return net.model.Add(name, [&](Problem& layer) {
    const Tensor y = layer.Out("y", x.type(), {in[0], in[3]});
    kernels::ReduceArgs args = {
        x.type(), kernels::Reduction::kMean, {3, {in[0], pixels, in[3]}, 0b10}};
    args.workspace_bytes = kernels::ReduceWorkspaceBytes(args);
    const Tensor workspace = layer.Workspace(args.workspace_bytes);
    layer.Launch([=](Stream stream) mutable {
      args.x = x.device();
      args.y = y.device();
      args.workspace = workspace.device();
      return kernels::Reduce(args, stream);
    });
    layer.Expect(y, [=](const Index& i) {
      return Sum(pixels, [&](int64_t j) { return x(i[0], j, i[1]); }) / static_cast<double>(pixels);
    });
  })["y"];
}

Tensor Gate(Net& net, const std::string& name, const Tensor& x, const Tensor& factors) {
  return MapChannels(net, name, x, {}, factors);
}

Tensor PlanarImages(Problem& q, DType type, int64_t images, int64_t side, int64_t channels) {
  return q.In("x", type, {images, side, side, channels},
              {.strides = {channels * side * side, side, 1, side * side}});
}

}  // namespace kernelgate::models
