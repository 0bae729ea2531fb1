// A main loop for 8-bit float operands with block scales: another loop sums each block of K, and
// the scales are applied to those sums in f32.
#ifndef KERNELGATE_KERNELS_GEMM_SCALED_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_SCALED_LOOP_H_

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/scales.h"
#include "kernelgate/kernels/gemm/tile.h"

namespace kernelgate::kernels::gemm {

template <class Inner>
struct ScaledLoop : Inner {
  using Tile = typename Inner::Tile;
  using Atom = typename Tile::Atom;
  static constexpr int kBlocksPerCu = 2;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const Work& work, char* shared,
                                    typename Tile::Results& results) {
#pragma unroll 1
    for (Work part = work; part.k_begin < work.k_end; part.k_begin = part.k_end) {
      const int block = part.k_begin / kFloat8ScaleDepth;
      part.k_end = ClampCount(work.k_end, (block + 1) * kFloat8ScaleDepth);
      typename Tile::Results sums = {};
      Inner::Run(problem, part, shared, sums);
      // A block of B is at least as wide as the tile.
      const float b = *FindScale(problem, Side::kB, work.batch, work.column, part.k_begin);
#pragma unroll
      for (int i = 0; i < Tile::kAtomsM; ++i) {
#pragma unroll
        for (int slot = 0; slot < Atom::kResults; ++slot) {
          const int row = work.row + Tile::AtomRow(i) + Atom::ResultRow(Tile::Lane(), slot);
          const float scale = b * *FindScale(problem, Side::kA, work.batch, row, part.k_begin);
#pragma unroll
          for (int j = 0; j < Tile::kAtomsN; ++j) results[i][j][slot] += scale * sums[i][j][slot];
        }
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_SCALED_LOOP_H_
