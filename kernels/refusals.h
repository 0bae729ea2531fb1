// Helps to test that launchers refuse bad arguments, and say why.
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

// Copies the arguments `good` to `a`, runs the statement `change`, and expects Call(a) to fail with
// a message that contains `cause`.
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
