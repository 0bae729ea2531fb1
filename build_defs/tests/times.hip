// Two ops list this file, each with its own NAME and FACTOR.

#include "kernelgate/testing/op.h"
#include "upstream.h"

using namespace kernelgate;

// The extra step expands the macro that gives the name.
#define NAMED_OP(name) KERNELGATE_OP(name)

NAMED_OP(NAME) {
  op.Test("").Perf("");
  op.Define([](const Params&, Problem& q) {
    const Tensor x = q.In("x", kF32, {200}), y = q.Out("y", kF32, {200});
    q.Launch([=](hipStream_t stream) { Scale(x.device<float>(), y.device<float>(), 200, stream); });
    q.Expect(y, [=](Index i) { return FACTOR * x(i); });
  });
}
