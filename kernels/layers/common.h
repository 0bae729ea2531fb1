// Holds the checks, launches and accesses that the layers share. Only device files include it.
#ifndef KERNELGATE_KERNELS_LAYERS_COMMON_H_
#define KERNELGATE_KERNELS_LAYERS_COMMON_H_

#include <cstdint>
#include <initializer_list>

#include "kernelgate/kernels/layers/epilogue.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/wave.h"

namespace kernelgate::kernels::layers {

using device::Divisor;
using device::kVectorBytes;
using device::kVectorWidth;
using device::Vector;

inline constexpr int kThreads = 256;

template <class Function>
LaunchStatus WithType(DType type, Function function) {
  if (type == kF32) return function(float{});
  if (type == kF16) return function(device::Half{});
  return LaunchStatus::Unsupported("layers: the element type must be f32 or f16");
}

// Each list is a tensor's extents. Positions are 32 bits wide, with room for a grid's last block.
inline LaunchStatus CheckTensors(std::initializer_list<std::initializer_list<int64_t>> shapes,
                                 std::initializer_list<const void*> pointers, int alignment) {
  constexpr int64_t kMax = int64_t{1} << 30;
  for (const auto& shape : shapes) {
    int64_t count = 1;
    for (const int64_t extent : shape) {
      if (extent < 1) return LaunchStatus::InvalidArgument("layers: a size is below 1");
      if (extent > kMax / count) {
        return LaunchStatus::Unsupported("layers: a tensor has more than 2^30 elements");
      }
      count *= extent;
    }
  }
  if (AreElementPointers(pointers, alignment)) return LaunchStatus::Ok();
  return LaunchStatus::InvalidArgument("layers: a pointer is null or misaligned");
}

inline LaunchStatus CheckWholeVectors(DType type, int64_t elements) {
  if (elements * SizeOf(type) % kVectorBytes == 0) return LaunchStatus::Ok();
  return LaunchStatus::Unsupported("layers: a row must be a multiple of 16 bytes");
}

inline LaunchStatus FirstFailure(LaunchStatus first, LaunchStatus second) {
  return first.ok() ? second : first;
}

// These kernels last a microsecond or two, so each uses programmatic dependent launch to overlap
// its start with the previous kernel.
KERNELGATE_DEVICE void BeginDependentLaunch() {
  device::LaunchDependentGrids();
  device::GridDependencySync();
}

// The kernel must call BeginDependentLaunch().
template <class... Parameters>
LaunchStatus LaunchBlocks(void (*kernel)(Parameters...), int64_t blocks, Stream stream,
                          const Parameters&... arguments) {
  return device::Launch(kernel, {.blocks = blocks, .threads = kThreads, .dependent_launch = true},
                        stream, arguments...);
}

template <class... Parameters>
LaunchStatus LaunchThreads(void (*kernel)(Parameters...), int64_t threads, Stream stream,
                           const Parameters&... arguments) {
  return LaunchBlocks(kernel, CeilDiv(threads, kThreads), stream, arguments...);
}

KERNELGATE_DEVICE uint32_t GlobalThreadIndex() { return blockIdx.x * kThreads + threadIdx.x; }

template <class T, int kWidth = kVectorWidth<T>>
KERNELGATE_DEVICE Vector<T, kWidth> ReadVector(const void* data, int64_t at) {
  return Vector<T, kWidth>::Load(static_cast<const T*>(data) + at);
}

template <class T, int kWidth>
KERNELGATE_DEVICE void WriteVector(void* data, int64_t at, const float (&values)[kWidth]) {
  Vector<T, kWidth>::From(values).Store(static_cast<T*>(data) + at);
}

template <class T>
KERNELGATE_DEVICE float Read(const void* data, int64_t at) {
  return ReadVector<T, 1>(data, at)[0];
}

template <class T>
KERNELGATE_DEVICE void Write(void* data, int64_t at, float value) {
  const float values[1] = {value};
  WriteVector<T>(data, at, values);
}

// Sums over `lanes` adjacent lanes, a power of two up to 32. Every thread of the wave must call it.
template <int kValues>
KERNELGATE_DEVICE void WaveSum(float (&values)[kValues], int lanes) {
  device::ShuffleReduce(values, lanes, 1, [](float a, float b) { return a + b; });
}

// Sums over the block. All kThreads threads must call it, and only once in a kernel.
KERNELGATE_DEVICE float BlockSum(float value) {
  __shared__ float wave_sums[kThreads / device::kMinWaveSize];
  float values[1] = {value};
  WaveSum(values, device::kMinWaveSize);
  if (threadIdx.x % device::kMinWaveSize == 0)
    wave_sums[threadIdx.x / device::kMinWaveSize] = values[0];
  __syncthreads();
  float total = 0;
#pragma unroll
  for (int i = 0; i < kThreads / device::kMinWaveSize; ++i) total += wave_sums[i];
  return total;
}

// Holds one channel's epilogue operands. Construct it before the main loop, so that their loads
// overlap.
template <class T>
class ChannelEpilogue {
 public:
  KERNELGATE_DEVICE ChannelEpilogue(const Epilogue& epilogue, int channel) {
    if (epilogue.bias != nullptr) bias_ = Read<T>(epilogue.bias, channel);
    if (epilogue.mean == nullptr) return;
    mean_ = Read<T>(epilogue.mean, channel);
    variance_ = Read<T>(epilogue.variance, channel);
    gamma_ = Read<T>(epilogue.gamma, channel);
    beta_ = Read<T>(epilogue.beta, channel);
  }

  KERNELGATE_DEVICE void Store(const Epilogue& epilogue, float x, void* y, int64_t at) const {
    x += bias_;
    if (epilogue.mean != nullptr) {
      x = (x - mean_) * rsqrtf(variance_ + epilogue.epsilon) * gamma_ + beta_;
    }
    if (epilogue.activation == Activation::kRelu) {
      x = x < 0 ? 0 : x;
    } else if (epilogue.activation != Activation::kNone) {
      const float gate = (x < -3 ? 0 : x > 3 ? 6 : x + 3) * (1.0f / 6);
      x = epilogue.activation == Activation::kHardSwish ? x * gate : gate;
    }
    Write<T>(y, at, epilogue.residual == nullptr ? x : x + Read<T>(epilogue.residual, at));
  }

 private:
  float bias_ = 0;
  float mean_ = 0;
  float variance_ = 0;
  float gamma_ = 0;
  float beta_ = 0;
};

}  // namespace kernelgate::kernels::layers

#endif  // KERNELGATE_KERNELS_LAYERS_COMMON_H_
