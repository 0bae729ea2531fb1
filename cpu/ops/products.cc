// Matrix products, and a feed-forward layer.

#include <algorithm>

#include "kernelgate/cpu/ops/problem.h"

namespace kernelgate::cpu {
namespace {

// Threads split at multiples of these, so that few of their tiles are ragged.
constexpr int64_t kColumnGrain = 64;
constexpr int64_t kRowGrain = 8;

void DefineProducts(int64_t batch, const Params& p, Problem& q) {
  const int64_t m = p["m"], n = p["n"], k = p["k"];
  const float* a = q.In({batch, m, k});
  const float* b = q.In({batch, k, n});
  float* c = q.Out({batch, m, n});
  q.run = [=](Engine& engine) {
    const auto matmul = engine.kernels().matmul;
    if (batch == 1 && n >= m) {
      return engine.Split(n, kColumnGrain, [=](Share cols) {
        matmul({m, cols.count, k, a, k, b + cols.first, n, c + cols.first, n}, cols.scratch);
      });
    }
    engine.Split(batch * m, kRowGrain, [=](Share rows) {
      for (int64_t row = rows.first, end = row + rows.count; row < end;) {
        const int64_t count = std::min(end - row, m - row % m);
        matmul({count, n, k, a + row * k, k, b + row / m * k * n, n, c + row * n, n}, rows.scratch);
        row += count;
      }
    });
  };
  q.expect = [=](int64_t offset) {
    const int64_t matrix = offset / (m * n), i = offset / n % m, j = offset % n;
    return Sum(k, [=](int64_t l) {
      return Bounded(a[(matrix * m + i) * k + l]) * b[(matrix * k + l) * n + j];
    });
  };
  q.terms = k;
  q.flops = 2.0 * batch * m * n * k;
  q.exact = true;
}

void RunLayer(Engine& engine, const Linear& layer, const float* x, float* y) {
  engine.Split(layer.outputs, kLine, [&](Share share) {
    engine.kernels().linear({share.count, layer.inputs, layer.weights + share.first * layer.inputs,
                             layer.bias + share.first, layer.relu},
                            x, y + share.first);
  });
}

// Defines y = w2 relu(w1 x + b1) + b2, for a batch of one.
void DefineFfn(const Params& p, Problem& q) {
  const int64_t in = p["in"], hidden = p["hidden"], out = p["out"];
  const float* x = q.In({in});
  const Linear first = {hidden, in, q.In({hidden, in}), q.In({hidden}), /*relu=*/true};
  const Linear second = {out, hidden, q.In({out, hidden}), q.In({out}), /*relu=*/false};
  float* between = q.Temporary({hidden});
  float* y = q.Out({out});
  q.run = [=](Engine& engine) {
    RunLayer(engine, first, x, between);
    RunLayer(engine, second, between, y);
  };
  const auto neuron = [](const Linear& layer, const auto& input, int64_t i) {
    const float* weights = layer.weights + i * layer.inputs;
    return Sum(layer.inputs, [&](int64_t j) { return Bounded(weights[j]) * input[j]; }) +
           layer.bias[i];
  };
  std::vector<Bounded> activations(hidden);
  for (int64_t i = 0; i < hidden; ++i) activations[i] = Max(neuron(first, x, i), 0);
  q.expect = [=](int64_t i) { return neuron(second, activations, i); };
  q.terms = hidden;
  q.flops = 2.0 * hidden * (in + out);
  q.exact = true;
}

// OpenBLAS can run an op that needs no kernel but matmul.
void DeclareOpenBlasPeers(Op& op) {
  op.Peer("openblas").Peer("openblas_split").Peer("openblas_threaded");
}

}  // namespace

KERNELGATE_OP(gemm) {
  op.Size("m").Size("n").Size("k");
  // These cover every height of a tile, either side of each width, and more than one block.
  op.Test("m=1,2,3,4,5,6,7,8,19 n=35 k=5").Test("m=9 n=1,7,8,9,16,17,32,65,129 k=1,3");
  op.Test("m=9 n=531 k=259").Test("m=2 n=3 k=256,1030");
  DeclareOpenBlasPeers(op);
  Define(op, "m=40 n=4096 k=4096", [](const Params& p, Problem& q) { DefineProducts(1, p, q); });
}

KERNELGATE_OP(batched_gemm) {
  op.Size("batch").Size("m").Size("n").Size("k");
  op.Test("batch=1,2,7 m=1,13 n=33 k=9").Test("batch=3 m=8 n=16 k=257");
  DeclareOpenBlasPeers(op);
  Define(op, "batch=128 m=256 n=256 k=256",
         [](const Params& p, Problem& q) { DefineProducts(p["batch"], p, q); });
}

KERNELGATE_OP(ffn) {
  constexpr char kTimed[] = "in=256 hidden=64 out=64";
  op.Size("in").Size("hidden").Size("out").Test("in=1,67 hidden=3,50 out=1,35").Test(kTimed);
  Define(op, kTimed, DefineFfn);
}

}  // namespace kernelgate::cpu
