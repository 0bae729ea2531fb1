#include <cstdint>

#include "kernelgate/kernels/copy/copy.h"
#include "kernelgate/kernels/peers/runtime_copy.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

KERNELGATE_OP(copy_bytes) {
  op.Doc("y = x: the yardstick for ops that are bound by memory.");
  op.Size("n", "bytes").Size("misalign", "bytes by which y starts off an aligned address", 0);
  op.Peer("runtime");
  op.Test("n=100,0,1,4096,70001 misalign=0,3");
  // These offsets pass 2^32 bytes.
  op.GpuTest("n=4300000001");
  op.Perf("n=134217728").Counted("n=262144");
  op.Define([](const Params& p, Problem& q) {
    const int64_t n = p["n"];
    const Tensor x = q.In("x", kU8, {n});
    const Tensor y = q.Out("y", kU8, {n}, {.misalign = p["misalign"]});
    const auto copy = p.variant() == "runtime" ? kernels::RuntimeCopy : kernels::Copy;
    q.Launch([=](Stream stream) { return copy(y.device(), x.device(), n, stream); });
    q.Expect(y, [=](const Index& i) { return x(i); });
  });
}

}  // namespace
}  // namespace kernelgate
