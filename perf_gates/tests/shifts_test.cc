#include "kernelgate/perf_gates/history/shifts.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "gtest/gtest.h"
#include "kernelgate/perf_gates/study/shift_trials.h"

namespace kernelgate::perf_gates {
namespace {

// The shifts in `level`, under noise of up to 0.5%, with their sizes to the nearest 5%.
std::string ShiftsIn(int runs, const std::function<double(int)>& level) {
  std::mt19937_64 random(7);
  std::vector<double> times;
  for (int i = 0; i < runs; ++i)
    times.push_back(level(i) * (0.995 + 1e-5 * static_cast<double>(random() % 1000)));
  std::string text;
  for (const Shift& shift : FindShifts(times, {.series_count = 100})) {
    const char* kind = shift.kind == Shift::kStep ? "step" : "suspect";
    text += shift.kind == Shift::kCreep ? "creep" : absl::StrFormat("%s at %d", kind, shift.to);
    if (shift.intermittent) text += " at times";
    absl::StrAppendFormat(&text, " %+d%%;", 5 * std::lround(20 * (shift.after / shift.before - 1)));
  }
  return text;
}

TEST(Shifts, StepsAreFoundAtTheirRun) {
  EXPECT_EQ(ShiftsIn(40, [](int i) { return i < 17 ? 100 : 110; }), "step at 17 +10%;");
  EXPECT_EQ(ShiftsIn(40, [](int i) { return i < 37 ? 100 : 50; }), "step at 37 -50%;");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return 100 + i / 20 * 25; }),
            "step at 20 +25%;step at 40 +20%;");
  EXPECT_EQ(ShiftsIn(300, [](int i) { return i >= 100 && i < 107 ? 125 : 100; }),
            "step at 100 +25%;step at 107 -20%;");
}

TEST(Shifts, CreepIsFoundThoughNoRunMovesByTheTolerance) {
  EXPECT_EQ(ShiftsIn(101, [](int i) { return 100 + 0.1 * i; }), "creep +10%;");
  EXPECT_EQ(ShiftsIn(110, [](int i) { return 100 + i / 10 * 2; }), "creep +20%;");
  EXPECT_EQ(ShiftsIn(151, [](int i) { return 100 + 0.2 * std::max(i - 100, 0); }), "creep +10%;");
}

TEST(Shifts, SmallOrPassingChangesAreNone) {
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i < 30 ? 100 : 103; }), "");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i == 58 ? 300 : 100; }), "");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i == 59 ? 130 : 100; }), "");
  EXPECT_EQ(ShiftsIn(62, [](int i) { return i % 5 < 3 ? 100 : 300; }), "");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i >= 30 && i < 34 ? 130 : 100; }), "");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i * i % 7 < 2 ? 120 : 100; }), "");
  EXPECT_TRUE(FindShifts(std::vector(50, 1234.5), {.tolerance = 0}).empty());
}

TEST(Shifts, OneWildRunHidesNoStep) {
  const auto level = [](int i) { return i == 5 ? 1000 : 100 + i / 20 * 10; };
  EXPECT_EQ(ShiftsIn(40, level), "step at 20 +10%;");
}

// The kind, the run and the size of each shift, with no noise added.
std::string GrossShiftsIn(const std::vector<double>& times) {
  std::string text;
  for (const Shift& shift : FindShifts(times, {.series_count = 10'000})) {
    absl::StrAppendFormat(&text, "%s %d %g%s;", shift.kind == Shift::kSuspect ? "suspect" : "found",
                          shift.to, shift.after, shift.intermittent ? " at times" : "");
  }
  return text;
}

TEST(Shifts, ALargeSlowdownShowsAmongFewRunsNoisyRunsAndManyCases) {
  EXPECT_EQ(GrossShiftsIn({100, 200}), "suspect 1 200;");
  EXPECT_EQ(GrossShiftsIn({100, 140}), "");
  EXPECT_EQ(GrossShiftsIn({100, 200, 200, 200}), "found 1 200;");
  EXPECT_EQ(GrossShiftsIn({100, 101, 99, 130, 131, 129}), "found 3 130;");
  EXPECT_EQ(GrossShiftsIn({100, 115, 90, 110, 85, 200, 230, 180}), "found 5 200;");
  EXPECT_EQ(GrossShiftsIn({100, 100, 100, 200, 200, 200, 900}), "found 3 200;suspect 6 900;");
  EXPECT_EQ(ShiftsIn(60, [](int i) { return i == 59 ? 200 : 100; }), "suspect at 59 +100%;");
  EXPECT_EQ(ShiftsIn(41, [](int i) { return i / 20 == 1 ? 100 : 200; }),
            "step at 20 -50%;suspect at 40 +100%;");
}

TEST(Shifts, ASlowdownInMostRunsIsNotTakenForNoise) {
  const auto history = [](int steady, const std::string& slow_or_fast) {
    std::vector<double> times(steady, 100);
    for (const char run : slow_or_fast) times.push_back(run == 'S' ? 1000 : 100);
    return GrossShiftsIn(times);
  };
  EXPECT_EQ(history(8, "S.SS."), "suspect 8 1000 at times;");
  for (const int steady : {12, 30, 900}) {
    EXPECT_EQ(history(steady, "S.SS.S.SS.SS."), absl::StrFormat("found %d 1000 at times;", steady));
  }
  EXPECT_EQ(history(30, "S.SS.S.SS.SS........"), "");
}

TEST(Shifts, ExactChangesWithinTheSlackAddUp) {
  const std::vector<Shift> shifts = FindExactShifts({0, 4, 8, 12, 12, 40}, 10);
  ASSERT_EQ(shifts.size(), 2u);
  EXPECT_TRUE(shifts[0].kind == Shift::kCreep && shifts[0].from == 0 && shifts[0].after == 12);
  EXPECT_TRUE(shifts[1].kind == Shift::kStep && shifts[1].from == 4 && shifts[1].after == 40);
}

TEST(Shifts, ErrorRatesOnRecordedNoise) {
  struct Bounds {
    std::string card;
    double false_alarms;
    double found;
  };
  for (const Bounds& bounds : {Bounds{"h100", 0.02, 0.97}, Bounds{"h200", 0.06, 0.8}}) {
    const ShiftTrials rates =
        TryShifts(*ReadRecording("perf_gates/study/recordings/" + bounds.card + ".txt"), 150);
    EXPECT_LE(std::max({rates.few_runs, rates.as_recorded, rates.shuffled, rates.year_long}),
              bounds.false_alarms);
    EXPECT_GE(std::min({rates.step, rates.recent_step, rates.creep}), bounds.found);
    EXPECT_GE(std::min({rates.last_run, rates.short_step, rates.most_runs, rates.tail}), 0.97);
  }
}

}  // namespace
}  // namespace kernelgate::perf_gates
