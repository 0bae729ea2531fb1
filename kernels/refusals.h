// For tests of how launchers refuse bad arguments.
#ifndef KERNELGATE_KERNELS_REFUSALS_H_
#define KERNELGATE_KERNELS_REFUSALS_H_

#include <string>
#include <string_view>

#include "gtest/gtest.h"
#include "kernelgate/runtime/device.h"

namespace kernelgate::kernels {

inline testing::AssertionResult Says(LaunchStatus status, std::string_view cause) {
  if (!status.ok() && std::string(status.message).find(cause) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "code " << status.code << ": " << status.message;
}

// Changes one thing in a copy of `good`, by a statement on `a`.
#define EXPECT_REFUSED(good, change, cause) \
  do {                                      \
    auto a = good;                          \
    change;                                 \
    EXPECT_TRUE(Says(Call(a), cause));      \
  } while (false)

class Arguments : public testing::Test {
  void SetUp() override {
    const auto devices = runtime::ListDevices();
    ASSERT_TRUE(devices.ok()) << devices.status();
    ASSERT_TRUE(runtime::UseDevice(devices->front()).ok());
  }
};

}  // namespace kernelgate::kernels

#endif  // KERNELGATE_KERNELS_REFUSALS_H_
