// The main loop for any atom, layout and alignment. While one slice of K is multiplied from shared
// memory, the next is on its way to registers.

#ifndef KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_
#define KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_

#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/job.h"
#include "kernelgate/kernels/gemm/staged_loader.h"
#include "kernelgate/kernels/gemm/tile.h"
#include "kernelgate/runtime/kernel/mfma.h"

namespace kernelgate::kernels::gemm {

// For square tiles of kSize.
template <class Atom, template <class, int> class Source, int kSize>
struct StagedLoop {
  using Loader = StagedLoader<typename Atom::Element, Source, kSize>;
  using Tile = gemm::Tile<Atom, kSize, kSize, 2, kSize / Atom::kLanes>;
  static constexpr int kDepth = Loader::kDepth;
  static constexpr int kSliceBytes = StagedRowOffset(kSize);
  static constexpr int kSharedBytes = 4 * kSliceBytes;
  static constexpr int kBlocksPerCu = Tile::kThreads == 128 ? 4 : 2;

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
      if (k > work.k_begin) {
        if constexpr (kFnuz) {
          MultiplyFnuz(problem, shared + full, results);
        } else {
          Multiply<Atom>(shared + full, results);
        }
      }
      a_loader.Deposit(shared + filling);
      b_loader.Deposit(shared + filling + kSliceBytes);
      filling = full;
      __syncthreads();
    }
    if constexpr (kFnuz) {
      // OCP operands were each read as half their value.
      if (problem.a.type == kF8) Scale(4, results);
    }
  }

 private:
  static constexpr bool kFnuz = std::is_same_v<typename Atom::Element, device::Fnuz8>;

  static KERNELGATE_DEVICE void MultiplyFnuz(const Problem& problem, const char* slices,
                                             typename Tile::Results& results) {
    using device::Fnuz8, device::MfmaAtom;
    const bool a = problem.a.type == kBF8Fnuz, b = problem.b.type == kBF8Fnuz;
    if (a && b) return Multiply<MfmaAtom<Fnuz8, true, true>>(slices, results);
    if (a) return Multiply<MfmaAtom<Fnuz8, true, false>>(slices, results);
    if (b) return Multiply<MfmaAtom<Fnuz8, false, true>>(slices, results);
    Multiply<Atom>(slices, results);
  }

  static KERNELGATE_DEVICE void Scale(float factor, typename Tile::Results& results) {
#pragma unroll
    for (int i = 0; i < Tile::kAtomsM * Tile::kAtomsN; ++i) {
#pragma unroll
      for (float& sum : results[i / Tile::kAtomsN][i % Tile::kAtomsN]) sum *= factor;
    }
  }

  template <class Multiplier>
  static KERNELGATE_DEVICE void Multiply(const char* a_slice, typename Tile::Results& results) {
    const char* b_slice = a_slice + kSliceBytes;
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
        for (int j = 0; j < Tile::kAtomsN; ++j) Multiplier::Multiply(results[i][j], a, b[j]);
      }
    }
  }
};

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_STAGED_LOOP_H_
