// Puts an op that is made on the spot through every pass.

#ifndef KERNELGATE_TESTING_TESTS_CASE_TEST_H_
#define KERNELGATE_TESTING_TESTS_CASE_TEST_H_

#include <functional>
#include <set>
#include <string_view>
#include <utility>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/tests/fixture.h"
#include "kernelgate/testing/verify/verify.h"

namespace kernelgate::testing {

inline constexpr absl::StatusCode kWrong = absl::StatusCode::kDataLoss;
inline constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
inline constexpr absl::StatusCode kTooLoose = absl::StatusCode::kFailedPrecondition;

class CaseTest : public DeviceTest {
 protected:
  absl::Status Verify(std::function<void(Problem&)> define, SharedWork* shared = nullptr) {
    KG_ASSIGN_OR_RETURN(Definition definition, Define(CaseOf(std::move(define))));
    KG_ASSIGN_OR_RETURN(Instance instance,
                        Instance::Create(*session_, "op", std::move(definition)));
    KG_ASSIGN_OR_RETURN(rejected_, VerifyEveryPass(instance, shared));
    return absl::OkStatus();
  }

  std::set<std::string_view> rejected_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_CASE_TEST_H_
