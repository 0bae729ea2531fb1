// Real AMD code objects and clang's own launch stubs, on a fake runtime.

#include <gtest/gtest.h>
#include <hip/hip_runtime_api.h>

#include <map>
#include <string>

#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/device_code/program_code.h"
#include "kernelgate/runtime/tests/everyday_kernels.h"
#include "kernelgate/testing/timing/launches.h"

namespace {

std::map<const void*, std::string>& Symbols() {
  static std::map<const void*, std::string> symbols;
  return symbols;
}

struct {
  dim3 grid, block;
  size_t shared_bytes = 0;
} configuration;

std::string architecture;
int launches_run = 0;
bool runtime_refuses = false;

}  // namespace

// These take the place of libamdhip64's.
extern "C" {

void** __hipRegisterFatBinary(const void* /*code*/) {
  static void* handle = nullptr;
  return &handle;
}
void __hipUnregisterFatBinary(void** /*handle*/) {}
void __hipRegisterVar() {}
void __hipRegisterFunction(void** /*handle*/, const void* kernel, char* symbol) {
  Symbols()[kernel] = symbol;
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, hipStream_t) {
  configuration = {grid, block, shared_bytes};
  return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                     hipStream_t* stream) {
  *grid = configuration.grid;
  *block = configuration.block;
  *shared_bytes = configuration.shared_bytes;
  *stream = nullptr;
  return hipSuccess;
}

hipError_t hipLaunchKernel(const void*, dim3, dim3, void**, size_t, hipStream_t) {
  ++launches_run;
  return hipSuccess;
}

hipError_t hipGetLastError() { return hipSuccess; }

const char* hipKernelNameRefByPtr(const void* kernel, hipStream_t /*stream*/) {
  return Symbols().at(kernel).c_str();
}

// As the real one does, it gives the code object's own figures.
hipError_t hipFuncGetAttributes(hipFuncAttributes* attributes, const void* kernel) {
  kernelgate::perf_gates::ProgramCode code(*kernelgate::ReadFile("/proc/self/exe"), architecture);
  for (int registers = 0; registers <= 512 && !runtime_refuses; ++registers) {
    if (const auto* found = code.Find(Symbols().at(kernel), registers)) {
      attributes->numRegs = registers;
      attributes->sharedSizeBytes = found->shared_bytes();
      return hipSuccess;
    }
  }
  return hipErrorInvalidDeviceFunction;
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* /*kernel*/,
                                                        int threads, size_t /*shared_bytes*/) {
  *blocks = 2048 / threads;
  return hipSuccess;
}

}  // extern "C"

namespace kernelgate::testing {
namespace {

void LaunchThree() {
  EXPECT_TRUE(ReverseAsHalves(nullptr, 2, nullptr, {}).ok());
  EXPECT_TRUE(AddUp(nullptr, 1, nullptr, {}).ok());
  EXPECT_TRUE(ReverseAsHalves(nullptr, 5, nullptr, {}).ok());
}

TEST(FakeAmdLaunches, AreSeenAndStillRun) {
  LaunchThree();
  launches_run = 0;
  const std::vector<runtime::SeenLaunch> seen = runtime::WatchLaunches(LaunchThree);
  EXPECT_EQ(launches_run, 3);
  // The MI250X's, and that of the MI300A, MI300X and MI325X.
  for (const char* each : {"gfx90a", "gfx942"}) {
    architecture = each;
    const Launches launches = DescribeLaunches(seen, architecture);
    ASSERT_EQ(launches.kernels_size(), 2);
    const Launches::Kernel &reverse = launches.kernels(0), &add = launches.kernels(1);
    EXPECT_EQ(reverse.launches(), 2U);
    EXPECT_EQ(reverse.blocks(), 7U);
    EXPECT_EQ(reverse.grid(), "5");
    EXPECT_EQ(reverse.shared_bytes(), seen[0].dynamic_shared_bytes);
    EXPECT_GT(reverse.shared_bytes(), 0U);
    EXPECT_EQ(add.name(), "kernelgate::AddUpKernel");
    EXPECT_EQ(add.block(), "256");
    EXPECT_EQ(add.shared_bytes(), 128U);
    EXPECT_EQ(add.occupancy(), 8U);
    EXPECT_GT(add.registers(), 0U);
    EXPECT_GT(add.code_bytes(), 0U);
    EXPECT_NE(add.code_digest(), reverse.code_digest());
  }
  runtime_refuses = true;
  EXPECT_EQ(DescribeLaunches(seen, architecture).kernels_size(), 0);
}

}  // namespace
}  // namespace kernelgate::testing
