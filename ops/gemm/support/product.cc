#include "kernelgate/ops/gemm/support/product.h"

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::ops {
namespace {

using kernels::CeilDiv;

Tensor Input(Problem& q, const std::string& name, DType type, const MatrixLayout& layout,
             bool small, bool shared = false) {
  TensorOptions options = layout.options();
  if (small && type == kI8) options.range = {-2, 2};
  if (shared) options.strides[0] = 0;
  return q.In(name, type, layout.shape(), options);
}

}  // namespace

Product::Product(const Params& p, Problem& q, const ProductSizes& sizes, bool small_integers)
    : sizes_(sizes),
      types_(ProductTypes::Named(p.Choice("dtype"))),
      accumulator_(types_),
      a_rows_(p.Choice("layout")[0] == 'r'),
      b_rows_(p.Choice("layout")[1] == 'r'),
      a_(Input(q, "a" + sizes.suffix, types_.a,
               {sizes.batches, sizes.m, sizes.k, a_rows_, sizes.lda, sizes.misalign},
               small_integers)),
      b_(Input(q, "b" + sizes.suffix, types_.b,
               {sizes.batches, types_.int4 ? sizes.k - sizes.k / 2 : sizes.k, sizes.n, b_rows_,
                sizes.ldb, sizes.misalign},
               small_integers && !types_.int4, sizes.batches_share_b)) {
  if (types_.int4 && b_rows_) q.Unsupported("an i4 B must be column-major");
}

void Product::AddScales(Problem& q, const ScaleBlocks& blocks) {
  if (blocks.n == 0 || blocks.k == 0) return q.Invalid("a block of scales cannot be empty");
  if (!q.ok()) return;
  blocks_ = blocks;
  const int64_t depth = CeilDiv(sizes_.k, blocks.k);
  if (blocks.m != 0)
    a_scale_ =
        Input(q, "a_scale", kF32, {sizes_.batches, CeilDiv(sizes_.m, blocks.m), depth}, false);
  b_scale_ = Input(q, "b_scale", types_.int4 ? types_.a : kF32,
                   {sizes_.batches, depth, CeilDiv(sizes_.n, blocks.n), false}, false);
}

double Product::flops() const {
  return 2.0 * static_cast<double>(sizes_.batches.value_or(1)) * static_cast<double>(sizes_.m) *
         static_cast<double>(sizes_.n) * static_cast<double>(sizes_.k);
}

Bounded Product::Int4Weight(const Index& at, int64_t k) const {
  const auto byte = static_cast<int>(InBatchOf(at, b_, k / 2, ColumnOf(at)).value) + 256;
  const int digit = (k % 2 == 0 ? byte : byte / 16) % 16;
  const double weight = digit < 8 ? digit : digit - 16;
  if (!b_scale_) return weight;
  // The product is exact in f32, so only its last rounding counts.
  return StoredAs(types_.a, weight * InBatchOf(at, *b_scale_, k / blocks_.k, ColumnOf(at)).value);
}

Bounded Product::operator()(const Index& at) const {
  const int64_t row = RowOf(at), column = ColumnOf(at);
  return accumulator_(sizes_.k, [&](int64_t k) {
    const Bounded a = InBatchOf(at, a_, row, k);
    if (types_.int4) return a * Int4Weight(at, k);
    const Bounded b = InBatchOf(at, b_, k, column);
    if (types_.round_to_f8) return StoredAs(kF8, a) * StoredAs(kF8, b);
    if (!a_scale_) return a * b;
    return a * InBatchOf(at, *a_scale_, row / blocks_.m, k / blocks_.k) *
           (b * InBatchOf(at, *b_scale_, k / blocks_.k, column / blocks_.n));
  });
}

kernels::GemmProblem Product::Describe(Pointers pointers) const {
  kernels::GemmProblem problem = {.m = sizes_.m,
                                  .n = sizes_.n,
                                  .k = sizes_.k,
                                  .batches = sizes_.batches.value_or(1),
                                  .a = AsOperand(a_, a_rows_, a_rows_, pointers),
                                  .b = AsOperand(b_, b_rows_, !b_rows_, pointers),
                                  .round_to_f8 = types_.round_to_f8};
  if (types_.int4) {
    problem.b.packing = kernels::GemmPacking::kInt4;
    problem.b.leading_dimension *= 2;
    problem.b.batch_stride *= 2;
  }
  if (a_scale_) {
    const auto scales = AsResult(*a_scale_, pointers);
    problem.a.scales = {scales.data,          blocks_.m,          blocks_.k, scales.row_stride,
                        scales.column_stride, scales.batch_stride};
  }
  if (b_scale_) {
    const auto scales = AsResult(*b_scale_, pointers);
    problem.b.scales = {scales.data,          blocks_.n,         blocks_.k,
                        scales.column_stride, scales.row_stride, scales.batch_stride};
  }
  return problem;
}

}  // namespace kernelgate::ops
