#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernelgate/ops/models/support/encoder_attention.h"
#include "kernelgate/ops/models/support/norms.h"
#include "kernelgate/ops/models/support/products.h"
#include "kernelgate/ops/models/support/tokens.h"

namespace kernelgate::models {
namespace {

// Holds what a block saves for its backward pass.
struct Block {
  std::string name;
  LayerNorm norm1;
  Linear qkv;
  // This is empty if the attention is not fused.
  std::optional<SelfAttention> attention;
  Linear out;
  LayerNorm norm2;
  Linear fc1;
  Linear fc2;
};

Block AddBlock(Net& net, const std::string& name, const Tensor& x, const Heads& heads,
               int64_t hidden, bool training) {
  constexpr bool kBias = true;
  const LayerNorm norm1 = AddLayerNorm(net, name + "norm1", x);
  const Linear qkv = AddLinear(net, name + "qkv", norm1.y, 3 * heads.width(), kBias);
  std::optional<SelfAttention> attention;
  if (net.fused) attention = AddSelfAttention(net, name + "attention", qkv.y, heads, training);
  const Tensor mixed = attention ? attention->result.rows
                                 : AddUnfusedAttention(net, name + "attention", qkv.y, heads);
  const Linear out = AddLinear(net, name + "out", mixed, heads.width(), kBias, x);
  const LayerNorm norm2 = AddLayerNorm(net, name + "norm2", out.y);
  const Linear fc1 = AddLinear(net, name + "fc1", norm2.y, hidden, kBias);
  const Tensor activated = MapPairs(net, name + "gelu", Pairwise::kGelu, fc1.y, fc1.y);
  const Linear fc2 = AddLinear(net, name + "fc2", activated, heads.width(), kBias, out.y);
  return {name, norm1, qkv, attention, out, norm2, fc1, fc2};
}

Tensor AddBlockGradients(Net& net, const Block& block, Tensor dy) {
  Tensor d = AddGradients(net, block.fc2, dy);
  d = MapPairs(net, block.name + "gelu.dx", Pairwise::kGeluGradient, block.fc1.y, d);
  d = AddGradients(net, block.norm2, AddGradients(net, block.fc1, d));
  dy = MapPairs(net, block.name + "skip2.dx", Pairwise::kAdd, d, dy);
  d = AddGradients(net, *block.attention, AddGradients(net, block.out, dy));
  d = AddGradients(net, block.norm1, AddGradients(net, block.qkv, d));
  return MapPairs(net, block.name + "skip1.dx", Pairwise::kAdd, d, dy);
}

void DefineEncoder(const Params& p, Problem& q) {
  const bool training = p.Choice("step") == "training";
  if (!Require(p, q, {"batch", "heads", "blocks", "classes", "positions"}, 4096) ||
      !Require(p, q, {"tokens"}, p["positions"]) ||
      !Require(p, q, {"width", "hidden"}, 1 << 15, 8) || !Require(p, q, {"vocabulary"}, 1 << 18) ||
      !HeadsFit(p, q, p["heads"])) {
    return;
  }
  Net net(p, q);
  if (training && !net.fused) return q.Unsupported("a training step's attention is always fused");
  const int64_t batch = p["batch"], width = p["width"], rows = p["tokens"] * batch;
  const Heads heads = {p["tokens"], batch, p["heads"], width / p["heads"]};
  const Tensor ids = Ids(q, "ids", rows, p["vocabulary"]);
  Tensor x = Embed(net, "embed", ids, p["vocabulary"], width, p["positions"], batch);
  std::vector<Block> blocks;
  for (int i = 0; i < p["blocks"]; ++i) {
    const std::string name = "blocks." + std::to_string(i) + ".";
    blocks.push_back(AddBlock(net, name, x, heads, p["hidden"], training));
    x = blocks.back().fc2.y;
  }
  // Each sequence is classified by its last token.
  const int64_t last_rows = rows - batch;
  const Linear head =
      AddLinear(net, "head", net.model.View(x, {batch, width}, {}, last_rows * width), p["classes"],
                /*bias=*/true);
  if (!training) {
    Softmax(net, "softmax", head.y);
    return;
  }

  Tensor d = CrossEntropy(net, "loss", head.y, Ids(q, "labels", batch, p["classes"]));
  const Tensor last_tokens = q.In("last_tokens", kI32, {batch});
  q.Generate(last_tokens,
             [=](const Index& i, double) { return static_cast<double>(last_rows + i[0]); });
  d = Scatter(net, "last_tokens.dx", AddGradients(net, head, d), {.rows = rows, .ids = last_tokens},
              1);
  for (auto block = blocks.rbegin(); block != blocks.rend(); ++block)
    d = AddBlockGradients(net, *block, d);
  Scatter(net, "embed.dplaces", d, {.rows = p["positions"], .repeat = batch}, 0.5f);
  Scatter(net, "embed.dwords", d, {.rows = p["vocabulary"], .ids = ids}, 0.5f);
}

KERNELGATE_OP(transformer_encoder) {
  op.Doc(
      "A pre-norm transformer encoder that classifies sequences. Inference ends in a softmax; a "
      "training step in cross-entropy, and the gradient of every weight.");
  op.Types({kF16, kF32}).Choice("step", {"inference", "training"}).Size("batch").Size("tokens");
  op.Size("blocks", "", 12)
      .Size("width", "", 768)
      .Size("hidden", "of the feed-forward layers", 3072);
  op.Size("heads", "", 12)
      .Size("vocabulary", "", 50265)
      .Size("positions", "", 512)
      .Size("classes", "", 10);
  op.Variants({"graph", "single", "unfused"});
  const std::string small =
      "batch=2 tokens=8 width=16 hidden=24 heads=2 vocabulary=21 positions=9 ";
  op.Test(small + "blocks=2 dtype=f16 variant=graph")
      .Test(small + "blocks=1 dtype=f32 variant=graph");
  op.Test(small + "blocks=1 step=inference dtype=f16 variant=single,unfused");
  // This case has more than one tile of keys.
  op.Test(
      "batch=1 tokens=131 blocks=1 width=64 hidden=8 heads=1 vocabulary=5 step=inference dtype=f16 "
      "variant=graph");
  const std::string burn = "batch=2 tokens=256 dtype=f16 ";
  op.GpuTest(burn + "variant=graph")
      .GpuTest("batch=3 tokens=200 blocks=1 dtype=f32 variant=single");
  op.Suite("burn", burn + "step=inference")
      .Suite("burn", burn + "step=training variant=graph,single");
  op.Counted(small + "blocks=1 dtype=f16 step=inference");
  op.Counted(small + "blocks=1 dtype=f16 step=training variant=graph");
  op.Define(DefineEncoder);
}

}  // namespace
}  // namespace kernelgate::models
