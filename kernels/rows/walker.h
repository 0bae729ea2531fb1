// One thread's two walks over its share of a row: to measure it, and to write the output.
//
// The inputs come through a window in shared memory, which keeps many loads in flight without
// registers. The second walk starts with the window that the first one left, so a share that fits
// is read once. A thread reads back only what it put there itself, and needs no barrier.
#ifndef KERNELGATE_KERNELS_ROWS_WALKER_H_
#define KERNELGATE_KERNELS_ROWS_WALKER_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/rows/op.h"
#include "kernelgate/kernels/rows/plan.h"
#include "kernelgate/kernels/rows/seat.h"
#include "kernelgate/kernels/rows/values.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::rows {

template <class Op, Packing kPacking>
class Walker {
 public:
  using T = typename Op::Element;
  using Real = typename Op::Real;
  using Row = typename Op::Row;
  using Statistics = typename Op::Statistics;
  using Scale = typename Op::Scale;
  static constexpr int kWidth = kWidthOf<T, kPacking>;
  static constexpr int kRows = kRowsOf<T, kPacking>;

  KERNELGATE_DEVICE Walker(const Plan& plan, const Op& op, const Buffers<T>& buffers,
                           const Seat& seat, int64_t row, const Row (&rows)[kRows], char* window)
      : plan_(plan),
        op_(op),
        buffers_(buffers),
        rows_(rows),
        start_(Locate(plan.kept, row)),
        window_(reinterpret_cast<Vector*>(window) + threadIdx.x) {
    if (kMeasuresWithExtras && HasFixedExtras())
      fixed_ = ExtrasAt(Locate(plan.reduced, seat.member));
  }

  KERNELGATE_DEVICE void Measure(const Share& share, Statistics (&statistics)[kRows]) {
    Take(share);
#pragma unroll
    for (int r = 0; r < kRows; ++r) statistics[r] = Op::Empty();
#pragma unroll 1
    for (int begin = 0; begin < share_.steps; begin += plan_.window) {
      Open(begin);
      int step = 0;
#pragma unroll 1
      for (; step + kBatch <= count_; step += kBatch) MeasureBatch<kBatch>(step, statistics);
#pragma unroll 1
      for (; step < count_; ++step) MeasureBatch<1>(step, statistics);
    }
  }

  // In place of Measure().
  KERNELGATE_DEVICE void SkipToEnd(const Share& share) {
    Take(share);
    Open(max(share.steps - 1, 0) / plan_.window * plan_.window);
  }

  // Starts to load the window's first extras, which need no statistics. They stay kAhead steps
  // ahead.
  KERNELGATE_DEVICE void LoadAhead() {
    if (!HasFixedExtras()) return LoadFirstExtras();
    if (!kMeasuresWithExtras) fixed_ = ExtrasAt(PlaceOf(0));
#pragma unroll
    for (int i = 0; i < kAhead; ++i) extras_[i] = fixed_;
  }

  // After LoadAhead().
  KERNELGATE_DEVICE void Write(const Scale (&scales)[kRows]) {
#pragma unroll 1
    while (true) {
      device::CopyAsyncWait<0>();
      WriteWindow(scales);
      if (begin_ == 0) return;
      Open(begin_ - plan_.window);
      if (!HasFixedExtras()) LoadFirstExtras();
    }
  }

 private:
  using Vector = device::Vector<T, kWidth>;
  using Extras = typename Op::template Extras<kWidth>;
  static constexpr int kInputs = Op::kInputs;
  static constexpr bool kMeasuresWithExtras = kInputs > 1 && !std::is_empty_v<Extras>;
  // At most 32 samples of a row at a time, which fit in registers.
  static constexpr int kBatch = (kWidth == 1 ? 8 : kWidth / kRows > 8 ? 2 : 4) / kInputs;
  static constexpr int kAhead = kPacking == Packing::kElement ? 4 : Op::kExtrasAhead;

  // Then they are loaded once. Even a load that hits the cache waits for those before it.
  KERNELGATE_DEVICE bool HasFixedExtras() const {
    return Op::kExtrasByColumn && plan_.straight && plan_.step.extent == 0;
  }

  KERNELGATE_DEVICE void Take(const Share& share) {
    share_ = share;
    begin_ = 0;
    count_ = 0;
  }

  // From here on, steps count from the start of the window.
  KERNELGATE_DEVICE Place PlaceOf(int step) const {
    const Place place = Locate(plan_.reduced, share_.first + int64_t{begin_ + step} * plan_.team);
    return {place.inner, start_.x + place.x, start_.y + place.y};
  }
  KERNELGATE_DEVICE Vector* Slot(int step, int input) const {
    return window_ + (step * kInputs + input) * kThreads;
  }
  KERNELGATE_DEVICE Extras ExtrasAt(const Place& place) const {
    return op_.template LoadExtras<kWidth>(rows_[0], place.inner * kWidth, buffers_.y + place.y);
  }
  KERNELGATE_DEVICE void Advance(Place& place) const {
    place = {place.inner + plan_.step.extent, place.x + plan_.step.x_stride,
             place.y + plan_.step.y_stride};
  }

  // Moves the window to step `begin` of the walk, and starts to fill it. A walk that is not
  // straight goes a vector at a time, which keeps its divisions out of the batches.
  KERNELGATE_DEVICE void Open(int begin) {
    begin_ = begin;
    count_ = min(share_.steps - begin, plan_.window);
    int64_t offset = PlaceOf(0).x;
    const int batched = plan_.straight ? count_ & -kBatch : 0;
#pragma unroll 1
    for (int step = 0; step < batched; step += kBatch) {
      Fill<kBatch>(step, offset);
      device::CopyAsyncCommit();
    }
#pragma unroll 1
    for (int step = batched; step < count_; ++step) {
      offset = PlaceOf(step).x;
      Fill<1>(step, offset);
    }
    device::CopyAsyncCommit();
  }

  // Each batch is a group of copies, and the steps that are left over are one more.
  KERNELGATE_DEVICE void AwaitStep(int step) const {
    const int later = plan_.straight ? (count_ - (step & -kBatch)) / kBatch : 0;
    if (later >= 4) return device::CopyAsyncWait<4>();
    if (later == 3) return device::CopyAsyncWait<3>();
    if (later == 2) return device::CopyAsyncWait<2>();
    if (later == 1) return device::CopyAsyncWait<1>();
    device::CopyAsyncWait<0>();
  }

  // Advances `offset`.
  template <int kCount>
  KERNELGATE_DEVICE void Fill(int step, int64_t& offset) const {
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

    KERNELGATE_DEVICE Sample<Real> At(int i, const Extras& extras) const {
      if constexpr (kInputs == 1) {
        return {ValueAt(vectors[0], i), 0};
      } else {
        return {ValueAt(vectors[0], i), Op::Weigh(ValueAt(vectors[1], i), extras, i)};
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
  KERNELGATE_DEVICE void MeasureBatch(int step, Statistics (&statistics)[kRows]) const {
    constexpr int kPerVector = kWidth / kRows;
    Extras extras[kCount] = {};
    if constexpr (kMeasuresWithExtras) {
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        extras[i] = fixed_;
        if (!HasFixedExtras()) extras[i] = ExtrasAt(PlaceOf(step + i));
      }
    }
    AwaitStep(step);
    Inputs inputs[kCount];
#pragma unroll
    for (int i = 0; i < kCount; ++i) inputs[i] = InputsOf(step + i);
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      Sample<Real> samples[kCount * kPerVector];
#pragma unroll
      for (int i = 0; i < kCount * kPerVector; ++i) {
        samples[i] = inputs[i / kPerVector].At(r + i % kPerVector, extras[i / kPerVector]);
      }
      statistics[r] = op_.Merge(statistics[r], Op::Measure(rows_[r], samples));
    }
  }

  KERNELGATE_DEVICE void LoadFirstExtras() {
    if (!plan_.straight) return;
    ahead_ = PlaceOf(0);
#pragma unroll
    for (int i = 0; i < kAhead; ++i) LoadNextExtras(extras_[i], i < count_);
  }

  KERNELGATE_DEVICE void LoadNextExtras(Extras& extras, bool needed) {
    if (needed) extras = ExtrasAt(ahead_);
    Advance(ahead_);
  }

  KERNELGATE_DEVICE void WriteVector(int step, const Scale (&scales)[kRows], const Extras& extras,
                                     T* y) const {
    const Inputs inputs = InputsOf(step);
    Real values[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = Op::Map(inputs.At(i, extras), scales[i % kRows]);
    op_.Combine(values, extras);
    VectorOf<T>(values).Store(y);
  }

  KERNELGATE_DEVICE void WriteWindow(const Scale (&scales)[kRows]) {
    int step = 0;
    if (!plan_.straight) {
#pragma unroll 1
      for (; step < count_; ++step) {
        const Place place = PlaceOf(step);
        WriteVector(step, scales, ExtrasAt(place), buffers_.y + place.y);
      }
      return;
    }
    T* y = buffers_.y + PlaceOf(0).y;
#pragma unroll 1
    for (; step + kAhead <= count_; step += kAhead) {
#pragma unroll
      for (int i = 0; i < kAhead; ++i, y += plan_.step.y_stride) {
        WriteVector(step + i, scales, extras_[i], y);
        LoadNextExtras(extras_[i], step + i + kAhead < count_ && !HasFixedExtras());
      }
    }
#pragma unroll
    for (int i = 0; i < kAhead - 1; ++i, y += plan_.step.y_stride) {
      if (step + i < count_) WriteVector(step + i, scales, extras_[i], y);
    }
  }

  const Plan& plan_;
  const Op& op_;
  const Buffers<T>& buffers_;
  const Row (&rows_)[kRows];
  Place start_;
  Vector* window_;
  Share share_ = {};
  // The steps that the window holds.
  int begin_ = 0;
  int count_ = 0;
  Extras fixed_ = {};
  Extras extras_[kAhead] = {};
  // Of the next extras to load.
  Place ahead_ = {};
};

}  // namespace kernelgate::kernels::rows

#endif  // KERNELGATE_KERNELS_ROWS_WALKER_H_
