// A copy that is right for n=1, wrong for n=2, and cannot be run for any other n.

#include "kernelgate/runtime/device.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(copy) {
  op.Size("n").Test("n=1,2,3,1000000000000");
  op.Define([](const Params& p, Problem& q) {
    if (p["n"] == 3) return q.Invalid("3 makes no sense");
    const Tensor x = q.In("x", kF32, {p["n"]}), y = q.Out("y", kF32, {p["n"]});
    q.Launch([=](Stream stream) {
      runtime::CopyOnDevice(y.device(), x.device(), 4, stream).IgnoreError();
    });
    q.Expect(y, [=](const Index& i) { return x(i); });
  });
}

}  // namespace
}  // namespace kernelgate
