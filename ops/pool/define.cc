#include "kernelgate/ops/pool/define.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "kernelgate/kernels/window/pool.h"
#include "kernelgate/ops/pool/sliding.h"

namespace kernelgate::ops {
namespace {

using kernels::Pooling;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

struct Winner {
  double value = -kInfinity;
  int64_t position = -1;
};

Winner WinnerOf(const Sliding& sliding, const Tensor& x, const Index& window) {
  Winner winner;
  for (int64_t tap = 0; tap < sliding.taps(); ++tap) {
    const std::optional<Index> pixel = sliding.PixelAt(window, tap);
    if (!pixel) continue;
    const double value = x(*pixel).value;
    if (std::isnan(value)) return {value, sliding.Position(*pixel)};
    if (winner.position < 0 || value > winner.value) winner = {value, sliding.Position(*pixel)};
  }
  return winner;
}

// An integer mean has no margin, so that a half must go to the even side.
Bounded MeanOf(Bounded sum, const Sliding& sliding, DType type) {
  const auto taps = static_cast<double>(sliding.taps());
  return IsFloat(type) ? sum / taps : Bounded(sum.value / taps);
}

void StressWithNonFinite(Problem& q, const Tensor& input) {
  if (!IsFloat(input.type())) return;
  q.SpecialValues();
  q.Stress("NaN and infinities", input, [](const Index&, double r) {
    return r > 0.9 ? kNan : r > 0.8 ? kInfinity : r < -0.9 ? -kInfinity : r;
  });
}

// `pixels` and `windows` are those of one image that the op reads or writes.
void SetBytes(Problem& q, const Sliding& sliding, DType type, double pixels, double windows,
              bool indices) {
  const kernels::WindowGeometry& geometry = sliding.geometry();
  q.Bytes(static_cast<double>(geometry.images * geometry.channels) *
          ((pixels + windows) * SizeOf(type) + (indices ? 4 * windows : 0)));
}

void Forward(const Params& p, Problem& q, const Sliding& sliding) {
  const DType type = p.type();
  const Pooling pooling = p.Choice("mode") == "mean"  ? Pooling::kMean
                          : p.Choice("mode") == "sum" ? Pooling::kSum
                                                      : Pooling::kMax;
  const Shape channels = {sliding.geometry().channels};
  const TensorOptions options = {.misalign = p["misalign"]};
  const Tensor x = q.In("x", type, sliding.PixelsShape(channels), options);
  const Tensor y = q.Out("y", type, sliding.WindowsShape(channels), options);
  std::optional<Tensor> indices;
  if (p.Choice("mode") == "argmax") {
    indices = q.Out("indices", kI32, y.shape(), options);
    q.Expect(*indices,
             [=](const Index& i) { return static_cast<double>(WinnerOf(sliding, x, i).position); });
  }
  if (pooling == Pooling::kMax) {
    q.Expect(y, [=](const Index& i) { return WinnerOf(sliding, x, i).value; });
    q.Exact();
    q.Stress("mostly lowest", x, [](const Index&, double r) { return r < 0.8 ? -kInfinity : -r; });
    q.Stress("zeros of both signs", x, [](const Index&, double r) { return r * 0; });
  } else {
    q.Expect(y, [=](const Index& i) {
      const Bounded sum = Sum(sliding.taps(), [&](int64_t tap) {
        const std::optional<Index> pixel = sliding.PixelAt(i, tap);
        return pixel ? x(*pixel) : 0;
      });
      return pooling == Pooling::kSum ? sum : MeanOf(sum, sliding, type);
    });
    if (pooling == Pooling::kSum) q.Exact();
    q.Stress("sums past the range of f16", x, [](const Index&, double r) { return r * 65000; });
  }
  StressWithNonFinite(q, x);
  SetBytes(q, sliding, type, sliding.CountUsed().pixels,
           static_cast<double>(sliding.geometry().Windows()), indices.has_value());
  q.Launch([=](Stream stream) {
    return kernels::PoolForward({type, pooling, sliding.geometry(), x.device(), y.device(),
                                 indices ? indices->device<int32_t>() : nullptr},
                                stream);
  });
}

// Declares indices that name some pixel of each window, as the forward pass would have.
Tensor AddIndices(Problem& q, const Sliding& sliding, const Shape& shape, int64_t misalign) {
  const Tensor indices =
      q.In("indices", kI32, shape, {.range = {{0, 1 << 30}}, .misalign = misalign});
  q.Generate(indices, [=](const Index& i, double random) {
    // The exact pass has only four random values, so the channel helps to choose.
    const auto choice = static_cast<uint64_t>(random) + 3 * i[i.rank() - 1];
    const std::optional<Index> pixel = sliding.AnyPixel(i, choice);
    return pixel ? static_cast<double>(sliding.Position(*pixel)) : -1;
  });
  return indices;
}

void Backward(const Params& p, Problem& q, const Sliding& sliding, Pooling pooling) {
  const DType type = p.type();
  const Shape channels = {sliding.geometry().channels};
  const TensorOptions options = {.misalign = p["misalign"]};
  const Tensor dy = q.In("dy", type, sliding.WindowsShape(channels), options);
  const Tensor dx = q.Out("dx", type, sliding.PixelsShape(channels), options);
  std::optional<Tensor> indices;
  if (pooling == Pooling::kMax) {
    indices = AddIndices(q, sliding, dy.shape(), options.misalign);
    q.Exact();
  }
  q.Expect(dx, [=](const Index& i) {
    const std::vector<Sliding::Cover> covers = sliding.WindowsOver(i);
    const auto position = static_cast<double>(sliding.Position(i));
    const Bounded sum = Sum(std::ssize(covers), [&](int64_t j) {
      const Index& window = covers[j].window;
      return !indices || (*indices)(window).value == position ? dy(window) : 0;
    });
    return indices ? sum : MeanOf(sum, sliding, type);
  });
  StressWithNonFinite(q, dy);
  SetBytes(q, sliding, type, static_cast<double>(sliding.geometry().Pixels()),
           sliding.CountUsed().windows, indices.has_value());
  q.Launch([=](Stream stream) {
    return kernels::PoolBackward({type, pooling, sliding.geometry(), dy.device(), dx.device(),
                                  indices ? indices->device<int32_t>() : nullptr},
                                 stream);
  });
}

template <class Definition, class... More>
void DefinePool(Op& op, int axes, Definition definition, More... more) {
  DeclareSliding(op, axes == 2 ? "NxCxHxW of the images, which are stored as NHWC"
                               : "NxCxDxHxW of the images, which are stored as NDHWC");
  op.Define([=](const Params& p, Problem& q) {
    if (const auto sliding = Sliding::From(p, q, axes, axes)) definition(p, q, *sliding, more...);
  });
}

}  // namespace

void DefinePoolForward(Op& op, int axes) { DefinePool(op, axes, Forward); }
void DefineMaxPoolBackward(Op& op, int axes) { DefinePool(op, axes, Backward, Pooling::kMax); }
void DefineAvgPoolBackward(Op& op, int axes) { DefinePool(op, axes, Backward, Pooling::kMean); }

}  // namespace kernelgate::ops
