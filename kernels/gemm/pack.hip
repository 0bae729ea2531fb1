// This kernel packs an operand: it copies it into an aligned, K-major layout of the MMA's type,
// which TMA can load.

#include <cstdint>

#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/pipelined_loader.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kRows = 128;
constexpr int kThreads = 2 * kRows;
constexpr int kTileBytes = PaddedRowOffset(kRows);

// A block packs kPackedKBytes of kRows rows, which takes the loader two k-tiles.
template <class T, template <class, int> class Iterator>
__global__ void __launch_bounds__(kThreads)
    PackKernel(const KERNELGATE_GRID_CONSTANT Problem problem, Side side, GemmOperand to,
               bool both) {
  using Loader = PipelinedLoader<T, Iterator, kRows>;
  constexpr uint32_t kTileK = 2 * Loader::kTileK;
  static_assert(kTileK * sizeof(T) == kPackedKBytes && kPackedKBytes == kGemmPanelBytes);
  const int extent = problem.extent(side);
  const uint32_t k_tiles = (static_cast<uint32_t>(problem.k) + kTileK - 1) / kTileK;
  const uint32_t row_blocks = (extent + kRows - 1) / kRows;
  const int k = static_cast<int>(blockIdx.x % k_tiles * kTileK);
  const int first = static_cast<int>(blockIdx.x / k_tiles % row_blocks * kRows);
  const int batch = static_cast<int>(blockIdx.x / k_tiles / row_blocks);

  if (both) device::LaunchDependentGrids();
  char* shared = device::DynamicShared();
  Loader loader(problem, side, {{batch, first, first}, k, static_cast<int>(problem.k), 0});
#pragma unroll 1
  for (int tile = 0; tile < 2; ++tile) {
    loader.Load();
    loader.StoreShared(shared + tile * kTileBytes);
  }
  __syncthreads();

  constexpr int kVectors = kPackedKBytes / kVectorBytes;
  const int vector = threadIdx.x % kVectors;
  const bool panels = to.packing == GemmPacking::kPanels;
  for (int row = threadIdx.x / kVectors; row < kRows && first + row < extent;
       row += kThreads / kVectors) {
    const auto loaded = Vector<float>::Load(shared + vector / 4 * kTileBytes +
                                            PaddedRowOffset(row) + vector % 4 * kVectorBytes);
    const int64_t offset =
        batch * to.batch_stride + vector * kVectorWidth<T> +
        (panels ? k / kTileK * to.leading_dimension + int64_t{first + row} * kTileK
                : (first + row) * to.leading_dimension + k);
    char* data = static_cast<char*>(const_cast<void*>(to.data));
    if constexpr (sizeof(T) == 2) {
      if (to.type == kF8) {
        RawVector<T> rounded = {loaded};
        rounded.NarrowToF8();
        Vector<float, 2>{{rounded.raw.words[0], rounded.raw.words[1]}}.Store(data + offset);
        continue;
      }
    }
    loaded.Store(data + offset * sizeof(T));
  }
  // B's kernel runs beside A's, so whatever waits for it must wait for both.
  device::GridDependencySync();
}

template <class T>
auto PackFrom(const Im2col& im2col) {
  return im2col.used ? PackKernel<T, Im2colIterator> : PackKernel<T, MatrixIterator>;
}

}  // namespace

LaunchStatus LaunchPack(const Problem& problem, Side side, const GemmOperand& to, bool both,
                        Stream stream) {
  const DType loaded_type = problem.round_to_f8 ? kF16 : to.type;
  const int64_t batches = to.batch_stride == 0 ? 1 : problem.batches;
  const int64_t blocks = batches * CeilDiv(problem.extent(side), kRows) *
                         CeilDiv(problem.k * SizeOf(loaded_type), kPackedKBytes);
  // The rounding is left to the last step.
  Problem unrounded = problem;
  unrounded.round_to_f8 = false;
  const Im2col& im2col = problem.im2col(side);
  return device::Launch(loaded_type == kF16    ? PackFrom<device::Half>(im2col)
                        : loaded_type == kBF16 ? PackFrom<device::BFloat16>(im2col)
                                               : PackFrom<int8_t>(im2col),
                        {.blocks = blocks,
                         .threads = kThreads,
                         .shared_bytes = 2 * kTileBytes,
                         .dependent_launch = both && side == Side::kB},
                        stream, unrounded, side, to, both);
}

}  // namespace kernelgate::kernels::gemm
