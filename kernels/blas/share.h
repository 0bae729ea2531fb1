// How threads reach vectors and matrices: 16 bytes at a time where they can, else by elements.
#ifndef KERNELGATE_KERNELS_BLAS_SHARE_H_
#define KERNELGATE_KERNELS_BLAS_SHARE_H_

#include <cstdint>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::blas {

// A block of any kernel here is groups of lanes that can shuffle on every device.
inline constexpr int kLanes = device::kMinWaveSize;
inline constexpr int kGroups = 8;
inline constexpr int kThreads = kLanes * kGroups;

KERNELGATE_DEVICE int Lane() { return static_cast<int>(threadIdx.x % kLanes); }
KERNELGATE_DEVICE int Group() { return static_cast<int>(threadIdx.x / kLanes); }

template <class T>
struct Strided {
  T* first;
  int64_t step;

  KERNELGATE_DEVICE T& operator[](int64_t i) const { return first[i * step]; }
  KERNELGATE_DEVICE Strided From(int64_t i) const { return {first + i * step, step}; }
  KERNELGATE_DEVICE bool IsPacked() const {
    return step == 1 && reinterpret_cast<uintptr_t>(first) % device::kVectorBytes == 0;
  }
};

// From a vector's lowest address to its element 0.
inline int64_t OffsetOfFirst(int64_t n, int64_t increment) {
  return increment < 0 && n > 0 ? (1 - n) * increment : 0;
}

template <class T, class Pointer>
Strided<T> Elements(VectorAt<Pointer> vector, int64_t n) {
  return {static_cast<T*>(vector.data) + OffsetOfFirst(n, vector.increment), vector.increment};
}

// Walking both backwards pairs the same elements as walking both forwards, which is faster.
template <class Call>
Call Forwards(Call call) {
  if (call.x.increment < 0 && call.y.increment < 0) {
    call.x.increment = -call.x.increment;
    call.y.increment = -call.y.increment;
  }
  return call;
}

template <class T>
struct Columns {
  T* data;
  int64_t leading_dimension;

  KERNELGATE_DEVICE Strided<T> Down(int64_t row, int64_t column) const {
    return {data + column * leading_dimension + row, 1};
  }
  KERNELGATE_DEVICE bool ArePacked() const {
    return Down(0, 0).IsPacked() && leading_dimension % device::kVectorWidth<T> == 0;
  }
};

// One thread's part of kSpan elements that kSharers neighbouring threads hold. With kPacked they
// are all there, and lie packed. Without, only the first `count` are, and the others read as zero.
template <class T, int kRuns, int kSharers, bool kPacked>
struct Share {
  static constexpr int kWidth = device::kVectorWidth<T>;
  static constexpr int kValues = kRuns * kWidth;
  static constexpr int kSpan = kValues * kSharers;

  T values[kValues];

  // Either way, neighbouring threads access neighbouring memory.
  static KERNELGATE_DEVICE int Position(int i) {
    const int thread = static_cast<int>(threadIdx.x % kSharers);
    return kPacked ? (i / kWidth * kSharers + thread) * kWidth + i % kWidth : i * kSharers + thread;
  }

  template <class Source>
  static KERNELGATE_DEVICE Share Load(Strided<Source> from, [[maybe_unused]] int count) {
    if constexpr (kPacked) {
      Share share;
#pragma unroll
      for (int i = 0; i < kValues; i += kWidth) {
        const auto run = device::BitCast<Run>(Words::Load(from.first + Position(i)));
#pragma unroll
        for (int j = 0; j < kWidth; ++j) share.values[i + j] = run.values[j];
      }
      return share;
    } else {
      return Gather(from, 0, count);
    }
  }

  // The elements from `begin` to before `end`, from any memory. The others are zero.
  template <class Source>
  static KERNELGATE_DEVICE Share Gather(Strided<Source> from, int begin, int end) {
    Share share = {};
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
      if (Position(i) >= begin && Position(i) < end) share.values[i] = from[Position(i)];
    }
    return share;
  }

  KERNELGATE_DEVICE void Store(Strided<T> to, [[maybe_unused]] int count) const {
    if constexpr (kPacked) {
#pragma unroll
      for (int i = 0; i < kValues; i += kWidth) {
        Run run;
#pragma unroll
        for (int j = 0; j < kWidth; ++j) run.values[j] = values[i + j];
        device::BitCast<Words>(run).Store(to.first + Position(i));
      }
    } else {
#pragma unroll
      for (int i = 0; i < kValues; ++i) {
        if (Position(i) < count) to[Position(i)] = values[i];
      }
    }
  }

 private:
  using Words = device::Vector<float>;
  struct Run {
    T values[kWidth];
  };
};

// What a group holds of one column of a matrix: 512 bytes.
template <class T, bool kPacked>
using Piece = Share<T, 1, kLanes, kPacked>;
template <class T>
inline constexpr int kPieceRows = kLanes * device::kVectorWidth<T>;

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_SHARE_H_
