// Stands for a file of another project: nothing in it is private, and macros shape its code.
// NOLINTBEGIN(misc-definitions-in-headers)

#ifndef KERNELGATE_BUILD_DEFS_TESTS_UPSTREAM_H_
#define KERNELGATE_BUILD_DEFS_TESTS_UPSTREAM_H_

#include <hip/hip_runtime.h>

#include <memory>

constexpr int kTile = 32 * FACTOR;

int tile_size = kTile;

__device__ float Factor() { return FACTOR; }

__global__ void Multiply(float* y, int n) {
  const int i = static_cast<int>(blockIdx.x * kTile + threadIdx.x);
  if (i < n) y[i] *= Factor();
}

// Each thread stores what another loaded.
template <class T>
__global__ void Copy(const T* x, T* y, int n) {
  __shared__ T tile[kTile];
  const int first = static_cast<int>(blockIdx.x) * kTile, mine = static_cast<int>(threadIdx.x);
  if (first + mine < n) tile[mine] = x[first + mine];
  __syncthreads();
  const int other = kTile - 1 - mine;
  if (first + other < n) y[first + other] = tile[other];
}

struct Tiling {
  virtual ~Tiling() = default;
  virtual int Threads() const { return kTile; }
};

[[gnu::noinline]] inline const Tiling& TheTiling() {
  static const std::unique_ptr<Tiling> tiling = std::make_unique<Tiling>();
  return *tiling;
}

void Scale(const float* x, float* y, int n, void* stream) {
  const int blocks = (n + tile_size - 1) / tile_size, threads = TheTiling().Threads();
  Copy<float><<<blocks, threads, 0, static_cast<hipStream_t>(stream)>>>(x, y, n);
  Multiply<<<blocks, threads, 0, static_cast<hipStream_t>(stream)>>>(y, n);
}

#endif  // KERNELGATE_BUILD_DEFS_TESTS_UPSTREAM_H_

// NOLINTEND(misc-definitions-in-headers)
