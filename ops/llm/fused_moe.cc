#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/kernels/moe/moe.h"
#include "kernelgate/testing/op.h"
#include "kernelgate/testing/tabulate.h"

namespace kernelgate::llm {
namespace {

// With Gumbel noise, the top-k draws experts by Zipf's law. The noise is a fixed function of the
// element's number, so that benchmarks/comparisons/moe.py can give PyTorch the same routing.
double Logit(int64_t number, int64_t expert, double skew) {
  constexpr int64_t kPrime = INT32_MAX, kMultiplier = 1'583'458'089;
  const int64_t root = (number % kPrime + 1) * kMultiplier % kPrime;
  const double uniform = (static_cast<double>(root * root % kPrime) + 0.5) / kPrime;
  return -std::log(-std::log(uniform)) - skew * std::log1p(static_cast<double>(expert));
}

// Only the weights of experts that get a token are read. The first tokens reach nearly all of
// those.
double BusyExperts(int64_t tokens, int64_t experts, int64_t top_k, double skew) {
  std::set<int64_t> busy;
  std::vector<std::pair<double, int64_t>> ranked(experts);
  for (int64_t token = 0; token < std::min<int64_t>(tokens, 1024); ++token) {
    for (int64_t e = 0; e < experts; ++e) ranked[e] = {-Logit(token * experts + e, e, skew), e};
    std::ranges::partial_sort(ranked, ranked.begin() + top_k);
    for (int64_t j = 0; j < top_k; ++j) busy.insert(ranked[j].second);
  }
  return static_cast<double>(busy.size());
}

std::vector<int64_t> ChosenExperts(const Tensor& logits, int64_t token, int64_t top_k) {
  std::vector<int64_t> experts(logits.shape()[1]);
  std::iota(experts.begin(), experts.end(), 0);
  std::ranges::stable_sort(experts, [&](int64_t first, int64_t second) {
    const double a = logits(token, first).value, b = logits(token, second).value;
    return a > b || (std::isnan(a) && !std::isnan(b));
  });
  experts.resize(top_k);
  return experts;
}

// The weights are scaled as a model's are, which keeps the gate where SiLU is curved.
TensorOptions WeightsOf(int64_t inputs) {
  const double limit = 4 / std::sqrt(static_cast<double>(inputs));
  return {.range = Range{-limit, limit}};
}

void Define(const Params& p, Problem& q) {
  const DType type = p.type();
  const int64_t tokens = p["tokens"], experts = p["experts"], top_k = p["top_k"];
  const int64_t hidden = p["hidden"], intermediate = p["intermediate"];
  const double skew = p.Real("skew");
  kernels::moe::MoeArgs args = {type, tokens, experts, top_k, hidden, intermediate};
  std::sscanf(p.variant().c_str(), "tile%d", &args.tile_m);
  args.allow_wgmma = p.variant() != "no_wgmma";
  if (const LaunchStatus status = QueryWorkspace(args, args.workspace_bytes); !status.ok()) {
    return status.code == LaunchStatus::kUnsupported ? q.Unsupported(status.message)
                                                     : q.Invalid(status.message);
  }
  const Tensor x = q.In("x", type, {tokens, hidden});
  const Tensor logits = q.In("logits", kF32, {tokens, experts});
  q.Generate(logits, [=](const Index& i, double random) {
    return Logit(i[0] * experts + i[1], i[1], skew) + random / 1024;
  });
  const Tensor gate_up =
      q.In("gate_up", type, {experts, 2, intermediate, hidden}, WeightsOf(hidden));
  const Tensor down = q.In("down", type, {experts, hidden, intermediate}, WeightsOf(intermediate));
  const Tensor y = q.Out("y", type, {tokens, hidden});
  const Tensor workspace = q.Workspace(args.workspace_bytes);
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.logits = logits.device<float>();
    args.gate_up = gate_up.device();
    args.down = down.device();
    args.y = y.device();
    args.workspace = workspace.device();
    return FusedMoe(args, stream);
  });

  q.ExpectSlices(y, {1}, [=](const Slice& row) {
    const int64_t token = row[0][0];
    const std::vector<int64_t> chosen = ChosenExperts(logits, token, top_k);
    std::vector<Bounded> input(hidden), weights(top_k);
    for (int64_t c = 0; c < hidden; ++c) input[c] = x(token, c);
    for (int64_t j = 0; j < top_k; ++j)
      weights[j] = Exp(logits(token, chosen[j]) - logits(token, chosen[0]));
    const Bounded total = Sum(top_k, [&](int64_t j) { return weights[j]; });
    const std::vector<Bounded> gated = Tabulate(top_k * intermediate, [&](int64_t at) {
      const auto project = [&](int matrix) {
        return Sum(hidden, [&](int64_t c) {
          return input[c] * gate_up(chosen[at / intermediate], matrix, at % intermediate, c);
        });
      };
      const Bounded gate = project(0);
      return StoredAs(type, gate * (1.0 / (1.0 + Exp(-gate))) * project(1));
    });
    return [=](const Index& i) {
      return Sum(top_k, [&](int64_t j) {
        const Bounded result = Sum(intermediate, [&](int64_t c) {
          return gated[j * intermediate + c] * down(chosen[j], i[1], c);
        });
        return weights[j] / total * StoredAs(type, result);
      });
    };
  });
  q.Stress("ties", logits, [](const Index&, double random) { return std::round(random); });
  q.Stress("the last experts take every token", logits,
           [](const Index& i, double random) { return 40 * static_cast<double>(i[1]) + random; });
  q.SpecialValues({x, logits});

  const auto matrices = static_cast<double>(3 * hidden * intermediate);
  q.Flops(2 * static_cast<double>(tokens * top_k) * matrices);
  q.Bytes(SizeOf(type) * (BusyExperts(tokens, experts, top_k, skew) * matrices +
                          2 * static_cast<double>(tokens * hidden)));
}

KERNELGATE_OP(fused_moe) {
  op.Doc(
      "A mixture of experts: y is the sum of down(silu(gate(x)) * up(x)) over the top_k experts of "
      "each token, weighted by the softmax of their logits.");
  op.Types({kBF16, kF16}).Size("tokens").Size("experts").Size("top_k", "experts for each token");
  op.Size("hidden", "columns of x and y").Size("intermediate", "columns between the two GEMMs");
  op.Real("skew", "the exponent of Zipf's law for the experts' loads", 0);
  op.Variants({"auto", "tile64", "tile128", "no_wgmma"});

  const std::string f16 = " dtype=f16 variant=auto";
  op.Test("tokens=5 experts=4 top_k=2 hidden=72 intermediate=40");
  op.Test("tokens=0,1 experts=1 top_k=1 hidden=8 intermediate=8" + f16);
  // One expert has several rows of tiles, and others have no rows.
  op.Test(
      "tokens=150 experts=5 top_k=1 hidden=16 intermediate=24 skew=5 dtype=bf16 "
      "variant=tile64,tile128");
  // These have several columns of tiles, and more experts than a token has lanes.
  op.Test("tokens=2 experts=2 top_k=1 hidden=136 intermediate=72 dtype=f16 variant=tile128");
  op.Test("tokens=3 experts=35 top_k=5 hidden=8 intermediate=8 skew=2" + f16);
  // The sort has several blocks, and an expert has more rows than one group.
  op.Test("tokens=2100 experts=2 top_k=1 hidden=8 intermediate=8 skew=7" + f16);
  // These go round the pipeline's stages, and each block has several tiles.
  const std::string layer = " experts=24 top_k=6 hidden=1000 intermediate=904 skew=1.5";
  op.GpuTest("tokens=3 dtype=bf16 variant=auto" + layer)
      .GpuTest("tokens=700 dtype=f16 variant=tile64,tile128,no_wgmma" + layer);
  op.GpuTest("tokens=9000 experts=1024 top_k=9 hidden=264 intermediate=136 skew=1" + f16);
  // First the weights' offsets pass 2^31 elements, and then those of the experts' results.
  op.GpuTest(
      "tokens=300 experts=520 top_k=2 hidden=2048 intermediate=1024 dtype=bf16 "
      "variant=auto,no_wgmma");
  op.GpuTest(
      "tokens=67000 experts=8 top_k=8 hidden=4096 intermediate=8 dtype=bf16 variant=auto,no_wgmma");

  const std::string bf16 = " dtype=bf16 variant=auto";
  const std::string qwen3 = " experts=128 top_k=8 hidden=2048 intermediate=768" + bf16;
  const std::string mixtral = " experts=8 top_k=2 hidden=4096 intermediate=14336" + bf16;
  op.Suite("llm", "tokens=1,64" + qwen3).Suite("llm", "tokens=4096 skew=1" + qwen3);
  op.Counted(
      "tokens=96 experts=4 top_k=2 hidden=128 intermediate=64 skew=1 dtype=bf16 "
      "variant=tile64,tile128");
  for (const std::string& model : {qwen3, mixtral})
    op.Full("tokens=1,16,256,4096 skew=0,1" + model);
  op.Define(Define);
}

}  // namespace
}  // namespace kernelgate::llm
