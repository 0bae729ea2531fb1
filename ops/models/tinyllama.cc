#include <cstdint>
#include <string>

#include "kernelgate/ops/models/support/attention.h"
#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/products.h"
#include "kernelgate/ops/models/support/tokens.h"

namespace kernelgate::models {
namespace {

void DefineTinyLlama(const Params& p, Problem& q) {
  if (!Require(p, q, {"tokens", "heads", "key_heads", "blocks"}, 2048) ||
      !Require(p, q, {"width", "hidden", "vocabulary"}, 1 << 18, 8) ||
      !HeadsFit(p, q, p["key_heads"])) {
    return;
  }
  const int64_t tokens = p["tokens"], width = p["width"], hidden = p["hidden"];
  const Heads heads = {tokens, 1, p["key_heads"], p["heads"] / p["key_heads"], width / p["heads"]};
  Net net(p, q);
  const auto linear = [&](const std::string& name, const Tensor& x, int64_t features,
                          const std::optional<Tensor>& residual = {}) {
    return AddLinear(net, name, x, features, /*bias=*/false, residual).y;
  };
  const Angles angles = MakeAngles(q, heads);
  Tensor x = Embed(net, "embed", Ids(q, "ids", tokens, p["vocabulary"]), p["vocabulary"], width);
  for (int block = 0; block < p["blocks"]; ++block) {
    const std::string name = "blocks." + std::to_string(block) + ".";
    Tensor h = linear(name + "qkv", RmsNorm(net, name + "norm1", x), heads.qkv_width());
    h = Rotate(net, name + "rotate", h, heads, angles);
    h = FusedAttention(net, name + "attention", h, heads, /*causal=*/true);
    x = linear(name + "out", h, width, x);

    h = linear(name + "gate_up", RmsNorm(net, name + "norm2", x), 2 * hidden);
    const auto half = [&](int64_t first) {
      return net.model.View(h, {tokens, hidden}, h.strides(), first);
    };
    x = linear(name + "down",
               MapPairs(net, name + "swiglu", Pairwise::kSwiGlu, half(0), half(hidden)), width, x);
  }
  linear("head", RmsNorm(net, "norm", x), p["vocabulary"]);
}

KERNELGATE_OP(tinyllama) {
  op.Doc("TinyLlama 1.1B on one prompt: the logits of every token, with no cache of keys.");
  op.Types({kF32, kF16}).Size("tokens").Size("blocks", "", 22).Size("width", "", 2048);
  op.Size("hidden", "of the feed-forward layers", 5632).Size("heads", "", 32);
  op.Size("key_heads", "of keys and values", 4).Size("vocabulary", "", 32000);
  op.Variants({"graph", "single"});
  const std::string small =
      "tokens=5 blocks=2 width=32 hidden=40 heads=4 key_heads=2 vocabulary=72 ";
  op.Test(small + "variant=graph").Test(small + "dtype=f16 variant=single");
  // This case has more than one chunk of keys, and uses split-K.
  op.Test(
      "tokens=67 blocks=1 width=8 hidden=136 heads=1 key_heads=1 vocabulary=8 dtype=f32 "
      "variant=graph");
  op.Test(
      "tokens=131 blocks=1 width=8 hidden=8 heads=1 key_heads=1 vocabulary=8 dtype=f16 "
      "variant=graph");
  op.Test(
      "tokens=5 blocks=1 width=8 hidden=2056 heads=1 key_heads=1 vocabulary=8 dtype=f32 "
      "variant=graph");
  op.GpuTest("tokens=40 variant=graph").GpuTest("tokens=1,301 blocks=1 variant=graph");
  op.Suite("buddy", "tokens=40 dtype=f32").Perf("tokens=40 dtype=f16 variant=graph");
  op.Full("tokens=40 dtype=f16 variant=single");
  op.Counted(small + "variant=graph").Counted(small + "dtype=f16 variant=single");
  op.Define(DefineTinyLlama);
}

}  // namespace
}  // namespace kernelgate::models
