#include <cstdint>

#include "kernelgate/kernels/select/select.h"
#include "kernelgate/ops/reduce/axes.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineIndexSelect(const Params& p, Problem& q) {
  Shape shape = p.List("shape");
  const int64_t axis = p["axis"], picks = p["picks"];
  if (axis >= std::ssize(shape)) return q.Invalid("axis must be one of shape's");
  const int64_t extent = shape[axis];
  if (extent == 0 || extent > INT32_MAX) return q.Invalid("that axis must be 1 to 2^31 - 1 long");
  const int64_t outer = CountOf({shape.begin(), shape.begin() + axis});
  const int64_t inner = CountOf({shape.begin() + axis + 1, shape.end()});
  const Tensor x = q.In("x", p.type(), shape, {.misalign = p["misalign"]});
  const auto last = static_cast<double>(extent - 1);
  const Tensor indices = q.In("indices", kI32, {picks}, {.range = {{0, last}}});
  shape[axis] = picks;
  const Tensor y = q.Out("y", p.type(), shape);
  q.Launch([=](Stream stream) {
    return kernels::IndexSelect(
        {x.type(), outer, extent, inner, picks, x.device(), indices.device<int32_t>(), y.device()},
        stream);
  });
  q.Expect(y, [=](Index i) -> Bounded {
    i[axis] = static_cast<int64_t>(indices(i[axis]).value);
    return i[axis] >= 0 && i[axis] < extent ? x(i) : 0;
  });
  q.SpecialValues();
  q.Stress("indices outside the axis", indices, [=](const Index& i, double index) {
    return i[0] % 3 == 0 ? -1 - index : i[0] % 3 == 1 ? last + 1 : index;
  });
  q.Bytes(2 * static_cast<double>(CountOf(shape)) * SizeOf(p.type()));
}

KERNELGATE_OP(index_select) {
  op.Doc("Picks positions along one axis. An index outside the axis gives zeros; a bool is a u8.");
  op.Types({kU8, kF16, kF32})
      .List("shape", "of x")
      .Size("axis", "the one to pick along")
      .Size("picks", "how many indices; they may repeat")
      .Size("misalign", "elements by which x starts off an aligned address", 0);

  op.Test("shape=5x7x16 axis=0,1,2 picks=9");
  op.Test("shape=3x5x96 axis=1 picks=0,1,40 misalign=0,1 dtype=f32");
  // These offsets pass 2^31 elements and 2^32 bytes.
  op.GpuTest("shape=2x135000x8192 axis=1 picks=300 dtype=f16");

  op.Perf("shape=262144x1024 axis=0 picks=32768 dtype=f16");
  op.Suite("burn", "dtype=u8 shape=32x32x32 axis=0 picks=8", Cache::kHot);
  op.Suite("burn", "dtype=u8 shape=64x128x256 axis=1 picks=16", Cache::kHot);
  op.Suite("burn", "dtype=u8 shape=128x256x512 axis=2 picks=32");
  op.Counted("shape=16x32x64 axis=1,2 picks=16 dtype=u8");
  op.Define(DefineIndexSelect);
}

}  // namespace
}  // namespace kernelgate
