// A tiled matrix product in half precision: a template, two-dimensional blocks and shared tiles.

#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

template <int TILE>
__global__ void matmul_kernel(const half* A, const half* B, half* C, int M, int N, int K) {
  __shared__ half As[TILE][TILE];
  __shared__ half Bs[TILE][TILE + 1];
  const int tx = threadIdx.x, ty = threadIdx.y;
  const int row = blockIdx.y * TILE + ty;
  const int col = blockIdx.x * TILE + tx;

  float acc = 0.f;
  for (int k0 = 0; k0 < K; k0 += TILE) {
    As[ty][tx] = (row < M && k0 + tx < K) ? A[row * K + k0 + tx] : __float2half(0.f);
    Bs[ty][tx] = (col < N && k0 + ty < K) ? B[(k0 + ty) * N + col] : __float2half(0.f);
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; ++k)
      acc = fmaf(__half2float(As[ty][k]), __half2float(Bs[k][tx]), acc);
    __syncthreads();
  }
  if (row < M && col < N) C[row * N + col] = __float2half(acc);
}

void matmul(const half* A, const half* B, half* C, int M, int N, int K,
            hipStream_t stream = nullptr) {
  constexpr int TILE = 16;
  dim3 block(TILE, TILE);
  dim3 grid((N + TILE - 1) / TILE, (M + TILE - 1) / TILE);
  matmul_kernel<TILE><<<grid, block, 0, stream>>>(A, B, C, M, N, K);
}
