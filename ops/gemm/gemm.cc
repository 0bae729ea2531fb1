#include "kernelgate/ops/gemm/support/gemm_case.h"

namespace kernelgate::ops {
namespace {

KERNELGATE_OP(gemm) {
  op.Doc(
      "C = A B. Floats are summed in f32, and i8 in i32, of which an i8 C keeps the low 8 bits.");
  DeclareGemm(op, {"f16", "f32", "bf16", "i8", "i8_i8_i32"}, {})
      .Test("m=0,3 n=0,5 k=0,7 layout=rr")
      .Test("m=17 n=33 k=65")
      // These have aligned rows that end inside a vector, and more rows than one raster group.
      .Test("m=37 n=43 k=203 lda=208 ldb=208 ldc=48")
      .Test("m=2100 n=72 k=8 dtype=f16 layout=rc")
      .GpuTest("m=3840 n=4096 k=4096 dtype=f16")
      // Hopper packs these unaligned operands although they are small.
      .GpuTest("m=1,49 n=3,857 k=769 dtype=f16,bf16")
      // First C and then A passes 2^31 elements and 2^32 bytes.
      .GpuTest("m=65600 n=32784 k=16 dtype=f16 layout=rc")
      .GpuTest("m=65600 n=16 k=32784 dtype=f16 layout=rr,cc")
      .Perf("m=3840 n=4096 k=4096 dtype=f16")
      .Perf("m=3840 n=4096 k=4096 dtype=bf16,i8 layout=rc")
      .Perf("m=1920 n=2048 k=2048 dtype=f32,f16 layout=rc")
      .Perf("m=960 n=1024 k=1024 dtype=f16 layout=rc")
      .Suite("buddy", "m=40 n=4096 k=4096 dtype=f32 layout=rr")
      .Counted("m=256 n=256 k=192 dtype=f16")
      .Full("dtype=f32,f16,bf16,i8", CkGemmShapes())
      .Full("dtype=f32,f16 layout=rr", CkOnnxShapes())
      // These are not in CK's suite, and serve the comparison with cuBLAS.
      .Full("dtype=i8_i8_i32 layout=rc", CkGemmShapes())
      .Full("dtype=f16,bf16", CkOnnxShapes());
  // These have several partial tiles each way, and more k-tiles than a pipeline has stages.
  op.Test("m=144 n=272 k=48 dtype=f16,bf16,i8 variant=tile64x64,tile128x128");
  op.Test("m=37 n=43 k=203 lda=208 ldb=208 ldc=48 dtype=f16 layout=rc variant=tile128x128");
  op.Test("m=128 n=128 k=528 dtype=f16,i8 layout=rc,cr variant=tile128x128");
  op.GpuTest("m=1100 n=2200 k=1000 lda=1104 ldb=2208 dtype=f16");
  op.GpuTest("m=1100 n=2200 k=1008 dtype=bf16,i8 layout=rc");
  op.GpuTest("m=37 n=43 k=203 lda=208 ldb=208 ldc=48 dtype=f16");
  op.Counted("m=256 n=256 k=256 dtype=f32,f16,bf16,i8 layout=rc variant=tile128x128");
  // This times the mainloop that other NVIDIA chips run.
  op.Perf("m=3840 n=4096 k=4096 dtype=f16 layout=rc variant=no_wgmma");
  op.Peer("cublas");
  op.Define([](const Params& p, Problem& q) { GemmCase(p, q, {}).RunPlain(); });
}

}  // namespace
}  // namespace kernelgate::ops
