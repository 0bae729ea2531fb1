#include <cstdint>

#include "kernelgate/kernels/copy/copy.h"
#include "kernelgate/kernels/sizes.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"

namespace kernelgate::kernels {
namespace {

// Each thread moves kSteps vectors, all loaded before the first is stored.
template <int kWidth, int kThreads, int kSteps>
__global__ void __launch_bounds__(kThreads)
    CopyKernel(int8_t* to, const int8_t* from, int64_t bytes) {
  using Vector = device::Vector<int8_t, kWidth>;
  constexpr int64_t kStride = int64_t{kThreads} * kWidth;
  const int64_t whole = bytes - bytes % kWidth;
  const int64_t first = blockIdx.x * kStride * kSteps + int64_t{threadIdx.x} * kWidth;
  Vector vectors[kSteps] = {};
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (first + i * kStride < whole) vectors[i] = Vector::Load(from + first + i * kStride);
  }
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    if (first + i * kStride < whole) vectors[i].Store(to + first + i * kStride);
  }
  const int64_t tail = whole + threadIdx.x;
  if (blockIdx.x == 0 && tail < bytes) to[tail] = from[tail];
}

template <int kWidth, int kThreads, int kSteps>
LaunchStatus LaunchCopy(void* to, const void* from, int64_t bytes, Stream stream) {
  return device::Launch(CopyKernel<kWidth, kThreads, kSteps>,
                        {CeilDiv(bytes, int64_t{kWidth} * kThreads * kSteps), kThreads}, stream,
                        static_cast<int8_t*>(to), static_cast<const int8_t*>(from), bytes);
}

}  // namespace

LaunchStatus Copy(void* to, const void* from, int64_t bytes, Stream stream) {
  if (bytes < 0 || bytes > kMaxElements) {
    return LaunchStatus::InvalidArgument("copy: bytes must be from 0 to 2^48");
  }
  if (bytes == 0) return LaunchStatus::Ok();
  if (!AreElementPointers({to, from}, 1)) {
    return LaunchStatus::InvalidArgument("copy: a pointer is null");
  }
  const int64_t distance = reinterpret_cast<intptr_t>(to) - reinterpret_cast<intptr_t>(from);
  if (-bytes < distance && distance < bytes) {
    return LaunchStatus::InvalidArgument("copy: the two ranges overlap");
  }
  if (IsAligned(to, device::kVectorBytes) && IsAligned(from, device::kVectorBytes)) {
    return LaunchCopy<device::kVectorBytes, 512, 2>(to, from, bytes, stream);
  }
  return LaunchCopy<1, 256, 16>(to, from, bytes, stream);
}

}  // namespace kernelgate::kernels
