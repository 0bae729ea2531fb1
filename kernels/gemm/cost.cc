// The constants of the wgmma loop are fitted to an H100, and the others are rough.
// `profiler run gemm --all-variants` shows how well they choose.

#include "kernelgate/kernels/gemm/cost.h"

#include <algorithm>
#include <cmath>

namespace kernelgate::kernels::gemm {
namespace {

// Bytes each cycle from the L2 cache to all multiprocessors, and of partial sums there and back.
constexpr double kCacheBandwidth = 5500;
constexpr double kPartialsBandwidth = 1080;
constexpr double kCacheBytes = 32e6;
constexpr double kSecondLaunchCycles = 4500;
constexpr double kClusterCycles = 1000;

double Area(const Plan& plan) { return plan.tile.m * plan.tile.n; }

// On a multiprocessor that is kept full.
double StepCycles(const Plan& plan, double busy_units) {
  const TileSize tile = plan.tile;
  if (plan.loop == Loop::kFma) return Area(plan) * plan.schedule.depth / 100;
  const double edges = tile.m + tile.n;
  if (plan.loop == Loop::kAsync) return Area(plan) / 20;
  if (plan.loop == Loop::kStaged) return Area(plan) / 48 + edges * 1.5;
  // A row of B costs less than one of A, as more blocks ask for it at once. A shared one still has
  // to reach both blocks.
  const double rows = tile.m * (plan.pairing == Pairing::kShareA ? 0.89 : 1) +
                      tile.n * 0.72 * (plan.pairing == Pairing::kShareB ? 0.89 : 1);
  return std::max(Area(plan) / 32 + 83, rows * 128 * busy_units / kCacheBandwidth);
}

}  // namespace

int64_t ResidentBlocks(const Plan& plan, const Device& device) {
  const int each = plan.loop == Loop::kWgmma                         ? 1
                   : plan.loop == Loop::kStaged && plan.tile.m == 64 ? 4
                                                                     : 2;
  return int64_t{device.compute_units} * each;
}

double EstimateCycles(const Plan& plan, const Problem& largest, const Device& device) {
  const Schedule& schedule = plan.schedule;
  const int pair = plan.pairing == Pairing::kNone ? 1 : 2;
  const int64_t units = device.compute_units / pair;
  const double busy = static_cast<double>(std::min<int64_t>(units, schedule.tasks()) * pair);
  const double step = StepCycles(plan, busy);
  const double ending = 20 + Area(plan) / 15;
  const auto waves = [&](int64_t tasks) { return static_cast<double>(CeilDiv(tasks, units)); };
  const auto steps = static_cast<double>(CeilDiv(largest.k, schedule.depth));

  double cycles = waves(schedule.tiles - schedule.shared_tiles) * (steps * step + ending);
  if (schedule.shares > 0) {
    const bool crossing = schedule.steps % schedule.share_steps != 0;
    const double pieces = schedule.shares + (crossing ? schedule.shared_tiles : 0);
    const double filled = std::min(1.0, static_cast<double>(largest.m) / schedule.tile_m);
    // Blocks at different places in K do not find each other's operands in the cache.
    const double operand_bytes = static_cast<double>(largest.m + largest.n) * steps * 128;
    const double apart = !crossing || plan.loop != Loop::kWgmma ? 1
                         : operand_bytes < kCacheBytes          ? 1.3
                                                                : 2.5;
    cycles += waves(schedule.shares) * (schedule.share_steps * step * apart + ending) +
              kSecondLaunchCycles + pieces * pair * Area(plan) * filled * 4 / kPartialsBandwidth;
  }
  // Other blocks hide a block's waits, so one that is alone runs below the full rate.
  if (plan.loop != Loop::kWgmma && schedule.tasks() <= units) cycles *= 1.3;
  if (pair == 1) return cycles;
  // In a single wave the operands come from memory, and a pair only makes two blocks wait as one.
  return (cycles + kClusterCycles) * (schedule.tasks() <= units ? 1.15 : 1);
}

}  // namespace kernelgate::kernels::gemm
