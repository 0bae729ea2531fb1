#include "kernelgate/testing/timing/benchmarker.h"

#include <hip/hip_runtime_api.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <set>
#include <utility>

#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/tests/fixture.h"

namespace kernelgate::testing {
namespace {

using ::testing::DoubleNear;
using ::testing::Each;
using ::testing::HasSubstr;

// Runs the iterations for real, and makes up their times from a model of the clocks.
struct Machine {
  double call_nanoseconds = 1e5;
  // By how much work is slowed after this long under load.
  std::function<double(double busy_seconds)> slowdown = [](double) { return 1; };
  std::function<bool(int reading)> throttled = [](int) { return false; };
  bool power_capped = false;
  double now_seconds = 0;
  double busy_seconds = 0;
  int calls = 0;
  // What the op has added to its usual time on the device, so far.
  double extra_nanoseconds = 0;
  bool is_host = false;
};

class FakeStopwatch : public Stopwatch {
 public:
  FakeStopwatch(Session& session, Machine& machine) : session_(session), machine_(machine) {}

  absl::StatusOr<std::vector<double>> Time(const Iteration& iteration, int count) override {
    std::vector<double> times;
    KG_RETURN_IF_ERROR(session_.Run(iteration.case_id, [&] {
      for (int i = 0; i < count; ++i) {
        KG_RETURN_IF_ERROR(iteration.before(i));
        const int calls_before = machine_.calls;
        machine_.extra_nanoseconds = 0;
        KG_RETURN_IF_ERROR(iteration.timed());
        times.push_back(Work(machine_.call_nanoseconds * (machine_.calls - calls_before) +
                             machine_.extra_nanoseconds));
        KG_RETURN_IF_ERROR(iteration.after(i));
      }
      return absl::OkStatus();
    }));
    return times;
  }
  absl::StatusOr<double> Exercise() override { return Work(5e6); }
  std::optional<runtime::Telemetry> ReadTelemetry() override {
    const bool throttled = machine_.throttled(readings_++);
    return runtime::Telemetry{throttled ? 600 : 1980, 2619, machine_.power_capped, throttled};
  }
  bool IsOfHost() const override { return machine_.is_host; }
  double NowSeconds() override { return machine_.now_seconds; }

 private:
  double Work(double nanoseconds) {
    nanoseconds *= machine_.slowdown(machine_.busy_seconds);
    machine_.busy_seconds += nanoseconds * 1e-9;
    machine_.now_seconds += nanoseconds * 1e-9;
    return nanoseconds;
  }

  Session& session_;
  Machine& machine_;
  int readings_ = 0;
};

class BenchmarkerTest : public DeviceTest {
 protected:
  // `defect_in` gives the defect of each call, counting from 1.
  Case RowSumCase(
      const std::function<Defect(int)>& defect_in = [](int) { return Defect::kNone; },
      Cache cache = Cache::kCold) {
    return CaseOf(
        [this, defect_in](Problem& q) {
          const RowSumProblem sum(q, 4, 250);
          q.Launch([=, this](Stream s) { return sum.Launch(defect_in(++machine_.calls), s); });
          q.Expect(sum.y, sum);
          q.Flops(1000);
        },
        cache);
  }

  // `also` runs in each call, and gets its number.
  Case RowSumAnd(const std::function<void(int call)>& also, Cache cache = Cache::kCold) {
    return RowSumCase([=](int call) { return also(call), Defect::kNone; }, cache);
  }

  Benchmarker FakeBenchmarker() {
    return {*session_, std::make_unique<FakeStopwatch>(*session_, machine_), Checks::kTimedCalls};
  }
  CaseResult Time(const Case& test_case) {
    machine_.calls = 0;
    return FakeBenchmarker().Measure(test_case);
  }

  Machine machine_;
};

TEST_F(BenchmarkerTest, RightKernelGetsSamplesWorkAndClocks) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    const CaseResult result = Time(RowSumCase([](int) { return Defect::kNone; }, cache));
    EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
    EXPECT_EQ(result.cache(), cache == Cache::kCold ? CaseResult::COLD : CaseResult::HOT);
    EXPECT_EQ(result.samples_ns_size(), 10);
    EXPECT_THAT(result.samples_ns(), Each(DoubleNear(1e5, 1e-3)));
    EXPECT_EQ(result.flops(), 1000);
    EXPECT_EQ(result.bytes(), 4 * (4 * 250 + 4));
    EXPECT_EQ(result.clocks().min_core_mhz(), 1980);
    EXPECT_EQ(result.verification().elements_checked(), 2 * 4);  // on each set of inputs
  }
}

TEST_F(BenchmarkerTest, ShortTimingMakesFewCallsAndChecksEach) {
  const auto measure = [&](int wrong_call) {
    machine_.calls = 0;
    return Benchmarker(*session_, std::make_unique<FakeStopwatch>(*session_, machine_),
                       Checks::kTimedCallsClosely, Timing::kShort)
        .Measure(RowSumCase(
            [=](int call) { return call == wrong_call ? Defect::kDropsOneTerm : Defect::kNone; }));
  };
  const CaseResult result = measure(0);
  EXPECT_THAT(result.samples_ns(), Each(DoubleNear(1e5, 1e-3)));
  EXPECT_EQ(result.samples_ns_size(), 3);
  EXPECT_EQ(machine_.calls, 10);
  for (int call = 1; call <= 10; ++call)
    EXPECT_EQ(measure(call).status(), CaseResult::WRONG) << call;
}

TEST_F(BenchmarkerTest, ABoundThatHidesALostTermBringsTheExactPass) {
  const auto measure = [&](Defect defect) {
    return Time(CaseOf([=, this](Problem& q) {
      const RowSumProblem sum(q, 16, 250);
      q.Launch([=, this](Stream s) { return ++machine_.calls, sum.Launch(defect, s); });
      q.Expect(sum.y, [=](const Index& i) { return Bounded(sum(i).value, 2); });
      q.Exact();
    }));
  };
  EXPECT_EQ(measure(Defect::kNone).status(), CaseResult::OK);
  const CaseResult wrong = measure(Defect::kDropsOneTerm);
  EXPECT_EQ(wrong.status(), CaseResult::WRONG);
  EXPECT_THAT(wrong.message(), HasSubstr("exact inputs"));
}

TEST_F(BenchmarkerTest, FirstCaseMeasuresAsItWouldLastWhileClocksRamp) {
  const std::vector<std::function<double(double)>> ramps = {
      [](double busy) { return busy < 0.15 ? 3.0 : 1.0; },
      [](double busy) { return std::max(1.0, 3 - 2 * busy / 0.15); },
      [](double busy) { return std::max(1.0, 3 - 2 * busy / 0.8); }};
  for (const auto& ramp : ramps) {
    machine_ = {.slowdown = ramp};
    Benchmarker benchmarker = FakeBenchmarker();
    const Case row_sum = RowSumCase();
    EXPECT_THAT(benchmarker.Measure(row_sum).samples_ns(), Each(DoubleNear(1e5, 1e-3)));
    // A warm device is not warmed again; one that has gone idle is.
    const double before = machine_.now_seconds;
    benchmarker.Measure(row_sum);
    EXPECT_LT(machine_.now_seconds - before, 0.05);
    machine_.now_seconds += 5;
    machine_.busy_seconds = 0;
    EXPECT_THAT(benchmarker.Measure(row_sum).samples_ns(), Each(DoubleNear(1e5, 1e-3)));
  }
}

TEST_F(BenchmarkerTest, ALaterProcessWarmsTheDeviceOnlyIfItHasSlowed) {
  const TemporaryDirectory folder = *TemporaryDirectory::Create();
  machine_.slowdown = [](double busy) { return busy < 0.15 ? 3.0 : 1.0; };
  const auto seconds_of_a_process = [&] {
    const double start = machine_.now_seconds;
    Benchmarker benchmarker = FakeBenchmarker();
    benchmarker.ShareFolder(folder.path());
    EXPECT_THAT(benchmarker.Measure(RowSumCase()).samples_ns(), Each(DoubleNear(1e5, 1e-3)));
    return machine_.now_seconds - start;
  };
  EXPECT_GT(seconds_of_a_process(), 0.2);
  EXPECT_LT(seconds_of_a_process(), 0.05);
  machine_.busy_seconds = 0;
  EXPECT_GT(seconds_of_a_process(), 0.2);
}

TEST_F(BenchmarkerTest, ThrottlingIsAnEnvironmentErrorThatKeepsItsSamples) {
  machine_.throttled = [](int) { return true; };
  const CaseResult result = Time(RowSumCase());
  EXPECT_EQ(result.status(), CaseResult::BAD_ENVIRONMENT);
  EXPECT_THAT(result.message(), HasSubstr("down to 600 MHz, in 10 of 10 samples"));
  EXPECT_EQ(result.samples_ns_size(), 10);
}

TEST_F(BenchmarkerTest, PowerCapAndBriefThrottlingAreRecordedAndStand) {
  machine_.power_capped = true;
  machine_.throttled = [](int reading) { return reading == 3; };
  const CaseResult result = Time(RowSumCase());
  EXPECT_EQ(result.status(), CaseResult::OK);
  EXPECT_EQ(result.clocks().power_capped_samples(), 10);
  EXPECT_EQ(result.clocks().throttled_samples(), 1);
  EXPECT_EQ(result.samples_ns_size(), 10);
}

TEST_F(BenchmarkerTest, KernelThatGoesWrongOnItsEleventhCallIsRejected) {
  for (const Defect defect : {Defect::kDropsOneTerm, Defect::kWritesNothing}) {
    for (const bool recovers : {false, true}) {
      const CaseResult result = Time(RowSumCase([=](int call) {
        return call == 11 || (call > 11 && !recovers) ? defect : Defect::kNone;
      }));
      EXPECT_EQ(result.status(), CaseResult::WRONG);
      EXPECT_THAT(result.message(), HasSubstr("changed in iteration 11"));
      EXPECT_EQ(result.samples_ns_size(), 0);
    }
  }
}

TEST_F(BenchmarkerTest, AListMayChangeItsOrderBetweenTimedCallsButNotItsItems) {
  // Each call rotates x a little further, and after `right_calls` repeats its first value.
  const auto rotation = [this](int right_calls) {
    return CaseOf([=, this](Problem& q) {
      const Tensor x = q.In("x", kF32, {64}), y = q.Out("y", kF32, {64});
      q.Launch([=, this](Stream s) {
        const int64_t step = 1 + ++machine_.calls % 63;
        const float* from = x.device<float>();
        float* to = y.device<float>();
        EXPECT_TRUE(runtime::CopyOnDevice(to + step, from, 4 * (64 - step), s).ok());
        if (machine_.calls <= right_calls) from += 64 - step;
        EXPECT_TRUE(runtime::CopyOnDevice(to, from, 4 * step, s).ok());
      });
      q.ExpectList({y}, {.any_order = true}, [=](const Index&, ExpectedList& list) {
        for (int j = 0; j < 64; ++j) list.Add({x(j)});
      });
    });
  };
  const CaseResult right = Time(rotation(1 << 30));
  EXPECT_EQ(right.status(), CaseResult::OK) << right.message();
  const CaseResult wrong = Time(rotation(10));
  EXPECT_EQ(wrong.status(), CaseResult::WRONG);
  EXPECT_THAT(wrong.message(), HasSubstr("holds too often"));
}

TEST_F(BenchmarkerTest, KernelThatIsAlwaysWrongIsRejected) {
  const CaseResult result = Time(RowSumCase([](int) { return Defect::kWritesZeros; }));
  EXPECT_EQ(result.status(), CaseResult::WRONG);
  EXPECT_THAT(result.message(), HasSubstr("4 of 4 checked elements"));
  EXPECT_EQ(result.samples_ns_size(), 0);
}

TEST_F(BenchmarkerTest, ASlowCallShowsInTheTailWhereverItFalls) {
  // A hot iteration is then one untimed call and three timed ones.
  machine_.call_nanoseconds = 1.3e5;
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    EXPECT_NEAR(Time(RowSumAnd([](int) {}, cache)).tail_ns(), 1.3e5, 1);
    for (int phase = 0; phase < 4; ++phase) {
      const auto stall = [&](int call) {
        if (call > 8 && call % 4 == phase) machine_.extra_nanoseconds += 5.2e5;
      };
      EXPECT_GT(Time(RowSumAnd(stall, cache)).tail_ns(), 2.6e5) << phase;
    }
  }
}

TEST_F(BenchmarkerTest, TheLaunchersOwnTimeIsRecordedPerCall) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    const CaseResult result = Time(RowSumAnd([&](int) { machine_.now_seconds += 3e-4; }, cache));
    EXPECT_THAT(result.samples_ns(), Each(DoubleNear(1e5, 1e-3)));
    EXPECT_EQ(result.host_samples_ns_size(), 10);
    EXPECT_THAT(result.host_samples_ns(), Each(DoubleNear(3e5, 1)));
  }
}

TEST_F(BenchmarkerTest, MemoryIsRecordedAndOnlyEndlessGrowthIsALeak) {
  std::vector<void*> held;
  const auto allocate = [&] { ASSERT_EQ(hipMalloc(&held.emplace_back(), 4096), hipSuccess); };
  const auto release = [&] {
    for (void* each : std::exchange(held, {})) ASSERT_EQ(hipFree(each), hipSuccess);
  };
  // Timed, and as this device itself measures: the emulator counts.
  for (const bool fake : {true, false}) {
    const auto memory_of = [&](const std::function<void(int)>& also) {
      machine_.calls = 0;
      const Case row_sum = RowSumAnd(also);
      const CaseResult result =
          fake ? Time(row_sum)
               : Benchmarker::Create(*session_, Checks::kTimedCalls)->Measure(row_sum);
      EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
      release();
      return result.memory();
    };
    const DeviceMemory plain = memory_of([](int) {});
    EXPECT_EQ(plain.tensor_bytes(), 4 * ((3 * 253 + 250) + 7));
    EXPECT_EQ(plain.peak_allocated_bytes() + plain.leaked_bytes_per_call(), 0);
    const DeviceMemory temporary = memory_of([&](int) { allocate(), allocate(), release(); });
    EXPECT_EQ(temporary.peak_allocated_bytes(), 8192);
    EXPECT_EQ(temporary.leaked_bytes_per_call(), 0);
    const DeviceMemory cache = memory_of([&](int call) { call <= 30 ? allocate() : void(); });
    EXPECT_EQ(cache.peak_allocated_bytes(), 30 * 4096);
    EXPECT_EQ(cache.leaked_bytes_per_call(), 0);
    EXPECT_EQ(memory_of([&](int) { allocate(); }).leaked_bytes_per_call(), 4096);
  }
}

TEST_F(BenchmarkerTest, AResultThatIsRememberedByAddressIsWrong) {
  for (const bool has_setup : {false, true}) {
    for (const Cache cache : {Cache::kCold, Cache::kHot}) {
      const CaseResult result = Time(CaseOf(
          [&](Problem& q) {
            const RowSumProblem sum(q, 4, 250);
            const runtime::Memory kept = *runtime::Allocate(7 * sizeof(float));
            if (has_setup) q.Setup([](Stream) {});
            q.Launch([=, this](Stream s) {
              const auto copy = [&](void* to, const void* from) {
                EXPECT_TRUE(runtime::CopyOnDevice(to, from, 7 * sizeof(float), s).ok());
              };
              if (++machine_.calls > 1) return copy(sum.y.device(), kept.get());
              EXPECT_TRUE(sum.Launch(Defect::kNone, s).ok());
              copy(kept.get(), sum.y.device());
            });
            q.Expect(sum.y, sum);
          },
          cache));
      EXPECT_EQ(result.status(), CaseResult::WRONG);
      EXPECT_THAT(result.message(), HasSubstr("remember its result"));
    }
  }
}

TEST_F(BenchmarkerTest, AnOpWithASetUpThatLaterBeginsToRememberIsWrong) {
  const CaseResult result = Time(CaseOf([&](Problem& q) {
    const RowSumProblem sum(q, 4, 250);
    const runtime::Memory kept = *runtime::Allocate(7 * sizeof(float));
    q.Setup([](Stream) {});
    q.Launch([=, this](Stream s) {
      if (++machine_.calls <= 3) {
        EXPECT_TRUE(sum.Launch(Defect::kNone, s).ok());
        EXPECT_TRUE(runtime::CopyOnDevice(kept.get(), sum.y.device(), 7 * sizeof(float), s).ok());
      }
      EXPECT_TRUE(runtime::CopyOnDevice(sum.y.device(), kept.get(), 7 * sizeof(float), s).ok());
    });
    q.Expect(sum.y, sum);
  }));
  EXPECT_EQ(result.status(), CaseResult::WRONG);
}

TEST_F(BenchmarkerTest, NoTimedColdCallGetsTheInputsOfTheOneBefore) {
  std::vector<float> firsts, timed;
  const Case recording = CaseOf([&](Problem& q) {
    const RowSumProblem sum(q, 4, 250);
    q.Launch([=, this, &firsts](Stream s) {
      ++machine_.calls;
      EXPECT_TRUE(runtime::CopyToHost(&firsts.emplace_back(), sum.x.device(), 4, s).ok());
      return sum.Launch(Defect::kNone, s);
    });
    q.Expect(sum.y, sum);
  });
  const CaseResult result =
      FakeBenchmarker().Measure(recording, [&](const Benchmarker::Sampler& sample) {
        for (int i = 0; i < 10; ++i) KG_RETURN_IF_ERROR(sample().status());
        timed = firsts;
        return absl::OkStatus();
      });
  EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
  EXPECT_GT(timed.size(), 20);
  EXPECT_EQ(std::ranges::adjacent_find(timed), timed.end());
}

class ReuseTest : public BenchmarkerTest {
 protected:
  // `extra` gets the first input and output as each call finds them, and returns its further time.
  Case RowSumTaking(const std::function<double(float x, float y)>& extra, Cache cache,
                    bool has_setup = false) {
    const auto define = [=, this](Problem& q) {
      const RowSumProblem sum(q, 4, 250);
      if (has_setup) q.Setup([](Stream) {});
      q.Launch([=, this](Stream s) {
        float x = 0, y = 0;
        EXPECT_TRUE(runtime::CopyToHost(&x, sum.x.device(), 4, s).ok());
        EXPECT_TRUE(runtime::CopyToHost(&y, sum.y.device(), 4, s).ok());
        ++machine_.calls;
        machine_.extra_nanoseconds += extra(x, y);
        return sum.Launch(Defect::kNone, s);
      });
      q.Expect(sum.y, sum);
    };
    return CaseOf(define, cache);
  }

  static void ExpectTime(const CaseResult& result, double nanoseconds) {
    EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
    EXPECT_THAT(result.samples_ns(), Each(DoubleNear(nanoseconds, 1)));
    EXPECT_NEAR(result.tail_ns(), nanoseconds, 1);
  }
};

TEST_F(ReuseTest, ACacheOfResultsIsTimedAsIfItMissed) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    // The small cache is full before it meets any further inputs.
    for (const size_t capacity : {2, 1000}) {
      std::set<float> seen;
      const auto miss = [&](float x, float) {
        if (seen.contains(x)) return 0.0;
        if (seen.size() < capacity) seen.insert(x);
        return 4e5;
      };
      const CaseResult result = Time(RowSumTaking(miss, cache));
      ExpectTime(result, 5e5);
      EXPECT_THAT(result.message(), HasSubstr("400.0 us are added"));
    }
  }
}

// A card at its power limit changes its clock within a batch, which looks just like this.
TEST_F(ReuseTest, AFewPercentBetweenTwoSingleCallsAddNothing) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    std::set<float> seen;
    const auto drift = [&](float x, float) { return seen.insert(x).second ? 3e3 : 0; };
    const CaseResult result = Time(RowSumTaking(drift, cache));
    ExpectTime(result, 1e5);
    EXPECT_EQ(result.message(), "");
  }
}

TEST_F(ReuseTest, OnTheHostNoTimedCallRepeatsItsInputs) {
  machine_.is_host = true;
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    for (const size_t capacity : {2, 1000}) {
      std::set<float> seen;
      const auto miss = [&](float x, float y) {
        if (seen.contains(x) || !std::isnan(y)) return 0.0;
        if (seen.size() < capacity) seen.insert(x);
        return 300.0;
      };
      const CaseResult result = Time(RowSumTaking(miss, cache));
      ExpectTime(result, 1e5 + 300);
      EXPECT_EQ(result.message(), "");
    }
  }
}

TEST_F(ReuseTest, OnTheHostEveryTimedCallIsStillChecked) {
  machine_.is_host = true;
  ASSERT_EQ(Time(RowSumCase()).status(), CaseResult::OK);
  const int calls = machine_.calls;
  for (int first = 2; first < calls / 2; first += 3) {
    for (const int length : {1, calls / 2, calls - first, calls}) {
      const auto defect = [=](int call) {
        return call >= first && call < first + length ? Defect::kDropsOneTerm : Defect::kNone;
      };
      EXPECT_EQ(Time(RowSumCase(defect)).status(), CaseResult::WRONG) << first << " " << length;
    }
  }
}

TEST_F(ReuseTest, ACacheOfTheLastResultIsChargedOnce) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    float last = 0;
    const auto miss = [&](float x, float) { return std::exchange(last, x) == x ? 0 : 5e4; };
    ExpectTime(Time(RowSumTaking(miss, cache)), 1.5e5);
  }
}

TEST_F(ReuseTest, SkippingAnOutputThatIsAlreadyThereGainsNothing) {
  const auto if_poisoned = [](float, float y) { return std::isnan(y) ? 5e4 : 0; };
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    for (const bool has_setup : {false, true})
      ExpectTime(Time(RowSumTaking(if_poisoned, cache, has_setup)), 1.5e5);
  }
}

TEST_F(ReuseTest, OtherValuesAndAStallAddNothing) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    for (const bool stalls : {false, true}) {
      std::set<float> timed;
      bool stalled = !stalls;
      const auto extra = [&](float x, float) {
        if (timed.size() < 2) timed.insert(x);
        return timed.contains(x) ? 0 : std::exchange(stalled, true) ? 1e5 : 1e7;
      };
      const CaseResult result = Time(RowSumTaking(extra, cache));
      ExpectTime(result, 1e5);
      EXPECT_EQ(result.message(), "");
    }
  }
}

TEST_F(ReuseTest, ALaterProcessLooksAgainOnlyIfTheOpGained) {
  for (const double gain : {0.0, 4e5}) {
    const TemporaryDirectory folder = *TemporaryDirectory::Create();
    std::set<float> seen;
    const auto miss = [&](float x, float) { return seen.insert(x).second ? gain : 0; };
    for (int process = 0; process < 2; ++process) {
      seen.clear();
      Benchmarker benchmarker = FakeBenchmarker();
      benchmarker.ShareFolder(folder.path());
      ExpectTime(benchmarker.Measure(RowSumTaking(miss, Cache::kCold)), 1e5 + gain);
    }
    EXPECT_EQ(seen.size() > 2, gain > 0);
  }
}

TEST_F(BenchmarkerTest, ASlowLauncherGetsBatchesThatItCanQueueWhileTheStreamIsHeld) {
  machine_.call_nanoseconds = 3e3;
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    const Case slow = RowSumAnd([&](int) { machine_.now_seconds += 1.5e-3; }, cache);
    double longest = 0;
    FakeBenchmarker().Measure(slow, [&](const Benchmarker::Sampler& sample) {
      const double start = machine_.now_seconds;
      absl::Status status = sample().status();
      longest = machine_.now_seconds - start;
      return status;
    });
    EXPECT_GT(longest, 3e-3);
    EXPECT_LT(longest, 8e-3);
  }
}

TEST_F(BenchmarkerTest, ALaterProcessNeedsTheReferenceOnlyForOtherOutputs) {
  const TemporaryDirectory folder = *TemporaryDirectory::Create();
  std::atomic<int> references = 0;
  const auto process = [&](Defect defect) {
    references = 0;
    Benchmarker benchmarker = FakeBenchmarker();
    benchmarker.ShareFolder(folder.path());
    return benchmarker.Measure(CaseOf([&](Problem& q) {
      const RowSumProblem sum(q, 4, 250);
      q.Launch([=, this](Stream s) { return ++machine_.calls, sum.Launch(defect, s); });
      q.Expect(sum.y, [=, &references](const Index& i) { return ++references, sum(i); });
    }));
  };
  EXPECT_EQ(process(Defect::kNone).status(), CaseResult::OK);
  EXPECT_GT(references, 0);
  EXPECT_EQ(process(Defect::kNone).verification().elements_checked(), 2 * 4);
  EXPECT_EQ(references, 0);
  for (const Defect defect :
       {Defect::kDropsOneTerm, Defect::kWritesPastEnd, Defect::kChangesInput}) {
    EXPECT_NE(process(defect).status(), CaseResult::OK);
  }
}

TEST_F(BenchmarkerTest, RateAboveThePeakIsRejected) {
  const auto measure_on = [&](double peak_bytes_per_second, double peak_flops) {
    runtime::DeviceInfo device = session_->device();
    device.last_level_cache_bytes = 16;
    device.peak_bytes_per_second = peak_bytes_per_second;
    device.peak_16bit_flops = peak_flops;
    Open(device);
    return Time(RowSumCase());
  };
  // 4,000 bytes beyond the cache, and 1,000 operations, in 100 us.
  EXPECT_EQ(measure_on(4.1e7, 1e12).status(), CaseResult::OK);
  EXPECT_THAT(measure_on(3.9e7, 1e12).message(), HasSubstr("GB/s is above the device's peak"));
  EXPECT_THAT(measure_on(4.1e7, 9e6).message(), HasSubstr("TFLOP/s is above the device's peak"));
  EXPECT_EQ(measure_on(1, 1).status(), CaseResult::WRONG);
}

TEST_F(BenchmarkerTest, ZeroTimeIsAnError) {
  machine_.call_nanoseconds = 0;
  EXPECT_EQ(Time(RowSumCase()).status(), CaseResult::ERROR);
}

TEST_F(BenchmarkerTest, OpThatChangesItsTensorInPlaceIsRightAfterTheLoop) {
  for (const Cache cache : {Cache::kCold, Cache::kHot}) {
    const CaseResult result = Time(CaseOf(
        [this](Problem& q) {
          const Tensor x = q.InOut("x", kF32, {4, 250});
          q.Launch([=, this](Stream stream) {
            ++machine_.calls;
            return RowSum({x.device<float>(), 250, x.device<float>(), 250, 4, 250, Defect::kNone},
                          stream);
          });
          q.Expect(x, [=](const Index& i) {
            return i[1] > 0 ? x(i) : Sum(250, [&](int64_t j) { return x(i[0], j); });
          });
        },
        cache));
    EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
  }
}

TEST_F(BenchmarkerTest, EmulatorCountsTheOpAloneAndGivesNoTime) {
  if (!session_->device().emulated) GTEST_SKIP() << "a GPU does not count";
  const CaseResult result =
      Benchmarker::Create(*session_, Checks::kTimedCalls)->Measure(RowSumCase());
  EXPECT_EQ(result.status(), CaseResult::OK) << result.message();
  EXPECT_EQ(result.samples_ns_size(), 0);
  EXPECT_EQ(result.counts().launches(), 1);
  EXPECT_EQ(result.counts().global_bytes_read(), 4 * 250 * 4);
  EXPECT_EQ(result.counts().global_bytes_written(), 4 * 4);
  EXPECT_EQ(result.counts().barriers(), 4);
  // Each row takes a wave of 64 four loads, and one store.
  EXPECT_EQ(result.counts().global_requests(), 4 * (4 + 1));
  EXPECT_GE(result.counts().global_sectors(), 4 * (8 + 1));
  EXPECT_EQ(result.counts().shared_requests(), 4 * (2 + 127));
  EXPECT_TRUE(result.counts().has_shared_bank_conflicts());
}

TEST_F(BenchmarkerTest, UnsupportedCaseKeepsItsReason) {
  const CaseResult result = Time(CaseOf([](Problem& q) { q.Unsupported("no fp8 here"); }));
  EXPECT_EQ(result.status(), CaseResult::UNSUPPORTED);
  EXPECT_EQ(result.message(), "no fp8 here");
}

}  // namespace
}  // namespace kernelgate::testing
