#include <algorithm>
#include <cstdint>
#include <string>

#include "kernelgate/ops/models/support/vision.h"

namespace kernelgate::models {
namespace {

using enum Activation;

struct Block {
  int taps;
  int64_t expanded;
  int64_t outputs;
  bool squeezes;
  Activation activation;
  int stride;
};

// These are the blocks of MobileNet-V3 small.
constexpr Block kBlocks[] = {
    {3, 16, 16, true, kRelu, 2},       {3, 72, 24, false, kRelu, 2},
    {3, 88, 24, false, kRelu, 1},      {5, 96, 40, true, kHardSwish, 2},
    {5, 240, 40, true, kHardSwish, 1}, {5, 240, 40, true, kHardSwish, 1},
    {5, 120, 48, true, kHardSwish, 1}, {5, 144, 48, true, kHardSwish, 1},
    {5, 288, 96, true, kHardSwish, 2}, {5, 576, 96, true, kHardSwish, 1},
    {5, 576, 96, true, kHardSwish, 1},
};

// Returns the nearest multiple of 8 that loses no more than a tenth.
int64_t Channels(int64_t wanted) {
  const int64_t nearest = std::max<int64_t>(8, (wanted + 4) / 8 * 8);
  return 10 * nearest < 9 * wanted ? nearest + 8 : nearest;
}

Tensor SqueezeAndExcite(Net& net, const std::string& block, const Tensor& x) {
  const int64_t channels = x.shape().back();
  Tensor gate = MeanPool(net, block + "pool", x);
  gate = Dense(net, block + "squeeze", gate, Channels(channels / 4),
               {.bias = true, .activation = kRelu});
  gate = Dense(net, block + "excite", gate, channels, {.bias = true, .activation = kHardSigmoid});
  return Gate(net, block + "scale", x, gate);
}

void DefineMobileNet(const Params& p, Problem& q) {
  if (!Require(p, q, {"batch", "side", "thinning"}, 1024) || !Require(p, q, {"classes"}, 1 << 15))
    return;
  const auto thinned = [&](int64_t channels) { return Channels(channels / p["thinning"]); };
  Net net(p, q);
  Tensor x = PlanarImages(q, net.type, p["batch"], p["side"], 3);
  x = Conv(net, "stem", x, {thinned(16), 3, 2, 1}, {.batch_norm = true, .activation = kHardSwish});
  for (const Block& block : kBlocks) {
    const std::string name = "blocks." + std::to_string(&block - kBlocks) + ".";
    const Epilogue activated = {.batch_norm = true, .activation = block.activation};
    const int64_t inputs = x.shape().back(), expanded = thinned(block.expanded);
    Tensor h = expanded == inputs ? x : Dense(net, name + "expand", x, expanded, activated);
    h = Conv(net, name + "depthwise", h, {0, block.taps, block.stride, block.taps / 2}, activated);
    if (block.squeezes) h = SqueezeAndExcite(net, name, h);
    Epilogue projected = {.batch_norm = true};
    if (block.stride == 1 && thinned(block.outputs) == inputs) projected.residual = x;
    x = Dense(net, name + "project", h, thinned(block.outputs), projected);
  }
  x = Dense(net, "widen", x, 6 * x.shape().back(), {.batch_norm = true, .activation = kHardSwish});
  x = Dense(net, "fc1", MeanPool(net, "pool", x), thinned(1024),
            {.bias = true, .activation = kHardSwish});
  Dense(net, "fc2", x, p["classes"], {.bias = true});
}

KERNELGATE_OP(mobilenet_v3) {
  op.Doc("MobileNet-V3 small, with batch norm from stored statistics.");
  op.Types({kF32, kF16}).Size("batch").Size("side", "of an image", 224).Size("classes", "", 1000);
  op.Size("thinning", "divides the channels of every layer", 1);
  op.Variants({"graph", "single", "unfused"});
  op.Test("batch=1 side=35 classes=10 thinning=8 dtype=f32 variant=graph");
  op.Test("batch=1 side=9 classes=10 thinning=16 dtype=f32 variant=single,unfused");
  op.Test("batch=2 side=9 classes=10 thinning=16 dtype=f16 variant=graph");
  op.GpuTest("batch=1 dtype=f32 variant=graph").GpuTest("batch=3 dtype=f16 variant=graph");
  op.Suite("buddy", "batch=1 dtype=f32");
  op.Counted("batch=1 side=16 classes=10 thinning=16 dtype=f32");
  op.Define(DefineMobileNet);
}

}  // namespace
}  // namespace kernelgate::models
