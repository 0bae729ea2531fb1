// Every op's check must fail a kernel that writes nothing, zeros or a constant.

#include <utility>

#include "gtest/gtest.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/verify.h"

namespace kernelgate::testing {
namespace {

// Runs the case with a kernel that sets each output's bytes to `byte`, or with none.
absl::Status VerifyImpostor(Session& session, const Case& test_case, std::optional<uint8_t> byte) {
  KG_ASSIGN_OR_RETURN(Definition definition, Define(test_case));
  definition.launch = [tensors = definition.tensors, byte](Stream stream) {
    for (const Tensor& tensor : tensors) {
      if (!byte || !tensor.state().is_output()) continue;
      const int64_t bytes = tensor.state().span() * SizeOf(tensor.type());
      EXPECT_TRUE(runtime::SetBytes(tensor.device(), *byte, bytes, stream).ok());
    }
    return LaunchStatus::Ok();
  };
  KG_ASSIGN_OR_RETURN(Instance instance,
                      Instance::Create(session, test_case.id, std::move(definition)));
  KG_RETURN_IF_ERROR(instance.Load(Pass()));
  KG_RETURN_IF_ERROR(instance.Prepare(kPoison));
  KG_RETURN_IF_ERROR(session.Run(test_case.id, [&] { return instance.Call(); }));
  return VerifyLastCall(instance, Effort::kQuick).status();
}

void ExpectImpostorsFail(const absl::StatusOr<std::vector<Case>>& cases) {
  ASSERT_TRUE(cases.ok()) << cases.status();
  const auto devices = ChooseDevices("");
  ASSERT_TRUE(devices.ok()) << devices.status();
  const auto session = Session::Open(devices->front(), DeviceLock::Mode::kShared, {});
  ASSERT_TRUE(session.ok()) << session.status();
  for (const Case& each : *cases) {
    for (const std::optional<uint8_t> byte : {std::optional<uint8_t>(), {0}, {0x01}, {0x36}}) {
      const absl::Status status = VerifyImpostor(**session, each, byte);
      EXPECT_TRUE(absl::IsDataLoss(status) &&
                  status.message().find("are wrong") != std::string::npos)
          << each.id << ": " << status;
    }
  }
}

TEST(SabotageTest, EveryOp) {
  ASSERT_FALSE(RegisteredOps().empty());
  for (const OpSpec& op : RegisteredOps()) ExpectImpostorsFail(PerfCases(op, /*emulated=*/true));
}

// Each result is near 2e-6, which any absolute tolerance would take zeros for.
TEST(SabotageTest, SoftmaxOverLongRows) {
  const OpSpec& softmax = *FindOps(RegisteredOps(), {"softmax"}).value().front();
  ExpectImpostorsFail(ExpandCases(softmax, {"shape=1x524288", "axes=1"}, Cache::kCold));
}

}  // namespace
}  // namespace kernelgate::testing
