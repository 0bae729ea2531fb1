// Computes large 16-bit depthwise convolutions with a square filter and a stride of 1. A block
// moves down a tall tile of the image, one row at a time. Input rows arrive through a multistage
// cp.async pipeline, and outputs leave through shared memory too. A thread's shared addresses
// differ by constants, so it does little but multiply.
#ifndef KERNELGATE_KERNELS_WINDOW_DEPTHWISE_PIPELINED_H_
#define KERNELGATE_KERNELS_WINDOW_DEPTHWISE_PIPELINED_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/depthwise.h"
#include "kernelgate/kernels/window/optimization_barrier.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::depthwise_pipelined {

using device::Divisor;
using window::OptimizationBarrier;

inline constexpr int kThreads = 128;
// A tile has one cache line of channels. Each thread computes two of them, for kThreadColumns
// adjacent columns.
inline constexpr int kChannels = 64, kPairs = kChannels / 2;
inline constexpr int kThreadColumns = 7, kColumns = kThreads / kPairs * kThreadColumns;
// A row of the tile is copied as vectors, of which each thread takes kCopies.
inline constexpr int kVectorChannels = 8, kPixelVectors = kChannels / kVectorChannels;
inline constexpr int kCopies = 2, kCopyColumns = kThreads / kPixelVectors;
// Each pipeline stage holds a row of pixels. Without cp.async a row passes through registers, and
// two stages leave room for more blocks.
inline constexpr uint32_t kAsyncStages = 8, kRegisterStages = 2;
inline constexpr uint32_t kStages =
    device::kArchitectureHas<MatrixIsa::kMmaSync> ? kAsyncStages : kRegisterStages;

KERNELGATE_DEVICE uint32_t StageOf(uint32_t step) {
  return step % (device::HasAsyncCopies() ? kAsyncStages : kRegisterStages);
}
// Returns the number of steps between a row's load and its use.
KERNELGATE_DEVICE uint32_t StepsAhead() { return device::HasAsyncCopies() ? kAsyncStages - 1 : 2; }

// Returns the number of blocks that keep a compute unit busy.
constexpr int SaturatingBlocksPerCu(int taps) { return taps == 3 ? 4 : 2; }

struct Plan {
  struct AxisParams {
    int pixels, windows, pad;

    explicit AxisParams(const WindowAxis& axis)
        : pixels(static_cast<int>(axis.pixels)),
          windows(static_cast<int>(axis.Windows())),
          pad(static_cast<int>(axis.pad_before)) {}
  };

  AxisParams rows, columns;
  // This counts the vectors in one pixel of the image.
  int vectors;
  int tile_rows;
  Divisor slices, tiles_across, tiles_down;
  const void* x;
  const void* w;
  void* y;
};

// Does one thread's part of copying rows to and from shared memory. Each step takes one row.
template <class T, int kTaps>
class RowCopier {
 public:
  using Vector = device::Vector<T>;
  using Row = Vector[kCopies][kThreads];
  static_assert(kColumns + kTaps - 1 <= kCopies * kCopyColumns);

  KERNELGATE_DEVICE RowCopier(const Plan& plan, int slice, uint32_t tile) {
    const int first_column = static_cast<int>(plan.tiles_across.DivMod(tile)) * kColumns;
    const int first_row = static_cast<int>(plan.tiles_down.DivMod(tile)) * plan.tile_rows;
    const int64_t image = tile, pixel_bytes = int64_t{plan.vectors} * device::kVectorBytes;
    const int thread = static_cast<int>(threadIdx.x);
    const int64_t vector = slice * kPixelVectors + thread % kPixelVectors;
    top_ = first_row - plan.rows.pad;
    steps_ = min(plan.tile_rows, plan.rows.windows - first_row) + kTaps - 1;
    x_pitch_ = OptimizationBarrier(plan.columns.pixels * pixel_bytes);
    y_pitch_ = OptimizationBarrier(plan.columns.windows * pixel_bytes);
    const uintptr_t x = reinterpret_cast<uintptr_t>(plan.x) + vector * device::kVectorBytes +
                        (image * plan.rows.pixels + top_) * x_pitch_;
    const uintptr_t y = reinterpret_cast<uintptr_t>(plan.y) + vector * device::kVectorBytes +
                        (image * plan.rows.windows + first_row - kTaps) * y_pitch_;
#pragma unroll
    for (int i = 0; i < kCopies; ++i) {
      const int across = thread / kPixelVectors + i * kCopyColumns;
      const int column = first_column + across, pixel = column - plan.columns.pad;
      const bool reads = vector < plan.vectors && across < kColumns + kTaps - 1 && pixel >= 0 &&
                         pixel < plan.columns.pixels;
      const bool writes =
          vector < plan.vectors && across < kColumns && column < plan.columns.windows;
      from_[i] = OptimizationBarrier(x + pixel * pixel_bytes);
      to_[i] = OptimizationBarrier(y + column * pixel_bytes);
      end_row_[i] = OptimizationBarrier(reads ? max(min(top_ + steps_, plan.rows.pixels), 0) : 0);
      first_store_[i] = OptimizationBarrier(writes ? kTaps : INT32_MAX);
    }
  }

  KERNELGATE_DEVICE int steps() const { return steps_; }

  // Starts to load a step's pixels, with zeros outside the image. Call it for each step in turn.
  KERNELGATE_DEVICE void Load(uint32_t step, Row (&stages)[kStages]) {
#pragma unroll
    for (int i = 0; i < kCopies; from_[i++] += x_pitch_) {
      const bool present = top_ + step < end_row_[i];
      if (device::HasAsyncCopies()) {
        device::CopyAsync(&stages[StageOf(step)][i][threadIdx.x], At(from_[i]), present);
      } else {
        if (step > 0) in_flight_[i].Store(&stages[StageOf(step - 1)][i][threadIdx.x]);
        in_flight_[i] = present ? Vector::Load(At(from_[i])) : Vector{};
      }
    }
    device::CopyAsyncCommit();
  }

  // Stores the outputs that the step before finished. Call it for each step in turn.
  KERNELGATE_DEVICE void Store(int step, const Row& outputs) {
#pragma unroll
    for (int i = 0; i < kCopies; to_[i++] += y_pitch_) {
      // The load is unconditional, to keep branches out of the loop.
      Vector vector = Vector::Load(&outputs[i][threadIdx.x]);
      vector.words[0] = OptimizationBarrier(vector.words[0]);
      if (step >= first_store_[i]) vector.Store(At(to_[i]));
    }
  }

 private:
  static KERNELGATE_DEVICE void* At(uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  int top_, steps_;
  int64_t x_pitch_, y_pitch_;
  // These are integers and not pointers, because they also point outside the tensors.
  uintptr_t from_[kCopies], to_[kCopies];
  uint32_t end_row_[kCopies];
  int first_store_[kCopies];
  // Without asynchronous copies, pixels wait here for a step.
  Vector in_flight_[kCopies] = {};
};

template <class T, int kTaps>
__global__ void __launch_bounds__(kThreads) Kernel(Plan plan) {
  using Pair = device::Vector<T, 2>;
  __shared__ typename RowCopier<T, kTaps>::Row stages[kStages], outputs[2];
  uint32_t tile = blockIdx.x;
  const int slice = static_cast<int>(plan.slices.DivMod(tile));
  RowCopier<T, kTaps> copier(plan, slice, tile);
#pragma unroll
  for (uint32_t step = 0; step < StepsAhead(); ++step) copier.Load(step, stages);

  const auto widen = [](const Pair* from, float (&values)[2]) {
    const Pair pair = Pair::Load(from);
    values[0] = pair[0];
    values[1] = pair[1];
  };
  const int pair = static_cast<int>(threadIdx.x % kPairs);
  const int pairs = plan.vectors * (kVectorChannels / 2);
  const Pair* w = static_cast<const Pair*>(plan.w) + min(slice * kPairs + pair, pairs - 1);
  float weights[kTaps * kTaps][2];
#pragma unroll
  for (int i = 0; i < kTaps * kTaps; ++i) widen(w + i * pairs, weights[i]);

  const uint32_t thread_offset = threadIdx.x / kPairs * kThreadColumns * kPairs + pair;
  // sums[r] is the output row that has accumulated the first r + 1 rows of the filter.
  float sums[kTaps][kThreadColumns][2] = {};
#pragma unroll 1
  for (int step = 0; step < copier.steps(); ++step) {
    device::CopyAsyncWait<kAsyncStages - 2>();
    __syncthreads();
    const Pair* row = reinterpret_cast<const Pair*>(stages[StageOf(step)]) + thread_offset;
    float pixels[kThreadColumns + kTaps - 1][2];
#pragma unroll
    for (int j = 0; j < kThreadColumns + kTaps - 1; ++j) widen(row + j * kPairs, pixels[j]);
    copier.Load(step + StepsAhead(), stages);
    copier.Store(step, outputs[~step & 1]);
#pragma unroll
    for (int r = kTaps - 1; r >= 0; --r) {
#pragma unroll
      for (int i = 0; i < kThreadColumns * 2; ++i) {
        const int column = i / 2, c = i % 2;
        float sum = r == 0 ? 0 : sums[r - 1][column][c];
#pragma unroll
        for (int s = 0; s < kTaps; ++s)
          sum = fmaf(pixels[column + s][c], weights[r * kTaps + s][c], sum);
        sums[r][column][c] = sum;
      }
    }
    Pair* finished = reinterpret_cast<Pair*>(outputs[step & 1]) + thread_offset;
#pragma unroll
    for (int column = 0; column < kThreadColumns; ++column)
      Pair::From(sums[kTaps - 1][column]).Store(finished + column * kPairs);
  }
  device::CopyAsyncWait<0>();
  __syncthreads();
  copier.Store(copier.steps(), outputs[~copier.steps() & 1]);
}

// Chooses the height of a tile. Tall tiles reload fewer halo rows, and short ones balance the load
// better. Returns nothing if the tensor is too small to fill the device, or would leave much of a
// tile empty. An image and the filter must have under 2^31 pairs of channels.
inline std::optional<int> ChooseTileRows(const DepthwiseArgs& args, int taps) {
  constexpr int64_t kMinRows = 16, kMaxTilesDown = 32;
  const WindowGeometry& geometry = args.geometry;
  const int64_t rows = geometry.axes[1].Windows(), columns = geometry.axes[2].Windows();
  const int64_t in_row = CeilDiv(geometry.channels, kChannels) * CeilDiv(columns, kColumns);
  // With a larger filter the other kernels are slower still, so emptier tiles pay off.
  const int min_quarters_filled = taps == 3 ? 3 : 2;
  if (geometry.channels % kVectorChannels != 0 ||
      !AreElementPointers({args.x, args.w, args.y}, device::kVectorBytes) ||
      4 * geometry.channels * columns < min_quarters_filled * in_row * kChannels * kColumns) {
    return std::nullopt;
  }
  const int64_t across = geometry.images * in_row,
                compute_units = CurrentLaunchTarget().compute_units;
  const int64_t max_tiles = std::min(rows / kMinRows, kMaxTilesDown);
  if (2 * across * max_tiles < SaturatingBlocksPerCu(taps) * compute_units) return std::nullopt;
  // A small filter is bound by memory, which serves short tiles faster.
  if (taps == 3) return static_cast<int>(CeilDiv(rows, max_tiles));
  const auto cost = [&](int64_t height) {
    const int64_t blocks = CeilDiv(across * CeilDiv(rows, height), compute_units);
    // The prologue takes about as long as two rows.
    return std::max<int64_t>(blocks, SaturatingBlocksPerCu(taps)) * (height + taps + 1);
  };
  int64_t best = rows;
  for (int64_t count = 2; count <= max_tiles; ++count) {
    if (cost(CeilDiv(rows, count)) < cost(best)) best = CeilDiv(rows, count);
  }
  return static_cast<int>(best);
}

template <class T, int kTaps>
LaunchStatus Launch(const DepthwiseArgs& args, int tile_rows, Stream stream) {
  const WindowGeometry& geometry = args.geometry;
  const Plan::AxisParams rows(geometry.axes[1]), columns(geometry.axes[2]);
  const int64_t slices = CeilDiv(geometry.channels, kChannels);
  const int64_t across = CeilDiv(columns.windows, kColumns);
  const int64_t down = CeilDiv(rows.windows, tile_rows);
  const auto vectors = static_cast<int>(geometry.channels / kVectorChannels);
  const Plan plan = {rows,          columns, vectors, tile_rows, Divisor(slices), Divisor(across),
                     Divisor(down), args.x,  args.w,  args.y};
  return device::Launch(Kernel<T, kTaps>, {geometry.images * slices * across * down, kThreads},
                        stream, plan);
}

}  // namespace kernelgate::kernels::depthwise_pipelined

#endif  // KERNELGATE_KERNELS_WINDOW_DEPTHWISE_PIPELINED_H_
