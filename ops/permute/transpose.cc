#include <cstdint>

#include "kernelgate/kernels/permute/permute.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

void DefineTranspose(const Params& p, Problem& q) {
  const Shape& shape = p.List("shape");
  if (shape.size() != 5) return q.Invalid("shape must be NxCxDxHxW");
  const TensorOptions options = {.misalign = p["misalign"]};
  const Tensor x = q.In("x", p.type(), shape, options);
  const Tensor y =
      q.Out("y", p.type(), {shape[0], shape[2], shape[3], shape[4], shape[1]}, options);
  q.Expect(y, [=](const Index& i) { return x(i[0], i[4], i[1], i[2], i[3]); });
  q.SpecialValues();
  if (!q.ok()) return;

  kernels::PermuteArgs args = {.type = p.type(), .rank = 5};
  constexpr int kAxisInY[] = {0, 4, 1, 2, 3};
  for (int axis = 0; axis < args.rank; ++axis) {
    args.extents[axis] = shape[axis];
    args.x_strides[axis] = x.strides()[axis];
    args.y_strides[axis] = y.strides()[kAxisInY[axis]];
  }
  q.Launch([=](Stream stream) mutable {
    args.x = x.device();
    args.y = y.device();
    return kernels::Permute(args, stream);
  });
}

KERNELGATE_OP(transpose) {
  op.Doc("Copies NCDHW to NDHWC, bit for bit.");
  op.Types({kF32, kF16, kBF16, kI8})
      .List("shape", "NxCxDxHxW")
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0);

  op.Test("shape=1x1x1x1x1,2x8x3x4x40,3x3x2x8x16,2x16x3x5x7,2x67x1x3x11,1x144x2x4x18,2x0x2x2x2");
  op.Test("shape=2x16x2x4x8 misalign=1");

  op.Perf("shape=4x8x8x512x512 dtype=f32,f16");
  op.Counted("shape=2x8x4x32x32 dtype=f32,f16");
  op.Define(DefineTranspose);
}

}  // namespace
}  // namespace kernelgate
