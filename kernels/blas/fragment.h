// These types let threads access vectors and matrices 16 bytes at a time where the memory allows
// it, and otherwise one element at a time.
#ifndef KERNELGATE_KERNELS_BLAS_FRAGMENT_H_
#define KERNELGATE_KERNELS_BLAS_FRAGMENT_H_

#include <cstdint>

#include "kernelgate/kernels/blas/calls.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::blas {

// Every kernel here has blocks of kWarps warps. A warp means 32 lanes, which can shuffle on every
// device, so a wavefront of 64 counts as two.
inline constexpr int kLanes = device::kMinWaveSize;
inline constexpr int kWarps = 8;
inline constexpr int kThreads = kLanes * kWarps;

KERNELGATE_DEVICE int Lane() { return static_cast<int>(threadIdx.x % kLanes); }
KERNELGATE_DEVICE int Warp() { return static_cast<int>(threadIdx.x / kLanes); }

template <class T>
struct Strided {
  T* first;
  int64_t step;

  KERNELGATE_DEVICE T& operator[](int64_t i) const { return first[i * step]; }
  KERNELGATE_DEVICE Strided From(int64_t i) const { return {first + i * step, step}; }
  KERNELGATE_DEVICE bool IsVectorizable() const {
    return step == 1 && reinterpret_cast<uintptr_t>(first) % device::kVectorBytes == 0;
  }
};

// Returns the offset from a vector's lowest address to its element 0.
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
struct ColumnMajor {
  T* data;
  int64_t leading_dimension;

  KERNELGATE_DEVICE Strided<T> ColumnAt(int64_t row, int64_t column) const {
    return {data + column * leading_dimension + row, 1};
  }
  KERNELGATE_DEVICE bool IsVectorizable() const {
    return ColumnAt(0, 0).IsVectorizable() && leading_dimension % device::kVectorWidth<T> == 0;
  }
};

// A fragment is one thread's part of kSpan elements that kOwners neighbouring threads hold. With
// kVectorized, all the elements exist and are contiguous and aligned. Without it, only the first
// `count` exist, and the others read as zero.
template <class T, int kVectors, int kOwners, bool kVectorized>
struct Fragment {
  static constexpr int kWidth = device::kVectorWidth<T>;
  static constexpr int kValues = kVectors * kWidth;
  static constexpr int kSpan = kValues * kOwners;

  T values[kValues];

  // Either way, neighbouring threads access neighbouring memory.
  static KERNELGATE_DEVICE int Position(int i) {
    const int thread = static_cast<int>(threadIdx.x % kOwners);
    return kVectorized ? (i / kWidth * kOwners + thread) * kWidth + i % kWidth
                       : i * kOwners + thread;
  }

  template <class Source>
  static KERNELGATE_DEVICE Fragment Load(Strided<Source> from, [[maybe_unused]] int count) {
    if constexpr (kVectorized) {
      Fragment fragment;
#pragma unroll
      for (int i = 0; i < kValues; i += kWidth) {
        const auto unpacked = device::BitCast<Unpacked>(Words::Load(from.first + Position(i)));
#pragma unroll
        for (int j = 0; j < kWidth; ++j) fragment.values[i + j] = unpacked.values[j];
      }
      return fragment;
    } else {
      return Gather(from, 0, count);
    }
  }

  // Loads the elements from `begin` to before `end` with any stride, and makes the others zero.
  template <class Source>
  static KERNELGATE_DEVICE Fragment Gather(Strided<Source> from, int begin, int end) {
    Fragment fragment = {};
#pragma unroll
    for (int i = 0; i < kValues; ++i) {
      if (Position(i) >= begin && Position(i) < end) fragment.values[i] = from[Position(i)];
    }
    return fragment;
  }

  KERNELGATE_DEVICE void Store(Strided<T> to, [[maybe_unused]] int count) const {
    if constexpr (kVectorized) {
#pragma unroll
      for (int i = 0; i < kValues; i += kWidth) {
        Unpacked unpacked;
#pragma unroll
        for (int j = 0; j < kWidth; ++j) unpacked.values[j] = values[i + j];
        device::BitCast<Words>(unpacked).Store(to.first + Position(i));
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
  struct Unpacked {
    T values[kWidth];
  };
};

// A warp holds 512 bytes of one column of a matrix.
template <class T, bool kVectorized>
using ColumnFragment = Fragment<T, 1, kLanes, kVectorized>;
template <class T>
inline constexpr int kWarpRows = kLanes * device::kVectorWidth<T>;

}  // namespace kernelgate::kernels::blas

#endif  // KERNELGATE_KERNELS_BLAS_FRAGMENT_H_
