#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/map/functions.h"
#include "kernelgate/kernels/map/map.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/cache_hints.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace {

constexpr int kThreads = 256;

// Loads the elements of x for one output vector, and later decodes them.
template <class T, int kWidth, bool kInt4>
struct Reader {
  using Raw = device::Vector<T, kWidth>;

  static KERNELGATE_DEVICE Raw Load(const MapArgs& args, int64_t vector, int step) {
    return Raw::Load(static_cast<const Raw*>(args.x) + vector + step * kThreads);
  }
  static KERNELGATE_DEVICE float Value(const Raw& raw, int i) { return raw[i]; }
};

template <class T, int kWidth>
struct Reader<T, kWidth, true> {
  using Word = std::conditional_t<kWidth == 8, uint32_t, uint16_t>;
  static constexpr int kPerScale = kMapScaleBlock / kWidth;

  struct Raw {
    uint32_t nibbles;
    uint32_t scale;
  };

  static KERNELGATE_DEVICE Raw Load(const MapArgs& args, uint64_t vector, int step) {
    const auto* scale = static_cast<const uint16_t*>(args.x_scales) + vector / kPerScale;
    return {(static_cast<const Word*>(args.x) + vector)[step * kThreads],
            scale[step * kThreads / kPerScale]};
  }
  // These loads are too small to saturate memory, so a block prefetches the input of one that will
  // start about when it ends. Each of its first threads prefetches one 32-byte sector.
  template <int kVectors>
  static KERNELGATE_DEVICE void PrefetchAhead(const MapArgs& args, int64_t end) {
    constexpr int kBlocksAhead = 1024, kSectorVectors = 32 / sizeof(Word);
    const uint32_t within = threadIdx.x * kSectorVectors;
    const int64_t vector = (blockIdx.x + int64_t{kBlocksAhead}) * kVectors + within;
    if (within >= kVectors || vector >= end) return;
    device::Prefetch(static_cast<const Word*>(args.x) + vector);
    device::Prefetch(static_cast<const uint16_t*>(args.x_scales) + vector / kPerScale);
  }
  // A conversion from an integer is slow. So the int4's sign bit is flipped and it is put in the
  // mantissa of 128.0f, which gives its value plus 136. Every step is exact.
  static KERNELGATE_DEVICE float Value(const Raw& raw, int i) {
    const uint32_t bytes = (raw.nibbles ^ 0x88888888) >> i % 2 * 4 & 0x0f0f0f0f;
    const uint32_t placed = __byte_perm(bytes, 0x43000000, 0x7044 | i / 2 << 8);
    const float scale = device::Decode<device::Half>(raw.scale);
    return fmaf(device::BitCast<float>(placed), scale, -136 * scale);
  }
};

// Each thread maps kSteps of the vectors from `first` to `end`, all loaded before the first is
// stored. The function is a run-time value: it costs a uniform branch for each vector.
template <class T, int kWidth, int kSteps, bool kInt4, bool kHasOperand>
__global__ void __launch_bounds__(kThreads) MapKernel(MapArgs args, int64_t first, int64_t end) {
  using Vector = device::Vector<T, kWidth>;
  using X = Reader<T, kWidth, kInt4>;
  const int64_t thread_first = first + blockIdx.x * int64_t{kThreads * kSteps} + threadIdx.x;
  const int left = ClampCount(end - thread_first, kThreads * kSteps);
  const auto* operand = static_cast<const Vector*>(args.operand);
  typename X::Raw xs[kSteps] = {};
  Vector operands[kSteps] = {};
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    if (step * kThreads < left) xs[step] = X::Load(args, thread_first, step);
  }
  if constexpr (kInt4) X::template PrefetchAhead<kThreads * kSteps>(args, end);
  if (kHasOperand && operand != nullptr) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      int64_t at = thread_first + step * kThreads;
      if (args.period != 0) at %= args.period / kWidth;
      if (step * kThreads < left) operands[step] = Vector::Load(operand + at);
    }
  }
#pragma unroll
  for (int step = 0; step < kSteps; ++step) {
    if (step * kThreads >= left) return;
    float values[kWidth];
#pragma unroll
    for (int i = 0; i < kWidth; ++i) values[i] = X::Value(xs[step], i);
    if constexpr (kHasOperand) {
      float others[kWidth];
#pragma unroll
      for (int i = 0; i < kWidth; ++i)
        others[i] = operand != nullptr ? operands[step][i] : args.scalar;
      map::Apply(args.function, values, others);
    } else {
      map::Apply(args.function, values);
    }
    Vector::From(values).Store(static_cast<Vector*>(args.y) + thread_first + step * kThreads);
  }
}

bool HasOperand(const MapArgs& args) { return args.function >= MapFunction::kAdd; }

template <class T, int kWidth, int kSteps, bool kInt4 = false>
LaunchStatus LaunchSteps(const MapArgs& args, int64_t first, int64_t end, Stream stream) {
  if (first == end) return LaunchStatus::Ok();
  auto* kernel = MapKernel<T, kWidth, kSteps, kInt4, false>;
  if constexpr (!kInt4) {
    if (HasOperand(args)) kernel = MapKernel<T, kWidth, kSteps, false, true>;
  }
  return device::Launch(kernel, {CeilDiv(end - first, kThreads * kSteps), kThreads}, stream, args,
                        first, end);
}

template <class T>
LaunchStatus MapOf(const MapArgs& args, Stream stream) {
  constexpr int kWidth = device::kVectorWidth<T>;
  if (args.count == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({args.x, args.y}, sizeof(T)) || !IsAligned(args.operand, sizeof(T))) {
    return LaunchStatus::InvalidArgument("map: a tensor is null, or not aligned to its elements");
  }
  const bool aligned = AreElementPointers({args.x, args.y}, device::kVectorBytes) &&
                       IsAligned(args.operand, device::kVectorBytes) && args.period % kWidth == 0;
  if (args.x_scales != nullptr && (!aligned || !IsAligned(args.x_scales, 2))) {
    return LaunchStatus::InvalidArgument("map: with scales, x and y must be aligned to 16 bytes");
  }
  const int64_t vectors = aligned ? args.count / kWidth : 0;
  // Loads of 4-bit values are so small that two steps would leave too few stores in flight.
  if (args.x_scales != nullptr) return LaunchSteps<T, kWidth, 4, true>(args, 0, vectors, stream);
  const LaunchStatus status = LaunchSteps<T, kWidth, 2>(args, 0, vectors, stream);
  return status.ok() ? LaunchSteps<T, 1, 4>(args, vectors * kWidth, args.count, stream) : status;
}

}  // namespace

LaunchStatus Map(const MapArgs& args, Stream stream) {
  if (args.count < 0 || args.count > kMaxElements) {
    return LaunchStatus::InvalidArgument("map: the count must be from 0 to 2^48");
  }
  if (args.period < 0 || (args.period > 0 && args.count % args.period != 0)) {
    return LaunchStatus::InvalidArgument("map: the operand's period must divide the count");
  }
  if (args.operand != nullptr && !HasOperand(args)) {
    return LaunchStatus::InvalidArgument("map: this function takes no operand");
  }
  if (args.x_scales != nullptr && (args.count % kMapScaleBlock != 0 || HasOperand(args))) {
    return LaunchStatus::InvalidArgument(
        "map: 4-bit values come in whole blocks of 32, for a function of x alone");
  }
  return device::WithFloatType(
      args.type, [&](auto element) { return MapOf<decltype(element)>(args, stream); });
}

}  // namespace kernelgate::kernels
