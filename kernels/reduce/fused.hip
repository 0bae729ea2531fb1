#include <cmath>
#include <cstdint>
#include <limits>

#include "kernelgate/kernels/reduce/fused.h"
#include "kernelgate/kernels/reduce/ops.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels {
namespace {

template <class T>
struct FusedSumOp : reduce::SumOp<T> {
  using typename reduce::SumOp<T>::Context;

  float shift;
  float scale;

  KERNELGATE_DEVICE void Add(float& sum, const rows::Sample<float>& sample, Context /*none*/,
                             uint32_t /*index*/) const {
    sum += sample.x + shift;
  }
  KERNELGATE_DEVICE void Save(int64_t row, float sum) const {
    rows::StoreValue(scale * tanhf(sum), this->y + row);
  }
};

// The function increases with u = x + shift, so its minimum is found as the maximum of -u, and it
// is evaluated only there.
template <class T>
struct FusedArgminOp : reduce::IndexedExtremeOp<T> {
  using typename reduce::IndexedExtremeOp<T>::Context;
  using typename reduce::IndexedExtremeOp<T>::Statistics;

  // Every u that is negative or NaN gets this key.
  static constexpr float kNoLogarithm = std::numeric_limits<float>::denorm_min();

  float shift;
  float scale;

  KERNELGATE_DEVICE void Add(Statistics& best, const rows::Sample<float>& sample, Context /*none*/,
                             uint32_t at) const {
    const float key = fminf(-sample.x - shift, kNoLogarithm);
    const bool wins = key > best.key;
    best = {wins ? key : best.key, wins ? at : best.index};
  }
  // tanh(log(u)) is 1 - 2 / (u^2 + 1).
  KERNELGATE_DEVICE void Save(int64_t row, const Statistics& best) const {
    const float y = fmaf(-2 * scale, device::FastReciprocal(fmaf(best.key, best.key, 1)), scale);
    rows::StoreValue(best.key > 0 ? NAN : y, this->y + row);
    this->index[row] = static_cast<int32_t>(best.index);
  }
};

template <class T>
LaunchStatus FusedReduceOf(const ReduceArgs& args, float shift, float scale, Stream stream) {
  auto* y = static_cast<T*>(args.y);
  if (args.reduction == Reduction::kSum) {
    return reduce::Launch(args, FusedSumOp<T>{{{}, y, 1}, shift, scale}, stream);
  }
  if (!(scale > 0))
    return LaunchStatus::Unsupported("reduce: a fused minimum's scale must be positive");
  return reduce::Launch(args, FusedArgminOp<T>{{{}, y, args.index, {}}, shift, scale}, stream);
}

}  // namespace

LaunchStatus FusedReduce(const ReduceArgs& args, float shift, float scale, Stream stream) {
  if (const LaunchStatus status = rows::CheckReductionShape(args.shape); !status.ok())
    return status;
  if (args.reduction != (args.index == nullptr ? Reduction::kSum : Reduction::kMin)) {
    return LaunchStatus::Unsupported("reduce: only a sum, or a minimum with its index, is fused");
  }
  if (args.type == kF32) return FusedReduceOf<float>(args, shift, scale, stream);
  if (args.type == kF16) return FusedReduceOf<device::Half>(args, shift, scale, stream);
  return LaunchStatus::Unsupported("reduce: the element type of a fused one must be f32 or f16");
}

}  // namespace kernelgate::kernels
