// Lists, conditions and index inputs.

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernelgate/testing/model.h"
#include "kernelgate/testing/tests/case_test.h"
#include "kernelgate/testing/tests/contract_kernels.h"
#include "kernelgate/testing/timing/benchmarker.h"
#include "kernelgate/testing/verify/audit.h"
#include "kernelgate/testing/verify/passes.h"

namespace kernelgate::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::IsSupersetOf;

class ContractsTest : public CaseTest {
 protected:
  void ExpectRightAndAudited(const std::function<void(Problem&)>& define) {
    EXPECT_EQ(Verify(define), absl::OkStatus());
    EXPECT_THAT(rejected_, IsSupersetOf(kForgeries));
  }

  CaseResult Measure(const std::function<void(Problem&)>& define) {
    return Benchmarker::Create(*session_, Checks::kTimedCalls, Timing::kShort)
        ->Measure(CaseOf(define));
  }
};

struct CompactOp {
  Compaction how = Compaction::kRight;
  int rows = 16;
  int columns = 300;
  double slack = 0;

  void operator()(Problem& q) const { On(q, q.In("x", kF32, {rows, columns})); }

  void On(Problem& q, const Tensor& x) const {
    const Tensor values = q.Out("values", kF32, x.shape()),
                 positions = q.Out("positions", kI32, x.shape());
    const Tensor counts = q.Out("counts", kI32, {rows});
    q.Launch([=, *this](Stream s) {
      return Compact(how, x.device<float>(), rows, columns, values.device<float>(),
                     positions.device<int32_t>(), counts.device<int32_t>(), s);
    });
    q.ExpectList({values, positions}, {.any_order = true, .length = counts},
                 [=, *this](const Index& row, ExpectedList& list) {
                   for (int64_t j = 0; j < columns; ++j) {
                     if (x(row[0], j).value > 0) list.Add({Bounded(x(row[0], j).value, slack), j});
                   }
                 });
    q.Exact();
  }
};

TEST_F(ContractsTest, CompactionMayComeInAnyOrderAndLeaveATail) {
  using enum Compaction;
  ExpectRightAndAudited(CompactOp{});
  ExpectRightAndAudited(CompactOp{kRight, 1, 5000});
  EXPECT_EQ(Verify(CompactOp{kRight, 3, 1}), absl::OkStatus());
  EXPECT_THAT(Verify(CompactOp{kDropsLast}), FailsWith(kWrong, ", but the list has "));
  EXPECT_THAT(Verify(CompactOp{kMiscounts}), FailsWith(kWrong, "counts[0] is "));
  EXPECT_THAT(Verify(CompactOp{kSwapsPositions}),
              FailsWith(kWrong, "not among the expected items"));
  EXPECT_THAT(Verify(CompactOp{kRepeatsOne}), FailsWith(kWrong, "the row holds too often"));
  EXPECT_THAT(Verify(CompactOp{.slack = 2}), FailsWith(kTooLoose, "check of values is too loose"));
}

TEST_F(ContractsTest, AListIsVerifiedWhenItIsMeasured) {
  const CaseResult right = Measure(CompactOp{});
  EXPECT_EQ(right.status(), CaseResult::OK) << right.message();
  EXPECT_GT(right.verification().elements_checked(), 4000);
  EXPECT_EQ(Measure(CompactOp{Compaction::kSwapsPositions}).status(), CaseResult::WRONG);
}

TEST_F(ContractsTest, AModelsLayerMayHaveAList) {
  const auto define = [](Compaction how) {
    return [=](Problem& q) {
      Model model(q);
      const Tensor x = q.In("x", kF32, {16, 300});
      model.Add("keep", [&](Problem& layer) { CompactOp{how}.On(layer, x); });
    };
  };
  ExpectRightAndAudited(define(Compaction::kRight));
  EXPECT_THAT(Verify(define(Compaction::kDropsLast)), FailsWith(kWrong, "layer keep: keep.counts"));
}

// Of 40 values from 0 to 20, many tie.
auto TopOp(std::vector<TopK> calls, bool any_order = false, int k = 6) {
  return [=](Problem& q) {
    const Tensor x = q.In("x", kI16, {32, 40}, {.range = Range{0, 20}});
    const Tensor values = q.Out("values", kI16, {32, k}),
                 positions = q.Out("positions", kI64, {32, k});
    q.Launch([=, call = size_t{0}](Stream s) mutable {
      return SelectTop(calls[call++ % calls.size()], x.device<int16_t>(), 32, 40, k,
                       values.device<int16_t>(), positions.device<int64_t>(), s);
    });
    q.ExpectList({values, positions}, {.any_order = any_order},
                 [=](const Index& row, ExpectedList& list) {
                   for (int64_t j = 0; j < 40; ++j) list.Add({x(row[0], j), j}, -x(row[0], j));
                 });
  };
}

TEST_F(ContractsTest, TopKMayBreakTiesEitherWayButInNoOtherWay) {
  using enum TopK;
  ExpectRightAndAudited(TopOp({kFirstOfTies}));
  ExpectRightAndAudited(TopOp({kFirstOfTies, kLastOfTies}));
  ExpectRightAndAudited(TopOp({kLastOfTies}, false, /*k=*/40));
  ExpectRightAndAudited(TopOp({kRising}, /*any_order=*/true));
  EXPECT_THAT(Verify(TopOp({kRising})), FailsWith(kWrong, "which is out of order"));
  for (const bool any_order : {false, true}) {
    EXPECT_THAT(Verify(TopOp({kRepeatsTies}, any_order)), FailsWith(kWrong, "holds too often"));
    EXPECT_THAT(Verify(TopOp({kSkipsTies}, any_order)), FailsWith(kWrong, "(values, positions)["));
  }
}

// The launch copies `calls[0]` to y, then `calls[1]`, and so on.
auto FixedList(std::vector<std::vector<float>> calls, ListOptions options,
               const Problem::ListReference& reference) {
  return [=](Problem& q) {
    const int64_t count = std::ssize(calls[0]);
    const Tensor y = q.Out("y", kF32, {count});
    q.Launch([=, call = size_t{0}](Stream s) mutable {
      EXPECT_TRUE(
          runtime::CopyToDevice(y.device(), calls[call++ % calls.size()].data(), 4 * count, s)
              .ok());
    });
    q.ExpectList({y}, options, reference);
  };
}

TEST_F(ContractsTest, AnOrderedListMustRepeatItsItemsButNotItsTail) {
  const auto two = [](const Index&, ExpectedList& list) {
    list.Add({Bounded(5, 0.1)});
    list.Add({3});
  };
  EXPECT_EQ(Verify(FixedList({{5, 3, 9}, {5, 3, 8}}, {}, two)), absl::OkStatus());
  EXPECT_THAT(Verify(FixedList({{3, 5, 9}}, {}, two)),
              FailsWith(kWrong, "y[0] is 3, which is out of order; expected 5"));
  EXPECT_THAT(Verify(FixedList({{5, 3, 9}, {5.05F, 3, 9}}, {}, two)),
              FailsWith(kWrong, "two calls on the same inputs"));
}

TEST_F(ContractsTest, KeysTieWithinTheirBoundsAndAnItemThatSurelyBelongsIsMissed) {
  const auto items = [](const Index&, ExpectedList& list) {
    list.Add({10}, 0);
    list.Add({20}, Bounded(1, 0.01));
    list.Add({30}, Bounded(1.01, 0.01));
    list.Add({40}, 2);
  };
  EXPECT_EQ(Verify(FixedList({{10, 20}, {10, 30}}, {}, items)), absl::OkStatus());
  EXPECT_THAT(Verify(FixedList({{10, 40}}, {}, items)),
              FailsWith(kWrong, "y[1] is 40, which is not among"));
  EXPECT_THAT(Verify(FixedList({{30, 20}}, {.any_order = true}, items)),
              FailsWith(kWrong, "y lacks 10"));
}

TEST_F(ContractsTest, APredicateMustRejectForgeriesAloneOrWithTheOtherChecks) {
  const auto define = [](TopK how, bool with_items, int64_t checked_columns = 40) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kI16, {1, 40});
      const Tensor y = q.Out("y", kI16, {40}), from = q.Out("from", kI64, {40});
      q.Launch([=](Stream s) {
        return SelectTop(how, x.device<int16_t>(), 1, 40, 40, y.device<int16_t>(),
                         from.device<int64_t>(), s);
      });
      q.Require("sorted", {y}, {checked_columns - 1},
                [=](const Index& i) { return y.result(i[0]).value >= y.result(i[0] + 1).value; });
      if (with_items) {
        q.Require("gathered", {y, from}, {checked_columns}, [=](const Index& i) {
          return y.result(i).value == x(0, from.result<int>(i)).value;
        });
      } else {
        q.Require("valid", {from}, {40}, [=](const Index& i) { return from.result<int>(i) < 40; });
      }
    };
  };
  ExpectRightAndAudited(define(TopK::kFirstOfTies, true));
  EXPECT_THAT(Verify(define(TopK::kRising, true)), FailsWith(kWrong, "'sorted' fails at "));
  EXPECT_THAT(Verify(define(TopK::kFirstOfTies, false)),
              FailsWith(kTooLoose, "check of y is too loose to trust: it accepts zeros"));
  EXPECT_THAT(Verify(define(TopK::kFirstOfTies, true, 20)),
              FailsWith(kTooLoose, "accepts a missing tail"));
}

auto SolveOp(bool right, double slack = 0) {
  return [=](Problem& q) {
    constexpr int kSize = 24;
    const Tensor a = q.In("a", kF32, {kSize, kSize}), b = q.In("b", kF32, {kSize});
    const Tensor x = q.Out("x", kF32, {kSize});
    q.Generate(a, [](const Index& i, double random) { return i[0] == i[1] ? 4 + random : random; });
    q.Launch([=](Stream s) {
      return SolveLower(right, a.device<float>(), b.device<float>(), kSize, x.device<float>(), s);
    });
    q.Require("a x = b", {x}, {kSize}, [=](const Index& i) {
      const auto term = [&](int64_t j) { return j > i[0] ? -b(i) : a(i[0], j) * x.result(j); };
      return Sum(i[0] + 2, term) + Bounded(0, slack);
    });
  };
}

TEST_F(ContractsTest, AResidualMustBeZeroWithinItsBound) {
  ExpectRightAndAudited(SolveOp(true));
  EXPECT_THAT(
      Verify(SolveOp(false)),
      FailsWith(kWrong,
                "'a x = b' fails at 1 of 24 checked indices; the first is [23]: residual "));
  EXPECT_THAT(Verify(SolveOp(true, 10)), FailsWith(kTooLoose, "accepts zeros"));
  EXPECT_EQ(Measure(SolveOp(true)).status(), CaseResult::OK);
  EXPECT_THAT(Measure(SolveOp(false)).message(), HasSubstr("'a x = b' fails"));
}

TEST_F(ContractsTest, AnUnwrittenOutputFailsItsCondition) {
  const auto define = [](bool as_index) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF32, {4}), y = q.Out("y", kI32, {4});
      q.Launch([](Stream) {});
      q.Require("rule", {y}, {4}, [=](const Index& i) {
        return as_index ? !(x(y.result<int>(i)).value > 9) : y.result<int>(i) != 0;
      });
    };
  };
  EXPECT_THAT(Verify(define(true)),
              FailsWith(kWrong, "'rule' cannot be checked on the kernel's result: tensor x"));
  EXPECT_THAT(Verify(define(false)), FailsWith(kWrong, "never written"));
}

TEST_F(ContractsTest, OffsetsHaveEmptySegments) {
  const auto define = [](bool right, int segments) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF32, {1000}),
                   offsets = q.Offsets("offsets", kI32, segments, 1000);
      const Tensor sums = q.Out("sums", kF32, {segments});
      q.Launch([=](Stream s) {
        return SumSegments(right, x.device<float>(), 1000, offsets.device<int32_t>(), segments,
                           sums.device<float>(), s);
      });
      q.Expect(sums, [=](const Index& i) {
        const auto begin = static_cast<int64_t>(offsets(i).value);
        return Sum(static_cast<int64_t>(offsets(i[0] + 1).value) - begin,
                   [&](int64_t j) { return x(begin + j); });
      });
      q.Exact();
    };
  };
  ExpectRightAndAudited(define(true, 40));
  for (const int segments : {3, 40})
    EXPECT_THAT(Verify(define(false, segments)), FailsWith(kWrong, "expected 0"));
}

TEST_F(ContractsTest, ABlockTableIsScatteredOverItsPool) {
  const auto define = [](bool right) {
    return [=](Problem& q) {
      const Tensor pool = q.In("pool", kF32, {50, 4}),
                   table = q.BlockTable("table", kI32, {3, 5}, 50);
      const Tensor y = q.Out("y", kF32, {3, 5, 4});
      q.Launch([=](Stream s) {
        return GatherPages(right, pool.device<float>(), 50, table.device<int32_t>(), 15, 5,
                           y.device<float>(), s);
      });
      q.Expect(y, [=](const Index& i) {
        return pool(static_cast<int64_t>(table(i[0], i[1]).value), i[2]);
      });
    };
  };
  ExpectRightAndAudited(define(true));
  EXPECT_THAT(Verify(define(false)), FailsWith(kWrong, "are wrong"));
}

TEST_F(ContractsTest, APermutationIsNotItsOwnInverse) {
  const auto define = [](bool right) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF32, {3, 50}), order = q.Permutation("order", kI64, {3, 50});
      const Tensor y = q.Out("y", kF32, {3, 50});
      q.Launch([=](Stream s) {
        return ScatterRows(right, x.device<float>(), order.device<int64_t>(), 3, 50,
                           y.device<float>(), s);
      });
      q.Require("moved", {y}, {3, 50}, [=](const Index& i) {
        return y.result(i[0], static_cast<int64_t>(order(i).value)).value == x(i).value;
      });
    };
  };
  ExpectRightAndAudited(define(true));
  EXPECT_THAT(Verify(define(false)), FailsWith(kWrong, "'moved' fails"));
}

TEST_F(ContractsTest, IndexInputsAreValidInEveryPassAndDifferBetweenDraws) {
  for (const int64_t n : {1, 2, 3, 7, 8, 100, 1000}) {
    const auto definition = Define(CaseOf([=](Problem& q) {
      q.Permutation("order", kU16, {2, n});
      q.BlockTable("table", kU32, {2, n}, 2 * n + 3);
      q.Offsets("offsets", kI64, n, 50 * n);
      q.Launch([](Stream) {});
      q.Expect(q.Out("y", kF32, {1}), [](const Index&) { return 0; });
      q.Exact();
    }));
    ASSERT_TRUE(definition.ok()) << definition.status();
    std::set<std::vector<double>> seen[3];
    for (const Pass& pass : PassesOf(*definition, false)) {
      definition->ChooseValues(pass, 1);
      std::vector<double> values[3];
      for (int t = 0; t < 3; ++t) {
        const TensorState& tensor = *definition->states[t];
        for (int64_t i = 0; i < tensor.layout().count; ++i) values[t].push_back(tensor.Value(i));
        seen[t].insert(values[t]);
      }
      auto& [order, table, offsets] = values;
      std::sort(order.begin(), order.begin() + n);
      std::sort(order.begin() + n, order.end());
      for (int64_t i = 0; i < 2 * n; ++i) ASSERT_EQ(order[i], i % n) << pass.name;
      EXPECT_EQ(std::set(table.begin(), table.end()).size(), 2 * n) << pass.name;
      EXPECT_LT(std::ranges::max(table), 2 * n + 3);
      EXPECT_TRUE(std::ranges::is_sorted(offsets) && offsets.front() == 0 &&
                  offsets.back() == 50 * n);
      const int64_t empty = n + 1 - std::ssize(std::set(offsets.begin(), offsets.end()));
      EXPECT_TRUE(n < 3 || (empty > 0 && empty <= 2 + n / 2)) << empty << " of " << n;
    }
    // These are the random draw, the other one, and its new end.
    for (const auto& each : seen) EXPECT_TRUE(n < 100 || each.size() == 3) << n;
  }
}

TEST_F(ContractsTest, MistakesInAContractAreNamed) {
  const auto with_outputs = [&](const std::function<void(Problem&, Tensor, Tensor)>& more) {
    return Verify([=](Problem& q) {
      const Tensor y = q.Out("y", kF32, {2, 4}), z = q.Out("z", kI32, {3});
      q.Launch([](Stream) {});
      more(q, y, z);
      q.Expect(z, [](const Index&) { return -1; });
    });
  };
  const auto pairs = [](const Index&, ExpectedList& list) { list.Add({1, 2}); };
  EXPECT_THAT(
      with_outputs([&](Problem& q, Tensor y, Tensor z) { q.ExpectList({y, z}, {}, pairs); }),
      FailsWith(kInvalid, "differ in shape"));
  EXPECT_THAT(with_outputs(
                  [&](Problem& q, Tensor y, Tensor z) { q.ExpectList({y}, {.length = z}, pairs); }),
              FailsWith(kInvalid, "one for each row"));
  EXPECT_THAT(with_outputs([&](Problem& q, Tensor y, Tensor) { q.ExpectList({y}, {}, pairs); }),
              FailsWith(kInvalid, "needs 1 value(s)"));
  EXPECT_THAT(with_outputs([](Problem& q, Tensor y, Tensor) {
                q.Expect(y, [=](const Index& i) { return y.result(i); });
              }),
              FailsWith(kInvalid, "result() read outside Require"));
  EXPECT_THAT(Verify([](Problem& q) { q.Permutation("p", kI8, {300}); }),
              FailsWith(kInvalid, "holds 299"));
  EXPECT_THAT(Verify([](Problem& q) { q.BlockTable("t", kI32, {3, 5}, 14); }),
              FailsWith(kInvalid, "only 14 blocks"));
  EXPECT_THAT(Verify([](Problem& q) { q.Offsets("o", kI32, 0, 5); }),
              FailsWith(kInvalid, "cannot split 5"));
}

}  // namespace
}  // namespace kernelgate::testing
