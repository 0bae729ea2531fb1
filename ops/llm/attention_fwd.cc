#include <optional>
#include <string>

#include "kernelgate/ops/llm/support/forward.h"

namespace kernelgate::llm {
namespace {

void Define(const Params& p, Problem& q) {
  std::optional<Attention> attention = DeclareAttention(p, q);
  if (!attention) return;
  const Tensor y = q.Out("y", p.type(), attention->q.shape());
  std::optional<Tensor> log_sums;
  if (p["log_sums"] != 0) log_sums = q.Out("log_sums", kF32, attention->ShapeOfLogSums());
  if (!q.ok()) return;
  DefineForward(q, *attention, y, log_sums);
  q.Stress("huge scores", attention->q, [](const Index&, double random) { return 100 * random; });
  // A masked value meets a weight of zero, which does not hide a NaN from the rest of its sequence.
  q.SpecialValues({attention->q, attention->k, attention->causal ? attention->k : attention->v});
}

KERNELGATE_OP(attention_fwd) {
  op.Doc(
      "y = softmax(q k^T / sqrt(head_size)) v, on tensors of [sequence][token][head][channel]. "
      "Sequences of different lengths lie end to end. A query that sees no key gives zeros.");
  DeclareSequences(op).Size("log_sums", "1 also writes what attention_bwd needs", 0);

  const std::string one = "batch=1 heads=1 key_heads=1 ";
  op.Test("batch=2 heads=4 key_heads=2 head_size=8 tokens=9");
  op.Test("batch=0,1 heads=1 key_heads=1 head_size=8 tokens=2 keys=0 dtype=f16 variant=auto");
  // These have several tiles of keys for each size of slab, and partial slabs.
  op.Test(one + "head_size=64 tokens=35 keys=140 dtype=f16 variant=auto");
  op.Test(one + "head_size=72,128 tokens=5 keys=70 mask=causal variant=auto");
  op.Test(one + "head_size=136,256 tokens=5 keys=37 dtype=bf16 mask=none variant=auto,fma");
  op.Test(one + "head_size=16 tokens=170 window=1,40 dtype=bf16 mask=causal variant=auto");
  op.Test(
      "batch=5 heads=2 key_heads=1 head_size=16 tokens=33x0x1x40x3 keys=35x4x9x7x0 dtype=f16 "
      "variant=auto");
  // This has enough tiles for the schedule to pair them.
  op.Test(
      "batch=3 heads=5 key_heads=5 head_size=8 tokens=33 keys=2 dtype=f16 mask=causal "
      "variant=auto");
  op.Test(
      "batch=2 heads=2 key_heads=1 head_size=8 tokens=35,9x4 keys=7 log_sums=1 dtype=f16 "
      "mask=causal variant=auto");
  const std::string sizes = "head_size=40,64,128,192,256 dtype=f16,bf16 variant=auto ";
  op.GpuTest(sizes + "batch=3 heads=12 key_heads=4 tokens=777");
  op.GpuTest(sizes + "batch=7 heads=6 key_heads=2 tokens=513x0x1x128x300 keys=513x9x700x50x0x384");
  op.GpuTest(sizes + "batch=2 heads=8 key_heads=8 tokens=1500x901 window=100,512 mask=causal");
  op.GpuTest(sizes +
             "batch=2 heads=4 key_heads=2 tokens=333,500x77 keys=300 log_sums=1 mask=causal");
  op.GpuTest("batch=2 heads=4 key_heads=1 head_size=64,128 tokens=700x333 variant=no_wgmma,fma");
  // These have paired tiles, and with heads of 64 the kernel for large problems.
  op.GpuTest(sizes + "batch=9 heads=15 key_heads=5 tokens=1100");
  op.GpuTest("batch=5 heads=32 key_heads=4 head_size=64 tokens=2500x0x1900 dtype=f16 variant=auto");
  // The second case's offsets pass 2^31 elements.
  op.GpuTest("batch=1 heads=5 key_heads=5 head_size=128 tokens=16384 dtype=bf16 variant=auto");
  op.GpuTest(
      "batch=1030 heads=32 key_heads=1 head_size=128 tokens=512 dtype=f16 mask=causal "
      "variant=auto");

  AddLlmSuite(op);
  op.Suite(
      "llm",
      "batch=1 heads=16 key_heads=8 head_size=256 tokens=4096 dtype=bf16 mask=causal variant=auto");
  op.Counted("batch=1 heads=2 key_heads=1 head_size=128 tokens=128 dtype=bf16 variant=auto");
  op.Counted(
      "batch=2 heads=1 key_heads=1 head_size=64 tokens=256x40 window=64 dtype=f16 mask=causal "
      "variant=auto");
  op.Full(
      "batch=2 heads=16 key_heads=4,16 head_size=64,128,256 tokens=512,2048,16384 dtype=bf16,f16 "
      "variant=auto");
  op.Define(Define);
}

}  // namespace
}  // namespace kernelgate::llm
