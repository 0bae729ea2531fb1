#include "kernelgate/ops/models/support/vision.h"

namespace kernelgate::models {
namespace {

void DefineLeNet(const Params& p, Problem& q) {
  if (!Require(p, q, {"batch"}, 1 << 15)) return;
  Net net(p, q);
  const Epilogue relu = {.bias = true, .activation = Activation::kRelu};
  Tensor x = PlanarImages(q, net.type, p["batch"], 28, 1);
  x = MaxPool(net, "pool1", Conv(net, "conv1", x, {.count = 6, .taps = 5}, relu));
  x = MaxPool(net, "pool2", Conv(net, "conv2", x, {.count = 16, .taps = 5}, relu));
  x = Dense(net, "fc1", net.model.View(x, {p["batch"], 256}), 120, relu);
  x = Dense(net, "fc2", x, 84, relu);
  Dense(net, "fc3", x, 10, {.bias = true});
}

KERNELGATE_OP(lenet) {
  op.Doc(
      "LeNet on 28 x 28 images: two convolutions with ReLU and pooling, and three linear layers.");
  op.Types({kF32, kF16}).Size("batch").Variants({"graph", "single", "unfused"});
  op.Test("batch=1 dtype=f32").Test("batch=2 dtype=f16 variant=graph");
  op.GpuTest("batch=67 variant=graph");
  op.Suite("buddy", "batch=1 dtype=f32");
  op.Counted("batch=1 dtype=f32");
  op.Define(DefineLeNet);
}

}  // namespace
}  // namespace kernelgate::models
