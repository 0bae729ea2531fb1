#include "kernelgate/ops/conv/support/conv_case.h"

#include <algorithm>
#include <string>
#include <vector>

#include "kernelgate/kernels/conv/repack.h"
#include "kernelgate/ops/gemm/support/matrix.h"
#include "kernelgate/ops/gemm/support/tiles.h"

namespace kernelgate::ops {
namespace {

using kernels::ConvPass;
using kernels::kConvAxes;

// Packs a tensor whose axes lie in `order`, outermost first.
TensorOptions InOrder(const Shape& shape, const std::vector<int>& order) {
  Shape strides(shape.size());
  int64_t stride = 1;
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    strides[*axis] = stride;
    // A size that overflows is refused as the tensor is declared.
    if (__builtin_mul_overflow(stride, std::max<int64_t>(shape[*axis], 1), &stride))
      stride = INT64_MAX;
  }
  return {.strides = strides};
}

// Turns an axis of a transposed convolution into that of the convolution that it transposes.
void Transpose(kernels::ConvAxis& axis, Problem& q) {
  const int64_t more = axis.pad_after - axis.pad_before;
  const int64_t full = (axis.input - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
  if (axis.input == 0) q.Invalid("input must have no empty axis");
  if (more >= axis.stride) q.Invalid("pad_more must be less than the stride");
  axis.input = full - 2 * axis.pad_before + more;
  axis.pad_after = axis.pad_before;
  if (axis.input < 1) q.Invalid("pad leaves no output");
  if (!q.ok()) axis = {};
}

struct Geometry {
  ProductTypes types;
  std::string layout;
  int64_t images, groups, filters, channels;
  ConvAxes axes = {};

  Geometry(const Params& p, Problem& q, bool transposed = false)
      : types(ProductTypes::Named(p.Choice("dtype"))),
        layout(p.Choice("layout")),
        images(p["n"]),
        groups(layout.find('g') == std::string::npos ? 1 : p["g"]),
        filters(p[transposed ? "c" : "k"]),
        channels(p[transposed ? "k" : "c"]) {
    const size_t rank = p.List("input").size();
    if (rank > kConvAxes) q.Invalid("input must have 1 to 3 extents");
    for (size_t i = 0; q.ok() && i < rank; ++i) {
      const auto item = [&](const std::string& name, int64_t least) {
        const Shape& list = p.List(name);
        const bool fits = list.size() == 1 || list.size() == rank;
        const int64_t value = fits ? list[list.size() == 1 ? 0 : i] : least;
        if (!fits) q.Invalid(name + " must have one item, or as many as input");
        if (value < least || value > 1 << 27)
          q.Invalid(name + " must be from " + std::to_string(least) + " to 2^27");
        return q.ok() ? value : least;
      };
      axes[kConvAxes - rank + i] = {item("input", 0),  item("filter", 1),
                                    item("stride", 1), item("dilation", 1),
                                    item("pad", 0),    item("pad", 0) + item("pad_more", 0)};
      if (transposed) Transpose(axes[kConvAxes - rank + i], q);
    }
  }

  Shape X() const {
    return {images, groups, axes[0].input, axes[1].input, axes[2].input, channels};
  }
  Shape W() const { return {groups, filters, axes[0].taps, axes[1].taps, axes[2].taps, channels}; }
  Shape Y() const {
    return {images, groups, axes[0].output(), axes[1].output(), axes[2].output(), filters};
  }

  TensorOptions OfImages(const Shape& shape) const {
    if (layout == "nchw") return InOrder(shape, {0, 1, 5, 2, 3, 4});
    return layout == "gnhwc" ? InOrder(shape, {1, 0, 2, 3, 4, 5})
                             : InOrder(shape, {0, 2, 3, 4, 1, 5});
  }
  TensorOptions OfWeights() const {
    if (layout == "nhwc_hwcf") return InOrder(W(), {0, 2, 3, 4, 5, 1});
    return layout == "nchw" ? OfImages(W()) : InOrder(W(), {0, 1, 2, 3, 4, 5});
  }

  double Flops() const {
    double flops = 2.0 * static_cast<double>(channels);
    for (const int64_t extent : Y()) flops *= static_cast<double>(extent);
    for (const kernels::ConvAxis& axis : axes) flops *= static_cast<double>(axis.taps);
    return flops;
  }
};

kernels::ConvTensor Describe(const Tensor& tensor, bool weights, Pointers pointers) {
  const Shape& s = tensor.strides();
  return {tensor.type(),      DataOf(tensor, pointers), s[weights ? 0 : 1],
          s[weights ? 1 : 0], {s[2], s[3], s[4]},       s[5]};
}

struct Tensors {
  Tensor x, w, y;
  std::optional<Tensor> bias = {};
  std::optional<Tensor> residual = {};
  bool relu = false;
};

bool Launch(const Params& p, Problem& q, const Geometry& geometry, ConvPass pass,
            const Tensors& tensors, const kernels::GemmOptions& options = {}, double alpha = 1) {
  if (!q.ok()) return false;
  const auto describe = [=](Pointers pointers) {
    kernels::ConvProblem problem = {pass,
                                    geometry.images,
                                    geometry.groups,
                                    geometry.channels,
                                    geometry.filters,
                                    {geometry.axes[0], geometry.axes[1], geometry.axes[2]},
                                    Describe(tensors.x, false, pointers),
                                    Describe(tensors.w, true, pointers),
                                    Describe(tensors.y, false, pointers),
                                    alpha};
    // A residual is channels last.
    const int64_t filters = geometry.filters;
    if (tensors.bias) {
      problem.epilogue[0] = {.combine = kernels::GemmCombine::kAdd,
                             .operand = {tensors.bias->type(), DataOf(*tensors.bias, pointers), 0,
                                         1, tensors.bias->shape()[1]},
                             .activation = tensors.relu ? kernels::GemmActivation::kRelu
                                                        : kernels::GemmActivation::kNone};
    }
    if (tensors.residual) {
      problem.epilogue[1] = {kernels::GemmCombine::kAdd,
                             {tensors.residual->type(), DataOf(*tensors.residual, pointers),
                              geometry.groups * filters, 1, filters}};
    }
    return problem;
  };
  int64_t bytes = 0;
  const bool repacked = p.variant() == "repacked";
  const auto query = repacked ? kernels::QueryRepackedConvWorkspace : kernels::QueryConvWorkspace;
  const auto run = repacked ? kernels::RepackedConv : kernels::Conv;
  if (!Accepted(query(describe(Pointers::kNull), WithVariant(p, options), bytes), q)) return false;
  const LaunchOptions launch(q, WithVariant(p, options), bytes);
  q.Launch([=](Stream stream) { return run(describe(Pointers::kReal), launch.options(), stream); });
  if (alpha == 1) q.Exact();
  q.Flops(geometry.Flops());
  return true;
}

}  // namespace

void DefineConvForward(const Params& p, Problem& q, const ConvEpilogue& epilogue) {
  const Geometry g(p, q);
  Tensors t = {q.In("x", g.types.a, g.X(), g.OfImages(g.X())),
               q.In("w", g.types.b, g.W(), g.OfWeights()),
               q.Out("y", g.types.c, g.Y(), g.OfImages(g.Y()))};
  t.relu = epilogue.relu;
  if (epilogue.bias) t.bias = q.In("bias", g.types.c, {g.groups, g.filters});
  if (epilogue.residual) t.residual = q.In("residual", g.types.c, g.Y(), g.OfImages(g.Y()));
  if (!Launch(p, q, g, ConvPass::kForward, t, {}, epilogue.alpha)) return;
  q.Expect(t.y, [=, sum = Accumulator(g.types)](const Index& at) {
    Bounded value = sum.Stored(ConvForwardAt(g.axes, sum, t.x, t.w, at));
    if (epilogue.scale) value = epilogue.scale(value);
    if (t.bias) value = value + (*t.bias)(at[1], at[5]);
    if (t.relu) value = Relu(value);
    return t.residual ? value + (*t.residual)(at) : value;
  });
}

void DefineConvDataGradient(const Params& p, Problem& q) {
  const Geometry g(p, q);
  const Tensor dy = q.In("dy", g.types.a, g.Y(), g.OfImages(g.Y()));
  const Tensor w = q.In("w", g.types.b, g.W(), g.OfWeights());
  const Tensor dx = q.Out("dx", g.types.c, g.X(), g.OfImages(g.X()));
  if (!Launch(p, q, g, ConvPass::kBackwardData, {dx, w, dy})) return;
  q.Expect(dx, [=, sum = Accumulator(g.types)](const Index& at) {
    return sum.Stored(ConvDataGradientAt(g.axes, sum, dy, w, at));
  });
}

void DefineConvTranspose(const Params& p, Problem& q) {
  const Geometry g(p, q, /*transposed=*/true);
  const Tensor x = q.In("x", g.types.a, g.Y(), g.OfImages(g.Y()));
  const Tensor w = q.In("w", g.types.b, g.W(), g.OfWeights());
  const Tensor bias = q.In("bias", g.types.c, {g.groups, g.channels});
  const Tensor y = q.Out("y", g.types.c, g.X(), g.OfImages(g.X()));
  if (!Launch(p, q, g, ConvPass::kBackwardData, {y, w, x, bias})) return;
  q.Expect(y, [=, sum = Accumulator(g.types)](const Index& at) {
    return ConvDataGradientAt(g.axes, sum, x, w, at) + bias(at[1], at[5]);
  });
}

void DefineConvWeightGradient(const Params& p, Problem& q, const kernels::GemmOptions& options) {
  const Geometry g(p, q);
  const Tensor dy = q.In("dy", g.types.a, g.Y(), g.OfImages(g.Y()));
  const Tensor x = q.In("x", g.types.b, g.X(), g.OfImages(g.X()));
  const Tensor dw = q.Out("dw", g.types.c, g.W(), g.OfWeights());
  if (!Launch(p, q, g, ConvPass::kBackwardWeight, {x, dw, dy}, options)) return;
  q.Expect(dw, [=, sum = Accumulator(g.types)](const Index& at) {
    return ConvWeightGradientAt(g.axes, sum, dy, x, at);
  });
}

}  // namespace kernelgate::ops
