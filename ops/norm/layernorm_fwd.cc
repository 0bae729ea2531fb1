#include <cstdint>
#include <string>

#include "kernelgate/kernels/norm/layernorm.h"
#include "kernelgate/ops/norm/layer_and_group.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineLayerNorm(const Params& p, Problem& q) {
  const Norm norm = LayerNormOf(p);
  const int64_t stride = p["stride"] != 0 ? p["stride"] : p["n"];
  if (p["n"] == 0) return q.Invalid("n is 0, and an empty row has no mean");
  const TensorOptions rows = {.strides = {stride, 1}, .misalign = norm.misalign};
  const Tensor x = q.In("x", norm.type, norm.shape, rows);
  const Tensor gamma = norm.Weights(q, "gamma"), beta = norm.Weights(q, "beta");
  const Tensor y = q.Out("y", norm.type, norm.shape, rows);
  const SavedStatistics saved = ExpectForward(q, norm, x, gamma, beta, y, p["save"] != 0);

  kernels::LayerNormArgs args = {.type = norm.type,
                                 .m = p["m"],
                                 .n = p["n"],
                                 .x_stride = stride,
                                 .y_stride = stride,
                                 .epsilon = static_cast<float>(norm.epsilon),
                                 .reciprocal = p.variant() == "fast" ? kernels::Reciprocal::kFast
                                                                     : kernels::Reciprocal::kExact};
  args.workspace_bytes = kernels::LayerNormWorkspaceBytes(args);
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.gamma = gamma.device();
    args.beta = beta.device();
    args.y = y.device();
    args.mean = DeviceOrNull<float>(saved.mean);
    args.inverse_deviation = DeviceOrNull<float>(saved.inverse_deviation);
    args.workspace = workspace.device();
    return kernels::LayerNormForward(args, stream);
  });
}

KERNELGATE_OP(layernorm_fwd) {
  op.Doc(
      "y = (x - mean) / sqrt(variance + 1e-4) * gamma + beta, over each row. The variants "
      "compute reciprocals exactly, or with the hardware's approximation.");
  DeclareLayers(op)
      .Size("stride", "from one row to the next; 0 is packed", 0)
      .Size("misalign", kMisalignHelp, 0)
      .Size("save", "1 also writes each row's mean and inverse deviation", 0);
  op.Variants({"exact", "fast"});

  op.Test("m=9 n=1,7,64,250,1024 save=1").Test("m=0,1,300 n=40 variant=exact");
  // These rows just fit in registers, or just do not.
  op.Test("m=2 n=2056 stride=2064 save=1").Test("m=2 n=8192,8196,4099 dtype=f32 variant=exact");
  op.Test("m=3 n=515,4099,8200 dtype=bf16 variant=exact save=1");
  op.GpuTest("m=9001 n=197,1000,1370 dtype=f32,bf16 variant=exact save=1");
  op.Test("m=2 n=20000,40001 dtype=f32,f16 variant=exact");
  op.Test("m=5 n=100,1000 stride=1008,1011 dtype=f32,f16 variant=exact");
  op.Test("m=5 n=512 misalign=1 variant=exact");
  // These rows need clusters of each size, and then the workspace.
  op.GpuTest("m=3 n=65536,131072 save=1");
  op.GpuTest("m=2 n=262144,524288,1048576,524281 dtype=f16 variant=exact");
  op.GpuTest("m=600 n=256,4096 dtype=f16 variant=exact");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("m=32800 n=65536 dtype=f16 variant=exact");

  op.Perf("m=1024 n=8192,524288 dtype=f16 variant=exact");
  op.Perf("m=4096 n=4096 dtype=f32 variant=exact");
  op.Counted("m=16 n=256,8192").Counted("m=2 n=262144 dtype=f16 variant=exact");
  for (const std::string layer : kCkLayerNormShapes)
    op.Full(layer + " dtype=f16,f32 variant=exact");
  op.Full("m=1024 n=8192,16384,32768,65536,131072,262144,524288 variant=exact");
  op.Full("m=1024 n=8192,16384,32768,65536,131072,262144,524288 dtype=f16 variant=fast");
  op.Define(DefineLayerNorm);
}

}  // namespace
}  // namespace kernelgate
