#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "kernelgate/ops/llm/support/angles.h"
#include "kernelgate/ops/models/support/attention.h"
#include "kernelgate/ops/models/support/products.h"
#include "kernelgate/ops/models/support/tokens.h"

namespace kernelgate::models {
namespace {

std::string Word(const std::string& name, int64_t value) {
  return " " + name + "=" + std::to_string(value);
}

// Returns the inputs of rope that all blocks share.
std::map<std::string, Tensor> RopeTables(Problem& q, int64_t tokens, int64_t head_size) {
  const Tensor positions = q.In("positions", kI32, {tokens});
  q.Generate(positions, [](const Index& i, double) { return static_cast<double>(i[0]); });
  const auto [cosines, sines] = llm::DeclareAngles(q, tokens, head_size);
  return {{"positions", positions}, {"cosines", cosines}, {"sines", sines}};
}

void DefineTinyLlama(const Params& p, Problem& q) {
  if (!Require(p, q, {"tokens", "heads", "key_heads", "blocks"}, 2048) ||
      !Require(p, q, {"width"}, 8192, 8) || !Require(p, q, {"hidden", "vocabulary"}, 1 << 18, 8) ||
      !HeadsFit(p, q, p["key_heads"])) {
    return;
  }
  const int64_t tokens = p["tokens"], width = p["width"], hidden = p["hidden"];
  const int64_t heads = p["heads"], key_heads = p["key_heads"], size = width / heads;
  // A row of qkv has the heads of the queries, then those of the keys, then those of the values.
  const int64_t rotated_heads = heads + key_heads, qkv_width = (rotated_heads + key_heads) * size;
  Net net(p, q);
  const std::string dtype = "dtype=" + std::string(NameOf(net.type));
  const std::string rows = dtype + " output=same" + Word("m", tokens);
  const auto linear = [&](const std::string& name, const Tensor& x, int64_t features,
                          const std::optional<Tensor>& residual = {}) {
    return AddLinear(net, name, x, features, /*bias=*/false, residual).y;
  };
  const auto norm = [&](const std::string& name, const Tensor& x) {
    const Tensor gamma = net.Factors(q, (name + ".gamma").c_str(), width);
    return net.model.Add(name, "rmsnorm", rows + Word("n", width),
                         {{"x", x}, {"gamma", gamma}})["y"];
  };
  const auto rotate = [&, tables = RopeTables(q, tokens, size)](const std::string& name,
                                                                const Tensor& qkv) {
    std::map<std::string, Tensor> inputs = tables;
    inputs.emplace("x", net.model.View(qkv, {tokens, rotated_heads, size}, {qkv_width, size, 1}));
    return net.model.Add(name, "rope",
                         dtype + " layout=halves" + Word("tokens", tokens) +
                             Word("context", tokens) + Word("heads", rotated_heads) +
                             Word("head_size", size) + Word("stride", qkv_width),
                         inputs)["y"];
  };
  const auto some_heads = [&](const Tensor& x, int64_t first, int64_t count) {
    return net.model.View(x, {1, tokens, count, size}, {0, x.strides()[0], size, 1}, first * size);
  };

  Tensor x = Embed(net, "embed", Ids(q, "ids", tokens, p["vocabulary"]), p["vocabulary"], width);
  for (int block = 0; block < p["blocks"]; ++block) {
    const std::string name = "blocks." + std::to_string(block) + ".";
    const Tensor qkv = linear(name + "qkv", norm(name + "norm1", x), qkv_width);
    const Tensor qk = rotate(name + "rotate", qkv);
    if (!q.ok()) return;
    const llm::Attention attention =
        AttentionOf(some_heads(qk, 0, heads), some_heads(qk, heads, key_heads),
                    some_heads(qkv, rotated_heads, key_heads), /*causal=*/true);
    x = linear(name + "out", AddAttention(net, name + "attention", attention).rows, width, x);

    Tensor h = linear(name + "gate_up", norm(name + "norm2", x), 2 * hidden);
    h = net.model.Add(name + "swiglu", "silu_mul", rows + Word("n", hidden), {{"x", h}})["y"];
    x = linear(name + "down", h, width, x);
  }
  linear("head", norm("norm", x), p["vocabulary"]);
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
  // This case has more than one tile of keys, and uses split-K.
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
