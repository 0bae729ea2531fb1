#include "kernelgate/kernels/moe/moe.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "kernelgate/kernels/gemm/launchers.h"
#include "kernelgate/kernels/moe/params.h"
#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::moe {
namespace {

constexpr int kWorkspaceAlignment = 256;
// With more rows than this for the average expert, the busiest fill tall tiles.
constexpr int kManyRows = 32;

LaunchStatus CheckSizes(const MoeArgs& args) {
  if (args.type != kF16 && args.type != kBF16) {
    return LaunchStatus::Unsupported("fused_moe: the type must be f16 or bf16");
  }
  if (args.tokens < 0 || args.hidden < 1 || args.intermediate < 1) {
    return LaunchStatus::InvalidArgument(
        "fused_moe: tokens must be at least 0, and hidden and intermediate at least 1");
  }
  if (args.top_k < 1 || args.top_k > args.experts) {
    return LaunchStatus::InvalidArgument(
        "fused_moe: top_k must be from 1 to the number of experts");
  }
  if (args.experts > kMaxExperts) {
    return LaunchStatus::Unsupported("fused_moe: there may be 1024 experts at most");
  }
  const int64_t width = std::max(args.hidden, args.intermediate);
  if (args.hidden % 8 != 0 || args.intermediate % 8 != 0 || width > (1 << 17)) {
    return LaunchStatus::Unsupported(
        "fused_moe: hidden and intermediate must be multiples of 8, up to 2^17");
  }
  if (args.tokens > (1 << 24) / args.top_k || args.tokens * args.hidden > (int64_t{1} << 33)) {
    return LaunchStatus::Unsupported(
        "fused_moe: the tokens may have 2^24 choices and 2^33 elements at most");
  }
  if (args.tile_m != 0 && args.tile_m != 64 && args.tile_m != 128) {
    return LaunchStatus::Unsupported("fused_moe: a tile has 64 or 128 rows");
  }
  return LaunchStatus::Ok();
}

// The host never learns the routing, so it plans for the average and makes room for the worst.
struct Plan {
  explicit Plan(const MoeArgs& args)
      : wgmma(args.allow_wgmma && gemm::HasWgmma()),
        choices(args.tokens * args.top_k),
        busy_experts(std::min(args.experts, choices)),
        tile_m(args.tile_m != 0                     ? args.tile_m
               : choices > kManyRows * args.experts ? 128
                                                    : 64),
        rows(MaxTiles(kRowAlignment) * kRowAlignment) {}

  // Each expert that has rows may leave its last tile all but empty.
  int64_t MaxTiles(int size) const { return (choices + busy_experts * (size - 1)) / size; }

  bool wgmma;
  int64_t choices;
  int64_t busy_experts;
  int tile_m;
  int64_t rows;
};

// These are the parts of the workspace. If it is null, they only give its size.
class Workspace {
 public:
  Workspace(const MoeArgs& args, const Plan& plan) : start_(static_cast<char*>(args.workspace)) {
    const auto tile_rows = static_cast<int>(plan.MaxTiles(plan.tile_m));
    routing = {Take<int>(plan.choices),
               Take<float>(plan.choices),
               Take<int>(plan.choices),
               Take<int>(plan.rows),
               Take<RowGroup>(tile_rows),
               tile_rows,
               plan.tile_m};
    gated = Take<uint16_t>(plan.rows * args.intermediate);
    results = Take<uint16_t>(plan.rows * args.hidden);
  }

  int64_t bytes = 0;
  Routing routing;
  void* gated;
  void* results;

 private:
  template <class T>
  T* Take(int64_t count) {
    const int64_t size = CeilDiv(count * sizeof(T), kWorkspaceAlignment) * kWorkspaceAlignment;
    const int64_t offset = std::exchange(bytes, bytes + size);
    return start_ == nullptr ? nullptr : reinterpret_cast<T*>(start_ + offset);
  }

  char* start_;
};

LaunchStatus LaunchGemm(const MoeArgs& args, const Plan& plan, const Workspace& workspace,
                        bool gated, Stream stream) {
  ExpertGemm product = {.routing = workspace.routing,
                        .type = args.type,
                        .gated = gated,
                        .experts = static_cast<int>(args.experts),
                        .rows = static_cast<int>(plan.rows),
                        .n = static_cast<int>(gated ? args.intermediate : args.hidden),
                        .k = static_cast<int>(gated ? args.hidden : args.intermediate),
                        .a = gated ? args.x : workspace.gated,
                        .b = gated ? args.gate_up : args.down,
                        .c = gated ? workspace.gated : workspace.results,
                        .tile_n = plan.wgmma ? 2 * plan.tile_m : plan.tile_m,
                        .tile_columns = {}};
  product.tile_columns = device::Divisor(CeilDiv(product.n, product.tile_width()));
  return plan.wgmma ? LaunchWgmma(product, stream) : LaunchPipelined(product, stream);
}

}  // namespace

LaunchStatus QueryWorkspace(const MoeArgs& args, int64_t& workspace_bytes) {
  const LaunchStatus status = CheckSizes(args);
  if (status.ok()) workspace_bytes = Workspace(args, Plan(args)).bytes;
  return status;
}

LaunchStatus FusedMoe(const MoeArgs& args, Stream stream) {
  LaunchStatus status = CheckSizes(args);
  if (!status.ok() || args.tokens == 0) return status;
  if (!AreElementPointers({args.x, args.gate_up, args.down, args.y}, 16) ||
      !AreElementPointers({args.logits}, sizeof(float))) {
    return LaunchStatus::InvalidArgument("fused_moe: a tensor is null or misaligned");
  }
  const Plan plan(args);
  const Workspace workspace(args, plan);
  if (!AreElementPointers({args.workspace}, kWorkspaceAlignment) ||
      args.workspace_bytes < workspace.bytes) {
    return LaunchStatus::InvalidArgument(
        "fused_moe: the workspace is null, too small or not aligned to 256 bytes");
  }
  status = LaunchRouting(args, workspace.routing, stream);
  if (status.ok()) status = LaunchGemm(args, plan, workspace, /*gated=*/true, stream);
  if (status.ok()) status = LaunchGemm(args, plan, workspace, /*gated=*/false, stream);
  return status.ok() ? LaunchCombine(args, workspace.routing, workspace.results, stream) : status;
}

}  // namespace kernelgate::kernels::moe
