// A session on the first device, and ops made on the spot.

#ifndef KERNELGATE_TESTING_TESTS_FIXTURE_H_
#define KERNELGATE_TESTING_TESTS_FIXTURE_H_

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/spec/cases.h"
#include "kernelgate/testing/tests/row_sum.h"

namespace kernelgate::testing {

MATCHER_P2(FailsWith, code, text, std::string("fails, saying: ") + text) {
  return arg.code() == code && arg.message().find(text) != std::string::npos;
}

// Padded on both sides, so that every defect has somewhere to go wrong.
struct RowSumProblem {
  explicit RowSumProblem(Problem& q, int64_t rows = 24, int64_t columns = 200)
      : x(q.In("x", kF32, {rows, columns}, {.strides = {columns + 3, 1}})),
        y(q.Out("y", kF32, {rows}, {.strides = {2}})) {}

  LaunchStatus Launch(Defect defect, Stream stream) const {
    return RowSum({x.device<float>(), x.strides()[0], y.device<float>(), 2, x.shape()[0],
                   x.shape()[1], defect},
                  stream);
  }
  Bounded operator()(const Index& i) const {
    return Sum(x.shape()[1], [&](int64_t j) { return x(i[0], j); });
  }

  Tensor x;
  Tensor y;
};

class DeviceTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const auto devices = ChooseDevices("");
    ASSERT_TRUE(devices.ok()) << devices.status();
    Open(devices->front());
  }

  void Open(const runtime::DeviceInfo& device) {
    session_ = nullptr;
    auto session = Session::Open(device, DeviceLock::Mode::kShared, {});
    ASSERT_TRUE(session.ok()) << session.status();
    session_ = *std::move(session);
  }

  Case CaseOf(std::function<void(Problem&)> define, Cache cache = Cache::kCold) {
    op_.define = [define = std::move(define)](const Params&, Problem& q) { define(q); };
    return ExpandCases(op_, {}, cache).front();
  }

  std::unique_ptr<Session> session_;

 private:
  OpSpec op_ = {"op", ""};
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_FIXTURE_H_
