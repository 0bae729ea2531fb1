#include "kernelgate/kernels/gemm/plan.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "kernelgate/kernels/gemm/check.h"
#include "kernelgate/kernels/gemm/cost.h"
#include "kernelgate/kernels/gemm/layouts.h"
#include "kernelgate/runtime/amd_architecture.h"

namespace kernelgate::kernels::gemm {
namespace {

constexpr Side kSides[] = {Side::kA, Side::kB};
// Packing an operand pays if each of its elements is reused this often, and there is enough work to
// hide another launch.
constexpr int64_t kMinReuse = 192;
constexpr double kMinMultiplyAdds = 2e8;
// The pipelined mainloop is slow on unaligned rows. From this K on, an H100 is faster if it packs a
// 16-bit matrix first, however little the matrix is reused.
constexpr int64_t kMinUnalignedK = 128;
// That holds for a shorter K too, if the copy is small enough to stay in the L2 cache.
constexpr int64_t kMinSmallUnalignedK = 32;
constexpr int64_t kMaxSmallRows = 8192;
// Hopper has six tiles, each with three kinds of multicast.
constexpr int kMaxCandidates = 18;

double MultiplyAdds(const Problem& problem) {
  return static_cast<double>(problem.batches * problem.m * problem.n) *
         static_cast<double>(problem.k);
}

int64_t Reserve(Plan& plan, int64_t bytes) {
  return std::exchange(plan.workspace_bytes, plan.workspace_bytes + CeilDiv(bytes, 256) * 256);
}

DType MmaType(const Problem& problem, bool has_float8) {
  if (problem.round_to_f8 || (IsFloat8(problem.a.type) && IsFloat8(problem.b.type))) {
    return has_float8 ? kF8 : kF16;
  }
  return SizeOf(problem.a.type) >= SizeOf(problem.b.type) ? problem.a.type : problem.b.type;
}

// Apart from Hopper's f64, only MFMA multiplies f32 and f64.
bool NeedsSimt(DType type, const Device& device) {
  if (type == kF64) return !runtime::HasF64Mfma(device.architecture);
  return SizeOf(type) >= 4 && device.matrix_isa != MatrixIsa::kMfma;
}

// OCP's E4M3 becomes FNUZ with no loss. Its E5M2 does not, as FNUZ has no infinity.
bool CanUseFnuz(const Problem& problem) {
  return IsFnuz(problem.a.type) || (problem.a.type == kF8 && problem.b.type == kF8);
}

bool WorthPacking(const Problem& problem, Side side) {
  // Packing rows that overlap, as those of a filter with several taps do, would write a whole
  // im2col buffer.
  const Im2col& im2col = problem.im2col(side);
  const int64_t distinct =
      im2col.used ? im2col.channels() : problem.operand(side).leading_dimension;
  if (distinct < ColumnsOf(problem, side)) return false;
  const bool only_unaligned =
      !im2col.used && !problem.round_to_f8 && SizeOf(problem.operand(side).type) == 2;
  const bool small = problem.batches * problem.extent(side) <= kMaxSmallRows;
  if (only_unaligned && problem.k >= (small ? kMinSmallUnalignedK : kMinUnalignedK)) return true;
  return problem.extent(side == Side::kA ? Side::kB : Side::kA) >= kMinReuse &&
         MultiplyAdds(problem) >= kMinMultiplyAdds;
}

Plan::Packed ReservePacked(const Problem& problem, Side side, Plan& plan) {
  const GemmOperand& operand = problem.operand(side);
  const bool float8 = plan.mma_type == kF8 && !problem.round_to_f8;
  const int64_t row = CeilDiv(problem.k, kPackedKBytes) * kPackedKBytes;
  const int64_t matrix = row * problem.extent(side);
  const int64_t batches =
      operand.batch_stride == 0 && operand.scales.batch_stride == 0 ? 1 : problem.batches;
  const GemmOperand copy = {.type = float8 ? operand.type : plan.mma_type,
                            .leading_dimension = row,
                            .batch_stride = batches > 1 ? matrix : 0,
                            .scales = float8 ? operand.scales : GemmScales{}};
  return {copy, Reserve(plan, batches * matrix * SizeOf(copy.type))};
}

std::optional<Plan> ForWgmma(const std::vector<Problem>& groups, Plan plan, int64_t workspace) {
  plan.mainloop = Mainloop::kWgmma;
  plan.mma_type = MmaType(groups.front(), true);
  if (SizeOf(plan.mma_type) > 2) return std::nullopt;
  for (const Problem& problem : groups) {
    if (problem.k == 0) return std::nullopt;
    for (const Side side : kSides) {
      if (CanUseTma(problem, side, plan.mma_type)) continue;
      if (plan.one_launch || !WorthPacking(problem, side)) return std::nullopt;
      plan.packed[static_cast<int>(side)] = ReservePacked(problem, side, plan);
    }
  }
  return plan.workspace_bytes <= workspace ? std::optional(plan) : std::nullopt;
}

bool HasIm2col(const Problem& problem) { return problem.a_im2col.used || problem.b_im2col.used; }

// The second block's half of a k-tile could start past the stored rows of a data gradient's B, and
// an im2col load faults if it starts outside its bounding box.
bool CanMulticastB(const Problem& problem) {
  constexpr int kLast = kSpatialAxes - 1;
  return AsStored(problem, Side::kB).extents[kLast] == problem.b_im2col.extents[kLast] ||
         !problem.b_im2col.used;
}

// Returns a plan for each mainloop, tile and multicast that can run the groups.
std::vector<Plan> CandidateKernels(const std::vector<Problem>& groups, const Plan& base,
                                   const GemmOptions& options, const Device& device) {
  const Problem& first = groups.front();
  std::vector<Plan> plans;
  plans.reserve(kMaxCandidates);
  const auto add = [&](const Plan& common, Mainloop mainloop, TileSize tile, int k_bytes,
                       Multicast multicast = Multicast::kNone) {
    if (options.tile_m != 0 && tile != TileSize{options.tile_m, options.tile_n}) return;
    Plan& plan = plans.emplace_back(common);
    plan.mainloop = mainloop;
    plan.tile = tile;
    plan.multicast = multicast;
    plan.schedule.tile_m = tile.m * (multicast == Multicast::kB ? 2 : 1);
    plan.schedule.tile_n = tile.n * (multicast == Multicast::kA ? 2 : 1);
    plan.schedule.tile_k = k_bytes / SizeOf(plan.mma_type);
  };

  const std::optional<Plan> hopper = device.wgmma && options.allow_wgmma
                                         ? ForWgmma(groups, base, options.workspace_bytes)
                                         : std::nullopt;
  if (hopper) {
    for (const TileSize tile :
         {TileSize{128, 256}, {128, 192}, {128, 128}, {128, 64}, {64, 128}, {64, 64}}) {
      if (groups.size() > 1 && (tile.m != 128 || tile.n % 128 != 0)) continue;
      // 8-bit floats need a second set of accumulators, for which wide tiles lack the registers.
      const bool unscaled_e4m3 =
          first.a.type != kBF8 && first.b.type != kBF8 && !HasFloat8Scales(first);
      if (hopper->mma_type == kF8 && (tile.n == 192 || (tile.n == 256 && !unscaled_e4m3))) continue;
      for (const Multicast multicast : {Multicast::kNone, Multicast::kA, Multicast::kB}) {
        if (multicast == Multicast::kB && !CanMulticastB(first)) continue;
        add(*hopper, Mainloop::kWgmma, tile, 128, multicast);
      }
    }
    return plans;
  }

  Plan plan = base;
  plan.mma_type = runtime::HasFnuzMfma(device.architecture) && CanUseFnuz(first)
                      ? kF8Fnuz
                      : MmaType(first, false);
  if (plan.mma_type == kF64 && device.wgmma && options.allow_wgmma) {
    for (const TileSize tile : {TileSize{128, 64}, {64, 64}, {32, 32}})
      add(plan, Mainloop::kDmma, tile, 128);
    return plans;
  }
  if (NeedsSimt(plan.mma_type, device)) {
    const int size = plan.mma_type == kF64 ? 64 : 128;
    add(plan, Mainloop::kSimt, {size, size}, plan.mma_type == kF64 ? 64 : 32);
    return plans;
  }
  if (device.wgmma && options.allow_wgmma && groups.size() > 1 && SizeOf(plan.mma_type) == 2 &&
      !HasFloat8Scales(first) && groups.back().k > 0) {
    plan.register_producer = true;
    add(plan, Mainloop::kWgmma, {128, 128}, 128);
    return plans;
  }
  add(plan, Mainloop::kPipelined, {64, 64}, 64);
  if (HasIm2col(first) || HasFloat8Scales(first) || plan.mma_type == kF64) return plans;
  const bool aligned = device.matrix_isa == MatrixIsa::kMmaSync &&
                       std::all_of(groups.begin(), groups.end(), [&](const Problem& problem) {
                         return CanUseCpAsync(problem, Side::kA, plan.mma_type) &&
                                CanUseCpAsync(problem, Side::kB, plan.mma_type);
                       });
  add(plan, aligned ? Mainloop::kMultistage : Mainloop::kPipelined, {128, 128}, aligned ? 128 : 64);
  return plans;
}

int64_t TilesOf(const Problem& problem, const Schedule& schedule) {
  return problem.batches * CeilDiv(problem.m, schedule.tile_m) *
         CeilDiv(problem.n, schedule.tile_n);
}

int ClusterSize(const Plan& plan) { return plan.multicast == Multicast::kNone ? 1 : 2; }

// Calls `visit` with each way to divide K among blocks that the options allow.
template <class Visit>
void ForEachSchedule(const Plan& plan, const std::vector<Problem>& groups,
                     const GemmOptions& options, const Device& device, Visit visit) {
  int64_t tiles = 0;
  for (const Problem& problem : groups) tiles += TilesOf(problem, plan.schedule);
  if (tiles > INT32_MAX / 4) return;
  Schedule data_parallel = plan.schedule;
  data_parallel.tiles = static_cast<uint32_t>(tiles);
  const int64_t k = groups.front().k;
  const int64_t resident = ResidentBlocks(plan, device) / ClusterSize(plan);
  const bool automatic = options.split == GemmSplit::kAuto;
  if (options.split == GemmSplit::kNone || plan.one_launch) return visit(data_parallel);

  const auto split_k = [&](int64_t count, int64_t parts) {
    if (Schedule split = data_parallel; split.SplitK(count, k, parts)) visit(split);
  };
  if (options.split == GemmSplit::kSplitK) return split_k(tiles, options.splits);
  if (automatic) visit(data_parallel);
  // The automatic choice splits only the tiles of a last, partial wave.
  if (const int64_t last_wave = tiles % resident; automatic && last_wave > 0) {
    int64_t parts = std::min(resident / last_wave, CeilDiv(k, data_parallel.tile_k));
    split_k(last_wave, parts);
    // Adding very many parts can take longer than computing them.
    while ((parts /= 2) >= PartsInFlight(SizeOf(plan.mma_type))) split_k(last_wave, parts);
  }
  if (Schedule stream_k = data_parallel;
      stream_k.StreamK(k, resident, options.split == GemmSplit::kStreamKTwoTiles ? 1 : 0)) {
    visit(stream_k);
  }
}

// The im2col kernels read both operands as im2col views, so this makes one of a plain matrix.
void ViewAsIm2col(Problem& problem, Side side) {
  Im2col& im2col = side == Side::kA ? problem.a_im2col : problem.b_im2col;
  if (im2col.used) return;
  im2col.used = true;
  im2col.image_stride = problem.operand(side).leading_dimension;
  im2col.columns.sizes[kSpatialAxes - 1] =
      device::Divisor(std::max<int64_t>(ColumnsOf(problem, side), 1));
}

bool HasIdentityEpilogue(const GemmProblem& problem) {
  return problem.alpha == 1 && !problem.row_sums.wanted &&
         std::all_of(std::begin(problem.epilogue), std::end(problem.epilogue), IsNoOp);
}

}  // namespace

LaunchStatus MakePlan(std::vector<Problem> groups, const GemmOptions& options, const Device& device,
                      Plan& plan) {
  if (options.splits < 1) return LaunchStatus::InvalidArgument("gemm: splits must be at least 1");
  if (groups.size() > 1 && options.split != GemmSplit::kAuto && options.split != GemmSplit::kNone) {
    return LaunchStatus::Unsupported("gemm: the K of groups cannot be split");
  }
  if (!groups.empty() && IsFnuz(groups.front().a.type) &&
      !runtime::HasFnuzMfma(device.architecture)) {
    return LaunchStatus::Unsupported("gemm: only gfx942 multiplies FNUZ floats");
  }
  plan = {};
  Plan base;
  base.one_launch = groups.size() > 1;
  std::erase_if(groups, IsEmpty);
  if (groups.empty()) return LaunchStatus::Ok();
  // The longest tiles go first, so that the short ones even out the end.
  if (groups.size() > 1) {
    std::stable_sort(groups.begin(), groups.end(),
                     [](const Problem& a, const Problem& b) { return a.k > b.k; });
  }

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
      [](const Problem& a, const Problem& b) { return MultiplyAdds(a) < MultiplyAdds(b); });

  LaunchStatus status = LaunchStatus::Unsupported(
      "gemm: no kernel for this device, these types and this alignment has that tile");
  double least = std::numeric_limits<double>::infinity();
  for (Plan& next : CandidateKernels(groups, base, options, device)) {
    if (!status.ok())
      status = LaunchStatus::Unsupported("gemm: too many tiles, or k-tiles to divide");
    const int64_t reserved = next.workspace_bytes;
    ForEachSchedule(next, groups, options, device, [&](const Schedule& schedule) {
      next.workspace_bytes = reserved;
      next.schedule = schedule;
      next.partials = Reserve(next, schedule.slots() * schedule.tile_m * schedule.tile_n *
                                        std::max(SizeOf(next.mma_type), 4));
      if (next.workspace_bytes > options.workspace_bytes) {
        if (!status.ok())
          status = LaunchStatus::InvalidArgument("gemm: the workspace is too small");
      } else if (const double cycles = EstimateCycles(next, largest, device); cycles < least) {
        least = cycles;
        plan = next;
        status = LaunchStatus::Ok();
      }
    });
  }
  if (!status.ok()) return status;

  plan.dependent_launch = options.dependent_launch || plan.packed[0] || plan.packed[1];
  plan.blocks = int64_t{plan.schedule.work_units()} * ClusterSize(plan);
  if (options.persistent || plan.mainloop == Mainloop::kWgmma) {
    plan.blocks =
        std::min(plan.blocks, ResidentBlocks(plan, device) / ClusterSize(plan) * ClusterSize(plan));
  }
  uint32_t tile = 0;
  for (Problem& problem : groups) {
    problem.first_tile = tile;
    problem.raster = TileRaster(plan.schedule, problem.m, problem.n);
    tile += static_cast<uint32_t>(TilesOf(problem, plan.schedule));
    problem.identity_epilogue = HasIdentityEpilogue(problem);
    if (plan.mainloop != Mainloop::kWgmma && HasIm2col(problem)) {
      for (const Side side : kSides) ViewAsIm2col(problem, side);
    }
  }
  plan.groups = std::move(groups);
  return LaunchStatus::Ok();
}

}  // namespace kernelgate::kernels::gemm
