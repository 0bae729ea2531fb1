// Tests the layers that have no op of their own, on inputs that a model's seeded weights never give
// them.

#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/tokens.h"

namespace kernelgate::models {
namespace {

void DefineHardInputs(const Params& p, Problem& q) {
  Net net(p, q);
  const Tensor x = q.In("x", net.type, {3, 72});
  q.Stress("a large mean", x, [](const Index&, double random) { return 1000 + 4 * random; });
  q.Stress("very negative", x, [](const Index&, double random) { return 4 * random - 1000; });
  AddLayerNorm(net, "layer_norm", x);
  CrossEntropy(net, "loss", x, Ids(q, "labels", 3, 72));
}

KERNELGATE_OP(hard_inputs) {
  op.Types({kF32, kF16}).Test("").Perf("");
  op.Define(DefineHardInputs);
}

}  // namespace
}  // namespace kernelgate::models
