// Makes a thread's two passes over its slice of a row: Reduce(), and then Store().
//
// The inputs are staged in a tile in shared memory, with cp.async where the device has it, which
// keeps many loads in flight without registers. The first pass moves the tile forwards, and the
// second moves it backwards from where the first ended, so a slice that fits is read only once. A
// thread reads back only what it copied itself, so the tile needs no barrier.
#ifndef KERNELGATE_KERNELS_ROWS_TILE_ITERATOR_H_
#define KERNELGATE_KERNELS_ROWS_TILE_ITERATOR_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/thread_coord.h"
#include "kernelgate/kernels/rows/values.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

template <class Op, Vectorization kVectorization>
class TileIterator {
 public:
  using T = typename Op::Element;
  using Real = typename Op::Real;
  using Row = typename Op::Row;
  using Statistics = typename Op::Statistics;
  using Coefficients = typename Op::Coefficients;
  static constexpr int kWidth = kWidthOf<T, kVectorization>;
  static constexpr int kRows = kRowsOf<T, kVectorization>;

  KERNELGATE_DEVICE TileIterator(const Plan& plan, const Op& op, const Buffers<T>& buffers,
                                 const ThreadCoord& coord, int64_t row, const Row (&rows)[kRows],
                                 char* tile)
      : plan_(plan),
        op_(op),
        buffers_(buffers),
        rows_(rows),
        start_(Locate(plan.invariant, row)),
        tile_(reinterpret_cast<Vector*>(tile) + threadIdx.x) {
    if (kReducesWithOperands && HasFixedOperands())
      fixed_ = OperandsAt(Locate(plan.reduced, coord.lane));
  }

  KERNELGATE_DEVICE void Reduce(const ThreadSlice& slice, Statistics (&statistics)[kRows]) {
    SetSlice(slice);
#pragma unroll
    for (int r = 0; r < kRows; ++r) statistics[r] = Op::Identity();
#pragma unroll 1
    for (int begin = 0; begin < slice_.steps; begin += plan_.tile_steps) {
      LoadTile(begin);
      int step = 0;
#pragma unroll 1
      for (; step + kBatch <= count_; step += kBatch) ReduceBatch<kBatch>(step, statistics);
#pragma unroll 1
      for (; step < count_; ++step) ReduceBatch<1>(step, statistics);
    }
  }

  // Loads the tile that Reduce() would have ended with.
  KERNELGATE_DEVICE void LoadLastTile(const ThreadSlice& slice) {
    SetSlice(slice);
    LoadTile(max(slice.steps - 1, 0) / plan_.tile_steps * plan_.tile_steps);
  }

  // Starts to load the first operands of the tile. They do not depend on the statistics, so their
  // latency overlaps the reduction across threads.
  KERNELGATE_DEVICE void PrefetchOperands() {
    if (!HasFixedOperands()) return LoadFirstOperands();
    if (!kReducesWithOperands) fixed_ = OperandsAt(PositionOf(0));
#pragma unroll
    for (int i = 0; i < kAhead; ++i) operands_[i] = fixed_;
  }

  // Normalizes and stores the slice. PrefetchOperands() must come first.
  KERNELGATE_DEVICE void Store(const Coefficients (&coefficients)[kRows]) {
#pragma unroll 1
    while (true) {
      device::CopyAsyncWait<0>();
      StoreTile(coefficients);
      if (begin_ == 0) return;
      LoadTile(begin_ - plan_.tile_steps);
      if (!HasFixedOperands()) LoadFirstOperands();
    }
  }

 private:
  using Vector = device::Vector<T, kWidth>;
  using Operands = typename Op::template Operands<kWidth>;
  static constexpr int kInputs = Op::kInputs;
  static constexpr bool kReducesWithOperands = kInputs > 1 && !std::is_empty_v<Operands>;
  // A batch has at most 32 samples of a row, so that it fits in registers.
  static constexpr int kBatch = (kWidth == 1 ? 8 : kWidth / kRows > 8 ? 2 : 4) / kInputs;
  static constexpr int kAhead = kVectorization == Vectorization::kScalar ? 4 : Op::kOperandsAhead;

  // Returns whether the thread stays in one column, and so loads its operands only once. That
  // matters because even a load that hits the cache waits for those before it.
  KERNELGATE_DEVICE bool HasFixedOperands() const {
    return Op::kOperandsByColumn && plan_.constant_stride && plan_.step.extent == 0;
  }

  KERNELGATE_DEVICE void SetSlice(const ThreadSlice& slice) {
    slice_ = slice;
    begin_ = 0;
    count_ = 0;
  }

  // Here and below, `step` counts from the start of the tile.
  KERNELGATE_DEVICE Position PositionOf(int step) const {
    const Position position =
        Locate(plan_.reduced, slice_.first + int64_t{begin_ + step} * plan_.threads_per_row);
    return {position.inner, start_.x + position.x, start_.y + position.y};
  }
  KERNELGATE_DEVICE Vector* Slot(int step, int input) const {
    return tile_ + (step * kInputs + input) * kThreads;
  }
  KERNELGATE_DEVICE Operands OperandsAt(const Position& position) const {
    return op_.template LoadOperands<kWidth>(rows_[0], position.inner * kWidth,
                                             buffers_.y + position.y);
  }
  KERNELGATE_DEVICE void Advance(Position& position) const {
    position = {position.inner + plan_.step.extent, position.x + plan_.step.x_stride,
                position.y + plan_.step.y_stride};
  }

  // Starts to load the tile that begins at step `begin` of the slice. Without a constant stride it
  // copies one vector at a time, which keeps the divisions out of the unrolled batches.
  KERNELGATE_DEVICE void LoadTile(int begin) {
    begin_ = begin;
    count_ = min(slice_.steps - begin, plan_.tile_steps);
    int64_t offset = PositionOf(0).x;
    const int batched = plan_.constant_stride ? count_ & -kBatch : 0;
#pragma unroll 1
    for (int step = 0; step < batched; step += kBatch) {
      CopySteps<kBatch>(step, offset);
      device::CopyAsyncCommit();
    }
#pragma unroll 1
    for (int step = batched; step < count_; ++step) {
      offset = PositionOf(step).x;
      CopySteps<1>(step, offset);
    }
    device::CopyAsyncCommit();
  }

  // Waits until a step has arrived. Each batch is one cp.async group, and the remaining steps are
  // one more.
  KERNELGATE_DEVICE void WaitForStep(int step) const {
    const int later = plan_.constant_stride ? (count_ - (step & -kBatch)) / kBatch : 0;
    if (later >= 4) return device::CopyAsyncWait<4>();
    if (later == 3) return device::CopyAsyncWait<3>();
    if (later == 2) return device::CopyAsyncWait<2>();
    if (later == 1) return device::CopyAsyncWait<1>();
    device::CopyAsyncWait<0>();
  }

  // Copies kCount steps into the tile, and advances `offset` past them.
  template <int kCount>
  KERNELGATE_DEVICE void CopySteps(int step, int64_t& offset) const {
    const T* const inputs[2] = {buffers_.x, buffers_.dy};
    if (kWidth > 1 && device::HasAsyncCopies()) {
#pragma unroll
      for (int i = 0; i < kCount; ++i, offset += plan_.step.x_stride) {
#pragma unroll
        for (int k = 0; k < kInputs; ++k) device::CopyAsync(Slot(step + i, k), inputs[k] + offset);
      }
      return;
    }
    Vector vectors[kCount * kInputs];
#pragma unroll
    for (int i = 0; i < kCount; ++i, offset += plan_.step.x_stride) {
#pragma unroll
      for (int k = 0; k < kInputs; ++k) vectors[i * kInputs + k] = Vector::Load(inputs[k] + offset);
    }
#pragma unroll
    for (int i = 0; i < kCount * kInputs; ++i) *Slot(step, i) = vectors[i];
  }

  struct Inputs {
    Vector vectors[kInputs];

    KERNELGATE_DEVICE Sample<Real> At(int i, const Operands& operands) const {
      if constexpr (kInputs == 1) {
        return {ValueAt(vectors[0], i), 0};
      } else {
        return {ValueAt(vectors[0], i), Op::ScaleGradient(ValueAt(vectors[1], i), operands, i)};
      }
    }
  };

  KERNELGATE_DEVICE Inputs InputsOf(int step) const {
    Inputs inputs;
#pragma unroll
    for (int k = 0; k < kInputs; ++k) inputs.vectors[k] = *Slot(step, k);
    return inputs;
  }

  template <int kCount>
  KERNELGATE_DEVICE void ReduceBatch(int step, Statistics (&statistics)[kRows]) const {
    constexpr int kPerVector = kWidth / kRows;
    Operands operands[kCount] = {};
    if constexpr (kReducesWithOperands) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        operands[i] = fixed_;
        if (!HasFixedOperands()) operands[i] = OperandsAt(PositionOf(step + i));
      }
    }
    WaitForStep(step);
    Inputs inputs[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) inputs[i] = InputsOf(step + i);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      Sample<Real> samples[kCount * kPerVector];
#pragma unroll
      for (int i = 0; i < kCount * kPerVector; ++i) {
        samples[i] = inputs[i / kPerVector].At(r + i % kPerVector, operands[i / kPerVector]);
      }
      statistics[r] = op_.Merge(statistics[r], Op::Reduce(rows_[r], samples));
    }
  }

  KERNELGATE_DEVICE void LoadFirstOperands() {
    if (!plan_.constant_stride) return;
    ahead_ = PositionOf(0);
#pragma unroll
    for (int i = 0; i < kAhead; ++i) LoadNextOperands(operands_[i], i < count_);
  }

  KERNELGATE_DEVICE void LoadNextOperands(Operands& operands, bool needed) {
    if (needed) operands = OperandsAt(ahead_);
    Advance(ahead_);
  }

  KERNELGATE_DEVICE void StoreVector(int step, const Coefficients (&coefficients)[kRows],
                                     const Operands& operands, T* y) const {
    const Inputs inputs = InputsOf(step);
    Real values[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i)
      values[i] = Op::Normalize(inputs.At(i, operands), coefficients[i % kRows]);
    op_.Epilogue(values, operands);
    VectorOf<T>(values).Store(y);
  }

  KERNELGATE_DEVICE void StoreTile(const Coefficients (&coefficients)[kRows]) {
    int step = 0;
    if (!plan_.constant_stride) {
#pragma unroll 1
      for (; step < count_; ++step) {
        const Position position = PositionOf(step);
        StoreVector(step, coefficients, OperandsAt(position), buffers_.y + position.y);
      }
      return;
    }
    T* y = buffers_.y + PositionOf(0).y;
#pragma unroll 1
    for (; step + kAhead <= count_; step += kAhead) {
#pragma unroll
      for (int i = 0; i < kAhead; ++i, y += plan_.step.y_stride) {
        StoreVector(step + i, coefficients, operands_[i], y);
        LoadNextOperands(operands_[i], step + i + kAhead < count_ && !HasFixedOperands());
      }
    }
#pragma unroll
    for (int i = 0; i < kAhead - 1; ++i, y += plan_.step.y_stride) {
      if (step + i < count_) StoreVector(step + i, coefficients, operands_[i], y);
    }
  }

  const Plan& plan_;
  const Op& op_;
  const Buffers<T>& buffers_;
  const Row (&rows_)[kRows];
  Position start_;
  Vector* tile_;
  ThreadSlice slice_ = {};
  // The tile holds `count_` steps of the slice, from `begin_` on.
  int begin_ = 0;
  int count_ = 0;
  Operands fixed_ = {};
  Operands operands_[kAhead] = {};
  // This is the position of the next operands to load.
  Position ahead_ = {};
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_TILE_ITERATOR_H_
