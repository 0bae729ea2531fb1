#include <functional>

#include "kernelgate/testing/problem/sparse.h"
#include "kernelgate/testing/tests/case_test.h"
#include "kernelgate/testing/tests/watch_kernels.h"

namespace kernelgate::testing {
namespace {

class WatchTest : public CaseTest {
 protected:
  using Launcher = std::function<LaunchStatus(const Doubling&, Stream)>;

  static void DefineDoubling(Problem& q, const Launcher& launch, int rows = 1,
                             int64_t pitch = kDoubledCount) {
    const Tensor x = q.In("x", kF32, {rows, kDoubledCount}, {.strides = {pitch, 1}});
    const Tensor y = q.Out("y", kF32, {rows, kDoubledCount}, {.strides = {pitch, 1}});
    const Tensor workspace = q.Workspace(4 * sizeof(float) * kDoubledCount);
    q.Launch([=](Stream stream) {
      return launch({x.device<float>(), y.device<float>(), workspace.device<float>()}, stream);
    });
    q.Expect(y, [=](const Index& i) { return 2.0 * x(i); });
  }

  // The launcher takes `leading` before its tensors and its stream.
  template <class Function, class... Leading>
  absl::Status VerifyDoubling(Function launch, Leading... leading) {
    return Verify([=](Problem& q) { DefineDoubling(q, std::bind_front(launch, leading...)); });
  }

  bool emulated() const { return session_->device().emulated; }
};

TEST_F(WatchTest, RightUsesOfOtherStreamsPass) {
  for (const Streams right :
       {Streams::kForkAndJoin, Streams::kWaitOnHost, Streams::kDefaultStream}) {
    EXPECT_EQ(VerifyDoubling(DoubleOnStreams, right), absl::OkStatus());
  }
}

TEST_F(WatchTest, WorkThatTheGivenStreamDoesNotWaitForFails) {
  for (const Streams wrong : {Streams::kNoJoin, Streams::kLeavesWork}) {
    EXPECT_THAT(VerifyDoubling(DoubleOnStreams, wrong),
                FailsWith(kWrong, "on a stream that the given stream does not wait for"));
  }
}

TEST_F(WatchTest, WorkThatDoesNotWaitForTheGivenStreamFails) {
  EXPECT_THAT(VerifyDoubling(DoubleOnStreams, Streams::kNoFork),
              FailsWith(kWrong, emulated() ? "uses tensor x on a stream that does not wait"
                                           : "missing event"));
}

TEST_F(WatchTest, AMissingEventBetweenTwoStreamsFails) {
  EXPECT_THAT(std::string(VerifyDoubling(DoubleOnStreams, Streams::kNoEventBetween).message()),
              ::testing::HasSubstr(emulated() ? "race between streams on tensor workspace"
                                              : "missing event"));
}

TEST_F(WatchTest, AFailedLaunchIsNotLostUnlessTheOpHandlesIt) {
  EXPECT_THAT(VerifyDoubling(DoubleAfterFailedLaunch, false), FailsWith(kWrong, "a launch failed"));
  EXPECT_EQ(VerifyDoubling(DoubleAfterFailedLaunch, true), absl::OkStatus());
}

TEST_F(WatchTest, UnwrittenMemoryMayBeReadButMustNotMatter) {
  for (const auto& [scratch, name] :
       {std::pair(Scratch::kShared, "shared memory"), std::pair(Scratch::kFresh, "an allocation"),
        std::pair(Scratch::kWorkspace, "tensor workspace")}) {
    EXPECT_EQ(VerifyDoubling(DoubleWithGarbage, scratch, Garbage::kDiscarded), absl::OkStatus());
    if (!emulated() && scratch != Scratch::kWorkspace) continue;
    for (const Garbage use : {Garbage::kInMaximum, Garbage::kInMinimum, Garbage::kTestedForZero,
                              Garbage::kTestedForOne}) {
      if (!emulated() && use == Garbage::kTestedForOne) continue;
      const absl::Status status = VerifyDoubling(DoubleWithGarbage, scratch, use);
      EXPECT_EQ(status.code(), kWrong) << name;
      if (!emulated()) continue;
      EXPECT_THAT(status, FailsWith(kWrong, "the read in kernel WithGarbage at "));
      EXPECT_THAT(status, FailsWith(kWrong, name));
    }
  }
}

TEST_F(WatchTest, VolatileAndAtomicDataNeedAFenceToo) {
  for (const HandOver hand_over : {HandOver::kVolatile, HandOver::kAtomicSum}) {
    EXPECT_EQ(VerifyDoubling(DoubleInLastBlock, hand_over, true), absl::OkStatus());
    if (!emulated()) continue;
    EXPECT_THAT(VerifyDoubling(DoubleInLastBlock, hand_over, false),
                FailsWith(kWrong, "no __threadfence orders the two"));
  }
}

TEST_F(WatchTest, AWrongResultInAnotherOrderIsTracedToItsRace) {
  if (!emulated()) GTEST_SKIP() << "a GPU may run the blocks in the lucky order";
  const absl::Status status = Verify([](Problem& q) {
    DefineDoubling(q, DoubleAfterRacyClear);
    q.Exact();
  });
  EXPECT_THAT(status, FailsWith(kWrong, "exact inputs: "));
  EXPECT_THAT(status, FailsWith(kWrong, "global-memory race on tensor y"));
}

TEST_F(WatchTest, AWordThatIsItsOwnFlagNeedsNoFence) {
  EXPECT_EQ(VerifyDoubling(DoubleByPolling), absl::OkStatus());
}

TEST_F(WatchTest, AnEarlierStateOfAFlagPublishesItsOwnData) {
  EXPECT_EQ(VerifyDoubling(DoubleByLookBack), absl::OkStatus());
}

TEST_F(WatchTest, AFlagThatTheLastCallLeftSetShows) {
  for (const int producer : {0, 1}) {
    EXPECT_EQ(VerifyDoubling(DoubleWithFlag, true, producer), absl::OkStatus());
    if (emulated()) {
      EXPECT_THAT(std::string(VerifyDoubling(DoubleWithFlag, false, producer).message()),
                  ::testing::AnyOf(::testing::HasSubstr("that nothing wrote"),
                                   ::testing::HasSubstr("race")));
    }
  }
}

TEST_F(WatchTest, TheHostMustWaitForACopyOfPinnedMemory) {
  EXPECT_EQ(VerifyDoubling(DoubleThroughHost, Pinned::kWaits), absl::OkStatus());
  if (!emulated()) GTEST_SKIP() << "a GPU may finish the copy in time";
  EXPECT_THAT(VerifyDoubling(DoubleThroughHost, Pinned::kReadsEarly),
              FailsWith(kWrong, "of y are wrong"));
  EXPECT_THAT(VerifyDoubling(DoubleThroughHost, Pinned::kWritesEarly),
              FailsWith(kWrong, "the host changes pinned memory"));
}

TEST_F(WatchTest, APathThatOnlyLargeValuesTakeIsCheckedForRaces) {
  if (!emulated()) GTEST_SKIP() << "a GPU does not see races";
  EXPECT_THAT(VerifyDoubling(DoubleWithRacySlowPath),
              FailsWith(absl::StatusCode::kInternal, "shared-memory race"));
}

TEST_F(WatchTest, TheEmulatorTakesOnlyTimedCasesThatAreHugeAndSparse) {
  if (!emulated()) GTEST_SKIP() << "a GPU times these cases";
  OpSpec spec = {"op", ""};
  Op(spec)
      .Size("rows")
      .Size("pitch")
      .Test("rows=3 pitch=256")
      .Perf("rows=3 pitch=1024,1073741824")
      .Perf("rows=16384 pitch=65536")
      .Define([](const Params& p, Problem& q) {
        DefineDoubling(q, DoubleByPolling, static_cast<int>(p["rows"]), p["pitch"]);
      });
  EXPECT_THAT(SparseCases(spec, session_->device()),
              ::testing::ElementsAre(::testing::Field(&Case::id, "op/rows3_pitch1073741824")));
}

TEST_F(WatchTest, ASparseCaseShowsA32BitOffset) {
  constexpr int kRows = 3;
  constexpr int64_t kPitch = (int64_t{1} << 29) + 64;
  const auto define = [](Offsets offsets) {
    return [=](Problem& q) {
      const auto launch = [=](const Doubling& args, Stream stream) {
        return DoubleRows(offsets, args, kRows, kPitch, stream);
      };
      DefineDoubling(q, launch, kRows, kPitch);
    };
  };
  const absl::StatusOr<Definition> definition = Define(CaseOf(define(Offsets::kWide)));
  EXPECT_TRUE(HasFarOffsets(*definition));
  EXPECT_LT(TouchedBytes(*definition), 32 << 10);
  if (!emulated()) GTEST_SKIP() << "the case would take 8 GB of a shared GPU";
  EXPECT_EQ(Verify(define(Offsets::kWide)), absl::OkStatus());
  EXPECT_THAT(Verify(define(Offsets::kUnsignedBytes)),
              FailsWith(kWrong, "elements of y are wrong"));
  EXPECT_THAT(Verify(define(Offsets::kIntBytes)),
              FailsWith(absl::StatusCode::kInternal, "computed in 32 bits?"));
}

}  // namespace
}  // namespace kernelgate::testing
