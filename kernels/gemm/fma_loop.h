// The main loop for f32 and f64 with no matrix instruction. Slices lie in shared memory across K,
// so that for each k a thread loads a few vectors of A and of B, and adds their outer product.
#ifndef KERNELGATE_KERNELS_GEMM_FMA_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_FMA_LOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/fetcher.h"
#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/tile.h"

namespace kernelgate::kernels::gemm {

// 8 x 16 threads, each with 4 x 2 squares of results that are one vector on a side. A square's
// neighbours belong to other threads, so that their loads fall in different banks.
template <class T>
struct FmaTile {
  using Accumulator = T;
  static constexpr bool kCompiled = true;
  static constexpr int kSide = kVectorWidth<T>;
  static constexpr int kDown = 8;
  static constexpr int kAcross = 16;
  static constexpr int kSquaresM = 4;
  static constexpr int kSquaresN = 2;
  static constexpr int kThreads = kDown * kAcross;
  static constexpr int kM = kDown * kSquaresM * kSide;
  static constexpr int kN = kAcross * kSquaresN * kSide;

  struct alignas(kVectorBytes) Vector {
    T values[kSide];
  };
  using Results = T[kSquaresM][kSide][kSquaresN][kSide];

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

  static constexpr int kStrips = kSquaresM;
  static KERNELGATE_DEVICE int RowOfStrip(int strip, int row) {
    return strip * kDown * kSide + row;
  }
  static KERNELGATE_DEVICE void WriteStrip(const Results& results, int strip, T* to, int pitch) {
#pragma unroll
    for (int row = 0; row < kSide; ++row) {
#pragma unroll
      for (int j = 0; j < kSquaresN; ++j) {
        // One at a time: a vector would tie each result to the register bank of its factor from B.
        volatile T* square = to + (Row() + row) * pitch + j * kAcross * kSide + Column();
#pragma unroll
        for (int column = 0; column < kSide; ++column)
          square[column] = results[strip][row][j][column];
      }
    }
  }
};

template <class T, template <class, int> class Source>
struct FmaLoop {
  using Tile = FmaTile<T>;
  using Loader = Fetcher<T, Source, Tile::kM, Tile::kThreads, 2>;
  static_assert(Tile::kM == Tile::kN);
  static constexpr int kDepth = Loader::kDepth;
  // The padding spreads a transposed operand's writes over the banks.
  static constexpr int kPitch = Tile::kM + Tile::kSide;
  static constexpr int kSlice = kDepth * kPitch;
  static constexpr int kSharedBytes = 4 * kSlice * sizeof(T);
  static constexpr int kBlocksPerCu = 2;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const Work& work, char* shared,
                                    typename Tile::Results& results) {
    Loader a(problem, Side::kA, work);
    Loader b(problem, Side::kB, work);
    T* slices = reinterpret_cast<T*>(shared);
    a.Fetch();
    b.Fetch();
    Deposit(a, slices);
    Deposit(b, slices + kSlice);
    __syncthreads();
    int reading = 0;
    Factors factors[2];
    factors[0].Load(slices);
#pragma unroll 1
    for (int left = work.k_end - work.k_begin; left > 0; left -= kDepth) {
      a.Fetch();
      b.Fetch();
#pragma unroll
      for (int k = 0; k < kDepth; ++k) {
        if (k == kDepth - 1) {
          reading = 2 * kSlice - reading;
          Deposit(a, slices + reading);
          Deposit(b, slices + reading + kSlice);
          __syncthreads();
        }
        factors[(k + 1) % 2].Load(slices + reading + (k + 1) % kDepth * kPitch);
        factors[k % 2].AddProducts(results);
      }
    }
    __syncthreads();
  }

 private:
  using Vector = typename Tile::Vector;
  static constexpr int kSide = Tile::kSide;

  // One thread's part of one k.
  struct Factors {
    Vector a[Tile::kSquaresM];
    Vector b[Tile::kSquaresN];

    KERNELGATE_DEVICE void Load(const T* row) {
#pragma unroll
      for (int i = 0; i < Tile::kSquaresM; ++i) {
        a[i] = reinterpret_cast<const Vector*>(row + Tile::Row())[i * Tile::kDown];
      }
#pragma unroll
      for (int j = 0; j < Tile::kSquaresN; ++j) {
        b[j] = reinterpret_cast<const Vector*>(row + kSlice + Tile::Column())[j * Tile::kAcross];
      }
    }

    KERNELGATE_DEVICE void AddProducts(typename Tile::Results& results) const {
      constexpr int kColumns = Tile::kSquaresN * kSide;
#pragma unroll
      for (int i = 0; i < Tile::kSquaresM * kSide; ++i) {
#pragma unroll
        for (int step = 0; step < kColumns; ++step) {
          // To and fro, so that each product shares a factor with the one before.
          const int j = i % 2 == 0 ? step : kColumns - 1 - step;
          results[i / kSide][i % kSide][j / kSide][j % kSide] +=
              a[i / kSide].values[i % kSide] * b[j / kSide].values[j % kSide];
        }
      }
    }
  };

  static KERNELGATE_DEVICE void Deposit(const Loader& loader, T* slice) {
    typename RawRun<T>::Words words[2];
    loader.Take(words);
    T* to = slice + loader.depth() * kPitch + loader.position();
#pragma unroll
    for (int i = 0; i < 2; ++i) {
      const auto run = device::BitCast<Vector>(words[i]);
      if (loader.along_k()) {
#pragma unroll
        for (int k = 0; k < kSide; ++k) to[k * kPitch + i * Loader::kPositionStep] = run.values[k];
      } else {
        *reinterpret_cast<Vector*>(to + i * kPitch) = run;
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_FMA_LOOP_H_
