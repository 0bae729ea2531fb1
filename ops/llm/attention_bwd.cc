#include <cmath>
#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/ops/llm/support/backward.h"

namespace kernelgate::llm {
namespace {

// The true logarithms would take as long as the whole reference. Those of the inputs' scores are
// about 1 more than the logarithm of their count.
void ChooseLogSums(Problem& q, const Attention& a, const Tensor& log_sums) {
  q.Generate(log_sums, [a](const Index& i, double random) {
    return std::log(static_cast<double>(a.VisibleKeys(i[2]).count)) + 1 + random / 2;
  });
  constexpr double kMaxStressedMultiplications = 1 << 27;
  if (a.Multiplications() > kMaxStressedMultiplications) return;
  q.Stress("huge scores", a.q, [](const Index&, double random) { return 100 * random; });
  q.Stress("huge scores", log_sums,
           [a](const Index& i, double) { return a.WeightsOf(i[0], i[2], i[1]).LogSum().value; });
}

void Define(const Params& p, Problem& q) {
  if (p["head_size"] > kernels::attention::kMaxBackwardHeadBytes / SizeOf(p.type())) {
    return q.Unsupported("head_size must be at most 128, or 64 in f32");
  }
  const std::optional<Attention> a = DeclareAttention(p, q);
  if (!a) return;
  const AttentionGradients gradients = {
      *a, q.In("y", p.type(), a->q.shape(), {.range = Range{-0.5, 0.5}}),
      q.In("log_sums", kF32, a->ShapeOfLogSums()), q.In("dy", p.type(), a->q.shape())};
  const Tensor dq = q.Out("dq", p.type(), a->q.shape()), dk = q.Out("dk", p.type(), a->k.shape()),
               dv = q.Out("dv", p.type(), a->v.shape());
  if (!q.ok()) return;
  ChooseLogSums(q, *a, gradients.log_sums);
  gradients.DefineLaunch(q, [=] {
    return AttentionGradients::Outputs{OnDevice<void>(dq), OnDevice<void>(dk), OnDevice<void>(dv)};
  });
  const auto expect = [&](const Tensor& output, Part part) {
    q.ExpectSlices(output, {3}, [=](const Slice& slice) {
      // The test sizes its sample by what the last slice reads, and a causal mask hides the last
      // key from nearly every query. So that slice also reads as much as the first key's.
      const Index at = slice[0];
      const Shape& shape = output.shape();
      const bool last = at[0] + 1 == shape[0] && at[1] + 1 == shape[1] && at[2] + 1 == shape[2];
      if (last && part != kQueries) gradients.Reference(part, Index::Origin(at.rank()));
      return gradients.Reference(part, at);
    });
  };
  expect(dq, kQueries);
  expect(dk, kKeys);
  expect(dv, kValues);
  // A masked pair has a factor of zero, which does not hide a NaN from the rest of its sequence.
  if (!a->causal) q.SpecialValues({a->q, a->k});
}

KERNELGATE_OP(attention_bwd) {
  op.Doc(
      "The gradients of attention_fwd, from its y and log_sums. With p = exp(q k^T / "
      "sqrt(head_size) - log_sums) and ds = p (dy v^T - rowsum(dy y)) / sqrt(head_size), they are "
      "dq = ds k, dk = ds^T q and dv = p^T dy.");
  DeclareSequences(op);

  const std::string one = "batch=1 heads=1 key_heads=1 variant=auto ";
  op.Test("batch=2 heads=4 key_heads=2 head_size=8 tokens=5 mask=causal");
  op.Test(one + "head_size=8 tokens=0,2 keys=0,3 dtype=f16 mask=none");
  // These have several tiles and steps, and the largest heads.
  op.Test(one + "head_size=64 tokens=35 keys=3 dtype=f32 mask=none");
  op.Test(one + "head_size=72,128 tokens=3 keys=67 dtype=bf16 mask=causal");
  op.Test(one + "head_size=8 tokens=70 keys=66 dtype=f16 mask=causal");
  op.Test(one + "head_size=8 tokens=100 window=1,40 dtype=bf16 mask=causal");
  op.Test(
      "batch=5 heads=2 key_heads=1 head_size=8 tokens=33x0x1x12x3 keys=5x4x9x34x0 dtype=f16 "
      "variant=auto");
  // In this, a tile of keys takes several heads of queries, and the last split has fewer.
  op.Test(
      "batch=1 heads=7 key_heads=1 head_size=8 tokens=1 keys=200 dtype=f16 mask=none variant=auto");
  const std::string sizes = "head_size=64,128 dtype=f16,bf16 variant=auto ";
  const std::string odd = "head_size=40,104 dtype=bf16 variant=auto ";
  op.GpuTest(sizes + "batch=3 heads=12 key_heads=4 tokens=777");
  op.GpuTest(odd + "batch=7 heads=6 key_heads=2 tokens=513x0x1x128x300 keys=513x9x700x50x0x384");
  op.GpuTest(odd + "batch=2 heads=8 key_heads=8 tokens=1500x901 window=100,512 mask=causal");
  op.GpuTest(
      "batch=2 heads=4 key_heads=1 head_size=64 tokens=700x333 mask=causal variant=no_wgmma,fma");
  // In these, a tile of keys takes several heads of queries. The second's offsets pass 2^31.
  op.GpuTest(odd + "batch=5 heads=14 key_heads=2 tokens=1100");
  op.GpuTest(
      "batch=4100 heads=32 key_heads=1 head_size=128 tokens=128 dtype=f16 mask=causal "
      "variant=auto");

  AddLlmSuite(op);
  op.Counted(
      "batch=1 heads=2 key_heads=1 head_size=128 tokens=64 dtype=bf16 mask=none variant=auto");
  op.Counted(
      "batch=2 heads=1 key_heads=1 head_size=64 tokens=160x40 window=64 dtype=f16 mask=causal "
      "variant=auto");
  op.Full(
      "batch=2 heads=16 key_heads=4,16 head_size=64,128 tokens=512,2048,16384 dtype=bf16,f16 "
      "variant=auto");
  op.Define(Define);
}

}  // namespace
}  // namespace kernelgate::llm
