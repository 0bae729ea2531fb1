#include "kernelgate/kernels/gemm/plan.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernelgate/kernels/gemm/check.h"
#include "kernelgate/kernels/gemm/cost.h"
#include "kernelgate/kernels/gemm/forms.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr Side kSides[] = {Side::kA, Side::kB};
// Rewriting an operand pays if each of its elements meets this many of the other's, and there is
// enough work to hide another launch.
constexpr int64_t kMinReuse = 192;
constexpr double kMinProducts = 2e8;

double Products(const Problem& problem) {
  return static_cast<double>(problem.batches * problem.m * problem.n) *
         static_cast<double>(problem.k);
}

int64_t Reserve(Plan& plan, int64_t bytes) {
  return std::exchange(plan.workspace_bytes, plan.workspace_bytes + CeilDiv(bytes, 256) * 256);
}

DType MultipliedType(const Problem& problem, bool has_float8) {
  if (problem.round_to_f8 || (IsFloat8(problem.a.type) && IsFloat8(problem.b.type))) {
    return has_float8 ? kF8 : kF16;
  }
  return SizeOf(problem.a.type) >= SizeOf(problem.b.type) ? problem.a.type : problem.b.type;
}

bool HasFnuz(const Device& device) {
  return device.matrix_isa == MatrixIsa::kMfma && device.architecture >= 0x940 &&
         device.architecture <= 0x942;
}

// OCP's E4M3 becomes FNUZ with no loss. Its E5M2 does not, as FNUZ has no infinity.
bool SuitsFnuz(const Problem& problem) {
  return IsFnuz(problem.a.type) || (problem.a.type == kF8 && problem.b.type == kF8);
}

bool WorthPacking(const Problem& problem, Side side) {
  // Rows that overlap, as those of a window with several taps do, would become an im2col buffer.
  const Window& window = problem.window(side);
  const int64_t distinct =
      window.used ? window.channels() : problem.operand(side).leading_dimension;
  return distinct >= ColumnsOf(problem, side) &&
         problem.extent(side == Side::kA ? Side::kB : Side::kA) >= kMinReuse &&
         Products(problem) >= kMinProducts;
}

Plan::Packed ReservePacked(const Problem& problem, Side side, Plan& plan) {
  const GemmOperand& operand = problem.operand(side);
  const bool float8 = plan.multiplied == kF8 && !problem.round_to_f8;
  const int64_t row = CeilDiv(problem.k, kPackedDepthBytes) * kPackedDepthBytes;
  const int64_t matrix = row * problem.extent(side);
  const int64_t batches =
      operand.batch_stride == 0 && operand.scales.batch_stride == 0 ? 1 : problem.batches;
  const GemmOperand form = {.type = float8 ? operand.type : plan.multiplied,
                            .leading_dimension = row,
                            .batch_stride = batches > 1 ? matrix : 0,
                            .scales = float8 ? operand.scales : GemmScales{}};
  return {form, Reserve(plan, batches * matrix * SizeOf(form.type))};
}

std::optional<Plan> ForWgmma(const std::vector<Problem>& groups, Plan plan, int64_t workspace) {
  plan.loop = Loop::kWgmma;
  plan.multiplied = MultipliedType(groups.front(), true);
  if (SizeOf(plan.multiplied) > 2) return std::nullopt;
  for (const Problem& problem : groups) {
    if (problem.k == 0) return std::nullopt;
    for (const Side side : kSides) {
      if (SuitsTensorMap(problem, side, plan.multiplied)) continue;
      if (plan.one_launch || !WorthPacking(problem, side)) return std::nullopt;
      plan.packed[static_cast<int>(side)] = ReservePacked(problem, side, plan);
    }
  }
  return plan.workspace_bytes <= workspace ? std::optional(plan) : std::nullopt;
}

bool HasWindows(const Problem& problem) { return problem.a_window.used || problem.b_window.used; }

// Each loop and tile that can take the groups.
std::vector<Plan> Kernels(const std::vector<Problem>& groups, const Plan& base,
                          const GemmOptions& options, const Device& device) {
  const Problem& first = groups.front();
  std::vector<Plan> plans;
  const auto add = [&](Plan plan, Loop loop, TileSize tile, int depth_bytes,
                       Pairing pairing = Pairing::kNone) {
    if (options.tile_m != 0 && tile != TileSize{options.tile_m, options.tile_n}) return;
    plan.loop = loop;
    plan.tile = tile;
    plan.pairing = pairing;
    plan.schedule.tile_m = tile.m * (pairing == Pairing::kShareB ? 2 : 1);
    plan.schedule.tile_n = tile.n * (pairing == Pairing::kShareA ? 2 : 1);
    plan.schedule.depth = depth_bytes / SizeOf(plan.multiplied);
    plans.push_back(std::move(plan));
  };

  const std::optional<Plan> hopper = device.wgmma && options.allow_wgmma
                                         ? ForWgmma(groups, base, options.workspace_bytes)
                                         : std::nullopt;
  if (hopper) {
    for (const TileSize tile :
         {TileSize{128, 256}, {128, 192}, {128, 128}, {128, 64}, {64, 128}, {64, 64}}) {
      if (groups.size() > 1 && (tile.m != 128 || tile.n % 128 != 0)) continue;
      // 8-bit floats need a second set of accumulators.
      const bool simplest = first.a.type != kBF8 && first.b.type != kBF8 && !HasFloat8Scales(first);
      if (hopper->multiplied == kF8 && (tile.n == 192 || (tile.n == 256 && !simplest))) continue;
      for (const Pairing pairing : {Pairing::kNone, Pairing::kShareA, Pairing::kShareB}) {
        add(*hopper, Loop::kWgmma, tile, 128, pairing);
      }
    }
    return plans;
  }

  Plan plan = base;
  plan.multiplied = HasFnuz(device) && SuitsFnuz(first) ? kF8Fnuz : MultipliedType(first, false);
  if (SizeOf(plan.multiplied) >= 4 && device.matrix_isa != MatrixIsa::kMfma) {
    const int size = plan.multiplied == kF64 ? 64 : 128;
    add(plan, Loop::kFma, {size, size}, plan.multiplied == kF64 ? 64 : 32);
    return plans;
  }
  if (device.wgmma && options.allow_wgmma && groups.size() > 1 && SizeOf(plan.multiplied) == 2 &&
      !HasFloat8Scales(first) && groups.back().k > 0) {
    plan.through_registers = true;
    add(plan, Loop::kWgmma, {128, 128}, 128);
    return plans;
  }
  add(plan, Loop::kStaged, {64, 64}, 64);
  if (HasWindows(first) || HasFloat8Scales(first) || plan.multiplied == kF64) return plans;
  const bool async = device.matrix_isa == MatrixIsa::kMmaSync &&
                     std::all_of(groups.begin(), groups.end(), [&](const Problem& problem) {
                       return SuitsAsyncCopies(problem, Side::kA, plan.multiplied) &&
                              SuitsAsyncCopies(problem, Side::kB, plan.multiplied);
                     });
  add(plan, async ? Loop::kAsync : Loop::kStaged, {128, 128}, async ? 128 : 64);
  return plans;
}

int64_t TilesOf(const Problem& problem, const Schedule& schedule) {
  return problem.batches * CeilDiv(problem.m, schedule.tile_m) *
         CeilDiv(problem.n, schedule.tile_n);
}

int BlocksPerTile(const Plan& plan) { return plan.pairing == Pairing::kNone ? 1 : 2; }

// Each way to share out K that the options allow.
std::vector<Schedule> Schedules(const Plan& plan, const std::vector<Problem>& groups,
                                const GemmOptions& options, const Device& device) {
  int64_t tiles = 0;
  for (const Problem& problem : groups) tiles += TilesOf(problem, plan.schedule);
  if (tiles > INT32_MAX / 4) return {};
  Schedule whole = plan.schedule;
  whole.tiles = static_cast<uint32_t>(tiles);
  const int64_t k = groups.front().k;
  const int64_t resident = ResidentBlocks(plan, device) / BlocksPerTile(plan);
  const bool automatic = options.split == GemmSplit::kAuto;
  if (options.split == GemmSplit::kNone || plan.one_launch) return {whole};

  std::vector<Schedule> schedules;
  if (automatic) schedules.push_back(whole);
  // Left to itself, it splits just the tiles of a last wave that would be part empty.
  const int64_t last_wave = tiles % resident;
  if (Schedule split = whole;
      automatic ? last_wave > 0 && split.Split(last_wave, k, resident / last_wave)
                : options.split == GemmSplit::kSplitK && split.Split(tiles, k, options.splits)) {
    schedules.push_back(split);
  }
  if (Schedule streamed = whole;
      options.split != GemmSplit::kSplitK &&
      streamed.Stream(k, resident, options.split == GemmSplit::kStreamTwoTiles ? 1 : 0)) {
    schedules.push_back(streamed);
  }
  return schedules;
}

// A kernel that takes one window takes two.
void GiveWindow(Problem& problem, Side side) {
  Window& window = side == Side::kA ? problem.a_window : problem.b_window;
  if (window.used) return;
  window.used = true;
  window.image_stride = problem.operand(side).leading_dimension;
  window.columns.sizes[kWindowAxes - 1] =
      device::Divisor(std::max<int64_t>(ColumnsOf(problem, side), 1));
}

bool IsPlain(const GemmProblem& problem) {
  return problem.alpha == 1 && !problem.row_sums.wanted &&
         std::all_of(std::begin(problem.stages), std::end(problem.stages), IsIdle);
}

}  // namespace

LaunchStatus MakePlan(std::vector<Problem> groups, const GemmOptions& options, const Device& device,
                      Plan& plan) {
  if (options.splits < 1) return LaunchStatus::InvalidArgument("gemm: splits must be at least 1");
  if (groups.size() > 1 && options.split != GemmSplit::kAuto && options.split != GemmSplit::kNone) {
    return LaunchStatus::Unsupported("gemm: the K of groups cannot be split");
  }
  if (!groups.empty() && IsFnuz(groups.front().a.type) && !HasFnuz(device)) {
    return LaunchStatus::Unsupported("gemm: only gfx942 multiplies FNUZ floats");
  }
  plan = {};
  Plan base;
  base.one_launch = groups.size() > 1;
  std::erase_if(groups, IsEmpty);
  if (groups.empty()) return LaunchStatus::Ok();
  // The longest tiles go first, so that the short ones even out the end.
  std::stable_sort(groups.begin(), groups.end(),
                   [](const Problem& a, const Problem& b) { return a.k > b.k; });

  const Problem& first = groups.front();
  if (first.row_sums.wanted) {
    base.row_sums = Reserve(
        base, first.batches * first.m * CeilDiv(first.n, kSumColumns) * int64_t{sizeof(RowSum)});
  }
  if (groups.size() > 1) {
    base.table = Reserve(base, std::ssize(groups) * int64_t{sizeof(Problem)});
    base.maps = Reserve(base, std::ssize(groups) * kTensorMapBytes);
  }
  const Problem& largest = *std::max_element(
      groups.begin(), groups.end(),
      [](const Problem& a, const Problem& b) { return Products(a) < Products(b); });

  LaunchStatus status = LaunchStatus::Unsupported(
      "gemm: no kernel for this device, these types and this alignment has that tile");
  double least = std::numeric_limits<double>::infinity();
  for (const Plan& kernel : Kernels(groups, base, options, device)) {
    if (!status.ok())
      status = LaunchStatus::Unsupported("gemm: too many tiles, or steps of K to share");
    for (const Schedule& schedule : Schedules(kernel, groups, options, device)) {
      Plan next = kernel;
      next.schedule = schedule;
      next.partials = Reserve(next, schedule.slots() * schedule.tile_m * schedule.tile_n *
                                        std::max(SizeOf(next.multiplied), 4));
      if (next.workspace_bytes > options.workspace_bytes) {
        if (!status.ok())
          status = LaunchStatus::InvalidArgument("gemm: the workspace is too small");
      } else if (const double cycles = EstimateCycles(next, largest, device); cycles < least) {
        least = cycles;
        plan = std::move(next);
        status = LaunchStatus::Ok();
      }
    }
  }
  if (!status.ok()) return status;

  plan.blocks = int64_t{plan.schedule.tasks()} * BlocksPerTile(plan);
  if (options.persistent || plan.loop == Loop::kWgmma) {
    plan.blocks = std::min(
        plan.blocks, ResidentBlocks(plan, device) / BlocksPerTile(plan) * BlocksPerTile(plan));
  }
  uint32_t tile = 0;
  for (Problem& problem : groups) {
    problem.first_tile = tile;
    problem.order = TileOrder(plan.schedule, problem.m, problem.n);
    tile += static_cast<uint32_t>(TilesOf(problem, plan.schedule));
    problem.plain = IsPlain(problem);
    if (plan.loop != Loop::kWgmma && HasWindows(problem)) {
      for (const Side side : kSides) GiveWindow(problem, side);
    }
  }
  plan.groups = std::move(groups);
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels::gemm
