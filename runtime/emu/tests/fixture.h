// What the emulator's tests share. Its device memory is the host's, so they use it directly.

#ifndef KERNELGATE_RUNTIME_EMU_TESTS_FIXTURE_H_
#define KERNELGATE_RUNTIME_EMU_TESTS_FIXTURE_H_

#include <gtest/gtest.h>
#include <hip/hip_runtime.h>

#include <string>
#include <vector>

#include "kernelgate/runtime/emu/machine.h"

namespace kernelgate::emu {

inline constexpr int kWave64 = 0;
inline constexpr int kWave32 = 1;
inline constexpr int kWmma = 2;
inline constexpr Schedule kSchedules[] = {Schedule::kForward, Schedule::kReverse,
                                          Schedule::kShuffled};

class EmulatorTest : public testing::Test {
 protected:
  void TearDown() override {
    EXPECT_EQ(Outcome(), "ok");
    for (void* memory : memory_) hipFree(memory);
    hipSetDevice(0);
    SetSchedule(Schedule::kForward);
  }

  template <class T>
  T* New(size_t count) {
    EXPECT_EQ(hipMalloc(&memory_.emplace_back(), count * sizeof(T)), hipSuccess);
    return static_cast<T*>(memory_.back());
  }

  // "ok", or the error of the launches since the last call.
  static std::string Outcome() {
    hipDeviceSynchronize();
    const hipError_t error = hipGetLastError();
    return error == hipSuccess ? "ok" : hipGetErrorString(error);
  }

  static testing::AssertionResult FailedWith(std::initializer_list<const char*> parts) {
    const std::string outcome = Outcome();
    for (const char* part : parts) {
      if (outcome.find(part) == std::string::npos) {
        return testing::AssertionFailure() << "no '" << part << "' in: " << outcome;
      }
    }
    return testing::AssertionSuccess();
  }

 private:
  std::vector<void*> memory_;
};

}  // namespace kernelgate::emu

#endif  // KERNELGATE_RUNTIME_EMU_TESTS_FIXTURE_H_
