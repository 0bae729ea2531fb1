#include "kernelgate/kernels/rows/plan.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::rows {
namespace {

// These were tuned on an H100.

// Steps for a thread of a short row. Fewer leave too little in flight, and merge too often.
constexpr int kVectorSteps = 8;
constexpr int kElementSteps = 32;
// Threads for each compute unit. A small problem takes fewer steps to reach it.
constexpr int kFillThreads = 128;
// Steps for a thread that reduces neighbouring rows, if that leaves each unit plenty of threads.
constexpr int kLongWalkSteps = 32;
constexpr int64_t kPlentyOfThreads = 1024;
// What a block reads from one place when rows are neighbours: a cache line.
constexpr int kLineBytes = 128;
// The same, where it reduces two tensors together.
constexpr int kPairRunBytes = 256;
// Of the inputs for each block, where a row can be cut. Three such blocks fit a compute unit.
constexpr int kPartBytes = 64 << 10;
constexpr int kPartsPerCu = 3;
// Parts that wait on the workspace take longer, so they hold all that they can.
constexpr int kPostedPartBytes = 72 << 10;
// The least, where there are too few rows to fill the device.
constexpr int kMinPartBytes = 16 << 10;
// Of the inputs for each block that only maps.
constexpr int kMapBytes = 32 << 10;
// Small parts of a reduction are better than one round of large ones, if they make enough rounds.
constexpr int kSmallPartBytes = 128 << 10;
constexpr int kMinRounds = 2;
constexpr int kLargestCluster = 16;
constexpr int kLargestReducingCluster = 8;

constexpr int kWave = 32;
// The shared memory that NVIDIA keeps for itself in each block.
constexpr int kReservedBytes = 1 << 10;

// The least power of two that reaches `value`, but no more than `most`.
int PowerOfTwo(int64_t value, int most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(value, 1, most)));
}

// Counts the first of `packed` in vectors of `width`, if they would all be whole and aligned.
bool Pack(Axes& packed, const Axes& others, int width) {
  Axis& inner = packed.axes[0];
  const auto keeps_alignment = [&](const Axis& axis) {
    return axis.extent == 1 || (axis.x_stride % width == 0 && axis.y_stride % width == 0);
  };
  if (inner.x_stride != 1 || inner.y_stride != 1 || inner.extent % width != 0 ||
      !std::all_of(packed.axes + 1, packed.axes + kMaxRank, keeps_alignment) ||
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

Locator LocatorOf(const Axes& axes) {
  Locator locator = {axes, {}};
  for (int i = 0; i < axes.rank; ++i) locator.extents[i] = DivisorOf(axes.axes[i].extent);
  return locator;
}

void ChoosePacking(const Request& request, Plan& plan) {
  auto [kept, reduced] = request.geometry;
  plan.lines_first = kept.axes[0].extent > 1 && (reduced.axes[0].extent == 1 ||
                                                 kept.axes[0].y_stride < reduced.axes[0].y_stride);
  const int width = kVectorBytes / request.element_bytes;
  if (request.aligned && request.across && plan.lines_first && Pack(kept, reduced, width)) {
    plan.packing = Packing::kAcrossRows;
  } else if (request.aligned && Pack(reduced, kept, width)) {
    plan.packing = Packing::kAlongRow;
  }
  plan.vector_bytes = plan.packing == Packing::kElement ? request.element_bytes : kVectorBytes;
  plan.kept = LocatorOf(kept);
  plan.reduced = LocatorOf(reduced);
  plan.rows = kept.Count();
  plan.length = reduced.Count();
}

int StepsOf(const Request& request, const LaunchTarget& target, const Plan& plan) {
  if (request.work == Work::kReduceWhole) return kWholeSteps;
  int steps = kVectorSteps;
  // With no output to write, merging is a larger share of the work.
  if (request.work == Work::kReduce) steps *= 2;
  if (request.inputs > 1 && request.element_bytes == 2) steps /= 2;
  return PowerOfTwo(plan.rows * plan.length / target.compute_units / kFillThreads,
                    plan.packing == Packing::kElement ? kElementSteps : steps);
}

// With a set for each wave of a team, one for the block and one for the whole row.
int MergeBytes(const Request& request, const Plan& plan) {
  // Threads that reduce several whole rows merge nothing, but save through one set.
  if (request.work == Work::kReduce && plan.packing == Packing::kAcrossRows && plan.team == 1) {
    return plan.slots * request.statistics_bytes;
  }
  const int waves = plan.lines_first ? std::min(plan.team, kThreads / kWave) : plan.team / kWave;
  if (waves <= 1 && plan.exchange == Exchange::kNone) return 0;
  const int of_waves = std::max(std::max(waves, 1) * request.statistics_bytes, request.scale_bytes);
  const int bytes = (of_waves + 2 * request.statistics_bytes) * plan.slots;
  return static_cast<int>(CeilDiv(bytes, kVectorBytes)) * kVectorBytes;
}

void SetTeam(int team, int width, Plan& plan) {
  plan.team = team;
  plan.lines = kThreads / team;
  plan.slots = plan.lines * width;
  plan.log2_lines = std::countr_zero<unsigned>(plan.lines);
  plan.log2_team = std::countr_zero<unsigned>(team);
}

// The blocks of a last round cannot keep memory busy, which matters where there are few rounds. So
// a smaller team is better if it makes one round that nearly fills the device.
void ChooseOneRound(const Request& request, const LaunchTarget& target, int least_team, int width,
                    Plan& plan) {
  const int64_t resident = int64_t{target.compute_units} * kLeanBlocks * kThreads;
  const auto team = static_cast<int64_t>(std::bit_floor<uint64_t>(resident / plan.rows));
  if (plan.reduced.axes.rank > 1 || team < least_team || team >= plan.team ||
      plan.rows * team < resident * 3 / 4) {
    return;
  }
  Plan lean = plan;
  lean.lean = true;
  SetTeam(static_cast<int>(team), width, lean);
  if (MergeBytes(request, lean) <= target.max_shared_bytes / kLeanBlocks) plan = lean;
}

void ChooseTeam(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int width = plan.packing == Packing::kAcrossRows ? kVectorBytes / request.element_bytes : 1;
  plan.team = PowerOfTwo(CeilDiv(plan.length, StepsOf(request, target, plan)), kThreads);
  if (plan.lines_first) {
    const int run =
        request.work == Work::kReduce && request.inputs > 1 ? kPairRunBytes : kLineBytes;
    const int lines = PowerOfTwo(plan.rows, std::min(run / plan.vector_bytes, kWave));
    plan.team = std::min(plan.team, kThreads / lines);
    // The merge among waves needs a thread for each slot: do without it, or have fewer lines.
    const int least = std::max(kThreads / kWave, width);
    if (width > 1 && plan.team < least) plan.team = plan.length <= 16 ? 1 : least;
    // Where there are threads enough, each takes more steps, and so there is less to merge.
    const int fewer = PowerOfTwo(CeilDiv(plan.length, kLongWalkSteps), kThreads);
    if (width > 1 && request.work == Work::kReduce && request.inputs == 1) {
      if ((fewer == 1 || fewer >= least) &&
          plan.rows >= target.compute_units * kPlentyOfThreads / fewer) {
        plan.team = std::min(plan.team, fewer);
      }
      ChooseOneRound(request, target, least, width, plan);
    }
  } else if (plan.length > 2) {
    // A wider team reads longer runs, but each member should keep a few steps.
    const int64_t members = std::max<int64_t>(plan.length / 4, 2);
    plan.team = std::max(plan.team, PowerOfTwo(members, kLineBytes / plan.vector_bytes));
  }
  SetTeam(plan.team, width, plan);
}

void ChooseStep(Plan& plan) {
  const Axes& axes = plan.reduced.axes;
  const Axis& inner = axes.axes[0];
  if (axes.rank <= 1) {
    plan.straight = true;
    plan.step = {plan.team, plan.team * inner.x_stride, plan.team * inner.y_stride};
  } else if (axes.rank == 2) {
    const Axis& outer = axes.axes[1];
    const int64_t laps = plan.team / inner.extent, rest = plan.team % inner.extent;
    plan.straight = rest == 0;
    plan.step = {rest, rest * inner.x_stride + laps * outer.x_stride,
                 rest * inner.y_stride + laps * outer.y_stride};
    plan.lap = static_cast<uint32_t>(inner.extent);
    plan.lap_stride = outer.x_stride - inner.extent * inner.x_stride;
  }
}

// What a block reads in one step.
int StepBytes(const Request& request, const Plan& plan) {
  return kThreads * plan.vector_bytes * request.inputs;
}

int64_t LargestWindow(const Request& request, const LaunchTarget& target, const Plan& plan,
                      Exchange exchange) {
  // Leave room for a second block, whose loads hide this one's arithmetic.
  int64_t bytes = std::min<int64_t>(kPartBytes, target.max_shared_bytes / 2);
  if (exchange == Exchange::kWorkspace) {
    const int64_t room =
        target.max_shared_bytes / kPartsPerCu - kReservedBytes - MergeBytes(request, plan);
    bytes = std::max(bytes, std::min<int64_t>(room, kPostedPartBytes));
  }
  return bytes - bytes % StepBytes(request, plan);
}

void CutToNormalize(const Request& request, const LaunchTarget& target, int64_t bytes, Plan& plan) {
  // Few rows are cut finer, to give every compute unit some.
  const int64_t to_fill = std::min(target.compute_units / plan.groups(), bytes / kMinPartBytes);
  const int64_t to_hold = CeilDiv(bytes, kPartBytes);
  plan.parts =
      PowerOfTwo(std::max(to_hold, to_fill), std::min(kLargestCluster, target.max_cluster_size));
  if (plan.parts > 1) plan.exchange = Exchange::kCluster;
  if (to_hold <= plan.parts) return;

  // The parts of a row wait for each other, so they should all run at once, beside another row's.
  const int64_t window = LargestWindow(request, target, plan, Exchange::kWorkspace);
  const int64_t per_cu = target.max_shared_bytes / (window + MergeBytes(request, plan));
  const int64_t resident = target.compute_units * std::min<int64_t>(per_cu, kPartsPerCu);
  int64_t parts = std::min(CeilDiv(bytes, window), plan.groups() == 1 ? resident : resident / 2);
  // Every part reads the statistics of all the others, which must stay small beside its own share.
  const int64_t part_statistics = int64_t{plan.slots} * request.statistics_bytes;
  while (parts > 1 && parts * part_statistics > bytes / parts) parts /= 2;
  if (parts <= plan.parts) return;
  plan.parts = static_cast<int>(parts);
  plan.exchange = Exchange::kWorkspace;
  plan.workspace_bytes = plan.blocks() * part_statistics;
}

void CutToReduce(const Request& request, const LaunchTarget& target, int64_t bytes, Plan& plan) {
  // As many blocks as run at once, which then all end together.
  const int64_t parts = std::min(
      target.compute_units * ReducingBlocks(plan.packing) / plan.groups(), bytes / kMinPartBytes);
  if (parts <= 1) return;
  const int cluster = std::min(kLargestReducingCluster, target.max_cluster_size);
  if (cluster > 1 && parts < 2 * cluster) {
    plan.parts = static_cast<int>(std::bit_floor<uint64_t>(parts));
    plan.exchange = Exchange::kCluster;
    return;
  }
  // A second launch takes longer than this much does.
  if (bytes <= kPartBytes) return;
  plan.parts = static_cast<int>(parts);
  // Where a part leaves only one set of statistics, many small parts spread the work more evenly.
  if (plan.slots == 1 && plan.packing == Packing::kAlongRow) {
    const int64_t most = int64_t{kThreads} * kWholeSteps / plan.groups();
    if (bytes / kSmallPartBytes >= kMinRounds * parts)
      plan.parts = static_cast<int>(std::max(parts, std::min(bytes / kSmallPartBytes, most)));
  }
  plan.exchange = Exchange::kWorkspace;
  plan.workspace_bytes = plan.blocks() * plan.slots * request.statistics_bytes;
}

void ChooseParts(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int64_t steps = CeilDiv(plan.length, plan.team);
  const int64_t bytes = steps * StepBytes(request, plan);
  if (plan.team > 1) {
    if (request.work == Work::kNormalize) CutToNormalize(request, target, bytes, plan);
    if (request.work == Work::kReduce) CutToReduce(request, target, bytes, plan);
  }
  if (request.work == Work::kMap) {
    plan.parts = static_cast<int>(std::min<int64_t>(CeilDiv(bytes, kMapBytes), INT32_MAX));
  }
  plan.steps = CeilDiv(steps, plan.parts);
  // Blocks that need not run together go in the order of memory.
  plan.parts_first =
      request.work == Work::kNormalize || plan.exchange == Exchange::kCluster || !plan.lines_first;
  plan.first_blocks = DivisorOf(plan.parts_first ? plan.parts : plan.groups());
}

void ChooseSharedMemory(const Request& request, const LaunchTarget& target, Plan& plan) {
  plan.merge_bytes = MergeBytes(request, plan);
  if (request.work != Work::kNormalize && request.work != Work::kMap) return;
  const int step_bytes = StepBytes(request, plan);
  const int64_t most = LargestWindow(request, target, plan, plan.exchange) / step_bytes;
  plan.window = static_cast<int>(std::min(plan.steps, most));
  plan.window_bytes = plan.window * step_bytes;
}

}  // namespace

Plan MakePlan(const Request& request, const LaunchTarget& target) {
  Plan plan;
  ChoosePacking(request, plan);
  ChooseTeam(request, target, plan);
  ChooseStep(plan);
  ChooseParts(request, target, plan);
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
  for (const Axes& axes : {plan.kept.axes, plan.reduced.axes}) {
    if (axes.rank > 1 && axes.Count() > device::Divisor::kMax) {
      return LaunchStatus::Unsupported(
          "the kept axes or the reduced ones lie apart in memory, and have 2^31 positions or more");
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
      "aligned "
      "to 16 bytes");
}

}  // namespace kernelgate::kernels::rows
