#include "kernelgate/kernels/gemm/gemm.h"

#include <algorithm>
#include <cstdint>

#include "kernelgate/kernels/peers/cublas.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {
namespace {

using kernels::GemmLayout;
using kernels::GemmTile;

// A leading dimension of 0 means packed.
TensorOptions Matrix(bool row_major, int64_t rows, int64_t columns, int64_t leading,
                     int64_t misalign) {
  if (leading == 0) leading = std::max<int64_t>(row_major ? columns : rows, 1);
  return {.strides = row_major ? Shape{leading, 1} : Shape{1, leading}, .misalign = misalign};
}

void DefineGemm(const Params& p, Problem& q) {
  const DType type = p.type();
  const int64_t m = p["m"], n = p["n"], k = p["k"];
  const bool a_rows = p.Choice("layout")[0] == 'r', b_rows = p.Choice("layout")[1] == 'r';
  const Tensor a = q.In("a", type, {m, k}, Matrix(a_rows, m, k, p["lda"], p["misalign"]));
  const Tensor b = q.In("b", type, {k, n}, Matrix(b_rows, k, n, p["ldb"], p["misalign"]));
  const Tensor c = q.Out("c", type, {m, n}, Matrix(true, m, n, p["ldc"], p["misalign"]));

  const auto gemm = p.variant() == "cublas" ? kernels::CublasGemm : kernels::Gemm;
  const GemmTile tile = p.variant() == "small_tile"   ? GemmTile::kSmall
                        : p.variant() == "large_tile" ? GemmTile::kLarge
                                                      : GemmTile::kAuto;
  const GemmLayout layout = a_rows ? (b_rows ? GemmLayout::kRR : GemmLayout::kRC)
                                   : (b_rows ? GemmLayout::kCR : GemmLayout::kCC);
  q.Launch([=](Stream stream) {
    return gemm({.type = type,
                 .layout = layout,
                 .m = m,
                 .n = n,
                 .k = k,
                 .a = a.device(),
                 .lda = a.strides()[a_rows ? 0 : 1],
                 .b = b.device(),
                 .ldb = b.strides()[b_rows ? 0 : 1],
                 .c = c.device(),
                 .ldc = c.strides()[0],
                 .tile = tile},
                stream);
  });

  q.Expect(c, [=](const Index& i) -> Bounded {
    const Bounded sum = Sum(k, [&](int64_t j) { return a(i[0], j) * b(j, i[1]); });
    return type == kI8 ? static_cast<int8_t>(static_cast<int64_t>(sum.value)) : sum;
  });
  if (IsFloat(type)) q.Exact();
  q.Flops(2.0 * static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k));
}

KERNELGATE_OP(gemm) {
  op.Doc("C = A B. Floats accumulate in f32; i8 accumulates in i32, and C keeps the low 8 bits.");
  op.Types({kF32, kF16, kBF16, kI8})
      .Choice("layout", {"rr", "rc", "cr", "cc"}, "whether A and B are row- or column-major")
      .Size("m", "rows of A and C")
      .Size("n", "columns of B and C")
      .Size("k", "length of each sum")
      .Size("lda", "leading dimension of A; 0 is packed", 0)
      .Size("ldb", "leading dimension of B; 0 is packed", 0)
      .Size("ldc", "leading dimension of C; 0 is packed", 0)
      .Size("misalign", "elements by which each matrix starts off an aligned address", 0);
  op.Variants({"auto", "small_tile", "large_tile"}).Peer("cublas");

  op.Test("m=17 n=33 k=65").Test("m=1 n=1 k=1 variant=auto");
  op.Test("m=0,3 n=0,5 k=0,7 layout=rr variant=auto");
  // Several ragged tiles each way, and more steps of K than the pipeline has stages.
  op.Test("m=144 n=272 k=48 variant=small_tile,large_tile");
  op.Test("m=128 n=128 k=528 layout=rc,cr variant=small_tile,large_tile");
  op.Test("m=1100 n=72 k=8 dtype=f16 layout=rc variant=small_tile");
  // Aligned rows that end inside a vector; odd rows; and aligned strides from an odd address.
  op.Test("m=37 n=43 k=403 lda=416 ldb=416 ldc=48 variant=small_tile,large_tile");
  op.Test("m=67 n=71 k=79 lda=83 ldb=89 ldc=97 variant=auto");
  op.Test("m=32 n=32 k=32 misalign=1 variant=auto");
  op.GpuTest("m=1000 n=1031 k=1021 variant=auto layout=rr");
  op.GpuTest("m=3840 n=4096 k=4096 dtype=f16 variant=auto");
  // Past 2^31 elements and 2^32 bytes: C, and then A.
  op.GpuTest("m=65600 n=32784 k=16 dtype=f16 layout=rc variant=auto");
  op.GpuTest("m=65600 n=16 k=32784 dtype=f16 layout=rr,cc variant=auto");

  op.Perf("m=3840 n=4096 k=4096 dtype=f16 variant=auto");
  op.Perf("m=3840 n=4096 k=4096 dtype=bf16,i8 layout=rc variant=auto");
  op.Perf("m=1920 n=2048 k=2048 dtype=f32,f16 layout=rc variant=auto");
  op.Perf("m=960 n=1024 k=1024 dtype=f16 layout=rc variant=auto");
  op.Counted("m=256 n=256 k=512 layout=rc variant=large_tile");
  op.Counted("m=256 n=256 k=192 dtype=f16 variant=auto");
  op.Define(DefineGemm);
}

}  // namespace
}  // namespace kernelgate
