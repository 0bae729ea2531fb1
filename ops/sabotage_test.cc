// Every op's check must fail a kernel that writes nothing, zeros or a constant.

#include <optional>
#include <utility>

#include "gtest/gtest.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/verify/verify.h"

namespace kernelgate::testing {
namespace {

// This is an eighth of a gate's effort. A kernel that fails on these samples fails on more.
constexpr Effort kEffort{static_cast<int64_t>(Effort::kQuick) / 8};

// Sets every byte of each output element to `byte`.
LaunchStatus FillOutputs(const std::vector<Tensor>& tensors, uint8_t byte, Stream stream) {
  for (const Tensor& tensor : tensors) {
    if (!tensor.state().is_output()) continue;
    const DType type = tensor.type();
    const double value =
        Decode(type, byte * uint64_t{0x0101010101010101} >> (64 - 8 * SizeOf(type)));
    const LaunchStatus status =
        harness::Fill({tensor.device(), InfoOf(type), tensor.state().layout()},
                      {.low = value, .high = value}, stream);
    if (!status.ok()) return status;
  }
  return LaunchStatus::Ok();
}

// An error means that the impostors could not be run.
absl::Status TryImpostors(Session& session, const Case& test_case) {
  KG_ASSIGN_OR_RETURN(Definition definition, Define(test_case));
  std::optional<uint8_t> byte;
  definition.setup = nullptr;
  definition.launch = [tensors = definition.tensors, &byte](Stream stream) {
    return byte ? FillOutputs(tensors, *byte, stream) : LaunchStatus::Ok();
  };
  KG_ASSIGN_OR_RETURN(Instance instance,
                      Instance::Create(session, test_case.id, std::move(definition)));
  KG_RETURN_IF_ERROR(instance.Load(Pass()));
  KG_RETURN_IF_ERROR(instance.Prepare(kPoison));
  for (const std::optional<uint8_t> next : {std::optional<uint8_t>(), {0}, {0x01}, {0x36}}) {
    byte = next;
    KG_RETURN_IF_ERROR(session.Run(test_case.id, [&] { return instance.Call(); }));
    const absl::Status status = VerifyLastCall(instance, kEffort).status();
    EXPECT_TRUE(absl::IsDataLoss(status) && status.message().find("are wrong") != std::string::npos)
        << test_case.id << (byte ? ", filled with " + std::to_string(*byte) : "") << ": " << status;
  }
  return absl::OkStatus();
}

void ExpectImpostorsFail(const std::vector<Case>& cases) {
  const auto devices = ChooseDevices("");
  ASSERT_TRUE(devices.ok()) << devices.status();
  const auto session = Session::Open(devices->front(), DeviceLock::Mode::kShared, {});
  ASSERT_TRUE(session.ok()) << session.status();
  for (const Case& each : cases) {
    const absl::Status status = TryImpostors(**session, each);
    EXPECT_TRUE(status.ok() || absl::IsUnimplemented(status)) << each.id << ": " << status;
  }
}

TEST(SabotageTest, EveryOp) {
  ASSERT_FALSE(RegisteredOps().empty());
  for (const OpSpec& op : RegisteredOps()) ExpectImpostorsFail(PerfCases(op, /*emulated=*/true));
}

// Each result is near 2e-6, which any absolute tolerance would take zeros for.
TEST(SabotageTest, SoftmaxOverLongRows) {
  const OpSpec& softmax = *FindOps(RegisteredOps(), {"softmax"}).front();
  ExpectImpostorsFail(
      ExpandCases(softmax, {"shape=1x524288", "axes=1", "dtype=f32,f16,bf16"}, Cache::kCold));
}

}  // namespace
}  // namespace kernelgate::testing
