#include <string>

#include "kernelgate/ops/conv/support/conv_case.h"

namespace kernelgate::ops {
namespace {

void AddBurn(Op& op) {
  for (const char* layer : {
           "c=16 input=512x512 k=16 filter=3",
           "c=3 input=227x227,231x231 k=96 filter=11 stride=4",
           "c=3 input=227x227 k=64 filter=7 stride=2",
           "c=64 input=224x224 k=64 filter=7 stride=2",
           "c=96 input=24x24 k=256 filter=5",
           "c=256 input=12x12 k=512 filter=3",
           "c=3 input=224x224 k=64 filter=3",
           "c=64 input=112x112 k=128 filter=3",
           "c=64 input=56x56 k=64 filter=3",
           "c=128 input=28x28 k=128 filter=3",
           "c=256 input=14x14 k=256 filter=3",
           "c=512 input=7x7 k=512 filter=3",
           "c=96 input=224x224 k=64 filter=1",
           "c=16 input=16x128x128 k=16 filter=3",
       }) {
    op.Suite("burn", std::string("dtype=f16 n=16 variant=repacked ") + layer);
  }
}

KERNELGATE_OP(conv_nchw) {
  op.Doc("y = conv(x, w) + bias, with the channels of each before its 1 to 3 spatial axes.");
  DeclareConvParameters(op, {"f16", "f32", "bf16"}, {"nchw"});
  op.Size("bias", "0 leaves it out", 1).Variants({"repacked", "direct"});

  op.Test("n=2 k=9 c=8 input=7x5 filter=3x2 stride=2x1 pad=1x0 pad_more=0x1");
  op.Test("dtype=f16 n=2 k=9 c=3 input=13x23 filter=2x5 pad=0x2 bias=0,1 variant=repacked");
  op.Test("dtype=f16 n=1 k=8 c=16 input=4x3x5 filter=2x3x2 dilation=2x1x3 pad=1");
  op.Test("dtype=f16 n=0,2 k=3 c=0,8 input=2,4 filter=3 variant=repacked");
  // A 1 x 1 filter on large images is a batched GEMM, unless it has a stride or padding.
  op.Test("dtype=f16,bf16 n=2 k=3 c=8,13 input=16x33 filter=1 variant=repacked");
  op.Test("dtype=f16 n=1 k=67 c=1 input=2x8x32 filter=1 bias=0,1 variant=repacked");
  op.Test("dtype=f16 n=1 k=2 c=8 input=1024 filter=1 stride=1,2 pad=0,4 variant=repacked");
  op.GpuTest("dtype=f16 n=5 k=3,136 c=3,66,640 input=56x57 filter=1 variant=repacked");
  op.GpuTest("n=5 k=136 c=128 input=23x19 filter=3 stride=2 pad=1");
  op.GpuTest("dtype=f16 n=16 k=96 c=3 input=127x127 filter=11 stride=4");

  AddBurn(op);
  op.Suite("buddy", "dtype=f32 n=1 k=64 c=64 input=58x58 filter=3 bias=0");
  op.Counted("dtype=f16 n=1 k=32 c=16 input=10x10 filter=3");
  op.Counted("dtype=f16 n=2 k=3 c=32 input=32x32 filter=1 variant=repacked");
  op.Define([](const Params& p, Problem& q) { DefineConvForward(p, q, {.bias = p["bias"] != 0}); });
}

}  // namespace
}  // namespace kernelgate::ops
