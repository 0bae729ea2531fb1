#include "kernelgate/perf_gates/readers/kernel_trace.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace kernelgate::perf_gates {
namespace {

KernelLaunch Launched(const std::string& name, uint64_t blocks, double nanoseconds) {
  return {.name = name, .grid = {blocks, 1, 1}, .block = {32, 4, 1}, .nanoseconds = nanoseconds};
}

TEST(KernelTrace, HasTotalsAndACaseForEachKernelAndShape) {
  Results results = *ResultsOfLaunches({Launched("Add", 8, 100),
                                        Launched("Add", 16, 500),
                                        Launched("Add", 8, 300),
                                        {.name = "memset", .nanoseconds = 50}},
                                       "app");
  ASSERT_EQ(results.cases_size(), 5);
  EXPECT_EQ(results.cases(0).trace_part(), TRACED_TOTAL);
  EXPECT_THAT(results.cases(0).samples_ns(), ::testing::ElementsAre(950));
  EXPECT_EQ(results.cases(1).id(), "app/launches");
  EXPECT_EQ(results.cases(1).counts().launches(), 4);
  EXPECT_EQ(results.cases(2).id(), "app/Add/grid8_block32x4");
  EXPECT_THAT(results.cases(2).samples_ns(), ::testing::ElementsAre(200));
  EXPECT_EQ(results.cases(2).launches().kernels(0).launches(), 2);
  EXPECT_EQ(results.cases(4).id(), "app/memset");

  RenameTrace("other", results);
  EXPECT_EQ(results.cases(0).id(), "other");
  EXPECT_EQ(results.cases(3).id(), "other/Add/grid16_block32x4");
  EXPECT_EQ(results.cases(3).op(), "other");
}

TEST(KernelTrace, KeepsTheWarmUpInASampleOfItsOwn) {
  std::vector<KernelLaunch> launches;
  launches.reserve(30);
  for (int i = 0; i < 30; ++i) launches.push_back(Launched("Add", 8, i % 2 == 0 ? 100 : 300));
  launches[0].nanoseconds += 1000;
  EXPECT_THAT(ResultsOfLaunches(launches, "app")->cases(2).samples_ns(),
              ::testing::ElementsAre(300, 200, 200));
}

TEST(KernelTrace, SumsCounts) {
  Counts counts;
  counts.set_launches(1);
  counts.set_barriers(3);
  const KernelLaunch a = {.name = "A", .counts = counts}, b = {.name = "B", .counts = counts};
  const Results results = *ResultsOfLaunches({a, b, a}, "app");
  ASSERT_EQ(results.cases_size(), 3);
  EXPECT_EQ(results.cases(0).counts().barriers(), 9);
  EXPECT_EQ(results.cases(1).id(), "app/A");
  EXPECT_EQ(results.cases(1).counts().launches(), 2);
  EXPECT_TRUE(results.cases(1).samples_ns().empty());
}

TEST(KernelTrace, KeepsLongNamesApart) {
  const std::string start(20000, 'x');
  const Results results =
      *ResultsOfLaunches({Launched(start + "a", 1, 1), Launched(start + "b", 1, 1)}, "app");
  EXPECT_NE(results.cases(2).id(), results.cases(3).id());
}

TEST(KernelTrace, ShortensTheNamesOfLambdas) {
  const auto name = [](const char* lambda) {
    return std::string("at::native::elementwise<8, (at::Mode)2, at::native::clamp<c10::Half>(") +
           "at::TensorIteratorBase&, c10::Scalar)::{lambda()#1}::operator()() const::{lambda()#" +
           lambda + "}::operator()() const::{lambda(c10::Half)#1}, std::array<char*, 2ul> >";
  };
  const Results results =
      *ResultsOfLaunches({Launched(name("8"), 1, 1), Launched(name("9"), 1, 1)}, "app");
  EXPECT_THAT(results.cases(2).id(),
              ::testing::MatchesRegex(R"(app/elementwise<8, \(Mode\)2, clamp<Half>, )"
                                      R"(array<char\*, 2ul> >~[0-9a-f]{8}/grid1_block32x4)"));
  EXPECT_NE(results.cases(2).id(), results.cases(3).id());
  EXPECT_EQ(results.cases(2).launches().kernels(0).name(), name("8"));
}

TEST(KernelTrace, NeverPassesNothingOrAnImpossibleTime) {
  EXPECT_FALSE(ResultsOfLaunches({}, "app").ok());
  const Results results = *ResultsOfLaunches({Launched("A", 1, 900), Launched("A", 1, -1)}, "app");
  EXPECT_EQ(results.cases(0).status(), CaseResult::ERROR);
  EXPECT_EQ(results.cases(2).status(), CaseResult::ERROR);
}

}  // namespace
}  // namespace kernelgate::perf_gates
