#include <cstdint>

#include "kernelgate/benchmarks/memory_probes/probes.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/mma_sync.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::probes {
namespace {

constexpr int kThreads = 256;
constexpr int kBlocks = 64;
// Of the square matrices, and of their tiles.
constexpr int kSide = 256;
constexpr int kTile = 16;

KERNELGATE_DEVICE unsigned ThisThread() { return blockIdx.x * kThreads + threadIdx.x; }

template <class T, int kFirst, int kStride>
__global__ void Strided(const T* in, T* out) {
  out[ThisThread()] = in[kFirst + ThisThread() * kStride];
}

__global__ void RandomGather(const float* in, float* out) {
  out[ThisThread()] = in[ThisThread() * ThisThread() * 2654435761u >> 23];
}

// Lanes at the edges skip some of the loop's loads.
__global__ void Blur(const float* in, float* out) {
  float sum = 0;
  for (int offset = -2; offset <= 2; ++offset) {
    const unsigned column = threadIdx.x + offset;
    if (column < kThreads) sum += in[blockIdx.x * kThreads + column];
  }
  out[ThisThread()] = sum;
}

template <int kPadding>
__global__ void Transpose(const float* in, float* out) {
  __shared__ float tile[32][32 + kPadding];
  const unsigned x = threadIdx.x % 32, top = blockIdx.x / 8 * 32, left = blockIdx.x % 8 * 32;
  for (unsigned y = threadIdx.x / 32; y < 32; y += 8) tile[y][x] = in[(top + y) * kSide + left + x];
  __syncthreads();
  for (unsigned y = threadIdx.x / 32; y < 32; y += 8)
    out[(left + y) * kSide + top + x] = tile[x][y];
}

// `in` gives the first step, so that the loop stays one.
__global__ void InterleavedSum(const int* in, int* out) {
  __shared__ int parts[kThreads];
  parts[threadIdx.x] = in[ThisThread()];
  for (unsigned step = 1 + in[0]; step < kThreads; step *= 2) {
    __syncthreads();
    const unsigned i = 2 * step * threadIdx.x;
    if (i < kThreads) parts[i] += parts[i + step];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = parts[0];
}

__global__ void TiledProduct(const float* in, float* out) {
  __shared__ float a[kTile][kTile], b[kTile][kTile];
  const unsigned x = threadIdx.x % kTile, y = threadIdx.x / kTile;
  const unsigned row = blockIdx.x / 8 * kTile + y, column = blockIdx.x % 8 * kTile + x;
  float sum = 0;
  for (int first = 0; first < kSide; first += kTile) {
    a[y][x] = in[row * kSide + first + x];
    b[y][x] = in[(first + y) * kSide + column];
    __syncthreads();
    for (int k = 0; k < kTile; ++k) sum += a[y][k] * b[k][x];
    __syncthreads();
  }
  out[row * kSide + column] = sum;
}

__global__ void Histogram(const unsigned* in, unsigned* out) {
  __shared__ unsigned bins[kThreads];
  bins[threadIdx.x] = 0;
  __syncthreads();
  const unsigned hash = ThisThread() * ThisThread() * 2654435761u;
  atomicAdd(&bins[(hash >> 24) ^ in[ThisThread()]], hash);
  __syncthreads();
  atomicAdd(&out[threadIdx.x], bins[threadIdx.x]);
}

// Which element of shared memory a thread uses.
using Pattern = unsigned (*)(unsigned thread);
__host__ __device__ unsigned InOrder(unsigned thread) { return thread; }
__host__ __device__ unsigned EveryOther(unsigned thread) { return 2 * thread; }
__host__ __device__ unsigned EveryFourth(unsigned thread) { return 4 * thread; }
// Neighbours agree, and each kLanes lanes start again at the first bank.
template <unsigned kLanes>
__host__ __device__ unsigned InPairs(unsigned thread) {
  return thread / kLanes * kLanes + thread % kLanes / 2;
}

template <class T, Pattern kStore, Pattern kLoad>
__global__ void ThroughShared(const T* in, T* out) {
  __shared__ T staged[2 * kThreads];
  staged[kStore(threadIdx.x)] = in[ThisThread()];
  __syncthreads();
  out[ThisThread()] = staged[kLoad(threadIdx.x)];
}

template <Pattern kRow>
__global__ void CopyAndLoadMatrices(const uint4* in, uint4* out) {
  __shared__ uint4 staged[4 * kThreads];
  uint4* row = &staged[kRow(threadIdx.x)];
  device::CopyAsync(row, in + ThisThread());
  device::CopyAsyncCommit();
  device::CopyAsyncWait<0>();
  __syncthreads();
  const auto matrices =
      device::MmaSyncAtom<device::Half>::LoadQuadrants<false>(reinterpret_cast<const char*>(row));
  out[ThisThread()] = device::BitCast<uint4>(matrices);
}

template <class T>
LaunchStatus LaunchOn(void (*kernel)(const T*, T*), const void* in, void* out) {
  return device::Launch(kernel, {kBlocks, kThreads}, {}, static_cast<const T*>(in),
                        static_cast<T*>(out));
}

template <auto kKernel>
LaunchStatus Run(const void* in, void* out) {
  return LaunchOn(kKernel, in, out);
}

}  // namespace

std::vector<Probe> TextbookProbes() {
  return {
      {"copy of floats", Run<Strided<float, 0, 1>>},
      {"copy, off by one", Run<Strided<float, 1, 1>>},
      {"copy, stride 2", Run<Strided<float, 0, 2>>},
      {"copy, stride 32", Run<Strided<float, 0, 32>>},
      {"copy of float3", Run<Strided<float3, 0, 1>>},
      {"random gather", Run<RandomGather>},
      {"blur with edges", Run<Blur>},
      {"transpose", Run<Transpose<0>>},
      {"transpose, padded", Run<Transpose<1>>},
      {"interleaved sum", Run<InterleavedSum>},
      {"tiled product", Run<TiledProduct>},
      {"histogram", Run<Histogram>},
      {"shared float2, stride 2", Run<ThroughShared<float2, EveryOther, EveryOther>>},
      {"shared float4, stride 2", Run<ThroughShared<float4, EveryOther, EveryOther>>},
      {"shared float2, read in pairs", Run<ThroughShared<float2, InOrder, InPairs<16>>>},
      {"shared float4, read in pairs", Run<ThroughShared<float4, InOrder, InPairs<8>>>},
      {"shared float4, written in pairs", Run<ThroughShared<float4, InPairs<8>, InOrder>>},
      {"cp.async and ldmatrix", Run<CopyAndLoadMatrices<InOrder>>},
      {"cp.async and ldmatrix, stride 4", Run<CopyAndLoadMatrices<EveryFourth>>},
      {"cp.async and ldmatrix, in pairs", Run<CopyAndLoadMatrices<InPairs<8>>>},
  };
}

}  // namespace kernelgate::probes
