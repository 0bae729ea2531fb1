// Tests the layers that have no op of their own, on inputs that a model's seeded weights never give
// them.

#include "kernelgate/ops/models/support/attention.h"
#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/tokens.h"

namespace kernelgate::models {
namespace {

void DefineHardInputs(const Params& p, Problem& q) {
  Net net(p, q);
  const Tensor x = q.In("x", net.type, {3, 72});
  q.Stress("a large mean", x, [](const Index&, double random) { return 1000 + 4 * random; });
  q.Stress("very negative", x, [](const Index&, double random) { return 4 * random - 1000; });
  RmsNorm(net, "rms_norm", x);
  AddLayerNorm(net, "layer_norm", x);
  CrossEntropy(net, "loss", x, Ids(q, "labels", 3, 72));

  const Heads heads = {
      .tokens = 70, .sequences = 1, .key_heads = 1, .queries_per_key = 1, .size = 16};
  const Tensor qkv = q.In("qkv", net.type, {heads.tokens, heads.qkv_width()});
  q.Stress("huge scores", qkv, [](const Index&, double random) { return 24 * random; });
  FusedAttention(net, "attention", qkv, heads, /*causal=*/false);
  FusedAttention(net, "causal_attention", qkv, heads, /*causal=*/true);
}

KERNELGATE_OP(hard_inputs) {
  op.Types({kF32, kF16}).Test("").Perf("");
  op.Define(DefineHardInputs);
}

}  // namespace
}  // namespace kernelgate::models
