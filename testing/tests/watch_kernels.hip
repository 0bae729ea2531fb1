#include <hip/hip_runtime.h>

#include <cmath>

#include "kernelgate/testing/tests/watch_kernels.h"

namespace kernelgate::testing {
namespace {

constexpr int kCount = kDoubledCount;
constexpr size_t kBytes = kCount * sizeof(float);

// A failure is also kept as the runtime's last error.
void Unchecked(hipError_t /*error*/) {}

__global__ void Scale(const float* from, float factor, float* to) {
  to[threadIdx.x] = factor * from[threadIdx.x];
}

void WaitFor(hipStream_t earlier, hipStream_t later) {
  hipEvent_t event;
  Unchecked(hipEventCreateWithFlags(&event, hipEventDisableTiming));
  Unchecked(hipEventRecord(event, earlier));
  Unchecked(hipStreamWaitEvent(later, event, 0));
  Unchecked(hipEventDestroy(event));
}

__global__ void WithGarbage(const float* x, float* y, float* scratch, Garbage garbage) {
  __shared__ float shared[2 * kCount];
  float* const staged = scratch == nullptr ? shared : scratch;
  staged[threadIdx.x] = 2 * x[threadIdx.x];
  __syncthreads();
  const float value = staged[threadIdx.x];
  const float unwritten = static_cast<volatile float*>(staged)[kCount + threadIdx.x];
  const int bits = __float_as_int(unwritten);
  const bool is_set = (garbage == Garbage::kTestedForZero && bits == 0) ||
                      (garbage == Garbage::kTestedForOne && bits == 1);
  y[threadIdx.x] = garbage == Garbage::kInMaximum   ? fmaxf(value, unwritten)
                   : garbage == Garbage::kInMinimum ? fminf(value, unwritten)
                   : is_set                         ? 0
                                                    : value;
}

__global__ void InLastBlock(const float* x, float* y, float* parts, unsigned* arrived,
                            HandOver hand_over, bool fence) {
  __shared__ bool is_last;
  volatile float* const shared_parts = parts;
  const int i = threadIdx.x;
  if (hand_over == HandOver::kAtomicSum) {
    atomicAdd(&parts[i], x[i]);
  } else {
    shared_parts[blockIdx.x * kCount + i] = x[i];
  }
  if (fence) __threadfence();
  __syncthreads();
  if (i == 0) is_last = atomicAdd(arrived, 1u) == 1;
  __syncthreads();
  if (is_last) y[i] = shared_parts[i] + shared_parts[kCount + i];
}

__global__ void ClearAndAdd(const float* x, float* y) {
  if (blockIdx.x == 0) y[threadIdx.x] = 0;
  atomicAdd(&y[threadIdx.x], x[threadIdx.x]);
}

__global__ void Poll(const float* x, float* y, volatile float* posted) {
  const int i = threadIdx.x;
  if (blockIdx.x == 0) {
    posted[i] = x[i];
    return;
  }
  float value = posted[i];
  while (value != value) value = posted[i];
  y[i] = value + x[i];
}

__global__ void WithFlag(const float* x, float* y, float* result, int* flag, unsigned producer) {
  if (blockIdx.x == producer) {
    result[threadIdx.x] = 2 * x[threadIdx.x];
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) atomicExch(flag, 1);
    return;
  }
  while (atomicAdd(flag, 0) != 1) continue;
  __threadfence();
  y[threadIdx.x] = result[threadIdx.x];
}

__global__ void LookBack(const float* x, float* y, float* parts, volatile int* states) {
  const int i = threadIdx.x;
  if (blockIdx.x == 0) {
    for (int state = 1; state <= 2; ++state) {
      parts[(state - 1) * kCount + i] = state * x[i];
      __threadfence();
      states[i] = state;
    }
    return;
  }
  int state = states[i];
  while (state == 0) state = states[i];
  __threadfence();
  y[i] = parts[(state - 1) * kCount + i] * (3 - state);
}

__global__ void SlowPath(const float* x, float* y) {
  __shared__ float factor;
  if (!__syncthreads_or(fabsf(x[threadIdx.x]) > 10)) {
    y[threadIdx.x] = 2 * x[threadIdx.x];
    return;
  }
  if (threadIdx.x == 0) factor = 2;
  y[threadIdx.x] = factor * x[threadIdx.x];
}

__global__ void Rows(const float* x, float* y, int64_t pitch, Offsets offsets) {
  const int64_t bytes = blockIdx.x * pitch * sizeof(float);
  const int64_t offset = offsets == Offsets::kIntBytes ? static_cast<int>(bytes)
                         : offsets == Offsets::kUnsignedBytes
                             ? int64_t{static_cast<unsigned>(bytes)}
                             : bytes;
  y[blockIdx.x * pitch + threadIdx.x] = 2 * x[offset / 4 + threadIdx.x];
}

}  // namespace

LaunchStatus DoubleOnStreams(Streams streams, const Doubling& args, Stream stream) {
  const hipStream_t given = stream;
  if (streams == Streams::kDefaultStream) {
    Scale<<<1, kCount>>>(args.x, 4, args.workspace);
    Scale<<<1, kCount, 0, given>>>(args.workspace, 0.5, args.y);
    return LastLaunchStatus();
  }
  hipStream_t side;
  Unchecked(hipStreamCreateWithFlags(&side, hipStreamNonBlocking));
  if (streams == Streams::kWaitOnHost) {
    Unchecked(hipStreamSynchronize(given));
  } else if (streams != Streams::kNoFork) {
    WaitFor(given, side);
  }
  Scale<<<1, kCount, 0, side>>>(args.x, 4, args.workspace);
  if (streams == Streams::kWaitOnHost) {
    Unchecked(hipStreamSynchronize(side));
  } else if (streams != Streams::kNoEventBetween) {
    WaitFor(side, given);
  }
  Scale<<<1, kCount, 0, streams == Streams::kNoJoin ? side : given>>>(args.workspace, 0.5, args.y);
  if (streams == Streams::kNoEventBetween) WaitFor(side, given);
  if (streams == Streams::kLeavesWork) {
    Unchecked(hipMemsetAsync(args.workspace + kCount, 0, kBytes, side));
  }
  Unchecked(hipStreamDestroy(side));
  return LastLaunchStatus();
}

LaunchStatus DoubleAfterFailedLaunch(bool falls_back, const Doubling& args, Stream stream) {
  Scale<<<1, 2048, 0, stream>>>(args.x, 2, args.y);
  if (falls_back && hipGetLastError() == hipSuccess) return LaunchStatus::Ok();
  Scale<<<1, kCount, 0, stream>>>(args.x, 2, args.y);
  return LaunchStatus::Ok();
}

LaunchStatus DoubleWithGarbage(Scratch scratch, Garbage garbage, const Doubling& args,
                               Stream stream) {
  float* memory = scratch == Scratch::kWorkspace ? args.workspace : nullptr;
  if (scratch == Scratch::kFresh) Unchecked(hipMalloc(&memory, 2 * kBytes));
  WithGarbage<<<1, kCount, 0, stream>>>(args.x, args.y, memory, garbage);
  if (scratch == Scratch::kFresh) Unchecked(hipFree(memory));
  return LastLaunchStatus();
}

LaunchStatus DoubleInLastBlock(HandOver hand_over, bool fence, const Doubling& args,
                               Stream stream) {
  unsigned* arrived;
  Unchecked(hipMalloc(&arrived, sizeof(unsigned)));
  Unchecked(hipMemsetAsync(arrived, 0, sizeof(unsigned), stream));
  Unchecked(hipMemsetAsync(args.workspace, 0, 2 * kBytes, stream));
  InLastBlock<<<2, kCount, 0, stream>>>(args.x, args.y, args.workspace, arrived, hand_over, fence);
  Unchecked(hipFree(arrived));
  return LastLaunchStatus();
}

LaunchStatus DoubleAfterRacyClear(const Doubling& args, Stream stream) {
  ClearAndAdd<<<2, kCount, 0, stream>>>(args.x, args.y);
  return LastLaunchStatus();
}

LaunchStatus DoubleByPolling(const Doubling& args, Stream stream) {
  Unchecked(hipMemsetAsync(args.workspace, 0xff, kBytes, stream));
  Poll<<<2, kCount, 0, stream>>>(args.x, args.y, args.workspace);
  return LastLaunchStatus();
}

LaunchStatus DoubleWithFlag(bool clears_flag, int producer, const Doubling& args, Stream stream) {
  int* const flag = reinterpret_cast<int*>(args.workspace + kCount);
  if (clears_flag) Unchecked(hipMemsetAsync(flag, 0, sizeof(int), stream));
  WithFlag<<<2, kCount, 0, stream>>>(args.x, args.y, args.workspace, flag, producer);
  return LastLaunchStatus();
}

LaunchStatus DoubleThroughHost(Pinned pinned, const Doubling& args, Stream stream) {
  float* staged;
  Unchecked(hipHostMalloc(&staged, 2 * kBytes));
  Unchecked(hipMemcpyAsync(staged, args.x, kBytes, hipMemcpyDeviceToHost, stream));
  if (pinned != Pinned::kReadsEarly) Unchecked(hipStreamSynchronize(stream));
  for (int i = 0; i < kCount; ++i) staged[kCount + i] = 2 * staged[i];
  Unchecked(hipMemcpyAsync(args.y, staged + kCount, kBytes, hipMemcpyHostToDevice, stream));
  if (pinned != Pinned::kWritesEarly) Unchecked(hipStreamSynchronize(stream));
  staged[kCount] = 5;
  Unchecked(hipHostFree(staged));
  return LastLaunchStatus();
}

LaunchStatus DoubleByLookBack(const Doubling& args, Stream stream) {
  int* const states = reinterpret_cast<int*>(args.workspace + 2 * kCount);
  Unchecked(hipMemsetAsync(states, 0, kBytes, stream));
  LookBack<<<2, kCount, 0, stream>>>(args.x, args.y, args.workspace, states);
  return LastLaunchStatus();
}

LaunchStatus DoubleWithRacySlowPath(const Doubling& args, Stream stream) {
  SlowPath<<<1, kCount, 0, stream>>>(args.x, args.y);
  return LastLaunchStatus();
}

LaunchStatus DoubleRows(Offsets offsets, const Doubling& args, int rows, int64_t pitch,
                        Stream stream) {
  Rows<<<rows, kCount, 0, stream>>>(args.x, args.y, pitch, offsets);
  return LastLaunchStatus();
}

}  // namespace kernelgate::testing
