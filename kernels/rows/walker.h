// One thread's two walks over its share of a row: to measure it, and to write the output.
//
// x comes through a window in shared memory, which keeps many loads in flight without registers.
// The second walk starts with the window that the first one left, so a share that fits is read
// once. A thread reads back only what it put there itself, and needs no barrier.

#ifndef KERNELGATE_KERNELS_ROWS_WALKER_H_
#define KERNELGATE_KERNELS_ROWS_WALKER_H_

#include <cstdint>

#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/cache_hints.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

static_assert(kPacketBytes == device::kVectorBytes);

struct Offsets {
  int64_t x;
  int64_t y;
};

// Of position `index`. Without kManyAxes, the rank must be at most 1.
template <bool kManyAxes>
KERNELGATE_DEVICE Offsets Locate(const Axes& axes, int64_t index) {
  if (!kManyAxes || axes.rank <= 1) {
    return {index * axes.axes[0].x_stride, index * axes.axes[0].y_stride};
  }
  Offsets offsets = {0, 0};
#pragma unroll 1
  for (int i = 0; i < axes.rank; ++i) {
    const Axis& axis = axes.axes[i];
    const int64_t outer = i + 1 < axes.rank ? static_cast<uint64_t>(index) / axis.extent : 0;
    offsets.x += (index - outer * axis.extent) * axis.x_stride;
    offsets.y += (index - outer * axis.extent) * axis.y_stride;
    index = outer;
  }
  return offsets;
}

// With kHints, all but the windows that will be read again are marked to leave the cache first.
template <class Op, Packing kPacking, bool kHints>
class Walker {
 public:
  using T = typename Op::Element;
  using Statistics = typename Op::Statistics;
  using Scale = typename Op::Scale;
  static constexpr int kWidth = kPacking == Packing::kElement ? 1 : device::kVectorWidth<T>;
  // The rows that a packet has elements of.
  static constexpr int kRows = kPacking == Packing::kAcrossRows ? kWidth : 1;

  // The thread has `steps` packets of `row`: every plan.team'th, starting at `first`.
  KERNELGATE_DEVICE Walker(const Plan& plan, const Op& op, const T* x, T* y, int64_t row,
                           int64_t first, int steps, char* window)
      : plan_(plan),
        op_(op),
        first_(first),
        steps_(steps),
        window_(reinterpret_cast<Packet*>(window) + threadIdx.x) {
    const Offsets start = Locate<Op::kManyAxes>(plan.geometry.kept, row);
    x_ = x + start.x;
    y_ = y + start.y;
  }

  KERNELGATE_DEVICE void Measure(Statistics (&statistics)[kRows]) {
#pragma unroll 1
    for (int begin = 0; begin < steps_; begin += plan_.window) {
      Open(begin, /*read_again=*/begin + plan_.window < steps_);
      int step = 0;
#pragma unroll 1
      for (; step + kBatch <= count_; step += kBatch) {
        AwaitBatch(step);
        MeasureBatch<kBatch>(step, statistics);
      }
      device::AwaitCopies<0>();
#pragma unroll 1
      for (; step < count_; ++step) MeasureBatch<1>(step, statistics);
    }
  }

  // In place of Measure(), where another launch did that.
  KERNELGATE_DEVICE void SkipToEnd() { Open(max(steps_ - 1, 0) / plan_.window * plan_.window); }

  // Starts to load the window's first extras, which need no statistics. They stay kAhead steps
  // ahead.
  KERNELGATE_DEVICE void LoadAhead() {
    if (ManyAxes()) return;
    ahead_column_ = Index(0) * kWidth;
    ahead_y_ = y_ + Index(0) * RowAxis().y_stride;
#pragma unroll
    for (int i = 0; i < kAhead; ++i) LoadNextExtras(extras_[i], i < count_);
  }

  // After LoadAhead().
  KERNELGATE_DEVICE void Write(const Scale (&scales)[kRows]) {
#pragma unroll 1
    while (true) {
      device::AwaitCopies<0>();
      WriteWindow(scales);
      if (begin_ == 0) return;
      Open(begin_ - plan_.window);
      LoadAhead();
    }
  }

 private:
  using Packet = device::Packet<T, kWidth>;
  using Extras = typename Op::template Extras<kWidth>;
  static constexpr int kBatch = kPacking == Packing::kElement ? 8 : 4;
  static constexpr int kAhead = kPacking == Packing::kElement ? 4 : Op::kExtrasAhead;

  // Rows with several axes go one packet at a time, which keeps their divisions out of the batches.
  KERNELGATE_DEVICE bool ManyAxes() const {
    return Op::kManyAxes && plan_.geometry.reduced.rank > 1;
  }

  // From here on, steps count from the start of the window.
  KERNELGATE_DEVICE int64_t Index(int step) const {
    return first_ + int64_t{begin_ + step} * plan_.team;
  }
  KERNELGATE_DEVICE Packet* Slot(int step) const { return window_ + step * kThreads; }

  // For a row with one axis.
  KERNELGATE_DEVICE Axis RowAxis() const {
    constexpr bool kDense = kPacking == Packing::kAlongRow || !Op::kManyAxes;
    return kDense ? Axis{0, kWidth, kWidth} : plan_.geometry.reduced.axes[0];
  }

  // Moves the window to step `begin` of the walk, and starts to fill it.
  KERNELGATE_DEVICE void Open(int begin, bool read_again = false) {
    read_again_ = read_again;
    begin_ = begin;
    count_ = min(steps_ - begin, plan_.window);
    const T* x = x_ + Index(0) * RowAxis().x_stride;
    const int64_t stride = plan_.team * RowAxis().x_stride;
    const int batched = ManyAxes() ? 0 : count_ & -kBatch;
#pragma unroll 1
    for (int step = 0; step < batched; step += kBatch) {
      Fill<kBatch>(step, x, stride);
      device::CommitCopies();
    }
#pragma unroll 1
    for (int step = batched; step < count_; ++step) {
      if (ManyAxes()) x = x_ + Locate<true>(plan_.geometry.reduced, Index(step)).x;
      Fill<1>(step, x, stride);
    }
    device::CommitCopies();
  }

  // Each batch is a group of copies, and the steps that are left over are one more.
  KERNELGATE_DEVICE void AwaitBatch(int step) const {
    const int later = ManyAxes() ? 0 : (count_ - step) / kBatch;
    if (later >= 4) return device::AwaitCopies<4>();
    if (later == 3) return device::AwaitCopies<3>();
    if (later == 2) return device::AwaitCopies<2>();
    if (later == 1) return device::AwaitCopies<1>();
    device::AwaitCopies<0>();
  }

  // Advances `x`.
  template <int kCount>
  KERNELGATE_DEVICE void Fill(int step, const T*& x, int64_t stride) const {
    if (kWidth > 1 && device::HasAsyncCopies()) {
#pragma unroll
      for (int i = 0; i < kCount; ++i, x += stride) {
        if constexpr (kHints) {
          device::CopyAsyncWithHint(Slot(step + i), x, read_again_);
        } else {
          device::CopyAsync(Slot(step + i), x);
        }
      }
      return;
    }
    Packet packets[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i, x += stride) packets[i] = Packet::Load(x);
#pragma unroll
    for (int i = 0; i < kCount; ++i) *Slot(step + i) = packets[i];
  }

  template <int kCount>
  KERNELGATE_DEVICE void MeasureBatch(int step, Statistics (&statistics)[kRows]) const {
    constexpr int kPerPacket = kWidth / kRows;
    Packet packets[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) packets[i] = *Slot(step + i);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      float values[kCount * kPerPacket];
#pragma unroll
      for (int i = 0; i < kCount * kPerPacket; ++i) {
        values[i] = packets[i / kPerPacket][r + i % kPerPacket];
      }
      statistics[r] = op_.Merge(statistics[r], Op::Measure(values));
    }
  }

  KERNELGATE_DEVICE void LoadNextExtras(Extras& extras, bool needed) {
    if (needed) extras = op_.template LoadExtras<kWidth>(ahead_column_, ahead_y_);
    ahead_column_ += plan_.team * kWidth;
    ahead_y_ += plan_.team * RowAxis().y_stride;
  }

  KERNELGATE_DEVICE void WritePacket(int step, const Scale (&scales)[kRows], const Extras& extras,
                                     T* y) const {
    const Packet x = *Slot(step);
    float values[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = Op::Normalize(x[i], scales[i % kRows]);
    op_.Combine(values, extras);
    if constexpr (kHints) {
      device::StoreStreaming<T>(Packet::From(values), y);
    } else {
      Packet::From(values).Store(y);
    }
  }

  KERNELGATE_DEVICE void WriteWindow(const Scale (&scales)[kRows]) {
    int step = 0;
    if (ManyAxes()) {
#pragma unroll 1
      for (; step < count_; ++step) {
        T* y = y_ + Locate<true>(plan_.geometry.reduced, Index(step)).y;
        WritePacket(step, scales, op_.template LoadExtras<kWidth>(Index(step) * kWidth, y), y);
      }
      return;
    }
    T* y = y_ + Index(0) * RowAxis().y_stride;
    const int64_t stride = plan_.team * RowAxis().y_stride;
#pragma unroll 1
    for (; step + kAhead <= count_; step += kAhead) {
#pragma unroll
      for (int i = 0; i < kAhead; ++i, y += stride) {
        WritePacket(step + i, scales, extras_[i], y);
        LoadNextExtras(extras_[i], step + i + kAhead < count_);
      }
    }
#pragma unroll
    for (int i = 0; i < kAhead - 1; ++i, y += stride) {
      if (step + i < count_) WritePacket(step + i, scales, extras_[i], y);
    }
  }

  const Plan& plan_;
  const Op& op_;
  const T* x_;
  T* y_;
  int64_t first_;
  int steps_;
  Packet* window_;
  // The steps that the window holds.
  int begin_ = 0;
  int count_ = 0;
  bool read_again_ = false;
  Extras extras_[kAhead] = {};
  // The place of the next extras to load.
  int64_t ahead_column_ = 0;
  const T* ahead_y_ = nullptr;
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_WALKER_H_
