#include <array>

#include "kernelgate/runtime/emu/intrinsics.h"
#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

// Requests, and their sectors or bank conflicts.
using Cost = std::array<uint64_t, 2>;

class RequestTest : public EmulatorTest {
 protected:
  void SetUp() override { SetRequestCounting(true); }
  ~RequestTest() override { SetRequestCounting(false); }

  template <class Launch>
  static Cost Global(int device, Launch launch) {
    return CostOf(device, launch, &WorkCounts::global_requests, &WorkCounts::global_sectors);
  }

  template <class Launch>
  static Cost Shared(int device, Launch launch) {
    return CostOf(device, launch, &WorkCounts::shared_requests, &WorkCounts::shared_bank_conflicts);
  }

  char* const memory_ = New<char>(1 << 16);

 private:
  template <class Launch>
  static Cost CostOf(int device, Launch launch, uint64_t WorkCounts::* requests,
                     uint64_t WorkCounts::* cost) {
    hipSetDevice(device);
    std::vector<Cost> costs;
    for (const Schedule order : kSchedules) {
      SetSchedule(order);
      const WorkCounts before = ReadCounts();
      launch();
      const WorkCounts after = ReadCounts();
      costs.push_back({after.*requests - before.*requests, after.*cost - before.*cost});
      EXPECT_EQ(costs.back(), costs.front()) << "the order must not matter";
    }
    return costs.front();
  }
};

// Keeps a load whose value goes nowhere.
template <class T>
__device__ void Use(T value) {
  asm volatile("" ::"m"(value));
}

template <class T>
__global__ void Gather(const char* memory, int first, int stride) {
  Use(reinterpret_cast<const T*>(memory)[first + threadIdx.x * stride]);
}

TEST_F(RequestTest, CountsTheSectorsOfEachChip) {
  const auto gather = [&](int device, int first, int stride) {
    return Global(device, [&] { Gather<float><<<1, 64>>>(memory_, first, stride); });
  };
  EXPECT_EQ(gather(kWave32, 0, 1), (Cost{2, 8}));
  EXPECT_EQ(gather(kWave32, 1, 1), (Cost{2, 10}));
  EXPECT_EQ(gather(kWave32, 0, 0), (Cost{2, 2}));
  EXPECT_EQ(gather(kWave32, 0, 2), (Cost{2, 16}));
  EXPECT_EQ(gather(kWave32, 0, 100), (Cost{2, 64}));
  EXPECT_EQ(gather(kWave64, 0, 1), (Cost{1, 2}));
  EXPECT_EQ(gather(kWave64, 1, 1), (Cost{1, 3}));
  EXPECT_EQ(gather(kWave64, 0, 8), (Cost{1, 16}));
  EXPECT_EQ(gather(kWmma, 0, 1), (Cost{2, 2}));
}

__global__ void SumVector(const float4* in) {
  const float4 v = in[threadIdx.x];
  Use(v.x + v.y + v.z + v.w);
}

__global__ void SumScalars(const float* in) {
  const float* v = in + 4 * threadIdx.x;
  Use(v[0] + v[1] + v[2] + v[3]);
}

__global__ void StoreVector(float4* out, float x) { out[threadIdx.x] = make_float4(x, 1, -x, 2); }

struct FourFloats {
  float x, y, z, w;
};
struct alignas(16) EightFloats {
  float values[8];
};

TEST_F(RequestTest, ALostVectorAccessShows) {
  const auto cost = [&](auto launch) { return Global(kWave32, launch); };
  auto* vectors = reinterpret_cast<float4*>(memory_);
  EXPECT_EQ(cost([&] { SumVector<<<1, 32>>>(vectors); }), (Cost{1, 16}));
  EXPECT_EQ(cost([&] { StoreVector<<<1, 32>>>(vectors, 3); }), (Cost{1, 16}));
  EXPECT_EQ(cost([&] { SumScalars<<<1, 32>>>(&vectors->x); }), (Cost{4, 64}));
  EXPECT_EQ(cost([&] { Gather<FourFloats><<<1, 32>>>(memory_, 0, 1); }), (Cost{4, 64}));
  EXPECT_EQ(cost([&] { Gather<float3><<<1, 32>>>(memory_, 0, 1); }), (Cost{3, 36}));
  EXPECT_EQ(cost([&] { Gather<EightFloats><<<1, 32>>>(memory_, 0, 1); }), (Cost{2, 64}));
}

__device__ float Fetch(const float* from) { return *from; }

__global__ void Ragged(const float* in, int count) {
  for (int i = threadIdx.x; i < count; i += 32) Use(in[i]);
}

__global__ void Branches(const float* in) {
  if (threadIdx.x < 8) {
    Use(Fetch(in + threadIdx.x) + 1);
  } else {
    Use(Fetch(in + 64 + threadIdx.x) * 3);
  }
}

// The optimizer gives the load a copy for each outcome of the first test.
__global__ void Rejoins(const float* in) {
  const bool odd = threadIdx.x % 2 != 0;
  if (odd) Use(1);
  Use(in[threadIdx.x]);
  if (odd) Use(2);
}

TEST_F(RequestTest, FollowsLoopsAndBranches) {
  const auto* in = reinterpret_cast<float*>(memory_);
  EXPECT_EQ(Global(kWave32, [&] { Ragged<<<1, 32>>>(in, 73); }), (Cost{3, 10}));
  EXPECT_EQ(Global(kWave32, [&] { Branches<<<1, 32>>>(in); }), (Cost{2, 4}));
  EXPECT_EQ(Global(kWave32, [&] { Rejoins<<<1, 32>>>(in); }), (Cost{1, 4}));
}

TEST_F(RequestTest, CountsTheRuntimesCopiesAsIdealAndNothingUnasked) {
  const auto copy = [&] { hipMemcpy(memory_, memory_ + 1024, 1024, hipMemcpyDeviceToDevice); };
  EXPECT_EQ(Global(kWave32, copy), (Cost{4, 64}));
  SetRequestCounting(false);
  EXPECT_EQ(Global(kWave32, copy), Cost{});
  EXPECT_EQ(Global(kWave32, [&] { Gather<float><<<1, 32>>>(memory_, 0, 1); }), Cost{});
}

enum Operation { kLoad, kStore, kAtomic, kLoadMatrices };

// Lane l uses element places[l].
template <class T>
__global__ void UseBanks(Operation operation, std::array<int, 64> places) {
  extern __shared__ char bytes[];
  T* element = reinterpret_cast<T*>(bytes) + places[threadIdx.x];
  uint32_t matrices[4];
  if (operation == kLoad) Use(*element);
  if (operation == kStore) *element = T{};
  if (operation == kAtomic) atomicAdd(reinterpret_cast<int*>(element), 1);
  if (operation == kLoadMatrices) LdMatrixX4(matrices, element);
}

class BankTest : public RequestTest {
 protected:
  template <class T>
  static uint64_t Conflicts(int device, Operation operation, int (*place)(int lane)) {
    std::array<int, 64> places;
    for (int lane = 0; lane < 64; ++lane) places[lane] = place(lane);
    const int lanes = kDevices[device].target.wave_size;
    const Cost cost =
        Shared(device, [&] { UseBanks<T><<<1, lanes, 32 << 10>>>(operation, places); });
    EXPECT_EQ(cost[0], 1u);
    return cost[1];
  }
};

TEST_F(BankTest, WordsConflictWithinThirtyTwoLanes) {
  for (const int device : {kWave64, kWave32, kWmma}) {
    const uint64_t groups = device == kWave64 ? 2 : 1;
    EXPECT_EQ(Conflicts<int>(device, kLoad, [](int l) { return l; }), 0u);
    EXPECT_EQ(Conflicts<int>(device, kLoad, [](int l) { return 2 * l; }), groups);
    EXPECT_EQ(Conflicts<int>(device, kStore, [](int l) { return 32 * l; }), 31 * groups);
    EXPECT_EQ(Conflicts<int>(device, kStore, [](int l) { return 33 * l; }), 0u);
    // Lanes share a word, but not an atomic.
    EXPECT_EQ(Conflicts<char>(device, kStore, [](int l) { return l; }), 0u);
    EXPECT_EQ(Conflicts<int>(device, kLoad, [](int l) { return l % 2 * 32; }), groups);
    EXPECT_EQ(Conflicts<int>(device, kAtomic, [](int) { return 0; }), 31 * groups);
  }
}

TEST_F(BankTest, WideAccessesAreServedInGroups) {
  for (const int device : {kWave64, kWave32, kWmma}) {
    const uint64_t halves = device == kWave64 ? 2 : 1;
    EXPECT_EQ(Conflicts<int2>(device, kLoad, [](int l) { return l; }), 0u);
    EXPECT_EQ(Conflicts<int4>(device, kLoad, [](int l) { return l; }), 0u);
    EXPECT_EQ(Conflicts<int2>(device, kLoad, [](int l) { return 2 * l; }), 2 * halves);
    EXPECT_EQ(Conflicts<int4>(device, kStore, [](int l) { return 8 * l; }), 4 * 7 * halves);
  }
}

TEST_F(BankTest, EachChipGroupsWideReadsInItsOwnWay) {
  // Lanes 0 to 3 have the banks of lanes 20 to 23.
  const auto swapped = [](int l) { return l % 32 < 16 ? l : l ^ 4; };
  EXPECT_EQ(Conflicts<int4>(kWave64, kLoad, swapped), 8u);
  EXPECT_EQ(Conflicts<int4>(kWave64, kStore, swapped), 0u);
  EXPECT_EQ(Conflicts<int4>(kWave32, kLoad, swapped), 0u);
  // NVIDIA serves twice the lanes where pairs of them agree, except in ldmatrix.
  const auto pairs = [](int l) { return l / 8 * 8 + l % 8 / 2; };
  EXPECT_EQ(Conflicts<int4>(kWave32, kLoad, pairs), 2u);
  EXPECT_EQ(Conflicts<int4>(kWave32, kLoadMatrices, pairs), 0u);
  EXPECT_EQ(Conflicts<int4>(kWave32, kLoadMatrices, [](int l) { return 4 * l; }), 4 * 3u);
}

__global__ void Stage(const int4* in, int stride, int steps) {
  __shared__ int4 staged[2][256];
  for (int step = 0; step < steps; ++step) {
    const bool present = step > 0 || threadIdx.x >= 16;
    CpAsync16(&staged[step][threadIdx.x * stride], in + threadIdx.x % 2 + 2 * step,
              present ? 16 : 0);
  }
}

TEST_F(RequestTest, AnAsynchronousCopyIsARequestToEachMemory) {
  const auto* in = reinterpret_cast<int4*>(memory_);
  EXPECT_EQ(Global(kWave32, [&] { Stage<<<1, 32>>>(in, 1, 2); }), (Cost{2, 2}));
  EXPECT_EQ(Shared(kWave32, [&] { Stage<<<1, 32>>>(in, 1, 2); }), (Cost{2, 0}));
  EXPECT_EQ(Shared(kWave32, [&] { Stage<<<1, 32>>>(in, 2, 2); }), (Cost{2, 8}));
}

}  // namespace
}  // namespace kernelgate::emu
