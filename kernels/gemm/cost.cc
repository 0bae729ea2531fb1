// The constants of the wgmma mainloop are fitted to an H100, those of Hopper's f64 to an H200, and
// the others are rough. `profiler run gemm --all-variants` shows how well they choose.

#include "kernelgate/kernels/gemm/cost.h"

#include <algorithm>
#include <cmath>

namespace kernelgate::kernels::gemm {
namespace {

// The bandwidths are in bytes per cycle: from the L2 cache to all compute units, and for partial
// sums that are written and read back.
constexpr double kCacheBandwidth = 5500;
constexpr double kPartialsBandwidth = 1080;
constexpr double kCacheBytes = 32e6;
constexpr double kSecondLaunchCycles = 4500;
// The reduction waits this long for each further batch of a tile's parts. It is an H200's figure.
constexpr double kPartsLatencyCycles = 440;
constexpr double kClusterCycles = 1000;
// An f64 block that is alone on its compute unit waits this long for each k-tile.
constexpr double kLoneDmmaKTileCycles = 450;

double Area(const Plan& plan) { return plan.tile.m * plan.tile.n; }

// Returns the cycles of one mainloop iteration on a compute unit that is kept full.
double KTileCycles(const Plan& plan, double busy_cus) {
  const TileSize tile = plan.tile;
  if (plan.mainloop == Mainloop::kSimt) return Area(plan) * plan.schedule.tile_k / 100;
  const double edges = tile.m + tile.n;
  if (plan.mainloop == Mainloop::kDmma) return Area(plan) / 8 + edges + 80;
  if (plan.mainloop == Mainloop::kMultistage) return Area(plan) / 20;
  if (plan.mainloop == Mainloop::kPipelined) return Area(plan) / 48 + edges * 1.5;
  // A row of B costs less than one of A, because more blocks ask for it at once. A multicast row
  // still has to reach both blocks.
  const double rows = tile.m * (plan.multicast == Multicast::kA ? 0.89 : 1) +
                      tile.n * 0.72 * (plan.multicast == Multicast::kB ? 0.89 : 1);
  return std::max(Area(plan) / 32 + 83, rows * 128 * busy_cus / kCacheBandwidth);
}

// Blocks at different places in K do not find each other's operands in the cache.
double MissPenalty(const Plan& plan, double operand_bytes) {
  if (plan.mainloop == Mainloop::kDmma) return 1.15;
  if (plan.mainloop != Mainloop::kWgmma) return 1;
  return operand_bytes < kCacheBytes ? 1.3 : 2.5;
}

}  // namespace

int64_t ResidentBlocks(const Plan& plan, const Device& device) {
  if (plan.mainloop == Mainloop::kDmma)
    return int64_t{device.compute_units} * DmmaBlocksPerCu(plan.tile);
  const int occupancy = plan.mainloop == Mainloop::kWgmma                            ? 1
                        : plan.mainloop == Mainloop::kPipelined && plan.tile.m == 64 ? 4
                                                                                     : 2;
  return int64_t{device.compute_units} * occupancy;
}

double EstimateCycles(const Plan& plan, const Problem& largest, const Device& device) {
  const Schedule& schedule = plan.schedule;
  const int cluster_size = plan.multicast == Multicast::kNone ? 1 : 2;
  const int64_t clusters = device.compute_units / cluster_size;
  const double busy =
      static_cast<double>(std::min<int64_t>(clusters, schedule.work_units()) * cluster_size);
  const bool dmma = plan.mainloop == Mainloop::kDmma;
  const double k_tile =
      std::max(KTileCycles(plan, busy),
               dmma && schedule.work_units() <= clusters ? kLoneDmmaKTileCycles : 0);
  const double epilogue = 20 + Area(plan) / 15;
  const auto waves = [&](int64_t work_units) {
    return static_cast<double>(CeilDiv(work_units, clusters));
  };
  const auto k_tiles = static_cast<double>(CeilDiv(largest.k, schedule.tile_k));

  double cycles = waves(schedule.tiles - schedule.split_tiles) * (k_tiles * k_tile + epilogue);
  if (schedule.split_units > 0) {
    const bool crossing = schedule.k_tiles % schedule.k_tiles_per_unit != 0;
    const double segments = schedule.split_units + (crossing ? schedule.split_tiles : 0);
    const double filled = std::min(1.0, static_cast<double>(largest.m) / schedule.tile_m);
    const double miss_penalty =
        crossing ? MissPenalty(plan, static_cast<double>(largest.m + largest.n) * k_tiles * 128)
                 : 1;
    const int64_t batches = CeilDiv(CeilDiv(schedule.k_tiles, schedule.k_tiles_per_unit),
                                    PartsInFlight(SizeOf(plan.mma_type)));
    cycles += waves(schedule.split_units) *
                  (schedule.k_tiles_per_unit * k_tile * miss_penalty + epilogue) +
              kSecondLaunchCycles + static_cast<double>(batches - 1) * kPartsLatencyCycles +
              segments * cluster_size * Area(plan) * filled * (dmma ? 8 : 4) / kPartialsBandwidth;
  }
  // Other blocks hide a block's waits, so one that is alone runs below the full rate.
  if (plan.mainloop != Mainloop::kWgmma && schedule.work_units() <= clusters) cycles *= 1.3;
  if (cluster_size == 1) return cycles;
  // In a single wave the operands come from DRAM, and a cluster only makes two blocks wait for each
  // other.
  return (cycles + kClusterCycles) * (schedule.work_units() <= clusters ? 1.15 : 1);
}

}  // namespace kernelgate::kernels::gemm
