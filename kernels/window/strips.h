// The kernel for large 16-bit depthwise convolutions with a square filter, at a stride of 1. A
// block walks down a strip of the image. Rows of pixels and of outputs pass through shared memory,
// where a thread's addresses differ by constants, so it does little but multiply.
#ifndef KERNELGATE_KERNELS_WINDOW_STRIPS_H_
#define KERNELGATE_KERNELS_WINDOW_STRIPS_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "kernelgate/kernels/sizes.h"
#include "kernelgate/kernels/window/depthwise.h"
#include "kernelgate/kernels/window/kept.h"
#include "kernelgate/runtime/kernel/divisor.h"
#include "kernelgate/runtime/kernel/element.h"
#include "kernelgate/runtime/kernel/grid.h"
#include "kernelgate/runtime/kernel/shared_memory.h"

namespace kernelgate::kernels::strips {

using device::Divisor;
using window::Kept;

inline constexpr int kThreads = 128;
// A strip has a cache line of channels. Each thread makes a pair of them, in a run of columns.
inline constexpr int kChannels = 64, kPairs = kChannels / 2;
inline constexpr int kRun = 7, kColumns = kThreads / kPairs * kRun;
// A row of the strip is moved as vectors, of which each thread takes kMoves.
inline constexpr int kVectorChannels = 8, kPixelVectors = kChannels / kVectorChannels;
inline constexpr int kMoves = 2, kMoveColumns = kThreads / kPixelVectors;
// Rows of pixels in shared memory: the one in use, and those on their way. Without asynchronous
// copies a row travels in registers, and two stages leave room for more blocks.
inline constexpr uint32_t kCopyStages = 8, kHeldStages = 2;
inline constexpr uint32_t kStages =
    device::kArchitectureHas<MatrixIsa::kMmaSync> ? kCopyStages : kHeldStages;

KERNELGATE_DEVICE uint32_t StageOf(uint32_t step) {
  return step % (device::HasAsyncCopies() ? kCopyStages : kHeldStages);
}
// From a row's fetch to its use.
KERNELGATE_DEVICE uint32_t StepsAhead() { return device::HasAsyncCopies() ? kCopyStages - 1 : 2; }

// Blocks that keep a compute unit busy.
constexpr int BusyBlocks(int taps) { return taps == 3 ? 4 : 2; }

struct Plan {
  struct Line {
    int pixels, windows, pad;

    explicit Line(const WindowAxis& axis)
        : pixels(static_cast<int>(axis.pixels)),
          windows(static_cast<int>(axis.Windows())),
          pad(static_cast<int>(axis.pad_before)) {}
  };

  Line rows, columns;
  // Of a pixel of the image.
  int vectors;
  int strip_rows;
  Divisor slices, strips_across, strips_down;
  const void* x;
  const void* w;
  void* y;
};

// A thread's share of moving a strip's rows to and from shared memory. A step has a row of pixels.
template <class T, int kTaps>
class Mover {
 public:
  using Vector = device::Vector<T>;
  using Row = Vector[kMoves][kThreads];
  static_assert(kColumns + kTaps - 1 <= kMoves * kMoveColumns);

  KERNELGATE_DEVICE Mover(const Plan& plan, int slice, uint32_t strip) {
    const int first_column = static_cast<int>(plan.strips_across.DivMod(strip)) * kColumns;
    const int first_row = static_cast<int>(plan.strips_down.DivMod(strip)) * plan.strip_rows;
    const int64_t image = strip, pixel_bytes = int64_t{plan.vectors} * device::kVectorBytes;
    const int thread = static_cast<int>(threadIdx.x);
    const int64_t vector = slice * kPixelVectors + thread % kPixelVectors;
    top_ = first_row - plan.rows.pad;
    steps_ = min(plan.strip_rows, plan.rows.windows - first_row) + kTaps - 1;
    x_pitch_ = Kept(plan.columns.pixels * pixel_bytes);
    y_pitch_ = Kept(plan.columns.windows * pixel_bytes);
    const uintptr_t x = reinterpret_cast<uintptr_t>(plan.x) + vector * device::kVectorBytes +
                        (image * plan.rows.pixels + top_) * x_pitch_;
    const uintptr_t y = reinterpret_cast<uintptr_t>(plan.y) + vector * device::kVectorBytes +
                        (image * plan.rows.windows + first_row - kTaps) * y_pitch_;
#pragma unroll
    for (int i = 0; i < kMoves; ++i) {
      const int across = thread / kPixelVectors + i * kMoveColumns;
      const int column = first_column + across, pixel = column - plan.columns.pad;
      const bool reads = vector < plan.vectors && across < kColumns + kTaps - 1 && pixel >= 0 &&
                         pixel < plan.columns.pixels;
      const bool writes =
          vector < plan.vectors && across < kColumns && column < plan.columns.windows;
      from_[i] = Kept(x + pixel * pixel_bytes);
      to_[i] = Kept(y + column * pixel_bytes);
      end_row_[i] = Kept(reads ? max(min(top_ + steps_, plan.rows.pixels), 0) : 0);
      first_save_[i] = Kept(writes ? kTaps : INT32_MAX);
    }
  }

  KERNELGATE_DEVICE int steps() const { return steps_; }

  // Starts to bring a step's pixels, with zeros outside the image. Call it for each step in turn.
  KERNELGATE_DEVICE void Fetch(uint32_t step, Row (&stages)[kStages]) {
#pragma unroll
    for (int i = 0; i < kMoves; from_[i++] += x_pitch_) {
      const bool present = top_ + step < end_row_[i];
      if (device::HasAsyncCopies()) {
        device::CopyAsync(&stages[StageOf(step)][i][threadIdx.x], At(from_[i]), present);
      } else {
        if (step > 0) held_[i].Store(&stages[StageOf(step - 1)][i][threadIdx.x]);
        held_[i] = present ? Vector::Load(At(from_[i])) : Vector{};
      }
    }
    device::CopyAsyncCommit();
  }

  // Stores the outputs that the step before finished. Call it for each step in turn.
  KERNELGATE_DEVICE void Save(int step, const Row& outputs) {
#pragma unroll
    for (int i = 0; i < kMoves; to_[i++] += y_pitch_) {
      // Loaded whether or not it means anything, to keep branches out of the loop.
      Vector vector = Vector::Load(&outputs[i][threadIdx.x]);
      vector.words[0] = Kept(vector.words[0]);
      if (step >= first_save_[i]) vector.Store(At(to_[i]));
    }
  }

 private:
  static KERNELGATE_DEVICE void* At(uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
  }

  int top_, steps_;
  int64_t x_pitch_, y_pitch_;
  // Numbers, because they also pass outside the tensors.
  uintptr_t from_[kMoves], to_[kMoves];
  uint32_t end_row_[kMoves];
  int first_save_[kMoves];
  // Without asynchronous copies, pixels wait here for a step.
  Vector held_[kMoves] = {};
};

template <class T, int kTaps>
__global__ void __launch_bounds__(kThreads) StripKernel(Plan plan) {
  using Pair = device::Vector<T, 2>;
  __shared__ typename Mover<T, kTaps>::Row stages[kStages], outputs[2];
  uint32_t strip = blockIdx.x;
  const int slice = static_cast<int>(plan.slices.DivMod(strip));
  Mover<T, kTaps> mover(plan, slice, strip);
#pragma unroll
  for (uint32_t step = 0; step < StepsAhead(); ++step) mover.Fetch(step, stages);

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

  const uint32_t mine = threadIdx.x / kPairs * kRun * kPairs + pair;
  // sums[r] has the first r + 1 rows of its filter.
  float sums[kTaps][kRun][2] = {};
#pragma unroll 1
  for (int step = 0; step < mover.steps(); ++step) {
    device::CopyAsyncWait<kCopyStages - 2>();
    __syncthreads();
    const Pair* line = reinterpret_cast<const Pair*>(stages[StageOf(step)]) + mine;
    float pixels[kRun + kTaps - 1][2];
#pragma unroll
    for (int j = 0; j < kRun + kTaps - 1; ++j) widen(line + j * kPairs, pixels[j]);
    mover.Fetch(step + StepsAhead(), stages);
    mover.Save(step, outputs[~step & 1]);
#pragma unroll
    for (int r = kTaps - 1; r >= 0; --r) {
#pragma unroll
      for (int i = 0; i < kRun * 2; ++i) {
        const int column = i / 2, c = i % 2;
        float sum = r == 0 ? 0 : sums[r - 1][column][c];
#pragma unroll
        for (int s = 0; s < kTaps; ++s)
          sum = fmaf(pixels[column + s][c], weights[r * kTaps + s][c], sum);
        sums[r][column][c] = sum;
      }
    }
    Pair* finished = reinterpret_cast<Pair*>(outputs[step & 1]) + mine;
#pragma unroll
    for (int column = 0; column < kRun; ++column)
      Pair::From(sums[kTaps - 1][column]).Store(finished + column * kPairs);
  }
  device::CopyAsyncWait<0>();
  __syncthreads();
  mover.Save(mover.steps(), outputs[~mover.steps() & 1]);
}

// Tall strips share more rows, and short ones spread more evenly over the compute units. There are
// none for a tensor that is too small to keep those busy, or that would leave much of a strip
// empty. An image and the filter have under 2^31 pairs of channels.
inline std::optional<int> ChooseRows(const DepthwiseArgs& args, int taps) {
  constexpr int64_t kMinRows = 16, kMaxStrips = 32;
  const WindowGeometry& geometry = args.geometry;
  const int64_t rows = geometry.axes[1].Windows(), columns = geometry.axes[2].Windows();
  const int64_t in_row = CeilDiv(geometry.channels, kChannels) * CeilDiv(columns, kColumns);
  // The other kernels are further behind with a larger filter.
  const int least_quarters_filled = taps == 3 ? 3 : 2;
  if (geometry.channels % kVectorChannels != 0 ||
      !AreElementPointers({args.x, args.w, args.y}, device::kVectorBytes) ||
      4 * geometry.channels * columns < least_quarters_filled * in_row * kChannels * kColumns) {
    return std::nullopt;
  }
  const int64_t across = geometry.images * in_row, units = CurrentLaunchTarget().compute_units;
  const int64_t most = std::min(rows / kMinRows, kMaxStrips);
  if (2 * across * most < BusyBlocks(taps) * units) return std::nullopt;
  // A small filter is bound by memory, which serves short strips faster.
  if (taps == 3) return static_cast<int>(CeilDiv(rows, most));
  const auto cost = [&](int64_t height) {
    const int64_t blocks = CeilDiv(across * CeilDiv(rows, height), units);
    // Starting takes about as long as two rows.
    return std::max<int64_t>(blocks, BusyBlocks(taps)) * (height + taps + 1);
  };
  int64_t best = rows;
  for (int64_t count = 2; count <= most; ++count) {
    if (cost(CeilDiv(rows, count)) < cost(best)) best = CeilDiv(rows, count);
  }
  return static_cast<int>(best);
}

template <class T, int kTaps>
LaunchStatus Launch(const DepthwiseArgs& args, int strip_rows, Stream stream) {
  const WindowGeometry& geometry = args.geometry;
  const Plan::Line rows(geometry.axes[1]), columns(geometry.axes[2]);
  const int64_t slices = CeilDiv(geometry.channels, kChannels);
  const int64_t across = CeilDiv(columns.windows, kColumns);
  const int64_t down = CeilDiv(rows.windows, strip_rows);
  const auto vectors = static_cast<int>(geometry.channels / kVectorChannels);
  const Plan plan = {rows,          columns, vectors, strip_rows, Divisor(slices), Divisor(across),
                     Divisor(down), args.x,  args.w,  args.y};
  return device::Launch(StripKernel<T, kTaps>, {geometry.images * slices * across * down, kThreads},
                        stream, plan);
}

}  // namespace kernelgate::kernels::strips

#endif  // KERNELGATE_KERNELS_WINDOW_STRIPS_H_
