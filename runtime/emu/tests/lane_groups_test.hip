// What masked wave functions, cooperative groups and AMD's builtins order, count and refuse.

#include <hip/hip_cooperative_groups.h>

#include <vector>

#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

namespace cg = cooperative_groups;

using LaneGroupsTest = EmulatorTest;

// Each lane writes, its tile of 8 meets, and it reads what the lane `distance` away wrote.
__global__ void ReadNeighbour(int* global, int distance) {
  __shared__ int shared[64];
  int* values = global != nullptr ? global : shared;
  values[threadIdx.x] = 1;
  cg::tiled_partition<8>(cg::this_thread_block()).sync();
  if (values[threadIdx.x ^ distance] != 1) __trap();
}

TEST_F(LaneGroupsTest, ATileOrdersOnlyItsOwnLanes) {
  for (const int device : {kWave64, kWave32}) {
    hipSetDevice(device);
    for (int* memory : {New<int>(64), static_cast<int*>(nullptr)}) {
      ReadNeighbour<<<1, 64>>>(memory, 7);
      EXPECT_EQ(Outcome(), "ok");
      ReadNeighbour<<<1, 64>>>(memory, 8);
      EXPECT_TRUE(FailedWith({"race", "lane_groups_test.hip:"}));
    }
  }
}

// Lane 0 hands a value to lane 2 through lane 1.
__global__ void Relay(int* value, bool in_order) {
  if (threadIdx.x == 0) *value = 5;
  for (const uint64_t mask : {in_order ? 3 : 6, in_order ? 6 : 3}) {
    if ((mask >> threadIdx.x & 1) != 0) __syncwarp(mask);
  }
  if (threadIdx.x == 2) value[1] = *value;
}

TEST_F(LaneGroupsTest, OrderPassesFromMaskToMask) {
  int* values = New<int>(2);
  Relay<<<1, 8>>>(values, true);
  EXPECT_EQ(values[1], 5);
  Relay<<<1, 8>>>(values, false);
  EXPECT_TRUE(FailedWith({"global-memory race"}));
}

__global__ void OverwriteWhatAllRead(int* out, uint64_t mask) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  __syncthreads();
  out[threadIdx.x] = value;
  if ((mask >> threadIdx.x & 1) != 0) __syncwarp(mask);
  if (threadIdx.x == 1) value = 2;
}

TEST_F(LaneGroupsTest, AWriteRacesWithReadsOutsideTheMask) {
  OverwriteWhatAllRead<<<1, 32>>>(New<int>(32), 0xffffffff);
  EXPECT_EQ(Outcome(), "ok");
  OverwriteWhatAllRead<<<1, 32>>>(New<int>(32), 0xffff);
  EXPECT_TRUE(FailedWith({"shared-memory race", "the read by thread (16,0,0)"}));
}

// Each lane syncs with the writer in turn, but for one.
__global__ void OverwriteAfterPairs(int* global, int* out, unsigned forgotten) {
  __shared__ int shared;
  int& value = global != nullptr ? *global : shared;
  if (threadIdx.x == 0) value = 1;
  __syncthreads();
  out[threadIdx.x] = value;
  for (unsigned lane = 1; lane < blockDim.x; ++lane) {
    if (lane != forgotten && (threadIdx.x == 0 || threadIdx.x == lane))
      __syncwarp(1 | 1ull << lane);
  }
  if (threadIdx.x == 0) value = 2;
}

TEST_F(LaneGroupsTest, AWriteRacesWithAnyReadThatNoMaskOrders) {
  for (int* global : {New<int>(1), static_cast<int*>(nullptr)}) {
    OverwriteAfterPairs<<<1, 8>>>(global, New<int>(8), 0);
    EXPECT_EQ(Outcome(), "ok");
    for (unsigned lane = 1; lane < 8; ++lane) {
      OverwriteAfterPairs<<<1, 8>>>(global, New<int>(8), lane);
      EXPECT_TRUE(FailedWith({"memory race", "this write", "the read by"})) << lane;
    }
  }
}

// In each block, one lane publishes or awaits the flag on behalf of its tile.
__global__ void HandOver(int* data, volatile int* flag, int* out, unsigned users) {
  const auto tile = cg::tiled_partition<4>(cg::this_thread_block());
  if (blockIdx.x == 1) {
    if (threadIdx.x < users) data[threadIdx.x] = 7;
    tile.sync();
    if (threadIdx.x != 0) return;
    __threadfence();
    *flag = 1;
  } else {
    while (threadIdx.x == 0 && *flag == 0) continue;
    tile.sync();
    if (threadIdx.x < users) out[threadIdx.x] = data[threadIdx.x];
  }
}

TEST_F(LaneGroupsTest, ReleasesAndAcquiresPassThroughATile) {
  int* flag = New<int>(1);
  int* out = New<int>(8);
  *flag = 0;
  HandOver<<<2, 8>>>(New<int>(8), flag, out, 4);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(out[3], 7);
  *flag = 0;
  HandOver<<<2, 8>>>(New<int>(8), flag, out, 5);
  EXPECT_TRUE(FailedWith({"global-memory race"}));
}

template <class Mask>
__global__ void CallWithMask(int* out, Mask mask, unsigned callers, bool others_return) {
  if (threadIdx.x < callers) out[threadIdx.x] = __popcll(__ballot_sync(mask, 1));
  if (!others_return) __syncthreads();
}

TEST_F(LaneGroupsTest, AMaskNamesTheLanesThatCall) {
  int* out = New<int>(64);
  CallWithMask<<<1, 64>>>(out, 0xffull, 9, true);
  EXPECT_TRUE(FailedWith({"the mask 0xff", "lane_groups_test.hip:", "omits the calling lane, 8"}));
  CallWithMask<<<1, 64>>>(out, 0xffull, 6, false);
  EXPECT_TRUE(FailedWith({"divergent wave", "the lanes 0xc0 wait at a barrier"}));
  CallWithMask<<<1, 64>>>(out, 0xffull, 6, true);
  EXPECT_TRUE(FailedWith({"the lanes 0xc0 have returned"}));
  CallWithMask<<<1, 64>>>(out, 0xffffffffu, 64, true);
  EXPECT_TRUE(FailedWith({"needs a 64-bit mask"}));
  CallWithMask<<<1, 40>>>(out, ~0ull, 40, false);
  EXPECT_EQ(out[0], 40);
  // CUDA excuses lanes that have returned.
  hipSetDevice(kWave32);
  CallWithMask<<<1, 32>>>(out, 0xffffffffu, 6, true);
  EXPECT_EQ(out[0], 6);
}

__global__ void CountActive(int* out) {
  int inside = 0;
  if (threadIdx.x % 4 == 0) {
    inside = __popcll(__activemask());
  } else if (threadIdx.x < 8) {
    inside = __popcll(__activemask());
  } else if (threadIdx.x > 60) {
    inside = __shfl(1, 63);
  }
  out[threadIdx.x] = 100 * inside + __popcll(__activemask());
}

TEST_F(LaneGroupsTest, ActiveLanesFollowBranches) {
  int* out = New<int>(64);
  for (const Schedule order : kSchedules) {
    SetSchedule(order);
    CountActive<<<1, 64>>>(out);
    EXPECT_EQ(std::vector({out[4], out[5], out[9], out[61]}), std::vector({1664, 664, 64, 164}));
  }
}

// Lanes that skip the branch come round to the shuffle while the others are still in it.
template <bool kMasked>
__global__ void BranchInLoop(int* out, int rounds) {
  int sum = 0;
  for (int round = 0; round < rounds; ++round) {
    sum += kMasked ? __shfl_xor_sync(0xffffffff, round, 1) : __shfl_xor(round, 1);
    if (threadIdx.x % 2 == 0) sum += 100 * __popcll(__activemask());
  }
  out[threadIdx.x] = sum;
}

TEST_F(LaneGroupsTest, AShuffleInALoopWaitsForLanesInABranch) {
  int* out = New<int>(32);
  for (const int device : {kWave64, kWave32}) {
    hipSetDevice(device);
    for (const auto kernel : {BranchInLoop<false>, BranchInLoop<true>}) {
      kernel<<<1, 32>>>(out, 3);
      EXPECT_EQ(std::vector({out[0], out[1]}), std::vector({4803, 3}));
    }
  }
}

__global__ void ReadMissingLane(int* out, unsigned callers) {
  if (threadIdx.x < callers) out[threadIdx.x] = __shfl_xor(7, 16);
}

TEST_F(LaneGroupsTest, OnlyAmdDevicesGiveZeroForALaneThatTheBlockLacks) {
  int* out = New<int>(16);
  ReadMissingLane<<<1, 16>>>(out, 16);
  EXPECT_EQ(out[0], 0);
  ReadMissingLane<<<1, 32>>>(out, 16);
  EXPECT_EQ(out[0], -1);
  hipSetDevice(kWave32);
  ReadMissingLane<<<1, 16>>>(out, 16);
  EXPECT_EQ(out[0], -1);
}

__global__ void ReadAfterQuery(int* values) {
  values[threadIdx.x] = 1;
  values[2 + threadIdx.x] = __popcll(__activemask());
  values[4 + threadIdx.x] = values[1 - threadIdx.x];
}

TEST_F(LaneGroupsTest, AskingForActiveLanesOrdersNothing) {
  ReadAfterQuery<<<1, 2>>>(New<int>(6));
  EXPECT_TRUE(FailedWith({"global-memory race"}));
}

enum class GridBug { kNone, kNoSecondSync, kBlockReturns };

__global__ void PassAround(int* values, GridBug bug) {
  const cg::grid_group grid = cg::this_grid();
  if (bug == GridBug::kBlockReturns && blockIdx.x == 1) return;
  const int own = static_cast<int>(grid.thread_rank());
  values[own] = own;
  grid.sync();
  const int next = values[(own + blockDim.x) % grid.size()];
  if (bug != GridBug::kNoSecondSync) grid.sync();
  values[own] = next;
}

TEST_F(LaneGroupsTest, AGridBarrierOrdersTheBlocksOfACooperativeLaunch) {
  int* values = New<int>(3 * 70);
  const auto launch = [&](GridBug bug) {
    void* arguments[] = {&values, &bug};
    hipLaunchCooperativeKernel(PassAround, 3, 70, arguments, 0, nullptr);
  };
  for (const Schedule order : kSchedules) {
    SetSchedule(order);
    launch(GridBug::kNone);
    EXPECT_EQ(std::vector({values[0], values[75], values[209]}), std::vector({70, 145, 69}));
    launch(GridBug::kBlockReturns);
    EXPECT_TRUE(FailedWith({"waits for the grid", "another has returned"}));
  }
  SetSchedule(Schedule::kForward);
  launch(GridBug::kNoSecondSync);
  EXPECT_TRUE(FailedWith({"global-memory race"}));
  PassAround<<<3, 70>>>(values, GridBug::kNone);
  EXPECT_TRUE(
      FailedWith({"lane_groups_test.hip:", "needs a launch by hipLaunchCooperativeKernel"}));
}

__global__ void WideTile() { cg::tiled_partition<64>(cg::this_thread_block()).sync(); }

TEST_F(LaneGroupsTest, ATileFitsInAWave) {
  hipSetDevice(kWmma);
  WideTile<<<1, 64>>>();
  EXPECT_TRUE(FailedWith({"a tile's size must be a power of two up to 32, not 64"}));
}

__global__ void Stream(const float4* in, float4* out) {
  __stcs(out + threadIdx.x, __ldcs(in + threadIdx.x));
  __builtin_nontemporal_store(__builtin_nontemporal_load(in + 64 + threadIdx.x),
                              out + 64 + threadIdx.x);
}

TEST_F(LaneGroupsTest, CacheHintsAreCheckedAndCounted) {
  SetRequestCounting(true);
  const WorkCounts before = ReadCounts();
  Stream<<<1, 64>>>(New<float4>(128), New<float4>(128));
  SetRequestCounting(false);
  EXPECT_EQ(ReadCounts().global_requests - before.global_requests, 4u);
  EXPECT_EQ(ReadCounts().global_bytes_read - before.global_bytes_read, 2048u);
  Stream<<<1, 64>>>(New<float4>(127), New<float4>(128));
  EXPECT_TRUE(FailedWith({"out-of-bounds read of 16 bytes", "lane_groups_test.hip:"}));
}

constexpr int kBuiltinResults = 10;

__global__ void AmdBuiltins(int* out) {
  const int lane =
      static_cast<int>(__builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0)));
  out += lane * kBuiltinResults;
  // This is the usual prefix sum: shifts within rows, and then broadcasts between them.
  int sum = lane;
  for (const int shift : {0x111, 0x112, 0x114, 0x118})
    sum += __builtin_amdgcn_mov_dpp(sum, shift, 15, 15, true);
  sum += __builtin_amdgcn_update_dpp(0, sum, 0x142, 0xa, 15, false);
  out[0] = sum + __builtin_amdgcn_update_dpp(0, sum, 0x143, 0xc, 15, false);
  out[1] = __builtin_amdgcn_update_dpp(-1, lane, 0x121, 15, 2, false);
  out[2] = __builtin_amdgcn_mov_dpp(lane, 0x1b, 15, 15, false);
  out[3] = static_cast<int>(__hip_ds_swizzlef(static_cast<float>(lane), 0x401f));
  out[4] = __builtin_amdgcn_ds_permute(4 * (lane + 1), lane);
  out[5] = __builtin_amdgcn_readlane(lane, 63);
  out[6] = static_cast<int>(__builtin_amdgcn_perm(0x80000000, 0x0201, 0x0c0b0001));
  if (lane < 20) return;
  out[7] = __builtin_amdgcn_readfirstlane(lane);
  out[8] = __builtin_amdgcn_ds_bpermute(4 * (lane - 10), lane);
  out[9] = __popcll(__builtin_amdgcn_ballot_w64(lane % 2 == 0));
}

TEST_F(LaneGroupsTest, AmdBuiltinsMoveDataAsTheIsaSays) {
  int* out = New<int>(64 * kBuiltinResults);
  AmdBuiltins<<<1, 64>>>(out);
  const auto of = [&](int lane) {
    return std::vector(out + lane * kBuiltinResults, out + (lane + 1) * kBuiltinResults);
  };
  EXPECT_EQ(of(21), std::vector({231, 20, 22, 5, 20, 63, 0xff0102, 20, 0, 22}));
  EXPECT_EQ(of(63), std::vector({2016, -1, 60, 47, 62, 63, 0xff0102, 20, 53, 22}));
  hipSetDevice(kWmma);
  AmdBuiltins<<<1, 32>>>(out);
  EXPECT_TRUE(FailedWith({"gfx1100 has no DPP control 0x142"}));
  hipSetDevice(kWave32);
  AmdBuiltins<<<1, 32>>>(out);
  EXPECT_TRUE(FailedWith({"sm_80 has no __builtin_amdgcn functions"}));
}

__global__ void AmdArithmetic(int* out, unsigned bits) {
  out[0] = static_cast<int>(__builtin_amdgcn_sbfe(bits, 8, 8));
  out[1] = static_cast<int>(__builtin_amdgcn_alignbyte(1, bits, 7));
  out[2] = __builtin_amdgcn_sdot4(bits, 0x01010202, 1, false);
  out[3] = __builtin_amdgcn_sdot4(bits, 0x00000100, INT_MIN, true);
  out[4] =
      static_cast<int>(100 * __builtin_amdgcn_fractf(-1.25f) + __builtin_amdgcn_fmed3f(9, 1, 4));
  out[5] = static_cast<int>(__builtin_amdgcn_sinf(0.75f) * __builtin_amdgcn_logf(8));
}

TEST_F(LaneGroupsTest, AmdBuiltinsComputeAsTheIsaSays) {
  int* out = New<int>(6);
  AmdArithmetic<<<1, 1>>>(out, 0x0403fe01);
  EXPECT_EQ(std::vector(out, out + 6), std::vector({-2, 0x104, 6, INT_MIN, 79, -3}));
}

__global__ void SwapRows(unsigned* out) {
  out[threadIdx.x] = __builtin_amdgcn_permlanex16(0, threadIdx.x, 0x30, 0x5, false, false);
}

TEST_F(LaneGroupsTest, OnlyRdnaPermutesRows) {
  unsigned* out = New<unsigned>(32);
  hipSetDevice(kWmma);
  SwapRows<<<1, 32>>>(out);
  EXPECT_EQ(std::vector({out[0], out[1], out[24]}), std::vector({16u, 19u, 5u}));
  hipSetDevice(kWave64);
  SwapRows<<<1, 32>>>(out);
  EXPECT_TRUE(FailedWith({"gfx942 has no permlane16"}));
}

__global__ void MeetAtTwoBarriers(int* values) {
  if (threadIdx.x < 64) {
    values[threadIdx.x] = 1;
    __builtin_amdgcn_s_barrier();
  } else {
    __syncthreads();
    values[threadIdx.x] = values[threadIdx.x - 64];
  }
}

TEST_F(LaneGroupsTest, WavesMeetAtAnySBarrier) {
  int* values = New<int>(128);
  MeetAtTwoBarriers<<<1, 128>>>(values);
  EXPECT_EQ(values[127], 1);
}

}  // namespace
}  // namespace kernelgate::emu
