// This mainloop multiplies 8-bit floats with block scales. An inner mainloop sums each block of K,
// and the scales are applied to those sums in f32.
#ifndef KERNELGATE_KERNELS_GEMM_BLOCK_SCALED_MAINLOOP_H_
#define KERNELGATE_KERNELS_GEMM_BLOCK_SCALED_MAINLOOP_H_

#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/kernels/gemm/scales.h"
#include "kernelgate/kernels/gemm/tiled_mma.h"

namespace kernelgate::kernels::gemm {

template <class Inner>
struct BlockScaledMainloop : Inner {
  using Mma = typename Inner::Mma;
  using Atom = typename Mma::Atom;
  static constexpr int kBlocksPerCu = 2;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const WorkTile& work, char* shared,
                                    typename Mma::Accumulators& accumulators) {
#pragma unroll 1
    for (WorkTile part = work; part.k_begin < work.k_end; part.k_begin = part.k_end) {
      const int block = part.k_begin / kFloat8ScaleK;
      part.k_end = ClampCount(work.k_end, (block + 1) * kFloat8ScaleK);
      typename Mma::Accumulators sums = {};
      Inner::Run(problem, part, shared, sums);
      // A block of B is at least as wide as the tile.
      const float b = *FindScale(problem, Side::kB, work.batch, work.column, part.k_begin);
#pragma unroll
      for (int i = 0; i < Mma::kAtomsM; ++i) {
#pragma unroll
        for (int slot = 0; slot < Atom::kResults; ++slot) {
          const int row = work.row + Mma::AtomRow(i) + Atom::ResultRow(Mma::Lane(), slot);
          const float scale = b * *FindScale(problem, Side::kA, work.batch, row, part.k_begin);
#pragma unroll
          for (int j = 0; j < Mma::kAtomsN; ++j)
            accumulators[i][j][slot] += scale * sums[i][j][slot];
        }
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_BLOCK_SCALED_MAINLOOP_H_
