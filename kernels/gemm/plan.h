// The planner chooses how a GEMM runs: its mainloop, tile, schedule and workspace. It is a pure
// function, so it can be tested for devices that are absent.
#ifndef KERNELGATE_KERNELS_GEMM_PLAN_H_
#define KERNELGATE_KERNELS_GEMM_PLAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernelgate/kernels/gemm/gemm.h"
#include "kernelgate/kernels/gemm/params.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::kernels::gemm {

enum class Mainloop { kPipelined, kMultistage, kSimt, kWgmma, kDmma };

struct TileSize {
  int m = 0;
  int n = 0;

  constexpr bool operator==(const TileSize&) const = default;
};

// The registers of a compute unit hold this many blocks of Hopper's f64 kernel.
constexpr int DmmaBlocksPerCu(TileSize tile) { return tile.m == 128 ? 2 : tile.m == 64 ? 3 : 4; }

// A thread of the split-K reduction loads this many partial sums before it waits for one.
KERNELGATE_HOST_DEVICE constexpr int PartsInFlight(int element_bytes) {
  return element_bytes > 4 ? 4 : 8;
}

// The two blocks of a Hopper cluster compute neighbouring tiles. Each loads half of the operand
// that both need, and TMA multicasts it to both.
enum class Multicast { kNone, kA, kB };

inline constexpr int kPackedKBytes = 128;
inline constexpr int kTensorMapBytes = 128 * (3 + kGemmEpilogueOps);

struct Device : LaunchTarget {
  bool wgmma = false;
};

struct Plan {
  Mainloop mainloop = Mainloop::kPipelined;
  // The MMA instructions take this type. kF8 and kF8Fnuz each stand for both E4M3 and E5M2.
  DType mma_type = kF16;
  // This is the tile of one block, whereas the schedule's tile is that of a cluster.
  TileSize tile;
  Multicast multicast = Multicast::kNone;
  // The wgmma kernel loads through registers, because TMA cannot load some of the groups.
  bool register_producer = false;
  // The caller gave several groups, although all but one may be empty.
  bool one_launch = false;
  // The wgmma kernel uses programmatic dependent launch.
  bool dependent_launch = false;
  Schedule schedule;
  int64_t blocks = 0;
  // These are the groups that are not empty, by falling k.
  std::vector<Problem> groups;

  // If TMA cannot load an operand and it is reused enough, a first kernel packs it into the
  // workspace.
  struct Packed {
    GemmOperand operand;
    int64_t offset;
  };
  std::optional<Packed> packed[2];
  // These are offsets into the workspace.
  int64_t partials = 0;
  int64_t row_sums = 0;
  int64_t table = 0;
  int64_t maps = 0;
  int64_t workspace_bytes = 0;
};

// The groups must have passed Check(). A plan that cannot fit GemmOptions::workspace_bytes is
// refused.
LaunchStatus MakePlan(std::vector<Problem> groups, const GemmOptions& options, const Device& device,
                      Plan& plan);

inline bool HasFloat8Scales(const GemmProblem& problem) {
  return IsFloat8(problem.a.type) && problem.a.scales.block_mn != 0;
}

}  // namespace kernelgate::kernels::gemm

#endif  // KERNELGATE_KERNELS_GEMM_PLAN_H_
