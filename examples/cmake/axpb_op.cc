#include "axpb.h"
#include "kernelgate/testing/op.h"

using namespace kernelgate;

KERNELGATE_OP(axpb) {
  op.Doc("y[i] = 3 * x[i] + 0.5.").Size("n");
  op.Test("n=1,255,256,5000").Perf("n=16777216").Counted("n=4096");
  op.Define([](const Params& p, Problem& q) {
    const int64_t n = p["n"];
    const Tensor x = q.In("x", kF32, {n});
    const Tensor y = q.Out("y", kF32, {n});
    q.Launch([=](Stream stream) {
      return Axpb(3, x.device<float>(), 0.5, y.device<float>(), static_cast<int>(n), stream);
    });
    q.Expect(y, [=](const Index& i) { return 3 * x(i) + 0.5; });
  });
}
