// The multistage mainloop runs mma.sync on aligned operands. cp.async fills kStages pipeline stages
// in the background, and the fragments of each k-block are read while those of the one before are
// multiplied.

#ifndef KERNELGATE_KERNELS_GEMM_MULTISTAGE_MAINLOOP_H_
#define KERNELGATE_KERNELS_GEMM_MULTISTAGE_MAINLOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/cp_async_loader.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/tiled_mma.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {

template <class MmaType, int kStages, bool kAKMajor, bool kBKMajor>
struct MultistageMainloop {
  using Mma = MmaType;
  using Atom = typename Mma::Atom;
  using Element = typename Atom::Element;
  using ALoader = CpAsyncLoader<Element, Mma::kM, kAKMajor, Mma::kThreads>;
  using BLoader = CpAsyncLoader<Element, Mma::kN, kBKMajor, Mma::kThreads>;
  static constexpr int kTileK = ALoader::kTileK;
  static constexpr int kStageBytes = ALoader::kTileBytes + BLoader::kTileBytes;
  static constexpr int kSharedBytes = kStages * kStageBytes;
  static constexpr int kBlocksPerCu = 1;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const WorkTile& work, char* shared,
                                    typename Mma::Accumulators& accumulators) {
    Pipeline pipeline = {{problem, Side::kA, work}, {problem, Side::kB, work}, shared};
    pipeline.Prologue();
    // Bounds checks add many instructions between the MMAs, so only tiles at the edge of C and the
    // last k-tiles have them.
    const bool inside = work.row + Mma::kM <= problem.m && work.column + Mma::kN <= problem.n;
    int left = work.k_end - work.k_begin;
#pragma unroll 1
    for (; inside && left >= kStages * kTileK; left -= kTileK)
      pipeline.template Iterate<false>(accumulators);
#pragma unroll 1
    for (; left > 0; left -= kTileK) pipeline.template Iterate<true>(accumulators);
    // Stages past the end of K are still being filled with zeros.
    device::CopyAsyncWait<0>();
    __syncthreads();
  }

 private:
  static constexpr int kKBlocks = kMultistageKBytes / Atom::kDepthBytes;

  struct Pipeline {
    ALoader a_loader;
    BLoader b_loader;
    char* shared;
    // These are byte offsets into shared memory.
    int read_stage = 0;
    int write_stage = 0;
    // A fragment of A is replaced as soon as its row is done; those of B serve every row.
    typename Atom::Fragment a[Mma::kAtomsM] = {};
    typename Atom::Fragment b[2][Mma::kAtomsN] = {};

    // Starts the copies into all stages but one, and reads the first fragments.
    KERNELGATE_DEVICE void Prologue() {
#pragma unroll 1
      for (; write_stage < kSharedBytes - kStageBytes; write_stage += kStageBytes)
        Start<true>(0, 1);
      device::CopyAsyncWait<kStages - 2>();
      __syncthreads();
      ReadB(0);
#pragma unroll
      for (int i = 0; i < Mma::kAtomsM; ++i) ReadA(0, i);
    }

    // Multiplies one k-tile, and starts to copy the one that is kStages - 1 ahead.
    template <bool kGuarded>
    KERNELGATE_DEVICE void Iterate(typename Mma::Accumulators& accumulators) {
#pragma unroll
      for (int k_block = 0; k_block < kKBlocks; ++k_block) {
        if (k_block == kKBlocks - 1) {
          // After this barrier the next stage is complete, and no warp reads the current one again.
          device::CopyAsyncWait<kStages - 2>();
          __syncthreads();
          write_stage = read_stage;
          read_stage = read_stage + kStageBytes == kSharedBytes ? 0 : read_stage + kStageBytes;
        }
        const int next = (k_block + 1) % kKBlocks;
        ReadB(next);
#pragma unroll
        for (int i = 0; i < Mma::kAtomsM; ++i) {
#pragma unroll
          for (int j = 0; j < Mma::kAtomsN; ++j)
            Atom::Multiply(accumulators[i][j], a[i], b[k_block % 2][j]);
          ReadA(next, i);
          if (i == 0 && k_block < kKBlocks - 1) Start<kGuarded>(k_block, kKBlocks - 1);
        }
      }
    }

    KERNELGATE_DEVICE void ReadA(int k_block, int i) {
      a[i] =
          ALoader::Tile::Read(shared + read_stage, Side::kA, Mma::Lane(), Mma::AtomRow(i), k_block);
    }

    KERNELGATE_DEVICE void ReadB(int k_block) {
#pragma unroll
      for (int j = 0; j < Mma::kAtomsN; ++j) {
        b[k_block % 2][j] = BLoader::Tile::Read(shared + read_stage + ALoader::kTileBytes, Side::kB,
                                                Mma::Lane(), Mma::AtomColumn(j), k_block);
      }
    }

    template <bool kGuarded>
    KERNELGATE_DEVICE void Start(int part, int parts) {
      a_loader.template Start<kGuarded>(shared + write_stage, part, parts);
      b_loader.template Start<kGuarded>(shared + write_stage + ALoader::kTileBytes, part, parts);
      if (part == parts - 1) device::CopyAsyncCommit();
    }
  };
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_MULTISTAGE_MAINLOOP_H_
