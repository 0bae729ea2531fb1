// axpy, copy, scal and swap share one kernel, which applies a functor to each pair of elements.
#include <cstdint>

#include "kernelgate/kernels/blas/blas.h"
#include "kernelgate/kernels/blas/check.h"
#include "kernelgate/kernels/blas/fragment.h"
#include "kernelgate/kernels/blas/numbers.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels::blas {
namespace {

template <class T>
struct AddScaled {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = false;
  T alpha;
  KERNELGATE_DEVICE void operator()(const T& x, T& y) const { y = MultiplyAdd(alpha, x, y); }
};

template <class T>
struct AddScaledHalves {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = false;
  float alpha;
  KERNELGATE_DEVICE void operator()(const T& x, T& y) const {
    const auto widened = [](T half) { return device::Decode<T>(static_cast<uint16_t>(half)); };
    y = static_cast<T>(device::Encode<T>(alpha * widened(x) + widened(y)));
  }
};

template <class T>
struct Scale {
  static constexpr bool kReadsX = false, kReadsY = true, kWritesX = false;
  T alpha;
  KERNELGATE_DEVICE void operator()(const T&, T& y) const { y = alpha * y; }
};

template <class T>
struct Assign {
  static constexpr bool kReadsX = true, kReadsY = false, kWritesX = false;
  KERNELGATE_DEVICE void operator()(const T& x, T& y) const { y = x; }
};

template <class T>
struct Exchange {
  static constexpr bool kReadsX = true, kReadsY = true, kWritesX = true;
  KERNELGATE_DEVICE void operator()(T& x, T& y) const {
    const T old = x;
    x = y;
    y = old;
  }
};

// This locates x or y in every batch.
struct Vectors {
  void* data;
  int64_t first;
  int64_t increment;
  int64_t stride;
  bool by_pointers;

  template <class T>
  KERNELGATE_DEVICE Strided<T> In(int64_t batch) const {
    T* lowest =
        by_pointers ? static_cast<T**>(data)[batch] : static_cast<T*>(data) + batch * stride;
    return {lowest + first, increment};
  }
};

template <class Pointer>
Vectors VectorsOf(VectorAt<Pointer> vector, int64_t n, int64_t stride = 0,
                  bool by_pointers = false) {
  return {const_cast<void*>(static_cast<const void*>(vector.data)),
          OffsetOfFirst(n, vector.increment), vector.increment, stride, by_pointers};
}

// On an H100, one vector for each thread is fastest, but swap gains 4% from two.
template <class T, class Functor, bool kVectorized>
using Tile = Fragment<T, Functor::kWritesX ? 2 : 1, kThreads, kVectorized>;

template <bool kVectorized, class T, class Functor>
KERNELGATE_DEVICE void ApplyToTile(Functor functor, Strided<T> x, Strided<T> y, int count) {
  using Values = Tile<T, Functor, kVectorized>;
  Values xs = Functor::kReadsX ? Values::Load(x, count) : Values{};
  Values ys = Functor::kReadsY ? Values::Load(y, count) : Values{};
#pragma unroll
  for (int i = 0; i < Values::kValues; ++i) functor(xs.values[i], ys.values[i]);
  if (Functor::kWritesX) xs.Store(x, count);
  ys.Store(y, count);
}

template <class T, class Functor>
__global__ void __launch_bounds__(kThreads)
    ElementwiseKernel(Functor functor, int64_t n, uint32_t tiles, Vectors xs, Vectors ys) {
  constexpr int kSpan = Tile<T, Functor, true>::kSpan;
  const uint32_t batch = blockIdx.x / tiles;
  const int64_t start = int64_t{blockIdx.x % tiles} * kSpan;
  const Strided<T> x = xs.In<T>(batch).From(start), y = ys.In<T>(batch).From(start);
  const int count = ClampCount(n - start, kSpan);
  if (count == kSpan && x.IsVectorizable() && y.IsVectorizable()) {
    ApplyToTile<true>(functor, x, y, count);
  } else {
    ApplyToTile<false>(functor, x, y, count);
  }
}

template <class T, class Functor>
LaunchStatus LaunchElementwise(Functor functor, int64_t n, Vectors x, Vectors y, Stream stream,
                               int64_t batches = 1) {
  const int alignment = x.by_pointers ? sizeof(void*) : sizeof(T);
  const LaunchStatus status = CheckMemory({{x.data, alignment}, {y.data, alignment}});
  if (!status.ok()) return status;
  const int64_t tiles = CeilDiv(n, Tile<T, Functor, true>::kSpan);
  return device::Launch(ElementwiseKernel<T, Functor>, {tiles * batches, kThreads}, stream, functor,
                        n, static_cast<uint32_t>(tiles), x, y);
}

// Copy and swap depend only on the size of an element, so types of one size share a kernel.
template <template <class> class Functor, class Call>
LaunchStatus CopyOrSwap(const Call& given, Stream stream) {
  if (const LaunchStatus status = Check(given); !status.ok() || given.n == 0) return status;
  const Call call = Forwards(given);
  const Vectors x = VectorsOf(call.x, call.n), y = VectorsOf(call.y, call.n);
  if (call.precision.bytes() == 4)
    return LaunchElementwise<float>(Functor<float>(), call.n, x, y, stream);
  if (call.precision.bytes() == 8)
    return LaunchElementwise<double>(Functor<double>(), call.n, x, y, stream);
  return LaunchElementwise<Complex<double>>(Functor<Complex<double>>(), call.n, x, y, stream);
}

__global__ void __launch_bounds__(kThreads)
    ListPointersKernel(const char** table, int64_t count, const char* first, int64_t step) {
  const int64_t i = int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (i < count) table[i] = first + i * step;
}

}  // namespace

LaunchStatus Run(const Axpy& given, Stream stream) {
  const Batches& batches = given.batches;
  const bool idle = given.n == 0 || batches.count == 0 || given.alpha.Is(0, given.precision);
  if (const LaunchStatus status = Check(given); !status.ok() || idle) return status;
  const Axpy call = Forwards(given);
  const Vectors x = VectorsOf(call.x, call.n, batches.x_stride, batches.by_pointers);
  const Vectors y = VectorsOf(call.y, call.n, batches.y_stride, batches.by_pointers);
  const auto halves = [&](auto element) {
    using T = decltype(element);
    const AddScaledHalves<T> functor = {Rounded<float>(call.alpha)};
    return LaunchElementwise<T>(functor, call.n, x, y, stream, batches.count);
  };
  if (call.precision.type == kF16) return halves(device::Half{});
  if (call.precision.type == kBF16) return halves(device::BFloat16{});
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    return LaunchElementwise<T>(AddScaled<T>{Rounded<T>(call.alpha)}, call.n, x, y, stream,
                                batches.count);
  });
}

LaunchStatus Run(const Scal& call, Stream stream) {
  const bool idle = call.n == 0 || call.x.increment < 1 || call.alpha.Is(1, call.precision);
  if (const LaunchStatus status = Check(call); !status.ok() || idle) return status;
  const Vectors x = VectorsOf(call.x, call.n);
  return WithElement(call.precision, [&](auto element) {
    using T = decltype(element);
    return LaunchElementwise<T>(Scale<T>{Rounded<T>(call.alpha)}, call.n, x, x, stream);
  });
}

LaunchStatus Run(const Copy& call, Stream stream) { return CopyOrSwap<Assign>(call, stream); }
LaunchStatus Run(const Swap& call, Stream stream) { return CopyOrSwap<Exchange>(call, stream); }

LaunchStatus ListPointers(void* table, int64_t count, const void* first, int64_t step_bytes,
                          Stream stream) {
  if (!ProductFits(count, 1)) return LaunchStatus::InvalidArgument("blas: a count is out of range");
  const LaunchStatus status = CheckMemory({{table, sizeof(void*), count > 0}});
  if (!status.ok() || count == 0) return status;
  return device::Launch(ListPointersKernel, {CeilDiv(count, kThreads), kThreads}, stream,
                        static_cast<const char**>(table), count, static_cast<const char*>(first),
                        step_bytes);
}

}  // namespace kernelgate::kernels::blas
