// Rewrites an operand in the form that a main loop wants, through the staged loader.

#include <cstdint>

#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/gemm/staged_loader.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr int kRows = 128;
constexpr int kThreads = 2 * kRows;
constexpr int kSliceBytes = StagedRowOffset(kRows);

// A block takes two slices: kPackedDepthBytes of kRows rows.
template <class T, template <class, int> class Source>
__global__ void __launch_bounds__(kThreads)
    Pack(const KERNELGATE_GRID_CONSTANT Problem problem, Side side, GemmOperand to) {
  using Loader = StagedLoader<T, Source, kRows>;
  constexpr uint32_t kDepth = 2 * Loader::kDepth;
  static_assert(kDepth * sizeof(T) == kPackedDepthBytes && kPackedDepthBytes == kGemmPanelBytes);
  const int extent = problem.extent(side);
  const uint32_t across = (static_cast<uint32_t>(problem.k) + kDepth - 1) / kDepth;
  const uint32_t down = (extent + kRows - 1) / kRows;
  const int k = static_cast<int>(blockIdx.x % across * kDepth);
  const int first = static_cast<int>(blockIdx.x / across % down * kRows);
  const int batch = static_cast<int>(blockIdx.x / across / down);

  char* shared = device::DynamicShared();
  Loader loader(problem, side, {{batch, first, first}, k, static_cast<int>(problem.k), 0});
#pragma unroll 1
  for (int slice = 0; slice < 2; ++slice) {
    loader.Fetch();
    loader.Deposit(shared + slice * kSliceBytes);
  }
  __syncthreads();

  constexpr int kVectors = kPackedDepthBytes / kVectorBytes;
  const int vector = threadIdx.x % kVectors;
  const bool panels = to.packing == GemmPacking::kPanels;
  for (int row = threadIdx.x / kVectors; row < kRows && first + row < extent;
       row += kThreads / kVectors) {
    const auto loaded = Vector<float>::Load(shared + vector / 4 * kSliceBytes +
                                            StagedRowOffset(row) + vector % 4 * kVectorBytes);
    const int64_t offset =
        batch * to.batch_stride + vector * kVectorWidth<T> +
        (panels ? k / kDepth * to.leading_dimension + int64_t{first + row} * kDepth
                : (first + row) * to.leading_dimension + k);
    char* data = static_cast<char*>(const_cast<void*>(to.data));
    if constexpr (sizeof(T) == 2) {
      if (to.type == kF8) {
        RawRun<T> run = {loaded};
        run.NarrowToF8();
        Vector<float, 2>{{run.raw.words[0], run.raw.words[1]}}.Store(data + offset);
        continue;
      }
    }
    loaded.Store(data + offset * sizeof(T));
  }
}

template <class T>
auto PackFrom(const Window& window) {
  return window.used ? Pack<T, WindowSource> : Pack<T, MatrixSource>;
}

}  // namespace

LaunchStatus LaunchPack(const Problem& problem, Side side, const GemmOperand& to, Stream stream) {
  const DType staged = problem.round_to_f8 ? kF16 : to.type;
  const int64_t batches = to.batch_stride == 0 ? 1 : problem.batches;
  const int64_t blocks = batches * CeilDiv(problem.extent(side), kRows) *
                         CeilDiv(problem.k * SizeOf(staged), kPackedDepthBytes);
  // The rounding is left to the last step.
  Problem unrounded = problem;
  unrounded.round_to_f8 = false;
  const Window& window = problem.window(side);
  return device::Launch(staged == kF16    ? PackFrom<device::Half>(window)
                        : staged == kBF16 ? PackFrom<device::BFloat16>(window)
                                          : PackFrom<int8_t>(window),
                        {blocks, kThreads, 2 * kSliceBytes}, stream, unrounded, side, to);
}

}  // namespace kernelgate::kernels::gemm
