// The SIMT mainloop multiplies f32 and f64 with FMA instructions. Its k-tiles are MN-major in
// shared memory, so for each k a thread loads a few vectors of A and of B, and adds their outer
// product.
#ifndef KERNELGATE_KERNELS_GEMM_SIMT_MAINLOOP_H_
#define KERNELGATE_KERNELS_GEMM_SIMT_MAINLOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/global_loader.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/tiled_mma.h"

namespace kernelgate::kernels::gemm {

// The block has 8 x 16 threads, and each has 4 x 2 squares of accumulators that are one vector on a
// side. A square's neighbours belong to other threads, so that their loads fall in different banks.
template <class T>
struct SimtMma {
  using Accumulator = T;
  static constexpr bool kCompiled = true;
  static constexpr int kSide = kVectorWidth<T>;
  static constexpr int kThreadsM = 8;
  static constexpr int kThreadsN = 16;
  static constexpr int kSquaresM = 4;
  static constexpr int kSquaresN = 2;
  static constexpr int kThreads = kThreadsM * kThreadsN;
  static constexpr int kM = kThreadsM * kSquaresM * kSide;
  static constexpr int kN = kThreadsN * kSquaresN * kSide;

  struct alignas(kVectorBytes) Vector {
    T values[kSide];
  };
  using Accumulators = T[kSquaresM][kSide][kSquaresN][kSide];

  // 32 threads form 4 rows of 8. Bits 0, 2 and 4 choose the column: then each load has pairs of
  // lanes at one address, which NVIDIA's shared memory serves in half the cycles.
  static KERNELGATE_DEVICE int Row() {
    const int thread = threadIdx.x;
    return (thread / 64 * 4 + thread / 8 % 2 * 2 + thread / 2 % 2) * kSide;
  }
  static KERNELGATE_DEVICE int Column() {
    const int thread = threadIdx.x;
    return (thread / 16 % 4 * 4 + thread / 4 % 2 * 2 + thread % 2) * kSide;
  }

  static constexpr int kSubtiles = kSquaresM;
  static KERNELGATE_DEVICE int RowOfSubtile(int subtile, int row) {
    return subtile * kThreadsM * kSide + row;
  }
  static KERNELGATE_DEVICE void StoreSubtile(const Accumulators& accumulators, int subtile, T* to,
                                             int pitch) {
#pragma unroll
    for (int row = 0; row < kSide; ++row) {
#pragma unroll
      for (int j = 0; j < kSquaresN; ++j) {
        // These are scalar stores, because a vector store would tie each accumulator to the
        // register bank of its factor from B.
        volatile T* square = to + (Row() + row) * pitch + j * kThreadsN * kSide + Column();
#pragma unroll
        for (int column = 0; column < kSide; ++column)
          square[column] = accumulators[subtile][row][j][column];
      }
    }
  }
};

template <class T, template <class, int> class Iterator>
struct SimtMainloop {
  using Mma = SimtMma<T>;
  using Loader = GlobalLoader<T, Iterator, Mma::kM, Mma::kThreads, 2>;
  static_assert(Mma::kM == Mma::kN);
  static constexpr int kTileK = Loader::kTileK;
  // The padding spreads a transposed operand's writes over the banks.
  static constexpr int kPitch = Mma::kM + Mma::kSide;
  static constexpr int kTileElements = kTileK * kPitch;
  static constexpr int kSharedBytes = 4 * kTileElements * sizeof(T);
  static constexpr int kBlocksPerCu = 2;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const WorkTile& work, char* shared,
                                    typename Mma::Accumulators& accumulators) {
    Loader a(problem, Side::kA, work);
    Loader b(problem, Side::kB, work);
    T* tiles = reinterpret_cast<T*>(shared);
    a.Load();
    b.Load();
    StoreShared(a, tiles);
    StoreShared(b, tiles + kTileElements);
    __syncthreads();
    int read_stage = 0;
    Fragments fragments[2];
    fragments[0].Load(tiles);
#pragma unroll 1
    for (int left = work.k_end - work.k_begin; left > 0; left -= kTileK) {
      a.Load();
      b.Load();
#pragma unroll
      for (int k = 0; k < kTileK; ++k) {
        if (k == kTileK - 1) {
          read_stage = 2 * kTileElements - read_stage;
          StoreShared(a, tiles + read_stage);
          StoreShared(b, tiles + read_stage + kTileElements);
          __syncthreads();
        }
        fragments[(k + 1) % 2].Load(tiles + read_stage + (k + 1) % kTileK * kPitch);
        fragments[k % 2].AddProducts(accumulators);
      }
    }
    __syncthreads();
  }

 private:
  using Vector = typename Mma::Vector;
  static constexpr int kSide = Mma::kSide;

  // These are the values of A and B that one thread needs for one k.
  struct Fragments {
    Vector a[Mma::kSquaresM];
    Vector b[Mma::kSquaresN];

    KERNELGATE_DEVICE void Load(const T* row) {
#pragma unroll
      for (int i = 0; i < Mma::kSquaresM; ++i) {
        a[i] = reinterpret_cast<const Vector*>(row + Mma::Row())[i * Mma::kThreadsM];
      }
#pragma unroll
      for (int j = 0; j < Mma::kSquaresN; ++j) {
        b[j] = reinterpret_cast<const Vector*>(row + kTileElements +
                                               Mma::Column())[j * Mma::kThreadsN];
      }
    }

    KERNELGATE_DEVICE void AddProducts(typename Mma::Accumulators& accumulators) const {
      constexpr int kColumns = Mma::kSquaresN * kSide;
#pragma unroll
      for (int i = 0; i < Mma::kSquaresM * kSide; ++i) {
#pragma unroll
        for (int step = 0; step < kColumns; ++step) {
          // The order is serpentine, so that each FMA reuses a register of the one before.
          const int j = i % 2 == 0 ? step : kColumns - 1 - step;
          accumulators[i / kSide][i % kSide][j / kSide][j % kSide] +=
              a[i / kSide].values[i % kSide] * b[j / kSide].values[j % kSide];
        }
      }
    }
  };

  static KERNELGATE_DEVICE void StoreShared(const Loader& loader, T* tile) {
    typename RawVector<T>::Words words[2];
    loader.Read(words);
    T* to = tile + loader.k_offset() * kPitch + loader.position();
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const auto vector = device::BitCast<Vector>(words[i]);
      if (loader.k_major()) {
#pragma unroll
        for (int k = 0; k < kSide; ++k)
          to[k * kPitch + i * Loader::kPositionStep] = vector.values[k];
      } else {
        *reinterpret_cast<Vector*>(to + i * kPitch) = vector;
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SIMT_MAINLOOP_H_
