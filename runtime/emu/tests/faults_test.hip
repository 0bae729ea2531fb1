#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

using FaultTest = EmulatorTest;

__global__ void Store(int* out, int64_t index) { out[index] = 7; }
constexpr int kStoreLine = __LINE__ - 1;

__global__ void SumQuad(const float* in, float* out) {
  const float4 v = *reinterpret_cast<const float4*>(in);
  *out = v.x + v.y + v.z + v.w;
}

__global__ void StoreShared(int index, bool dynamic) {
  __shared__ volatile int fixed[8];
  extern __shared__ volatile int sized[];
  (dynamic ? sized : fixed)[index] = 1;
}

__global__ void HoldShared() {
  __shared__ volatile char bytes[50 << 10];
  bytes[0] = 1;
}

__global__ void SomeReturnEarly() {
  if (threadIdx.x < 16) __syncthreads();
}

__global__ void TwoBarriers() {
  if (threadIdx.x < 64) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

__global__ void ShuffleOrVote(int width) {
  if (threadIdx.x % 2 == 0) {
    __shfl(1, 0, width);
  } else {
    __ballot(1);
  }
}

__global__ void Crash(int how, int* out) {
  if (threadIdx.x != 3) return;
  if (how == 0) __builtin_trap();
  if (how == 1) abort();
  *out = 1000 / (how - 2);
}

__global__ void UseStack(int bytes) { *static_cast<volatile char*>(__builtin_alloca(bytes)) = 1; }

__global__ void Nothing() {}

TEST_F(FaultTest, NamesTheKernelAndThreadOfAnOverrunAndRunsTheNextLaunch) {
  int* out = New<int>(10);
  Store<<<1, 1>>>(out, 10);
  EXPECT_EQ(hipPeekAtLastError(), hipSuccess) << "as on a GPU, a fault waits for a synchronization";
  EXPECT_EQ(Outcome(),
            "kernel Store, block (0,0,0), thread (0,0,0): out-of-bounds write of 4 bytes at offset "
            "40 of an allocation of 40 bytes, at " __FILE__ ":" +
                std::to_string(kStoreLine));
  Store<<<1, 1>>>(out, 9);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(out[9], 7);
}

TEST_F(FaultTest, RejectsMemoryThatIsNotTheDevices) {
  Store<<<1, 1>>>(New<int>(1), -1);
  EXPECT_TRUE(FailedWith({"offset -4"}));
  Store<<<1, 1>>>(nullptr, 3);
  EXPECT_TRUE(FailedWith({"null pointer", "faults_test.hip:"}));
  int on_stack = 0;
  std::vector<int> on_heap(1);
  int* freed = nullptr;
  hipMalloc(&freed, 4);
  hipFree(freed);
  for (int* pointer : {&on_stack, on_heap.data(), freed}) {
    Store<<<1, 1>>>(pointer, 0);
    EXPECT_TRUE(FailedWith({"kernel Store", "write of 4 bytes"}));
  }
  EXPECT_EQ(on_stack + on_heap[0], 0);
}

TEST_F(FaultTest, RejectsAMisalignedVector) {
  float* in = New<float>(8);
  SumQuad<<<1, 1>>>(in + 2, in);
  EXPECT_TRUE(FailedWith({"SumQuad", "misaligned", "faults_test.hip:", "multiple of 16"}));
  SumQuad<<<1, 1>>>(in + 4, in);
}

TEST_F(FaultTest, RejectsAnOverrunOfSharedMemory) {
  for (const bool dynamic : {false, true}) {
    for (const int index : {-1, 8}) {
      StoreShared<<<1, 1, 32>>>(index, dynamic);
      EXPECT_TRUE(FailedWith(
          {"out-of-bounds", dynamic ? "dynamic shared" : "__shared__", "faults_test.hip:"}));
    }
    StoreShared<<<1, 1, 32>>>(7, dynamic);
    EXPECT_EQ(Outcome(), "ok");
  }
}

TEST_F(FaultTest, ReportsDivergenceInsteadOfHanging) {
  for (const Schedule order : kSchedules) {
    SetSchedule(order);
    SomeReturnEarly<<<2, 128>>>();
    EXPECT_TRUE(
        FailedWith({"SomeReturnEarly", "divergent barrier: 16 of 128", "faults_test.hip:"}));
    TwoBarriers<<<2, 128>>>();
    EXPECT_TRUE(FailedWith({"TwoBarriers", "divergent barrier"}));
    ShuffleOrVote<<<1, 64>>>(32);
    EXPECT_TRUE(FailedWith({"divergent wave"}));
    TwoBarriers<<<2, 64>>>();
    EXPECT_EQ(Outcome(), "ok");
  }
}

TEST_F(FaultTest, RejectsAShuffleWiderThanTheWave) {
  hipSetDevice(kWave32);
  ShuffleOrVote<<<1, 1>>>(64);
  EXPECT_TRUE(FailedWith({"up to 32, not 64"}));
}

TEST_F(FaultTest, SurvivesCrashes) {
  int* out = New<int>(1);
  const char* causes[] = {"trap", "abort", "division by zero"};
  for (int how = 0; how < 6; ++how) {
    Crash<<<1, 8>>>(how % 3, out);
    EXPECT_TRUE(FailedWith({"kernel Crash", "thread (3,0,0)", causes[how % 3]}));
  }
}

TEST_F(FaultTest, SurvivesAStackOverflow) {
  UseStack<<<1, 1>>>(280 << 10);
  EXPECT_TRUE(FailedWith({"kernel UseStack", "stack overflow"}));
  UseStack<<<1, 1>>>(200 << 10);
}

TEST_F(FaultTest, SkipsLaunchesUntilTheFaultIsSeen) {
  int* out = New<int>(1);
  Store<<<1, 1>>>(out, 1);
  Store<<<1, 1>>>(out, 0);
  int value = 0;
  EXPECT_EQ(hipMemcpy(&value, out, 4, hipMemcpyDeviceToHost), hipErrorIllegalAddress);
  EXPECT_EQ(hipGetLastError(), hipErrorIllegalAddress);
  EXPECT_EQ(*out, -1);
}

TEST_F(FaultTest, ChecksTheShapeOfALaunch) {
  const dim3 shapes[][2] = {{0, 1},          {1, 0},          {1, 1025},     {1, {33, 32}},
                            {1, {1, 1, 65}}, {{1, 65536}, 1}, {1u << 31, 1}, {1 << 22, 1024}};
  for (const auto& [grid, block] : shapes) {
    Nothing<<<grid, block>>>();
    EXPECT_EQ(hipGetLastError(), hipErrorInvalidConfiguration);
  }
}

TEST_F(FaultTest, LimitsSharedMemoryAsTheChipDoes) {
  Nothing<<<1, 1, 64 << 10>>>();
  HoldShared<<<1, 1>>>();
  EXPECT_EQ(Outcome(), "ok");
  Nothing<<<1, 1, (64 << 10) + 1>>>();
  EXPECT_TRUE(FailedWith({"shared memory"}));
  HoldShared<<<1, 1, 15 << 10>>>();
  EXPECT_TRUE(FailedWith({"51200 static and 15360 dynamic"}));

  hipSetDevice(kWave32);
  HoldShared<<<1, 1>>>();
  EXPECT_TRUE(FailedWith({"too much for emu-wave32"}));
  constexpr auto kDynamic = hipFuncAttributeMaxDynamicSharedMemorySize;
  ASSERT_EQ(hipFuncSetAttribute(Nothing, kDynamic, 48 << 10), hipSuccess);
  Nothing<<<1, 1, 100 << 10>>>();
  EXPECT_TRUE(FailedWith({"hipFuncSetAttribute"}));
  ASSERT_EQ(hipFuncSetAttribute(Nothing, kDynamic, 100 << 10), hipSuccess);
  Nothing<<<1, 1, 100 << 10>>>();
}

TEST_F(FaultTest, RefusesHostCallsOutsideAnAllocation) {
  char* bytes = New<char>(4);
  EXPECT_EQ(hipMemset(bytes, 0, 5), hipErrorInvalidValue);
  EXPECT_EQ(hipMemcpy(bytes + 1, "abcd", 4, hipMemcpyHostToDevice), hipErrorInvalidValue);
  EXPECT_EQ(hipFree(bytes + 1), hipErrorInvalidValue);
  EXPECT_EQ(hipSetDevice(kDeviceCount), hipErrorInvalidDevice);
  EXPECT_EQ(hipGetLastError(), hipErrorInvalidDevice);
}

TEST_F(FaultTest, ReachesPast32BitsInALargePoisonedAllocation) {
  constexpr int64_t kCount = int64_t{5} << 30;
  int* out = New<int>(kCount);
  Store<<<1, 1>>>(out, kCount - 1);
  EXPECT_EQ(out[kCount - 1], 7);
  for (int64_t i = kCount - 1 - (2 << 20); i >= 0; i -= kCount / 5) EXPECT_EQ(out[i], -1);
  hipMemset(out + 1, 0, (kCount - 2) * sizeof(int));
  EXPECT_EQ(std::vector({out[0], out[1], out[kCount / 2], out[kCount - 2], out[kCount - 1]}),
            std::vector({-1, 0, 0, 0, 7}));
}

}  // namespace
}  // namespace kernelgate::emu
