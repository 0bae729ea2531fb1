#include "kernelgate/kernels/rows/plan.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::rows {
namespace {

// These were tuned on an H100.

// Steps for a thread of a short row. Fewer leave too little in flight, and merge too often.
constexpr int kPacketSteps = 8;
constexpr int kElementSteps = 32;
// Threads for each compute unit. A small problem takes fewer steps to reach it.
constexpr int kFillThreads = 128;
// What a block reads from one place when rows are neighbours: a cache line.
constexpr int kLineBytes = 128;
// Of x for each block, where a row can be cut. Three such blocks fit a compute unit.
constexpr int kPartBytes = 64 << 10;
// The least, where there are too few rows to fill the device.
constexpr int kLeastPartBytes = 16 << 10;
// Of x for each block, where all of it is read twice.
constexpr int kStreamBytes = 32 << 10;

constexpr int kMaxParts = 1024;
constexpr int kWave = 32;

// The least power of two that reaches `value`, but no more than `most`.
int PowerOfTwo(int64_t value, int most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::clamp<int64_t>(value, 1, most)));
}

// Counts the first of `packed` in packets of `width`, if they would all be whole and aligned.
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

void ChoosePacking(const Request& request, Plan& plan) {
  plan.geometry = request.geometry;
  auto& [kept, reduced] = plan.geometry;
  plan.lines_first = kept.axes[0].extent > 1 && reduced.axes[0].extent > 1 &&
                     kept.axes[0].y_stride < reduced.axes[0].y_stride;
  const int width = kPacketBytes / request.element_bytes;
  if (request.aligned && plan.lines_first && Pack(kept, reduced, width)) {
    plan.packing = Packing::kAcrossRows;
  } else if (request.aligned && Pack(reduced, kept, width)) {
    plan.packing = Packing::kAlongRow;
  }
  plan.packet_bytes = plan.packing == Packing::kElement ? request.element_bytes : kPacketBytes;
  plan.rows = kept.Count();
  plan.length = reduced.Count();
}

void ChooseTeam(const Request& request, const LaunchTarget& target, Plan& plan) {
  const bool across = plan.packing == Packing::kAcrossRows;
  const int steps = PowerOfTwo(plan.rows * plan.length / target.compute_units / kFillThreads,
                               plan.packing == Packing::kElement ? kElementSteps : kPacketSteps);
  plan.team = PowerOfTwo(CeilDiv(plan.length, steps), kThreads);
  if (plan.lines_first) {
    const int lines = PowerOfTwo(plan.rows, std::min(kLineBytes / plan.packet_bytes, kWave));
    plan.team = std::min(plan.team, kThreads / lines);
    // The merge among waves needs a thread for each slot: do without it, or have fewer lines.
    if (across && plan.team < kThreads / kWave) {
      plan.team = plan.length <= 16 ? 1 : kThreads / kWave;
    }
  } else if (plan.length > 2) {
    // A wider team reads longer runs, but each member should keep a few steps.
    const int64_t members = std::max<int64_t>(plan.length / 4, 2);
    plan.team = std::max(plan.team, PowerOfTwo(members, kLineBytes / plan.packet_bytes));
  }
  plan.lines = kThreads / plan.team;
  plan.slots = plan.lines * (across ? kPacketBytes / request.element_bytes : 1);
}

void ChooseParts(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int64_t bytes = CeilDiv(plan.length, plan.team) * kThreads * plan.packet_bytes;
  if (plan.team == 1) return;
  // Few rows are cut finer, to give every compute unit some.
  const int64_t to_fill = std::min(target.compute_units / plan.blocks(), bytes / kLeastPartBytes);
  plan.parts = PowerOfTwo(std::max(CeilDiv(bytes, kPartBytes), to_fill), target.max_cluster_size);
  if (plan.parts > 1) plan.exchange = Exchange::kCluster;
  if (!request.may_use_workspace) return;

  // Every part reads the statistics of all the others, which must stay small beside its share of x.
  const int64_t part_statistics = int64_t{plan.slots} * request.statistics_bytes;
  int64_t parts = std::min<int64_t>(bytes / kStreamBytes, kMaxParts);
  while (parts > 1 && 8 * parts * part_statistics > bytes / parts) parts /= 2;
  // Two launches read all of x twice, which pays only if little of it could stay in a window.
  if (bytes / plan.parts <= 2 * kPartBytes || parts <= plan.parts) return;
  plan.parts = static_cast<int>(parts);
  plan.exchange = Exchange::kWorkspace;
  plan.workspace_bytes = plan.blocks() * part_statistics;
}

void ChooseSharedMemory(const Request& request, const LaunchTarget& target, Plan& plan) {
  const int waves = plan.lines_first ? std::min(plan.team, kThreads / kWave) : plan.team / kWave;
  if (waves > 1 || plan.parts > 1) {
    // A set for each wave of a team, one for the block and one for the whole row.
    const int bytes = (std::max(waves, 1) + 2) * plan.slots * request.statistics_bytes;
    plan.merge_bytes = static_cast<int>(CeilDiv(bytes, kPacketBytes)) * kPacketBytes;
  }
  plan.steps = CeilDiv(CeilDiv(plan.length, plan.team), plan.parts);
  // Leave room for a second block, whose loads hide this one's arithmetic.
  const int64_t most = plan.exchange == Exchange::kWorkspace ? kStreamBytes : kPartBytes;
  const int64_t bytes = std::min(most, target.max_shared_bytes / 2);
  plan.window = static_cast<int>(std::min(plan.steps, bytes / kThreads / plan.packet_bytes));
}

}  // namespace

Plan MakePlan(const Request& request, const LaunchTarget& target) {
  Plan plan;
  ChoosePacking(request, plan);
  ChooseTeam(request, target, plan);
  ChooseParts(request, target, plan);
  ChooseSharedMemory(request, target, plan);
  return plan;
}

}  // namespace kernelgate::kernels::rows
