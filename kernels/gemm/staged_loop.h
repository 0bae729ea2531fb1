// The main loop for any atom, layout and alignment. While one slice of K is multiplied from shared
// memory, the next is on its way to registers.

#ifndef KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_

#include <cstdint>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/staged_loader.h"
#include "kernelgate/kernels/gemm/tile.h"

namespace kernelgate::kernels::gemm {

// For square tiles of kSize.
template <class Atom, template <class, int> class Source, int kSize>
struct StagedLoop {
  using Loader = StagedLoader<typename Atom::Element, Source, kSize>;
  using Tile = gemm::Tile<Atom, kSize, kSize, 2, kSize / Atom::kLanes>;
  static constexpr int kDepth = Loader::kDepth;
  static constexpr int kSliceBytes = StagedRowOffset(kSize);
  static constexpr int kSharedBytes = 4 * kSliceBytes;
  static constexpr int kBlocksPerUnit = Tile::kThreads == 128 ? 4 : 2;

  static KERNELGATE_DEVICE void Run(const Problem& problem, const Work& work, char* shared,
                                    typename Tile::Results& results) {
    Loader a_loader(problem, Side::kA, work);
    Loader b_loader(problem, Side::kB, work);
    a_loader.PrefetchFirstSlices();
    b_loader.PrefetchFirstSlices();
    int filling = 0;
    // The first round only loads, and the last only multiplies.
#pragma unroll 1
    for (int k = work.k_begin; k < work.k_end + kDepth; k += kDepth) {
      if (k < work.k_end) {
        a_loader.Fetch();
        b_loader.Fetch();
      }
      const int full = 2 * kSliceBytes - filling;
      if (k > work.k_begin) Multiply(shared + full, shared + full + kSliceBytes, results);
      a_loader.Deposit(shared + filling);
      b_loader.Deposit(shared + filling + kSliceBytes);
      filling = full;
      __syncthreads();
    }
  }

 private:
  static KERNELGATE_DEVICE void Multiply(const char* a_slice, const char* b_slice,
                                         typename Tile::Results& results) {
#pragma unroll
    for (int byte = 0; byte < kStagedDepthBytes; byte += Atom::kDepthBytes) {
      typename Atom::FragmentB b[Tile::kAtomsN];
#pragma unroll
      for (int j = 0; j < Tile::kAtomsN; ++j) {
        b[j] = Atom::LoadB(b_slice + StagedRowOffset(Tile::AtomColumn(j)) + byte, kStagedRowBytes,
                           Tile::Lane());
      }
#pragma unroll
      for (int i = 0; i < Tile::kAtomsM; ++i) {
        const typename Atom::FragmentA a = Atom::LoadA(
            a_slice + StagedRowOffset(Tile::AtomRow(i)) + byte, kStagedRowBytes, Tile::Lane());
#pragma unroll
        for (int j = 0; j < Tile::kAtomsN; ++j) Atom::Multiply(results[i][j], a, b[j]);
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_
