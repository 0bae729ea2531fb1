// This kernel runs the experts' GEMMs on any chip, with the GEMM family's pipelined mainloop and
// epilogue. A block computes one tile, and leaves at once if the routing has made none for it.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernelgate/kernels/gemm/atom_dispatch.h"
#include "kernelgate/kernels/gemm/kernel.h"
#include "kernelgate/kernels/gemm/pipelined_mainloop.h"
#include "kernelgate/kernels/moe/params.h"

namespace kernelgate::kernels::moe {
namespace {

using device::kAtomSize;
using gemm::Side;

// This is one expert's part of an ExpertGemm, whose rows end at m.
struct ExpertProblem : gemm::Problem {
  // It is null unless the GEMM is gated.
  const int* token_of_row;
  int intermediate;
};

// This takes the place of gemm::MatrixIterator. In the gated GEMM, it gathers the rows of A from
// their tokens, and takes B's columns from the gate and up matrices in turn, an atom from each.
template <class T, int kVectors>
class ExpertIterator {
 public:
  KERNELGATE_DEVICE ExpertIterator(const gemm::Problem& base, Side side,
                                   const gemm::IteratorStart& start, int /*bits*/, int tile_k)
      : tile_k_(tile_k) {
    const auto& problem = static_cast<const ExpertProblem&>(base);
    const GemmOperand& operand = problem.operand(side);
#pragma unroll
    for (int i = 0; i < kVectors; ++i) {
      int row = min(start.row + i * start.row_step, problem.extent(side) - 1);
      if (problem.token_of_row != nullptr && side == Side::kA) {
        row = problem.token_of_row[row];
      } else if (problem.token_of_row != nullptr) {
        const int atom = row / kAtomSize, column = atom / 2 * kAtomSize + row % kAtomSize;
        row = atom % 2 * problem.intermediate + min(column, problem.intermediate - 1);
      }
      vectors_[i] = static_cast<const T*>(operand.data) + start.batch * operand.batch_stride +
                    row * operand.leading_dimension + start.column;
    }
  }

  static constexpr bool kHasAddresses = false;

  KERNELGATE_DEVICE bool IsAligned() const { return true; }
  KERNELGATE_DEVICE gemm::RawVector<T> LoadAligned(int vector, int bits) const {
    return gemm::RawVector<T>::LoadAligned(reinterpret_cast<const char*>(vectors_[vector]), bits);
  }
  // K is a multiple of a vector's length, so none is cut short.
  KERNELGATE_DEVICE gemm::RawVector<T> LoadFirst(int vector, int bits, int /*count*/) const {
    return LoadAligned(vector, bits);
  }
  KERNELGATE_DEVICE void Prefetch(int vector, int tiles_ahead) const {
    device::Prefetch(vectors_[vector] + tiles_ahead * tile_k_);
  }

  KERNELGATE_DEVICE void Advance(bool /*k_major*/, int /*tile_k*/) {
#pragma unroll
    for (const T*& vector : vectors_) vector += tile_k_;
  }

 private:
  const T* vectors_[kVectors];
  int tile_k_;
};

// This C is packed and aligned, so it needs none of the generic epilogue's code.
template <class T>
struct ExpertOutput {
  T* c;
  int m;
  int n;
};

template <class T>
KERNELGATE_DEVICE void ApplyEpilogue(const ExpertOutput<T>& output, gemm::Coord at,
                                     bool /*integers*/, const gemm::OutputVector<float>& sums) {
  if (at.row >= output.m || at.column >= output.n) return;
  device::Vector<T>::From(sums.values).Store(output.c + int64_t{at.row} * output.n + at.column);
}

template <class Atom, int kSize>
struct ExpertKernelConfig {
  using Mainloop = gemm::PipelinedMainloop<Atom, ExpertIterator, kSize>;
  using Mma = typename Mainloop::Mma;
  // A lane has the gate and up values of the same results, so gating just halves its accumulators.
  using GatedMma = gemm::TiledMma<Atom, kSize, kSize / 2, 2, kSize / Atom::kLanes>;
  static constexpr int kSharedBytes =
      std::max(Mainloop::kSharedBytes, gemm::Epilogue<Mma>::kSharedBytes);
};

template <class Config>
__global__ void __launch_bounds__(Config::Mma::kThreads, Config::Mainloop::kBlocksPerCu)
    PipelinedExpertKernel([[maybe_unused]] const ExpertGemm product) {
  using Mma = typename Config::Mma;
  using GatedMma = typename Config::GatedMma;
  if constexpr (Mma::kCompiled) {
    using T = typename Mma::Atom::Element;
    ExpertTile tile;
    if (!product.FindTile(blockIdx.x, tile)) return;
    constexpr DType kType = std::is_same_v<T, device::Half> ? kF16 : kBF16;
    const int matrices = product.gated ? 2 : 1;
    ExpertProblem problem = {{}, product.gated ? product.routing.token_of_row : nullptr, product.n};
    problem.m = tile.end_row;
    problem.n = product.gated ? 2 * kAtomSize * CeilDiv(product.n, kAtomSize) : product.n;
    problem.a = {kType, product.a, product.k};
    problem.b = {kType, product.b, product.k, true, int64_t{matrices} * product.n * product.k};
    char* shared = device::DynamicShared();
    gemm::WorkTile work = {
        {tile.expert, tile.row, matrices * tile.column}, 0, product.k, gemm::Segment::kFullTile};
    typename Mma::Accumulators sums = {};
    Config::Mainloop::Run(problem, work, shared, sums);

    const ExpertOutput<T> output = {static_cast<T*>(product.c), tile.end_row, product.n};
    work.column = tile.column;
    const gemm::KernelParams unsplit{};
    if (!product.gated) return gemm::Epilogue<Mma>::Run(sums, unsplit, output, work, shared);
    typename GatedMma::Accumulators gated;
#pragma unroll
    for (int i = 0; i < GatedMma::kAtomsM; ++i) {
#pragma unroll
      for (int j = 0; j < GatedMma::kAtomsN; ++j) {
        gemm::Activate(GemmActivation::kSilu, sums[i][2 * j]);
#pragma unroll
        for (int slot = 0; slot < Mma::Atom::kResults; ++slot)
          gated[i][j][slot] = sums[i][2 * j][slot] * sums[i][2 * j + 1][slot];
      }
    }
    gemm::Epilogue<GatedMma>::Run(gated, unsplit, output, work, shared);
  } else {
    __builtin_trap();
  }
}

template <class Config>
LaunchStatus LaunchPipelinedTile(const ExpertGemm& product, Stream stream) {
  return device::Launch(PipelinedExpertKernel<Config>,
                        {product.max_tiles(), Config::Mma::kThreads, Config::kSharedBytes}, stream,
                        product);
}

}  // namespace

LaunchStatus LaunchPipelined(const ExpertGemm& product, Stream stream) {
  const auto launch = [&]<class Atom>(Atom) {
    return product.tile_n == 64
               ? LaunchPipelinedTile<ExpertKernelConfig<Atom, 64>>(product, stream)
               : LaunchPipelinedTile<ExpertKernelConfig<Atom, 128>>(product, stream);
  };
  return product.type == kF16 ? gemm::WithAtomOf<device::Half>(launch)
                              : gemm::WithAtomOf<device::BFloat16>(launch);
}

}  // namespace kernelgate::kernels::moe
