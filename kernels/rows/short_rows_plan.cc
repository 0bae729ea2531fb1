#include "kernelgate/kernels/rows/short_rows_plan.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::rows {
namespace {

constexpr int kWave = 32;

// These were tuned on an H100.

// A problem is large if few steps would need more threads than this for each compute unit.
constexpr int64_t kResidentThreads = 2048;
// A block takes as many rows as fit in this many threads, and at least one.
constexpr int kBlockThreads = 128;
// The general kernels are faster on rows of vectors that would need more threads than this.
constexpr int kMaxVectorThreads = 512;

}  // namespace

std::optional<ShortRowsPlan> MakeShortRowsPlan(const Request& request, const LaunchTarget& target) {
  const auto& [invariant, reduced] = request.geometry;
  const Axis &across = invariant.axes[0], &along = reduced.axes[0];
  if (invariant.rank > 1 || reduced.rank > 1 || along.x_stride != 1 || along.y_stride != 1) {
    return std::nullopt;
  }
  const int width = kVectorBytes / request.element_bytes;
  const bool vectorized = request.aligned && along.extent % width == 0 &&
                          across.x_stride % width == 0 && across.y_stride % width == 0;
  const int64_t length = along.extent / (vectorized ? width : 1);

  int64_t threads = CeilDiv(length, FewSteps(request.mode, vectorized));
  const bool is_large = across.extent > target.compute_units * kResidentThreads / threads;
  const bool many_steps =
      request.mode == Mode::kNormalize && threads > (is_large ? kWave : kMaxShortRowThreads);
  if (many_steps) threads = std::max<int64_t>(CeilDiv(length, ManySteps(vectorized)), kWave);
  const int64_t waves = CeilDiv(threads, kWave), all_wave_steps = CeilDiv(length, kWave);
  threads = waves > 1 ? waves * kWave : static_cast<int64_t>(std::bit_ceil<uint64_t>(threads));
  const int64_t rows_per_block = std::max<int64_t>(kBlockThreads / threads, 1);
  const bool several_vectors = vectorized && (many_steps || request.mode == Mode::kReduce);
  if (threads > (several_vectors ? kMaxVectorThreads : kMaxShortRowThreads) ||
      (across.extent + rows_per_block) * threads > UINT32_MAX) {
    return std::nullopt;
  }
  return ShortRowsPlan{.threads_per_row = device::Divisor(threads),
                       .rows_per_block = static_cast<uint32_t>(rows_per_block),
                       .rows = static_cast<uint32_t>(across.extent),
                       .length = static_cast<int>(length),
                       .x_stride = across.x_stride,
                       .y_stride = across.y_stride,
                       .vectorized = vectorized,
                       .many_steps = many_steps,
                       .wave_steps = static_cast<int>(all_wave_steps / waves),
                       .longer_waves = static_cast<int>(all_wave_steps % waves)};
}

}  // namespace kernelgate::kernels::rows
