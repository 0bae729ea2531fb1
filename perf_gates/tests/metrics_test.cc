// The slow tail, host time and device memory, from results to verdicts and baselines.

#include <functional>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "kernelgate/perf_gates/baseline/review.h"
#include "kernelgate/perf_gates/baseline/update.h"
#include "kernelgate/perf_gates/verdict/conclude.h"
#include "kernelgate/perf_gates/verdict/judge.h"

namespace kernelgate::perf_gates {
namespace {

using Tweak = std::function<void(CaseResult&)>;

// A 130 us op on 32 MiB of tensors, whose launcher takes 4 us.
Measurements Measure(const Tweak& tweak = [](CaseResult&) {}, int processes = 6) {
  Measurements side;
  for (int i = 0; i < processes; ++i) {
    Results results;
    results.set_complete(true);
    CaseResult& result = *results.add_cases();
    result.set_id("op/a");
    result.set_op("op");
    result.set_status(CaseResult::OK);
    result.add_samples_ns(130e3 + 10 * i);
    result.set_tail_ns(131e3 + 100 * i);
    result.add_host_samples_ns(4e3 + 50 * i);
    result.mutable_memory()->set_tensor_bytes(32 << 20);
    tweak(result);
    side.Add(results);
  }
  return side;
}

void SlowTail(CaseResult& r) { r.set_tail_ns(r.tail_ns() * 4); }
void Leak(CaseResult& r) { r.mutable_memory()->set_leaked_bytes_per_call(4096); }
void NoMetrics(CaseResult& r) {
  r.clear_tail_ns();
  r.clear_host_samples_ns();
  r.clear_memory();
}
Tweak HostWork(double ns) {
  return [=](CaseResult& r) { r.set_host_samples_ns(0, r.host_samples_ns(0) + ns); };
}
Tweak Workspace(uint64_t bytes) {
  return [=](CaseResult& r) { r.mutable_memory()->set_workspace_bytes(bytes); };
}

MATCHER_P2(Says, verdict, text, "") {
  *result_listener << arg.DebugString();
  return arg.verdict() == verdict && arg.cases(0).message().find(text) != std::string::npos;
}

class Metrics : public ::testing::Test {
 protected:
  Report Paired(const Measurements& head, const Measurements& base = Measure()) const {
    Report report = JudgePaired(base, head, Policy(thresholds_), {}).report;
    Conclude(report);
    return report;
  }
  Report Stored(const Measurements& head) const {
    Report report = JudgeStored(head, Policy(thresholds_), {}, {}).report;
    Conclude(report);
    return report;
  }
  CaseUpdate::Action Update(const Measurements& side, const std::string& reason = "") {
    thresholds_.gated = true;
    return UpdateBaselines(side, {.reason = reason}, thresholds_).at(0).action;
  }
  CaseThreshold& entry() { return *thresholds_.by_op.at("op").thresholds.mutable_cases(0); }

  DeviceThresholds thresholds_;
};

TEST_F(Metrics, EachFailsBothGatesWhileTheTypicalTimeStands) {
  Update(Measure());
  EXPECT_THAT(Paired(Measure()), Says(Report::PASS, ""));
  EXPECT_EQ(Stored(Measure()).cases(0).metrics_size(), 3);
  const Tweak allocates = [](CaseResult& r) {
    r.mutable_memory()->set_peak_allocated_bytes(8 << 20);
  };
  const std::pair<Tweak, const char*> changes[] = {
      {SlowTail, "slow tail 131 us -> 525 us"},
      {HostWork(300e3), "-> 304 us"},
      {Workspace(uint64_t{2} << 30), "device memory 0 B -> 2.00 GiB"},
      {allocates, "device memory 0 B -> 8.00 MiB"},
      {Leak, "leaks 4.00 KiB"}};
  for (const auto& [tweak, text] : changes) {
    EXPECT_THAT(Paired(Measure(tweak)), Says(Report::REGRESSION, text));
    EXPECT_THAT(Stored(Measure(tweak)), Says(Report::REGRESSION, text));
  }
}

TEST_F(Metrics, HostTimeIsJudgedFinelyInPairsAndGrosslyAgainstABaseline) {
  Update(Measure());
  EXPECT_THAT(Paired(Measure(HostWork(3e3))), Says(Report::PASS, ""));
  EXPECT_THAT(Paired(Measure(HostWork(8e3))), Says(Report::REGRESSION, "host time"));
  EXPECT_THAT(Stored(Measure(HostWork(12e3))), Says(Report::PASS, ""));
}

TEST_F(Metrics, TheHostMaySpendWhatTheDeviceSaves) {
  const auto plans_better = [](double host_ns) {
    return Measure([=](CaseResult& r) {
      r.set_samples_ns(0, 100e3);
      HostWork(host_ns)(r);
    });
  };
  EXPECT_EQ(Paired(plans_better(20e3)).cases(0).verdict(), CaseReport::IMPROVED);
  EXPECT_THAT(Paired(plans_better(60e3)), Says(Report::REGRESSION, "host time"));
  Update(Measure());
  EXPECT_EQ(Update(plans_better(40e3)), CaseUpdate::kUpdated);
  EXPECT_THAT(Stored(plans_better(40e3)), Says(Report::PASS, ""));
}

TEST_F(Metrics, ASmallWorkspaceOrAStaticBufferThatAnotherCaseHadPaidForPasses) {
  EXPECT_THAT(Paired(Measure(Workspace(512 << 10))), Says(Report::PASS, ""));
  Update(Measure([](CaseResult& r) { r.mutable_memory()->set_inherited_bytes(64 << 20); }));
  const auto allocates = [](uint64_t inherited) {
    return Measure([=](CaseResult& r) {
      r.mutable_memory()->set_peak_allocated_bytes(64 << 20);
      r.mutable_memory()->set_inherited_bytes(inherited);
    });
  };
  EXPECT_THAT(Stored(allocates(0)), Says(Report::PASS, ""));
  EXPECT_THAT(Stored(allocates(64 << 20)), Says(Report::REGRESSION, "device memory"));
}

TEST_F(Metrics, ALeakFailsWithNoBaselineButNotIfOneProcessAloneSeemedToLeak) {
  EXPECT_THAT(Stored(Measure(Leak)), Says(Report::REGRESSION, "leaks"));
  EXPECT_THAT(Paired(Measure(Leak), Measure(Leak)), Says(Report::REGRESSION, "leaks"));
  EXPECT_EQ(Update(Measure(Leak), "why not"), CaseUpdate::kRefused);
  int process = 0;
  EXPECT_THAT(Paired(Measure([&](CaseResult& r) { process++ == 0 ? Leak(r) : void(); })),
              Says(Report::PASS, ""));
}

TEST_F(Metrics, OneProcessCannotConfirmAGrossChangeButDoesNotPassIt) {
  Update(Measure());
  EXPECT_NE(Stored(Measure(HostWork(300e3), 1)).verdict(), Report::PASS);
  EXPECT_NE(Paired(Measure(SlowTail, 1), Measure([](CaseResult&) {}, 1)).verdict(), Report::PASS);
}

TEST_F(Metrics, ABaselineWithoutThemPassesAndGainsThemAtItsNextUpdate) {
  Update(Measure(NoMetrics));
  EXPECT_THAT(Stored(Measure(Workspace(1 << 30))), Says(Report::PASS, ""));
  EXPECT_THAT(Paired(Measure(), Measure(NoMetrics)), Says(Report::PASS, ""));
  EXPECT_EQ(Update(Measure()), CaseUpdate::kKept);
  EXPECT_THAT(Stored(Measure(Workspace(1 << 30))), Says(Report::REGRESSION, "device memory"));
}

TEST_F(Metrics, OnlyAReasonMovesThemUpAndThatIsALoosening) {
  for (const Tweak& tweak : {Tweak(SlowTail), HostWork(300e3), Workspace(1 << 30)}) {
    thresholds_ = {};
    Update(Measure());
    const DeviceThresholds before = thresholds_;
    EXPECT_EQ(Update(Measure(tweak)), CaseUpdate::kRefusedAsSlower);
    EXPECT_EQ(Update(Measure(tweak), "On purpose"), CaseUpdate::kUpdated);
    EXPECT_EQ(entry().provenance().reason(), "On purpose");
    EXPECT_THAT(Stored(Measure(tweak)), Says(Report::PASS, ""));
    EXPECT_TRUE(
        std::ranges::any_of(ListPolicyChanges(before, thresholds_, ""), &PolicyChange::loosens));

    const DeviceThresholds loosened = thresholds_;
    thresholds_ = WithoutLoosening(before, loosened, {});
    EXPECT_EQ(Stored(Measure(tweak)).verdict(), Report::REGRESSION);
    // Once it is mended, an update locks that in.
    thresholds_ = loosened;
    Update(Measure());
    EXPECT_EQ(Stored(Measure(tweak)).verdict(), Report::REGRESSION);
  }
}

TEST_F(Metrics, DeletingOneFromABaselineIsALoosening) {
  Update(Measure());
  const DeviceThresholds before = thresholds_;
  entry().clear_host_ns();
  EXPECT_TRUE(ListPolicyChanges(before, thresholds_, "").at(0).loosens());
}

TEST_F(Metrics, AProcessWhoseLaunchesAllCostMoreIsNoNoise) {
  // Processes whose bit is set pay 200 ns more for every launch.
  const auto side = [](double kernel_ns, int slow_processes) {
    return Measure([=, bits = slow_processes](CaseResult& r) mutable {
      const double overhead = 2000 + 200 * (std::exchange(bits, bits >> 1) & 1);
      NoMetrics(r);
      r.set_samples_ns(0, overhead + kernel_ns);
      r.set_launch_overhead_ns(overhead);
    });
  };
  const CaseReport same = Paired(side(100, 0b111101), side(100, 0b000100)).cases(0);
  EXPECT_EQ(same.verdict(), CaseReport::PASS);
  EXPECT_NEAR(same.change(), 0, 1e-9);
  EXPECT_EQ(Paired(side(200, 0b000100), side(100, 0b111101)).verdict(), Report::REGRESSION);
}

TEST_F(Metrics, AWaiversLimitHoldsForThemToo) {
  Update(Measure());
  entry().mutable_waiver()->set_expires("2999-01-01");
  EXPECT_EQ(Stored(Measure(SlowTail)).cases(0).verdict(), CaseReport::WAIVED);
  entry().mutable_waiver()->set_up_to_percent(20);
  EXPECT_THAT(Stored(Measure(SlowTail)), Says(Report::REGRESSION, "covers only 20%"));
}

}  // namespace
}  // namespace kernelgate::perf_gates
