#include "kernelgate/kernels/rows/plan.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::rows {
namespace {

// These were tuned on an H100.

// A thread aims for this many steps. Fewer leave too few loads in flight, and reduce across threads
// too often.
constexpr int kVectorSteps = 8;
constexpr int kScalarSteps = 32;
// A small problem takes fewer steps, so that each compute unit gets this many threads.
constexpr int kMinThreadsPerCu = 128;
// A thread that reduces vectors across rows takes this many steps, if that still saturates the
// device.
constexpr int kLongSliceSteps = 32;
constexpr int64_t kSaturatingThreadsPerCu = 1024;
// When rows are adjacent in memory, a block reads a cache line of them at a time.
constexpr int kCacheLineBytes = 128;
// It reads this much of each tensor when it reduces two together.
constexpr int kTwoInputSegmentBytes = 256;
// A split has about this many bytes of input, so that three blocks fit a compute unit.
constexpr int kSplitBytes = 64 << 10;
constexpr int kSplitsPerCu = 3;
// Splits that poll the workspace stay resident for longer, so their tiles are as large as fits.
constexpr int kWorkspaceSplitBytes = 72 << 10;
// Splits shrink to this size when there are too few rows to fill the device.
constexpr int kMinSplitBytes = 16 << 10;
// A block reads this many bytes in Mode::kElementwise.
constexpr int kElementwiseBytes = 32 << 10;
// A round is as many blocks as are resident at once. A reduction is faster with small splits than
// with one round of large ones, provided that they make enough rounds.
constexpr int kSmallSplitBytes = 128 << 10;
constexpr int kMinRounds = 2;
constexpr int kMaxCluster = 16;
constexpr int kMaxReductionCluster = 8;

constexpr int kWave = 32;
// CUDA reserves this much shared memory in each block.
constexpr int kReservedBytes = 1 << 10;

// Rounds `value` up to a power of two, but not past `limit`.
int PowerOfTwo(int64_t value, int limit) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(value, 1, limit)));
}

// Makes the innermost axis of `vectorized` count vectors of `width` elements. Returns false, and
// changes nothing, if any vector would be partial or misaligned.
bool Vectorize(Axes& vectorized, const Axes& others, int width) {
  Axis& inner = vectorized.axes[0];
  const auto keeps_alignment = [&](const Axis& axis) {
    return axis.extent == 1 || (axis.x_stride % width == 0 && axis.y_stride % width == 0);
  };
  if (inner.x_stride != 1 || inner.y_stride != 1 || inner.extent % width != 0 ||
      !std::all_of(vectorized.axes + 1, vectorized.axes + kMaxRank, keeps_alignment) ||
      !std::ranges::all_of(others.axes, keeps_alignment)) {
    return false;
  }
  inner = {inner.extent / width, width, width};
  return true;
}

// A count that is out of range is refused by CheckLimits.
device::Divisor DivisorOf(int64_t count) {
  return device::Divisor(std::min(count, device::Divisor::kMax));
}

Indexer IndexerOf(const Axes& axes) {
  Indexer indexer = {axes, {}};
  for (int i = 0; i < axes.rank; ++i) indexer.extents[i] = DivisorOf(axes.axes[i].extent);
  return indexer;
}

void ChooseVectorization(const Request& request, Plan& plan) {
  auto [invariant, reduced] = request.geometry;
  plan.rows_fastest =
      invariant.axes[0].extent > 1 &&
      (reduced.axes[0].extent == 1 || invariant.axes[0].y_stride < reduced.axes[0].y_stride);
  const int width = kVectorBytes / request.element_bytes;
  if (request.aligned && request.vectors_across_rows && plan.rows_fastest &&
      Vectorize(invariant, reduced, width)) {
    plan.vectorization = Vectorization::kAcrossRows;
  } else if (request.aligned && Vectorize(reduced, invariant, width)) {
    plan.vectorization = Vectorization::kAlongRow;
  }
  plan.vector_bytes =
      plan.vectorization == Vectorization::kScalar ? request.element_bytes : kVectorBytes;
  plan.invariant = IndexerOf(invariant);
  plan.reduced = IndexerOf(reduced);
  plan.rows = invariant.Count();
  plan.length = reduced.Count();
}

int StepsOf(const Request& request, const LaunchTarget& target, const Plan& plan) {
  if (request.mode == Mode::kReducePartials) return kPartialsSteps;
  int steps = kVectorSteps;
  // With no output to write, the reduction across threads is a larger share of the work.
  if (request.mode == Mode::kReduce) steps *= 2;
  if (request.inputs > 1 && request.element_bytes == 2) steps /= 2;
  return PowerOfTwo(plan.rows * plan.length / target.compute_units / kMinThreadsPerCu,
                    plan.vectorization == Vectorization::kScalar ? kScalarSteps : steps);
}

// Returns the shared memory that BlockReduce needs. Each row has a slot for each of its waves, one
// for the block's result and one for the whole row's.
int ReduceBytes(const Request& request, const Plan& plan) {
  // A thread that has whole rows to itself needs slots only for SaveCoalesced().
  if (request.mode == Mode::kReduce && plan.vectorization == Vectorization::kAcrossRows &&
      plan.threads_per_row == 1) {
    return plan.slots * request.statistics_bytes;
  }
  const int waves = plan.rows_fastest ? std::min(plan.threads_per_row, kThreads / kWave)
                                      : plan.threads_per_row / kWave;
  if (waves <= 1 && plan.exchange == Exchange::kNone) return 0;
  const int wave_bytes =
      std::max(std::max(waves, 1) * request.statistics_bytes, request.coefficient_bytes);
  const int bytes = (wave_bytes + 2 * request.statistics_bytes) * plan.slots;
  return static_cast<int>(CeilDiv(bytes, kVectorBytes)) * kVectorBytes;
}

void SetThreadsPerRow(int threads_per_row, int width, Plan& plan) {
  plan.threads_per_row = threads_per_row;
  plan.rows_per_block = kThreads / threads_per_row;
  plan.slots = plan.rows_per_block * width;
  plan.log2_rows_per_block = std::countr_zero<unsigned>(plan.rows_per_block);
  plan.log2_threads_per_row = std::countr_zero<unsigned>(threads_per_row);
}

// Avoids the tail effect: a last, partial round of blocks cannot saturate memory. Fewer threads per
// row are better if they give a single round that nearly fills the device.
void ChooseOneRound(const Request& request, const LaunchTarget& target, int min_threads, int width,
                    Plan& plan) {
  const int64_t resident = int64_t{target.compute_units} * kLowRegisterBlocksPerCu * kThreads;
  const auto threads_per_row = static_cast<int64_t>(std::bit_floor<uint64_t>(resident / plan.rows));
  if (plan.reduced.axes.rank > 1 || threads_per_row < min_threads ||
      threads_per_row >= plan.threads_per_row || plan.rows * threads_per_row < resident * 3 / 4) {
    return;
  }
  Plan candidate = plan;
  candidate.low_register = true;
  SetThreadsPerRow(static_cast<int>(threads_per_row), width, candidate);
  if (ReduceBytes(request, candidate) <= target.max_shared_bytes / kLowRegisterBlocksPerCu)
    plan = candidate;
}

void ChooseThreadsPerRow(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int width =
      plan.vectorization == Vectorization::kAcrossRows ? kVectorBytes / request.element_bytes : 1;
  plan.threads_per_row = PowerOfTwo(CeilDiv(plan.length, StepsOf(request, target, plan)), kThreads);
  if (plan.rows_fastest) {
    const int segment = request.mode == Mode::kReduce && request.inputs > 1 ? kTwoInputSegmentBytes
                                                                            : kCacheLineBytes;
    const int rows_per_block = PowerOfTwo(plan.rows, std::min(segment / plan.vector_bytes, kWave));
    plan.threads_per_row = std::min(plan.threads_per_row, kThreads / rows_per_block);
    // The reduction across waves needs a thread for each slot. So a row gets either one thread,
    // which needs no such reduction, or so many that the block has few enough rows.
    const int min_threads = std::max(kThreads / kWave, width);
    if (width > 1 && plan.threads_per_row < min_threads)
      plan.threads_per_row = plan.length <= 16 ? 1 : min_threads;
    // If the device stays saturated, each thread takes more steps, which leaves less to reduce
    // across threads.
    const int fewer = PowerOfTwo(CeilDiv(plan.length, kLongSliceSteps), kThreads);
    if (width > 1 && request.mode == Mode::kReduce && request.inputs == 1) {
      if ((fewer == 1 || fewer >= min_threads) &&
          plan.rows >= target.compute_units * kSaturatingThreadsPerCu / fewer) {
        plan.threads_per_row = std::min(plan.threads_per_row, fewer);
      }
      ChooseOneRound(request, target, min_threads, width, plan);
    }
  } else if (plan.length > 2) {
    // More threads per row read longer contiguous segments, but each should keep a few steps.
    const int64_t lanes = std::max<int64_t>(plan.length / 4, 2);
    plan.threads_per_row =
        std::max(plan.threads_per_row, PowerOfTwo(lanes, kCacheLineBytes / plan.vector_bytes));
  }
  SetThreadsPerRow(plan.threads_per_row, width, plan);
}

void ChooseStep(Plan& plan) {
  const Axes& axes = plan.reduced.axes;
  const Axis& inner = axes.axes[0];
  if (axes.rank <= 1) {
    plan.constant_stride = true;
    plan.step = {plan.threads_per_row, plan.threads_per_row * inner.x_stride,
                 plan.threads_per_row * inner.y_stride};
  } else if (axes.rank == 2) {
    const Axis& outer = axes.axes[1];
    const int64_t wraps = plan.threads_per_row / inner.extent,
                  rest = plan.threads_per_row % inner.extent;
    plan.constant_stride = rest == 0;
    plan.step = {rest, rest * inner.x_stride + wraps * outer.x_stride,
                 rest * inner.y_stride + wraps * outer.y_stride};
    plan.wrap_extent = static_cast<uint32_t>(inner.extent);
    plan.wrap_stride = outer.x_stride - inner.extent * inner.x_stride;
  }
}

// Returns the bytes that a block reads in one step.
int StepBytes(const Request& request, const Plan& plan) {
  return kThreads * plan.vector_bytes * request.inputs;
}

int64_t MaxTileBytes(const Request& request, const LaunchTarget& target, const Plan& plan,
                     Exchange exchange) {
  // The tile leaves room for a second block, whose loads hide this one's arithmetic.
  int64_t bytes = std::min<int64_t>(kSplitBytes, target.max_shared_bytes / 2);
  if (exchange == Exchange::kWorkspace) {
    const int64_t room =
        target.max_shared_bytes / kSplitsPerCu - kReservedBytes - ReduceBytes(request, plan);
    bytes = std::max(bytes, std::min<int64_t>(room, kWorkspaceSplitBytes));
  }
  return bytes - bytes % StepBytes(request, plan);
}

void SplitToNormalize(const Request& request, const LaunchTarget& target, int64_t bytes,
                      Plan& plan) {
  // A problem with few rows is split more finely, so that every compute unit has work.
  const int64_t to_fill =
      std::min(target.compute_units / plan.row_groups(), bytes / kMinSplitBytes);
  const int64_t to_hold = CeilDiv(bytes, kSplitBytes);
  plan.splits =
      PowerOfTwo(std::max(to_hold, to_fill), std::min(kMaxCluster, target.max_cluster_size));
  if (plan.splits > 1) plan.exchange = Exchange::kCluster;
  if (to_hold <= plan.splits) return;

  // The splits of a row wait for each other, so they should all be resident at once, beside those
  // of another row.
  const int64_t tile = MaxTileBytes(request, target, plan, Exchange::kWorkspace);
  const int64_t per_cu = target.max_shared_bytes / (tile + ReduceBytes(request, plan));
  const int64_t resident = target.compute_units * std::min<int64_t>(per_cu, kSplitsPerCu);
  int64_t splits = std::min(CeilDiv(bytes, tile), plan.row_groups() == 1 ? resident : resident / 2);
  // Every split reads the statistics of all the others, which must stay smaller than its input.
  const int64_t split_statistics = int64_t{plan.slots} * request.statistics_bytes;
  while (splits > 1 && splits * split_statistics > bytes / splits) splits /= 2;
  if (splits <= plan.splits) return;
  plan.splits = static_cast<int>(splits);
  plan.exchange = Exchange::kWorkspace;
  plan.workspace_bytes = plan.blocks() * split_statistics;
}

void SplitToReduce(const Request& request, const LaunchTarget& target, int64_t bytes, Plan& plan) {
  // One round of blocks is best, because they then all end together.
  const int64_t splits =
      std::min(target.compute_units * ReductionBlocksPerCu(plan.vectorization) / plan.row_groups(),
               bytes / kMinSplitBytes);
  if (splits <= 1) return;
  const int cluster = std::min(kMaxReductionCluster, target.max_cluster_size);
  if (cluster > 1 && splits < 2 * cluster) {
    plan.splits = static_cast<int>(std::bit_floor<uint64_t>(splits));
    plan.exchange = Exchange::kCluster;
    return;
  }
  // A second launch would take longer than one block takes to read this much.
  if (bytes <= kSplitBytes) return;
  plan.splits = static_cast<int>(splits);
  // If a split has only one partial result, many small splits balance the load better.
  if (plan.slots == 1 && plan.vectorization == Vectorization::kAlongRow) {
    const int64_t limit = int64_t{kThreads} * kPartialsSteps / plan.row_groups();
    if (bytes / kSmallSplitBytes >= kMinRounds * splits)
      plan.splits = static_cast<int>(std::max(splits, std::min(bytes / kSmallSplitBytes, limit)));
  }
  plan.exchange = Exchange::kWorkspace;
  plan.workspace_bytes = plan.blocks() * plan.slots * request.statistics_bytes;
}

void ChooseSplits(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int64_t steps = CeilDiv(plan.length, plan.threads_per_row);
  const int64_t bytes = steps * StepBytes(request, plan);
  if (plan.threads_per_row > 1) {
    if (request.mode == Mode::kNormalize) SplitToNormalize(request, target, bytes, plan);
    if (request.mode == Mode::kReduce) SplitToReduce(request, target, bytes, plan);
  }
  if (request.mode == Mode::kElementwise) {
    plan.splits = static_cast<int>(std::min<int64_t>(CeilDiv(bytes, kElementwiseBytes), INT32_MAX));
  }
  plan.steps = CeilDiv(steps, plan.splits);
  // Blocks that do not wait for each other are numbered in the order of memory.
  plan.splits_fastest =
      request.mode == Mode::kNormalize || plan.exchange == Exchange::kCluster || !plan.rows_fastest;
  plan.fastest_block_extent = DivisorOf(plan.splits_fastest ? plan.splits : plan.row_groups());
}

void ChooseSharedMemory(const Request& request, const LaunchTarget& target, Plan& plan) {
  plan.reduce_bytes = ReduceBytes(request, plan);
  if (request.mode != Mode::kNormalize && request.mode != Mode::kElementwise) return;
  const int step_bytes = StepBytes(request, plan);
  const int64_t limit = MaxTileBytes(request, target, plan, plan.exchange) / step_bytes;
  plan.tile_steps = static_cast<int>(std::min(plan.steps, limit));
  plan.tile_bytes = plan.tile_steps * step_bytes;
}

}  // namespace

Plan MakePlan(const Request& request, const LaunchTarget& target) {
  Plan plan;
  ChooseVectorization(request, plan);
  ChooseThreadsPerRow(request, target, plan);
  ChooseStep(plan);
  ChooseSplits(request, target, plan);
  ChooseSharedMemory(request, target, plan);
  return plan;
}

LaunchStatus CheckLimits(const Plan& plan) {
  if (plan.steps > INT32_MAX / 2) {
    return LaunchStatus::Unsupported("a row is so long that a thread would take 2^30 steps");
  }
  if (plan.blocks() > UINT32_MAX / kThreads) {
    return LaunchStatus::Unsupported("the problem needs a grid of 2^32 threads or more");
  }
  for (const Axes& axes : {plan.invariant.axes, plan.reduced.axes}) {
    if (axes.rank > 1 && axes.Count() > device::Divisor::kMax) {
      return LaunchStatus::Unsupported(
          "the invariant axes or the reduced ones lie apart in memory, and have 2^31 positions "
          "or more");
    }
  }
  return LaunchStatus::Ok();
}

LaunchStatus CheckWorkspace(int64_t needed, const void* workspace, int64_t workspace_bytes) {
  if (needed == 0 || (workspace_bytes >= needed && AreElementPointers({workspace}, kVectorBytes))) {
    return LaunchStatus::Ok();
  }
  return LaunchStatus::InvalidArgument(
      "the workspace must have the size that the op's WorkspaceBytes function gives, and be "
      "aligned to 16 bytes");
}

}  // namespace kernelgate::kernels::rows
