#include "kernelgate/kernels/layers/common.h"
#include "kernelgate/kernels/layers/weights.h"

namespace kernelgate::kernels::layers {
namespace {

constexpr int kSteps = 4;
constexpr int64_t kBlockBytes = int64_t{kThreads} * kSteps * kVectorBytes;

struct Table {
  WeightCopy copies[kCopiesPerLaunch];
  // Each copy starts at this block. Unused entries hold the size of the grid.
  uint32_t first_blocks[kCopiesPerLaunch];
};

__global__ void __launch_bounds__(kThreads) CopyWeightsKernel(Table table) {
  BeginDependentLaunch();
  int number = 0;
#pragma unroll
  for (int step = kCopiesPerLaunch / 2; step > 0; step /= 2) {
    if (table.first_blocks[number + step] <= blockIdx.x) number += step;
  }
  const WeightCopy copy = table.copies[number];
  const int64_t first =
      (blockIdx.x - table.first_blocks[number]) * kBlockBytes + threadIdx.x * kVectorBytes;
  Vector<int8_t> vectors[kSteps] = {};
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    const int64_t at = first + i * kThreads * kVectorBytes;
    if (at < copy.bytes) vectors[i] = ReadVector<int8_t>(copy.from, at);
  }
#pragma unroll
  for (int i = 0; i < kSteps; ++i) {
    const int64_t at = first + i * kThreads * kVectorBytes;
    if (at < copy.bytes) vectors[i].Store(static_cast<int8_t*>(copy.to) + at);
  }
}

template <class T>
__global__ void __launch_bounds__(kThreads)
    InitialiseKernel(void* weights, int64_t count, uint32_t first, float bound) {
  constexpr int kWidth = kVectorWidth<T>;
  BeginDependentLaunch();
  const uint32_t at = GlobalThreadIndex() * kWidth;
  if (at >= count) return;
  float values[kWidth];
#pragma unroll
  for (int i = 0; i < kWidth; ++i) {
    uint32_t hash = first + at + i;
    hash = (hash ^ hash >> 16) * 0x45d9f3b;
    hash = (hash ^ hash >> 16) * 0x45d9f3b;
    values[i] = (static_cast<float>(hash >> 8) * 0x1p-23f - 1) * bound;
  }
  WriteVector<T>(weights, at, values);
}

}  // namespace

LaunchStatus CopyWeights(std::span<const WeightCopy> copies, Stream stream) {
  for (const WeightCopy& copy : copies) {
    const LaunchStatus status =
        FirstFailure(CheckTensors({{copy.bytes}}, {copy.to, copy.from}, kVectorBytes),
                     CheckWholeVectors(kI8, copy.bytes));
    if (!status.ok()) return status;
  }
  for (size_t first = 0; first < copies.size(); first += kCopiesPerLaunch) {
    Table table = {};
    int64_t blocks = 0;
    for (size_t i = 0; i < kCopiesPerLaunch; ++i) {
      if (first + i < copies.size()) table.copies[i] = copies[first + i];
      table.first_blocks[i] = static_cast<uint32_t>(blocks);
      blocks += CeilDiv(table.copies[i].bytes, kBlockBytes);
    }
    const LaunchStatus status = LaunchBlocks(CopyWeightsKernel, blocks, stream, table);
    if (!status.ok()) return status;
  }
  return LaunchStatus::Ok();
}

LaunchStatus InitialiseWeights(DType type, void* weights, int64_t count, uint32_t first,
                               float bound, Stream stream) {
  const LaunchStatus status = FirstFailure(CheckTensors({{count}}, {weights}, kVectorBytes),
                                           CheckWholeVectors(type, count));
  if (!status.ok()) return status;
  return WithType(type, [&](auto element) {
    using T = decltype(element);
    return LaunchThreads(InitialiseKernel<T>, count / kVectorWidth<T>, stream, weights, count,
                         first, bound);
  });
}

}  // namespace kernelgate::kernels::layers
