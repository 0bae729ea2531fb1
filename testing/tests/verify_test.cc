#include "kernelgate/testing/verify/verify.h"

#include <atomic>
#include <cmath>
#include <cstdint>

#include "kernelgate/testing/tests/case_test.h"
#include "kernelgate/testing/verify/audit.h"

namespace kernelgate::testing {
namespace {

using ::absl::StatusCode;
using ::testing::ContainsRegex;
using ::testing::UnorderedElementsAreArray;

class VerifyTest : public CaseTest {
 protected:
  using CaseTest::Verify;

  // A GPU shows it in the guard regions. The emulator stops at the access.
  auto Overruns(const char* on_gpu, const char* emulated) const {
    return session_->device().emulated ? FailsWith(StatusCode::kInternal, emulated)
                                       : FailsWith(kWrong, on_gpu);
  }

  absl::Status Verify(Defect defect, int64_t rows = 24, int64_t columns = 200) {
    return Verify([=](Problem& q) {
      const RowSumProblem sum(q, rows, columns);
      q.Launch([=](Stream stream) { return sum.Launch(defect, stream); });
      q.Expect(sum.y, sum);
    });
  }
};

LaunchStatus Copy(const Tensor& to, const Tensor& from, int64_t bytes, Stream stream) {
  EXPECT_TRUE(runtime::CopyOnDevice(to.device(), from.device(), bytes, stream).ok());
  return LaunchStatus::Ok();
}

TEST_F(VerifyTest, RightKernelPassesAndEveryForgeryIsRejected) {
  EXPECT_EQ(Verify(Defect::kNone), absl::OkStatus());
  EXPECT_THAT(rejected_, UnorderedElementsAreArray(kForgeries));
}

TEST_F(VerifyTest, FailureGivesIndexGotExpectedAndBound) {
  EXPECT_THAT(std::string(Verify(Defect::kDropsOneTerm).message()),
              ContainsRegex("1 of 24 checked elements of y are wrong; the worst is y\\[23\\]: "
                            "got [-0-9.]+, expected [-0-9.]+, bound 0\\.000[0-9]+"));
}

TEST_F(VerifyTest, WrongValuesFail) {
  EXPECT_THAT(Verify(Defect::kWritesZeros), FailsWith(kWrong, "24 of 24"));
  EXPECT_THAT(Verify(Defect::kWritesNothing), FailsWith(kWrong, "never written"));
  EXPECT_THAT(Verify(Defect::kSkipsLastRow), FailsWith(kWrong, "y[23]: got nan"));
  EXPECT_THAT(Verify(Defect::kReadsPadding), Overruns("y[23]: got nan", "out-of-bounds read"));
}

TEST_F(VerifyTest, StrayWritesFailAndAreLocated) {
  EXPECT_THAT(Verify(Defect::kWritesPastEnd),
              Overruns("starting 3 past its last", "bytes, at testing/tests/row_sum.hip:"));
  EXPECT_THAT(Verify(Defect::kWritesBeforeStart),
              Overruns("starting 2 before its first", "at offset -8 of tensor y"));
  EXPECT_THAT(Verify(Defect::kWritesPadding), FailsWith(kWrong, "in the padding"));
  EXPECT_THAT(Verify(Defect::kChangesInput), FailsWith(kWrong, "wrote to its input x"));
}

TEST_F(VerifyTest, MissingBarrierShowsAsARaceAndUnderAnotherSchedule) {
  if (!session_->device().emulated) GTEST_SKIP() << "a GPU's schedule cannot be chosen";
  EXPECT_THAT(
      Verify(Defect::kLacksBarrier),
      FailsWith(absl::StatusCode::kInternal, "race: this read at testing/tests/row_sum.hip:"));
  setenv("KERNELGATE_IGNORE_RACES", "1", 1);
  EXPECT_THAT(Verify(Defect::kLacksBarrier), FailsWith(kWrong, "second call"));
  unsetenv("KERNELGATE_IGNORE_RACES");
}

TEST_F(VerifyTest, ExactPassCatchesWhatALooseBoundAllows) {
  const auto define = [](bool exact) {
    return [=](Problem& q) {
      const RowSumProblem sum(q);
      q.Generate(sum.x, [](const Index& i, double random) { return i[1] == 199 ? 1 : random; });
      q.Launch([=](Stream stream) { return sum.Launch(Defect::kDropsOneTerm, stream); });
      q.Expect(sum.y, [=](const Index& i) { return Bounded(sum(i).value, 1.5); });
      if (exact) q.Exact();
    };
  };
  EXPECT_EQ(Verify(define(false)), absl::OkStatus());
  EXPECT_THAT(Verify(define(true)), FailsWith(kWrong, "exact inputs: 1 of 24"));
}

TEST_F(VerifyTest, AuditFailsACheckThatCannotFail) {
  const auto with_bound = [](double bound) {
    return [=](Problem& q) {
      const RowSumProblem sum(q);
      q.Launch([=](Stream stream) { return sum.Launch(Defect::kNone, stream); });
      q.Expect(sum.y, [=](const Index& i) { return Bounded(sum(i).value, bound); });
    };
  };
  EXPECT_THAT(Verify(with_bound(1000)),
              FailsWith(StatusCode::kFailedPrecondition, "accepts zeros"));
  EXPECT_THAT(Verify(with_bound(INFINITY)), FailsWith(kWrong, "cannot bound its error"));
}

TEST_F(VerifyTest, AuditOfASingleValueSaysWhetherZeroWouldPass) {
  const auto with_bound = [](double bound) {
    return [=](Problem& q) {
      const RowSumProblem sum(q, /*rows=*/1);
      q.Launch([=](Stream stream) { return sum.Launch(Defect::kNone, stream); });
      q.Expect(sum.y, [=](const Index& i) { return Bounded(sum(i).value, bound); });
    };
  };
  EXPECT_EQ(Verify(with_bound(1e-3)), absl::OkStatus());
  EXPECT_TRUE(rejected_.contains(kSmallForgery));
  EXPECT_EQ(Verify(with_bound(1000)), absl::OkStatus());
  EXPECT_TRUE(rejected_.empty());
}

TEST_F(VerifyTest, StressValuesReachKernelAndReference) {
  std::atomic<int> stressed_reads = 0;
  EXPECT_THAT(Verify([&](Problem& q) {
                const RowSumProblem sum(q);
                q.Launch([=](Stream stream) { return sum.Launch(Defect::kNone, stream); });
                q.Expect(sum.y, [&, sum](const Index& i) {
                  stressed_reads += int{sum.x(0, 0).value == 1e36f};
                  return sum(i);
                });
                q.Stress("large", sum.x, [](const Index&, double) { return 1e36; });
                q.Stress("overflow", sum.x, [](const Index& i, double) {
                  return i[1] % 128 == 0 ? 3e38 : i[1] % 128 == 1 ? -3e38 : 0;
                });
              }),
              FailsWith(kWrong, "overflow inputs: "));
  EXPECT_EQ(stressed_reads, 24);
}

TEST_F(VerifyTest, UnwrittenElementOfASampledOutputIsFound) {
  // In the middle of an output whose reference is too costly for more than a few points.
  for (const DType type : {kF32, kI8}) {
    const absl::Status status = Verify([&](Problem& q) {
      constexpr int64_t kCount = 5000, kHole = 2345;
      const Tensor x = q.In("x", type, {kCount});
      const Tensor y = q.Out("y", type, {kCount});
      q.Launch([=](Stream stream) {
        const int64_t size = SizeOf(type), rest = (kHole + 1) * size;
        EXPECT_TRUE(runtime::CopyOnDevice(y.device<char>() + rest, x.device<char>() + rest,
                                          kCount * size - rest, stream)
                        .ok());
        return Copy(y, x, kHole * size, stream);
      });
      q.Expect(y, [=](const Index& i) {
        for (int reads = 0; i[0] == kCount - 1 && reads < 2'000'000; ++reads) x(0);
        return x(i);
      });
    });
    // An integer's poison is a value like any other, and shows only when it changes.
    EXPECT_THAT(status, FailsWith(kWrong, IsFloat(type) ? "y[2345]" : "never written"));
  }
}

TEST_F(VerifyTest, OutputOfManyTasksIsCheckedWholeAndNamesItsFirstWorstElement) {
  constexpr int64_t kRows = 300, kColumns = 1000;
  // By element, in short slices, in long ones, and as one slice.
  for (const Shape& axes : {Shape{}, {0}, {1}, {0, 1}}) {
    const auto define = [&](bool spoilt) {
      return [=](Problem& q) {
        const Tensor x = q.In("x", kF16, {kRows, kColumns});
        const Tensor y = q.Out("y", kF16, {kRows, kColumns});
        q.Generate(x, [](const Index& i, double random) { return i[1] == 7 ? 0.5 : random; });
        q.Launch([=](Stream stream) { return Copy(y, x, 2 * kRows * kColumns, stream); });
        const auto element = [=](const Index& i) {
          return x(i).value + (spoilt && i[0] % 100 == 50 && i[1] == 7 ? 1 : 0);
        };
        if (axes.empty()) return q.Expect(y, element);
        q.ExpectSlices(y, axes, [=](const Slice&) { return element; });
      };
    };
    EXPECT_EQ(Verify(define(false)), absl::OkStatus());
    EXPECT_THAT(
        Verify(define(true)),
        FailsWith(kWrong, "3 of 300000 checked elements of y are wrong; the worst is y[50, 7]"));
  }
}

TEST_F(VerifyTest, EveryThreadUsesTheOpsComputeType) {
  std::atomic<int> in_another_type = 0;
  EXPECT_EQ(Verify([&](Problem& q) {
              const Tensor x = q.In("x", kF64, {200'000}), y = q.Out("y", kF64, {200'000});
              q.ComputeType(kF64);
              q.Launch([=](Stream stream) { return Copy(y, x, 8 * 200'000, stream); });
              q.Expect(y, [&, x](const Index& i) {
                in_another_type += int{(Bounded(1) * 1).error > 1e-15};
                return x(i);
              });
            }),
            absl::OkStatus());
  EXPECT_EQ(in_another_type, 0);
}

TEST_F(VerifyTest, GeneratedInputIsComputedOnceAndMayReadALaterOne) {
  std::atomic<int> calls = 0;
  EXPECT_EQ(Verify([&](Problem& q) {
              const Tensor copy = q.In("copy", kF32, {500}), x = q.In("x", kF32, {500});
              const Tensor y = q.Out("y", kF32, {500});
              q.Generate(copy, [&, x](const Index& i, double) { return ++calls, x(i).value; });
              q.Launch([=](Stream stream) { return Copy(y, copy, 4 * 500, stream); });
              q.Expect(y, [=](const Index& i) { return (x(i) + copy(i)) / 2; });
            }),
            absl::OkStatus());
  // The random pass, other values, a new end of each input, new values inside x, and both signs of
  // large values, whose magnitude is tried on the host first.
  EXPECT_EQ(calls, 500 * (1 + 1 + 2 + 1 + 2 * 2));
}

TEST_F(VerifyTest, FullTierCaseIsExcusedOnlyIfTheDeviceIsTooSmall) {
  Case large = CaseOf([](Problem& q) {
    const RowSumProblem sum(q, 100'000, 10'000);
    q.Launch([](Stream) {});
    q.Expect(sum.y, sum);
  });
  runtime::DeviceInfo device;
  device.emulated = true;
  EXPECT_TRUE(Define(large, device).ok());
  large.full_only = true;
  EXPECT_THAT(Define(large, device).status(),
              FailsWith(StatusCode::kUnimplemented, "too large for the emulator: 4002 MB"));
  device.emulated = false;
  device.memory_bytes = 4'100'000'000;
  EXPECT_THAT(Define(large, device).status(),
              FailsWith(StatusCode::kUnimplemented, "it needs 4.0 GB, and the device has 4.1"));
  device.memory_bytes = 5'000'000'000;
  EXPECT_TRUE(Define(large, device).ok());
}

TEST_F(VerifyTest, SecondCallMustBeIdenticalUnlessDeclared) {
  const auto define = [](bool declared) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF32, {64});
      const Tensor near = q.In("near", kF32, {64});
      q.Generate(x, [](const Index& i, double) { return std::sin(i[0]); });
      q.Generate(near, [](const Index& i, double) { return std::sin(i[0]) + 1e-5; });
      const Tensor y = q.Out("y", kF32, {64});
      q.Launch(
          [=, calls = 0](Stream s) mutable { return Copy(y, calls++ == 0 ? x : near, 256, s); });
      q.Expect(y, [=](const Index& i) { return Bounded(x(i).value, 1e-4); });
      if (declared) q.Nondeterministic();
    };
  };
  EXPECT_THAT(Verify(define(false)), FailsWith(kWrong, "different values in y (at [0]"));
  EXPECT_EQ(Verify(define(true)), absl::OkStatus());
}

TEST_F(VerifyTest, WorkspaceIsPoisonedButKeepsItsSetUp) {
  const auto define = [](bool set_up, int64_t workspace_bytes) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF16, {64});
      const Tensor y = q.Out("y", kF16, {64});
      const Tensor workspace = q.Workspace(workspace_bytes);
      if (set_up) q.Setup([=](Stream stream) { return Copy(workspace, x, 128, stream); });
      q.Launch([=](Stream stream) { return Copy(y, workspace, 128, stream); });
      q.Expect(y, [=](const Index& i) { return x(i); });
    };
  };
  EXPECT_EQ(Verify(define(true, 128)), absl::OkStatus());
  EXPECT_THAT(Verify(define(false, 128)), FailsWith(kWrong, "got nan"));
  EXPECT_THAT(Verify(define(true, 100)), FailsWith(kWrong, "outside workspace"));
}

TEST_F(VerifyTest, DeviceAndHostAgreeOnInputsOfEveryType) {
  for (const DType type : kAllDTypes) {
    EXPECT_EQ(Verify([&](Problem& q) {
                const Tensor x = q.In("x", type, {7, 90}, {.strides = {1, 7}, .misalign = 1});
                const Tensor y = q.Out("y", type, {90, 7});
                q.Launch([=](Stream stream) { return Copy(y, x, 630L * SizeOf(type), stream); });
                q.Expect(y, [=](const Index& i) { return x(i[1], i[0]); });
                q.Exact();
              }),
              absl::OkStatus())
        << NameOf(type);
  }
}

TEST_F(VerifyTest, PlainWholeTensorReferenceWorksWithItsTolerance) {
  const auto define = [](Defect defect) {
    return [=](Problem& q) {
      const RowSumProblem sum(q);
      q.Launch([=](Stream stream) { static_cast<void>(sum.Launch(defect, stream)); });
      q.ExpectHost({sum.y}, {.absolute = 1e-4}, [=] {
        for (int64_t i = 0; i < 24; ++i) {
          for (int j = 0; j < 200; ++j)
            sum.y.host<float>()[2 * i] += sum.x.host<float>()[i * 203 + j];
        }
      });
    };
  };
  EXPECT_EQ(Verify(define(Defect::kNone)), absl::OkStatus());
  EXPECT_THAT(Verify(define(Defect::kDropsOneTerm)), FailsWith(kWrong, "y[23]"));
}

TEST_F(VerifyTest, MistakesInADefinitionAreNamed) {
  const auto launch = [](Stream) {};
  EXPECT_THAT(Verify([](Problem& q) { RowSumProblem{q}; }),
              FailsWith(kInvalid, "never calls Launch"));
  EXPECT_THAT(Verify([&](Problem& q) {
                RowSumProblem{q};
                q.Launch(launch);
              }),
              FailsWith(kInvalid, "output y has no reference"));
  EXPECT_THAT(Verify([](Problem& q) { RowSumProblem(q).x.device(); }),
              FailsWith(kInvalid, "call device() inside"));
  EXPECT_THAT(Verify([&](Problem& q) {
                const RowSumProblem sum(q);
                q.Launch(launch);
                q.Expect(sum.y, [=](const Index& i) { return sum.x(i[0], 200); });
              }),
              FailsWith(kInvalid, "is read by the reference at [23, 200]"));
}

TEST_F(VerifyTest, SizesThatCannotBeHadAreRefusedByName) {
  EXPECT_THAT(Verify(Defect::kNone, -1),
              FailsWith(kInvalid, "x of shape [-1, 200] has a negative"));
  EXPECT_THAT(Verify(Defect::kNone, 1L << 40, 1L << 40), FailsWith(kInvalid, "overflows"));
  EXPECT_THAT(Verify(Defect::kNone, 1L << 24, 1L << 24),
              FailsWith(StatusCode::kResourceExhausted, "tensor x: "));
}

}  // namespace
}  // namespace kernelgate::testing
