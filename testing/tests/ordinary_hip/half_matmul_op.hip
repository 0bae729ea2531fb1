#include "half_matmul.hip"
#include "kernelgate/testing/op.h"

using namespace kernelgate;

KERNELGATE_OP(half_matmul) {
  op.Size("m").Size("n").Size("k").Test("m=1,35 n=16,21 k=7,50");
  op.Perf("m=1024 n=1024 k=1024").Counted("m=32 n=48 k=64");
  op.Define([](const Params& p, Problem& q) {
    const int m = p["m"], n = p["n"], k = p["k"];  // NOLINT(bugprone-narrowing-conversions)
    const Tensor a = q.In("a", kF16, {m, k}), b = q.In("b", kF16, {k, n});
    const Tensor c = q.Out("c", kF16, {m, n});
    q.Launch([=](hipStream_t stream) {
      matmul(a.device<half>(), b.device<half>(), c.device<half>(), m, n, k, stream);
    });
    q.Expect(c,
             [=](Index i) { return Sum(k, [&](int64_t j) { return a(i[0], j) * b(j, i[1]); }); });
    q.Exact();
  });
}
