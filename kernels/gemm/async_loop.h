// The main loop for mma.sync on aligned operands. A ring of kStages slices of K is filled in the
// background, and each step's fragments are read while those of the step before are multiplied.

#ifndef KERNELGATE_KERNELS_GEMM_ASYNC_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_ASYNC_LOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/async_loader.h"
#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

template <class TileType, int kStages, bool kAAlongK, bool kBAlongK>
struct AsyncLoop {
  using Tile = TileType;
  using Atom = typename Tile::Atom;
  using Element = typename Atom::Element;
  using ALoader = AsyncLoader<Element, Tile::kM, kAAlongK, Tile::kThreads>;
  using BLoader = AsyncLoader<Element, Tile::kN, kBAlongK, Tile::kThreads>;
  static constexpr int kDepth = ALoader::kDepth;
  static constexpr int kStageBytes = ALoader::kSliceBytes + BLoader::kSliceBytes;
  static constexpr int kSharedBytes = kStages * kStageBytes;
  static constexpr int kBlocksPerCu = 1;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const Work& work, char* shared,
                                    typename Tile::Results& results) {
    Ring ring = {{problem, Side::kA, work}, {problem, Side::kB, work}, shared};
    ring.Fill();
    // Guarding the copies adds many instructions between the matrix ones, so it is kept
    // for tiles at the edge and for the end of K.
    const bool inside = work.row + Tile::kM <= problem.m && work.column + Tile::kN <= problem.n;
    int left = work.k_end - work.k_begin;
#pragma unroll 1
    for (; inside && left >= kStages * kDepth; left -= kDepth) ring.template Turn<false>(results);
#pragma unroll 1
    for (; left > 0; left -= kDepth) ring.template Turn<true>(results);
    // Slices past the end of K are still being filled with zeros.
    device::CopyAsyncWait<0>();
    __syncthreads();
  }

 private:
  static constexpr int kSteps = kAsyncDepthBytes / Atom::kDepthBytes;

  struct Ring {
    ALoader a_loader;
    BLoader b_loader;
    char* shared;
    // The offsets of two stages.
    int reading = 0;
    int filling = 0;
    // A fragment of A is replaced as soon as its row is done; those of B serve every row.
    typename Atom::Fragment a[Tile::kAtomsM] = {};
    typename Atom::Fragment b[2][Tile::kAtomsN] = {};

    // Starts all stages but one, and reads the first fragments.
    KERNELGATE_DEVICE void Fill() {
#pragma unroll 1
      for (; filling < kSharedBytes - kStageBytes; filling += kStageBytes) Start<true>(0, 1);
      device::CopyAsyncWait<kStages - 2>();
      __syncthreads();
      ReadB(0);
#pragma unroll
      for (int i = 0; i < Tile::kAtomsM; ++i) ReadA(0, i);
    }

    // Multiplies one slice, and starts the one that is kStages - 1 ahead.
    template <bool kGuarded>
    KERNELGATE_DEVICE void Turn(typename Tile::Results& results) {
#pragma unroll
      for (int step = 0; step < kSteps; ++step) {
        if (step == kSteps - 1) {
          // Past this barrier the next slice is whole, and no wave reads the present one again.
          device::CopyAsyncWait<kStages - 2>();
          __syncthreads();
          filling = reading;
          reading = reading + kStageBytes == kSharedBytes ? 0 : reading + kStageBytes;
        }
        const int next = (step + 1) % kSteps;
        ReadB(next);
#pragma unroll
        for (int i = 0; i < Tile::kAtomsM; ++i) {
#pragma unroll
          for (int j = 0; j < Tile::kAtomsN; ++j)
            Atom::Multiply(results[i][j], a[i], b[step % 2][j]);
          ReadA(next, i);
          if (i == 0 && step < kSteps - 1) Start<kGuarded>(step, kSteps - 1);
        }
      }
    }

    KERNELGATE_DEVICE void ReadA(int step, int i) {
      a[i] =
          ALoader::Read(shared + reading, Tile::AtomRow(i), step, Atom::QuadrantOfA(Tile::Lane()));
    }

    KERNELGATE_DEVICE void ReadB(int step) {
#pragma unroll
      for (int j = 0; j < Tile::kAtomsN; ++j) {
        b[step % 2][j] = BLoader::Read(shared + reading + ALoader::kSliceBytes, Tile::AtomColumn(j),
                                       step, Atom::QuadrantOfB(Tile::Lane()));
      }
    }

    template <bool kGuarded>
    KERNELGATE_DEVICE void Start(int part, int parts) {
      a_loader.template Start<kGuarded>(shared + filling, part, parts);
      b_loader.template Start<kGuarded>(shared + filling + ALoader::kSliceBytes, part, parts);
      if (part == parts - 1) device::CopyAsyncCommit();
    }
  };
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_ASYNC_LOOP_H_
