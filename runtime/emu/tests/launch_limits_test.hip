#include "kernelgate/runtime/emu/tests/fixture.h"

namespace kernelgate::emu {
namespace {

class LaunchLimitTest : public EmulatorTest {
 protected:
  int* const out_ = New<int>(1024);
};

template <int kWaves, int kLanes>
struct Tile {
  static constexpr int kThreads = kWaves * kLanes;
};

template <int kWaves>
__global__ void __launch_bounds__((Tile<kWaves, 64>::kThreads), 2) Bounded(int* out) {
  out[threadIdx.y * blockDim.x + threadIdx.x] = 1;
}

__launch_bounds__(1 << 6) __global__ void BoundedFirst(int* out) { out[threadIdx.x] = 1; }

__global__ void __launch_bounds__(128) DeclaredApart(int* out);
__global__ void DeclaredApart(int* out) { out[threadIdx.x] = 1; }

__global__ void DeclaredApart(int* out, int value) { out[threadIdx.x] = value; }
namespace other {
__global__ void DeclaredApart(int* out) { out[threadIdx.x] = 1; }
}  // namespace other

template <int kThreads>
__global__ void __launch_bounds__(kThreads) TemplateApart(int* /*unnamed*/);
template <int kThreads>
__global__ void TemplateApart(int* out) {
  out[threadIdx.x] = 1;
}

TEST_F(LaunchLimitTest, ADeclarationsBoundsHoldForItsOwnKernelAlone) {
  DeclaredApart<<<1, 256>>>(out_, 1);
  other::DeclaredApart<<<1, 256>>>(out_);
  TemplateApart<96><<<1, 96>>>(out_);
  EXPECT_EQ(Outcome(), "ok");
  TemplateApart<96><<<1, 97>>>(out_);
  EXPECT_TRUE(FailedWith({"allow 96"}));
}

TEST_F(LaunchLimitTest, ABlockMustKeepToTheKernelsBounds) {
  Bounded<4><<<1, dim3(128, 2)>>>(out_);
  BoundedFirst<<<1, 64>>>(out_);
  DeclaredApart<<<1, 128>>>(out_);
  EXPECT_EQ(Outcome(), "ok");
  Bounded<4><<<1, dim3(129, 2)>>>(out_);
  EXPECT_TRUE(FailedWith({"kernel Bounded<4>", "258 threads", "__launch_bounds__ allow 256"}));
  BoundedFirst<<<1, 65>>>(out_);
  EXPECT_TRUE(FailedWith({"allow 64"}));
  DeclaredApart<<<1, 129>>>(out_);
  EXPECT_TRUE(FailedWith({"allow 128"}));
}

template <int kStaticBytes, class T>
__global__ void Stage(T* out, bool uses_static) {
  __shared__ T fixed[kStaticBytes / sizeof(T)];
  [[maybe_unused]] __shared__ T never_used[8 << 10];
  if (uses_static) fixed[threadIdx.x] = 1;
  __syncthreads();
  *out = uses_static ? fixed[0] : 0;
}

TEST_F(LaunchLimitTest, StaticAndDynamicSharedMemoryCountTogether) {
  for (const auto& [device, limit] : {std::pair(kWave64, 64 << 10), std::pair(kWave32, 48 << 10)}) {
    hipSetDevice(device);
    for (const bool uses_static : {true, false}) {
      Stage<1024, int><<<1, 1, limit - 1024>>>(out_, uses_static);
      EXPECT_EQ(Outcome(), "ok");
      Stage<1024, int><<<1, 1, limit - 1023>>>(out_, uses_static);
      EXPECT_TRUE(FailedWith({"1024 static and", "too much"}));
    }
  }
}

TEST_F(LaunchLimitTest, NvidiaGivesMoreOnRequestIfTheStaticPartStillFits) {
  hipSetDevice(kWave32);
  constexpr auto kAttribute = hipFuncAttributeMaxDynamicSharedMemorySize;
  hipFuncSetAttribute(Stage<2048, int>, kAttribute, 161 << 10);
  Stage<2048, int><<<1, 1, 100 << 10>>>(out_, true);
  Stage<2048><<<1, 1, 100 << 10>>>(out_, true);
  EXPECT_EQ(Outcome(), "ok");
  hipFuncSetAttribute(Stage<2048, int>, kAttribute, 163 << 10);
  Stage<2048, int><<<1, 1, 100 << 10>>>(out_, true);
  EXPECT_TRUE(FailedWith({"2048 static and 166912 dynamic"}));
}

// Nothing calls this, and the program must still link.
inline __device__ int Unused() {
  __shared__ int tile[4];
  return tile[threadIdx.x];
}

// Variables of one name, in two scopes and in each instance of a lambda, are all distinct.
__global__ void SameNames(int* out) {
  const auto slot = [](auto tag) -> int& {
    __shared__ int value[2];
    return value[sizeof(tag) / 8];
  };
  int* first;
  {
    __shared__ int value;
    first = &value;
  }
  __shared__ int value;
  *first = 1, value = 2, slot('a') = 3, slot(1) = 4;
  *out = *first * 1000 + value * 100 + slot('a') * 10 + slot(1);
}

TEST_F(LaunchLimitTest, EachSharedVariableHasMemoryOfItsOwn) {
  SameNames<<<1, 1>>>(out_);
  EXPECT_EQ(*out_, 1234);
}

template <int kWaveSize>
__device__ int ThroughShared() {
  __shared__ int tile[10 << 10];
  tile[threadIdx.x] = kWaveSize;
  __syncthreads();
  return tile[0];
}

// A GPU's compiler keeps only one of the two arrays.
__global__ void ByWaveSize(int* out) {
  *out = warpSize == 64 ? ThroughShared<64>() : ThroughShared<32>();
}

TEST_F(LaunchLimitTest, AnotherDevicesVariablesDoNotCount) {
  ByWaveSize<<<1, 1>>>(out_);
  EXPECT_EQ(Outcome(), "ok");
  EXPECT_EQ(*out_, 64);
}

}  // namespace
}  // namespace kernelgate::emu
