// An op that calls a function of the op that it depends on, and not its namesake in another.

#include "kernelgate/testing/op.h"
#include "settings.h"

using namespace kernelgate;

void Scale(const float* x, float* y, int n, void* stream);

int Columns() { return 50; }

KERNELGATE_OP(dependent) {
  op.Test("").Perf("");
  op.Define([](const Params&, Problem& q) {
    rows = 4;
    const Tensor x = q.In("x", kF32, {200}), y = q.Out("y", kF32, {200});
    q.Launch(
        [=](Stream stream) { Scale(x.device<float>(), y.device<float>(), Elements(), stream); });
    q.Expect(y, [=](Index i) { return 3 * x(i); });
  });
}
