// ShortRowKernel serves contiguous rows that fit in a block's registers. On such rows the general
// kernels spend more instructions on indexing than on data, and a small launch spends microseconds
// on their instruction cache misses. So this kernel is short and has no loop over the row.
//
// An op provides Element, and Process(fragment, y), which computes with a RowFragment.
#ifndef KERNELGATE_KERNELS_ROWS_SHORT_ROWS_H_
#define KERNELGATE_KERNELS_ROWS_SHORT_ROWS_H_

#include <cstdint>
#include <optional>

#include "kernelgate/kernels/rows/short_rows_plan.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::rows {

// Holds one thread's part of a row in registers, as up to kSteps vectors of kWidth elements.
//
// At each step, the threads of a row normally read consecutive vectors. With kManySteps, each wave
// instead takes a contiguous part of the row. A thread's vectors are then a constant distance
// apart, so they need no address arithmetic.
template <class T, int kWidth, int kSteps, bool kManySteps>
class RowFragment {
 public:
  using Vector = device::Vector<T, kWidth>;

  // A thread that is past the last row takes part in the reductions with a copy of that row.
  KERNELGATE_DEVICE RowFragment(const ShortRowsPlan& plan, const T* x) : plan_(plan) {
    uint32_t row_in_block = threadIdx.x;
    lane_ = static_cast<int>(plan.threads_per_row.DivMod(row_in_block));
    row_ = blockIdx.x * plan.rows_per_block + row_in_block;
    if constexpr (kManySteps) {
      const int wave = lane_ / kWave;
      first_ = (wave * plan.wave_steps + min(wave, plan.longer_waves)) * kWave + lane_ % kWave;
      steps_ = min(plan.wave_steps + (wave < plan.longer_waves ? 1 : 0),
                   (plan.length - first_ + kWave - 1) / kWave);
    } else {
      first_ = lane_;
      steps_ = static_cast<int>(plan.threads_per_row.Quotient(plan.length - lane_ + threads() - 1));
    }
    x += min(row_, plan.rows - 1) * plan.x_stride;
    ForEachStep([&](int step, int64_t column) { vectors_[step] = Vector::Load(x + column); });
  }

  KERNELGATE_DEVICE uint32_t row() const { return row_; }
  KERNELGATE_DEVICE int length() const { return plan_.length * kWidth; }
  // Exactly one thread of each row is its leader.
  KERNELGATE_DEVICE bool IsLeader() const { return lane_ == 0 && row_ < plan_.rows; }

  KERNELGATE_DEVICE Vector& operator[](int step) { return vectors_[step]; }

  // Calls function(step, column) for each of the thread's vectors.
  template <class Function>
  KERNELGATE_DEVICE void ForEachStep(Function function) const {
    // The planner chooses many steps only for rows that fill at least a quarter of them.
    constexpr int kSureSteps = kManySteps ? kSteps / 4 : 0;
    const int64_t stride = (kManySteps ? kWave : threads()) * kWidth;
    int64_t column = first_ * kWidth;
#pragma unroll
    for (int step = 0; step < kSteps; ++step, column += stride) {
      if (step >= kSureSteps && step >= steps_) break;
      function(step, column);
    }
  }

  // Reduces term(value) over the whole row with a commutative `merge`, and gives every thread the
  // result. All the block's threads must call it, and at most twice.
  template <class Term, class Merge>
  KERNELGATE_DEVICE float AllReduce(float identity, Term term, Merge merge) {
    const auto across_lanes = [&](float value, int lanes) {
#pragma unroll
      for (int mask = 1; mask < kWave; mask *= 2) {
        if (mask < lanes) value = merge(value, device::ShuffleXor(value, mask));
      }
      return value;
    };
    float result = identity;
    ForEachStep([&](int step, int64_t /*column*/) {
#pragma unroll
      for (int i = 0; i < kWidth; ++i) result = merge(result, term(vectors_[step][i]));
    });
    result = across_lanes(result, kManySteps ? kWave : threads());
    if (threads() <= kWave) return result;

    // Each call has an array of its own, which saves a second barrier.
    __shared__ float shared[2][kMaxShortRowThreads / kWave];
    float* of_waves = shared[reductions_++] + (threadIdx.x - lane_) / kWave;
    const int waves = threads() / kWave, lane_in_wave = lane_ % kWave;
    if (lane_in_wave == 0) of_waves[lane_ / kWave] = result;
    __syncthreads();
    return across_lanes(lane_in_wave < waves ? of_waves[lane_in_wave] : identity, kWave);
  }

  template <class Term>
  KERNELGATE_DEVICE float Sum(Term term) {
    return AllReduce(0, term, [](float a, float b) { return a + b; });
  }

  // Stores the row in y, after transform(values, step, column) has changed each vector's values.
  template <class Transform>
  KERNELGATE_DEVICE void Store(T* y, Transform transform) const {
    if (row_ >= plan_.rows) return;
    y += row_ * plan_.y_stride;
    ForEachStep([&](int step, int64_t column) {
      float values[kWidth];
#pragma unroll
      for (int i = 0; i < kWidth; ++i) values[i] = vectors_[step][i];
      transform(values, step, column);
      if constexpr (Vector::kBytes == 2) {
        // NVIDIA converts a pair to bf16 in one instruction, where Encode() takes six.
        const float pair[2] = {values[0], values[0]};
        Vector{{static_cast<uint16_t>(device::EncodeWord<T>(pair))}}.Store(y + column);
      } else {
        Vector::From(values).Store(y + column);
      }
    });
  }

 private:
  static constexpr int kWave = device::kMinWaveSize;

  KERNELGATE_DEVICE int threads() const { return static_cast<int>(plan_.threads_per_row.value()); }

  const ShortRowsPlan& plan_;
  uint32_t row_;
  int lane_;
  // The thread takes `steps_` vectors, from `first_` on.
  int first_;
  int steps_;
  int reductions_ = 0;
  Vector vectors_[kSteps];
};

template <class Op, int kWidth, int kSteps, bool kManySteps>
__global__ void __launch_bounds__(kMaxShortRowThreads)
    ShortRowKernel(const ShortRowsPlan plan, const Op op, const typename Op::Element* x,
                   typename Op::Element* y) {
  RowFragment<typename Op::Element, kWidth, kSteps, kManySteps> fragment(plan, x);
  op.Process(fragment, y);
}

// Returns nothing, and launches nothing, if the rows need the general kernels.
template <Mode kMode, class Op>
std::optional<LaunchStatus> LaunchShortRows(const Geometry& geometry, bool aligned, const Op& op,
                                            const typename Op::Element* x, typename Op::Element* y,
                                            Stream stream) {
  const std::optional<ShortRowsPlan> plan = MakeShortRowsPlan(
      {.geometry = geometry, .mode = kMode, .element_bytes = sizeof(*x), .aligned = aligned},
      CurrentLaunchTarget());
  if (!plan) return std::nullopt;
  constexpr int kWidth = device::kVectorWidth<typename Op::Element>;
  auto* kernel = plan->vectorized ? ShortRowKernel<Op, kWidth, FewSteps(kMode, true), false>
                                  : ShortRowKernel<Op, 1, FewSteps(kMode, false), false>;
  if constexpr (kMode == Mode::kNormalize) {
    if (plan->many_steps)
      kernel = plan->vectorized ? ShortRowKernel<Op, kWidth, ManySteps(true), true>
                                : ShortRowKernel<Op, 1, ManySteps(false), true>;
  }
  const auto threads = static_cast<int>(plan->rows_per_block * plan->threads_per_row.value());
  return device::Launch(kernel, {CeilDiv(plan->rows, plan->rows_per_block), threads}, stream, *plan,
                        op, x, y);
}

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_SHORT_ROWS_H_
