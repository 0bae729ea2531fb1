// Declares the parameters and the tests that the bnorm ops share.
#ifndef KERNELGATE_OPS_NORM_BATCH_H_
#define KERNELGATE_OPS_NORM_BATCH_H_

#include <cfloat>

#include "kernelgate/kernels/norm/batchnorm.h"
#include "kernelgate/ops/norm/reference.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

inline Op& DeclareBatch(Op& op) {
  op.Types({kF16, kF32, kBF16, kF64})
      .List("shape", "up to 6 extents")
      .List("axes", "the axes that the statistics run over; the others index the channels")
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0);

  op.Test("shape=13x7,37x40 axes=0,1");
  op.Test("shape=3x5x7x16 axes=0x1x2,0x2x3,1x3,0x1x2x3 dtype=f16,f64");
  op.Test("shape=1x1,5x520 axes=0,1 dtype=f16").Test("shape=0x8 axes=1 dtype=f16");
  op.Test("shape=6x64 axes=0,1 misalign=1 dtype=f16");
  // These channels are split across blocks.
  op.Test("shape=2x9000,2x9001 axes=1 dtype=f64").Test("shape=2500x8 axes=0 dtype=f32");
  // These channels need a cluster, then the workspace, and then a second read.
  op.GpuTest("shape=3x100000,3x700000 axes=1 dtype=f16,f64");
  op.GpuTest("shape=2003x72,32x28x28x72 axes=0 dtype=f16");
  op.GpuTest("shape=32x28x28x72,64x56x56x32 axes=0x1x2 dtype=f32");
  op.GpuTest("shape=32x5x28x28 axes=0x2x3 dtype=f16");
  return op;
}

// The parameters must have passed ReductionShapeOf().
inline Norm BatchNormOf(const Params& p) {
  const Axes channels = OtherAxes(p.List("shape"), p.List("axes"));
  return {p.type(),    p.List("shape"), channels, channels, kernels::BatchNormChannelType(p.type()),
          FLT_EPSILON, p["misalign"]};
}

}  // namespace kernelgate

#endif  // KERNELGATE_OPS_NORM_BATCH_H_
