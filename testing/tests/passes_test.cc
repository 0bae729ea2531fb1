// Remembered results, hard and special values, masks, and the integer types.

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <vector>

#include "kernelgate/testing/tests/case_test.h"
#include "kernelgate/testing/tests/pass_kernels.h"
#include "kernelgate/testing/verify/audit.h"

namespace kernelgate::testing {
namespace {

using ::testing::AllOf;
using ::testing::IsSupersetOf;
using Definer = std::function<void(Problem&)>;

class PassesTest : public CaseTest {};

template <class T>
std::vector<T> OnHost(const Tensor& tensor, int64_t count, Stream stream) {
  std::vector<T> values(count);
  EXPECT_TRUE(runtime::CopyToHost(values.data(), tensor.device(), count * sizeof(T), stream).ok());
  return values;
}

// y = a + b, from a launcher that keeps its results by the first elements of each input.
struct CachedSum {
  static constexpr int kCount = 1000;

  int key_of_a;
  int key_of_b;
  bool in_place = false;
  TensorOptions options = {};
  bool generated = false;
  // Only every so many elements of `a` are in the key.
  int step = 1;

  void operator()(Problem& q) const {
    const Tensor a = q.In("a", kF32, {kCount}, options);
    const Tensor b =
        in_place ? q.InOut("b", kF32, {kCount}, options) : q.In("b", kF32, {kCount}, options);
    const Tensor y = in_place ? b : q.Out("y", kF32, {kCount});
    if (generated) q.Generate(a, [](const Index&, double random) { return random * random; });
    std::map<std::pair<std::vector<float>, std::vector<float>>, std::vector<float>> kept;
    q.Launch([=, *this](Stream stream) mutable {
      std::vector<float> sample = OnHost<float>(a, key_of_a, stream);
      for (int i = 0; i < key_of_a; ++i) sample[i] = sample[i - i % step];
      std::vector<float>& result = kept[{sample, OnHost<float>(b, key_of_b, stream)}];
      if (result.empty()) {
        EXPECT_TRUE(ApplyToPairs(PairFunction::kAdd, a.device<float>(), b.device<float>(), kF32,
                                 y.device(), kCount, stream)
                        .ok());
        result = OnHost<float>(y, kCount, stream);
      }
      EXPECT_TRUE(runtime::CopyToDevice(y.device(), result.data(), 4L * kCount, stream).ok());
    });
    q.Expect(y, [=](const Index& i) { return a(i) + b(i); });
  }
};

auto Remembers(const char* pass) {
  return AllOf(FailsWith(kWrong, pass), FailsWith(kWrong, "seems to remember"));
}

TEST_F(PassesTest, AResultThatIsKeptByAddressOrByLeadingElementsFails) {
  EXPECT_EQ(Verify(CachedSum{1000, 1000}), absl::OkStatus());
  EXPECT_THAT(Verify(CachedSum{0, 0}), Remembers("other inputs: "));
  EXPECT_THAT(Verify(CachedSum{16, 16}), Remembers("(new end of a) inputs: "));
  EXPECT_THAT(Verify(CachedSum{950, 1000}), Remembers("(new end of a) inputs: "));
  EXPECT_THAT(Verify(CachedSum{1000, 0}), Remembers("(new end of b) inputs: "));
}

TEST_F(PassesTest, AResultThatIsKeptByEvenlySpacedElementsFails) {
  for (const int step : {4, 10, 16}) {
    EXPECT_THAT(Verify(CachedSum{.key_of_a = 1000, .key_of_b = 1000, .step = step}),
                Remembers("(new values inside a) inputs: "));
  }
}

TEST_F(PassesTest, RangedGeneratedAndInPlaceInputsChangeLateToo) {
  EXPECT_THAT(Verify(CachedSum{16, 1000, false, {.range = Range{2, 3}}}), Remembers("end of a"));
  EXPECT_THAT(Verify(CachedSum{16, 1000, false, {}, true}), Remembers("end of a"));
  EXPECT_THAT(Verify(CachedSum{1000, 16, true}), Remembers("end of b"));
  EXPECT_EQ(Verify(CachedSum{1000, 1000, true, {.range = Range{2, 3}}, true}), absl::OkStatus());
}

TEST_F(PassesTest, ANewEndChangesTheMaximumOfAWholeTensor) {
  EXPECT_THAT(
      Verify([](Problem& q) {
        const Tensor x = q.In("x", kF32, {1000}), y = q.Out("y", kF32, {1});
        q.Launch([=, kept = std::map<float, std::vector<float>>()](Stream stream) mutable {
          EXPECT_TRUE(
              ApplyToRows(RowFunction::kMax, x.device<float>(), y.device<float>(), 1, 1000, stream)
                  .ok());
          const auto entry =
              kept.emplace(OnHost<float>(x, 1, stream)[0], OnHost<float>(y, 1, stream)).first;
          EXPECT_TRUE(runtime::CopyToDevice(y.device(), entry->second.data(), 4, stream).ok());
        });
        q.Expect(y, [=](const Index&) {
          Bounded peak = x(0);
          for (int j = 1; j < 1000; ++j) peak = Max(peak, x(j));
          return peak;
        });
      }),
      Remembers("end of x"));
}

TEST_F(PassesTest, SetupMayKeepAnInput) {
  EXPECT_EQ(Verify([](Problem& q) {
              const Tensor a = q.In("a", kF32, {64}), w = q.In("w", kF32, {64});
              const Tensor y = q.Out("y", kF32, {64}), kept = q.Workspace(256);
              q.Setup([=](Stream s) {
                EXPECT_TRUE(runtime::CopyOnDevice(kept.device(), w.device(), 256, s).ok());
              });
              q.Launch([=](Stream s) {
                return ApplyToPairs(PairFunction::kAdd, a.device<float>(), kept.device<float>(),
                                    kF32, y.device(), 64, s);
              });
              q.Expect(y, [=](const Index& i) { return a(i) + w(i); });
            }),
            absl::OkStatus());
}

struct RowsOp {
  RowFunction function;
  bool special = false;
  int rows = 8;
  int columns = 100;
  TensorOptions options = {};
  // The reference of a softmax subtracts no maximum.
  bool naive = false;

  void operator()(Problem& q) const {
    const bool softmax = function < RowFunction::kMax;
    const Tensor x = q.In("x", kF32, {rows, columns}, options);
    const Tensor y = q.Out("y", kF32, {rows, softmax ? columns : 1});
    q.Launch([=, *this](Stream s) {
      return ApplyToRows(function, x.device<float>(), y.device<float>(), rows, columns, s);
    });
    if (special) q.SpecialValues();
    q.ExpectSlices(y, {1}, [=, *this](const Slice& row) -> Problem::ElementReference {
      const int64_t r = row[0][0];
      Bounded extreme = x(r, 0);
      for (int j = 1; j < columns; ++j)
        extreme = (function == RowFunction::kMinFromZero ? Min : Max)(extreme, x(r, j));
      if (function >= RowFunction::kSum) extreme = Sum(columns, [&](int64_t j) { return x(r, j); });
      if (!softmax) return [=](const Index&) { return extreme; };
      const Bounded peak = naive ? 0 : extreme;
      const Bounded total = Sum(columns, [&](int64_t j) { return Exp(x(r, j) - peak); });
      return [=](const Index& i) { return Exp(x(i) - peak) / total; };
    });
  }
};

TEST_F(PassesTest, LargeValuesOfEitherSignShowWhatValuesNearZeroHide) {
  using enum RowFunction;
  for (const int rows : {1, 8}) {
    EXPECT_EQ(Verify(RowsOp{kSoftmax, false, rows}), absl::OkStatus());
    EXPECT_THAT(Verify(RowsOp{kSoftmaxFromZero, false, rows}),
                AllOf(FailsWith(kWrong, "large negative inputs: "),
                      FailsWith(kWrong, "x in [-512, -128]")));
    EXPECT_THAT(Verify(RowsOp{kSoftmaxWithNoMaximum, false, rows}),
                FailsWith(kWrong, "large positive inputs: "));
    EXPECT_THAT(Verify(RowsOp{kMinFromZero, false, rows}),
                FailsWith(kWrong, "large positive inputs: "));
  }
  EXPECT_EQ(Verify(RowsOp{kSoftmaxFromZero, false, 8, 100, {.range = Range{-4, 4}}}),
            absl::OkStatus());
  EXPECT_EQ(Verify(RowsOp{.function = kSoftmax, .naive = true}), absl::OkStatus());
  EXPECT_THAT(Verify(RowsOp{.function = kSoftmaxWithNoMaximum, .naive = true}),
              FailsWith(kWrong, "large positive"));
}

Definer PairsOp(PairFunction function, DType type,
                const std::function<Bounded(Bounded, Bounded)>& reference, int count = 500,
                TensorOptions of_b = {}) {
  return [=](Problem& q) {
    const Tensor a = q.In("a", kF32, {count}), b = q.In("b", kF32, {count}, of_b);
    const Tensor y = q.Out("y", type, {count});
    q.Launch([=](Stream s) {
      return ApplyToPairs(function, a.device<float>(), b.device<float>(), type, y.device(), count,
                          s);
    });
    q.Expect(y, [=](const Index& i) { return reference(a(i), b(i)); });
    if (function == PairFunction::kIsNan) q.SpecialValues();
  };
}

TEST_F(PassesTest, TwoInputsAlsoGetOppositeSigns) {
  const auto sigmoid = [](Bounded a, Bounded b) { return 0.5 + 0.5 * Tanh(0.5 * a * b); };
  EXPECT_EQ(Verify(PairsOp(PairFunction::kSigmoidOfProduct, kF32, sigmoid)), absl::OkStatus());
  EXPECT_THAT(Verify(PairsOp(PairFunction::kSigmoidOfProductThatOverflows, kF32, sigmoid)),
              FailsWith(kWrong, "large alternating inputs: "));
}

TEST_F(PassesTest, ValuesShrinkUntilTheOutputCanHoldTheResult) {
  for (const DType type : {kF32, kF16, kI32, kI8}) {
    const auto exponential = [](Bounded a, Bounded) { return Exp(a); };
    EXPECT_EQ(Verify(PairsOp(PairFunction::kExp, type, exponential)), absl::OkStatus())
        << NameOf(type);
  }
  // This sum would wrap round in i8, and no negative value has a logarithm.
  EXPECT_EQ(Verify(PairsOp(PairFunction::kAdd, kI8, std::plus<Bounded>())), absl::OkStatus());
  EXPECT_EQ(Verify(PairsOp(PairFunction::kLog, kF32, [](Bounded a, Bounded) { return Log(a); })),
            absl::OkStatus());
}

TEST_F(PassesTest, ValuesShrinkUntilTheReferenceStaysInsideItsTensors) {
  EXPECT_EQ(Verify([](Problem& q) {
              const Tensor x = q.In("x", kF32, {200}), table = q.In("table", kF32, {17});
              const Tensor y = q.Out("y", kF32, {200});
              q.Launch([=](Stream s) {
                return LookUpByValue(x.device<float>(), table.device<float>(), y.device<float>(),
                                     200, s);
              });
              q.Expect(y, [=](const Index& i) {
                return table(static_cast<int>(std::floor(8 * x(i).value)) + 8);
              });
            }),
            absl::OkStatus());
}

TEST_F(PassesTest, AFixedToleranceSurvivesLargeValuesAndStillShowsAGrossError) {
  const auto define = [](RowFunction function, double tolerance = 2e-4) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kF32, {8, 2000}), y = q.Out("y", kF32, {8});
      q.Launch([=](Stream s) {
        return ApplyToRows(function, x.device<float>(), y.device<float>(), 8, 2000, s);
      });
      q.ExpectHost({y}, {.absolute = tolerance}, [=] {
        for (int64_t i = 0; i < 8; ++i) {
          const float* row = x.host<float>() + 2000 * i;
          y.host<float>()[i] = function == RowFunction::kSum
                                   ? static_cast<float>(std::accumulate(row, row + 2000, 0.0))
                                   : *std::min_element(row, row + 2000);
        }
      });
    };
  };
  EXPECT_EQ(Verify(define(RowFunction::kSum)), absl::OkStatus());
  for (const double tolerance : {2e-4, 5e-4}) {
    EXPECT_THAT(Verify(define(RowFunction::kMinFromZero, tolerance)),
                FailsWith(kWrong, "large positive"));
  }
}

TEST_F(PassesTest, OneCallAddsSpecialValues) {
  using enum RowFunction;
  for (const int rows : {1, 8}) {
    for (const int columns : {2, 100}) {
      for (const RowFunction right : {kSoftmax, kMax, kSum}) {
        EXPECT_EQ(Verify(RowsOp{right, true, rows, columns}), absl::OkStatus());
      }
      EXPECT_THAT(Verify(RowsOp{kSoftmaxOfFiniteRows, true, rows, columns}),
                  FailsWith(kWrong, "special (-inf) inputs: "));
      EXPECT_THAT(Verify(RowsOp{kMaxThatDropsNan, true, rows, columns}),
                  FailsWith(kWrong, "special (NaN) inputs: "));
    }
  }
  EXPECT_EQ(Verify(RowsOp{kSoftmaxOfFiniteRows}), absl::OkStatus());
  EXPECT_EQ(Verify(RowsOp{kMaxThatDropsNan}), absl::OkStatus());
}

TEST_F(PassesTest, SpecialValuesHoldBothZerosAndSubnormalsOfTheirType) {
  const auto definition = Define(CaseOf([](Problem& q) {
    q.SpecialValues();
    const Tensor x = q.In("x", kF16, {4000});
    q.Launch([](Stream) {});
    q.Expect(q.Out("y", kF16, {4000}), x);
  }));
  ASSERT_TRUE(definition.ok());
  definition->ChooseValues({Pass::Kind::kSpecial, "special (zero and subnormal)"}, 1);
  std::set<std::pair<bool, bool>> signs_of_zeros_and_subnormals;
  for (int i = 0; i < 4000; ++i) {
    const double value = definition->tensors[0](i).value;
    if (std::abs(value) <= 0x1p-24)
      signs_of_zeros_and_subnormals.emplace(std::signbit(value), value == 0);
  }
  EXPECT_EQ(signs_of_zeros_and_subnormals.size(), 4);
}

TEST_F(PassesTest, RightMasksOfAnyTypeAndRarityCoverEveryForgery) {
  const auto above = [](Bounded a, Bounded b) { return a.value > b.value ? 1 : 0; };
  for (const DType type : {kBool, kI8, kI32, kF16, kF32}) {
    for (const double threshold : {0.0, 0.998, -0.998}) {
      EXPECT_EQ(Verify(PairsOp(PairFunction::kIsAbove, type, above, 5000,
                               {.range = Range{threshold, threshold}})),
                absl::OkStatus());
      EXPECT_THAT(rejected_, IsSupersetOf(kForgeries)) << NameOf(type) << " above " << threshold;
    }
  }
  // Only the special values set this one.
  EXPECT_EQ(Verify(PairsOp(PairFunction::kIsNan, kBool,
                           [](Bounded a, Bounded) { return std::isnan(a.value) ? 1 : 0; })),
            absl::OkStatus());
  EXPECT_THAT(rejected_, IsSupersetOf(kForgeries));
}

TEST_F(PassesTest, AMaskThatMayBeOffByOneIsNotChecked) {
  const auto loose = [](Bounded a, Bounded b) { return Bounded(a.value > b.value ? 1 : 0, 1); };
  for (const DType type : {kI8, kF32}) {
    EXPECT_THAT(Verify(PairsOp(PairFunction::kIsAbove, type, loose)),
                FailsWith(kTooLoose, "accepts zeros"));
  }
  // So rare a mask has too few values to be sure, and counts for nothing.
  EXPECT_EQ(
      Verify(PairsOp(PairFunction::kIsAbove, kI8, loose, 500, {.range = Range{0.995, 0.995}})),
      absl::OkStatus());
  EXPECT_TRUE(rejected_.empty());
}

Definer IntegerMaxOp(DType type, DType via) {
  return [=](Problem& q) {
    const Tensor a = q.In("a", type, {200}), b = q.In("b", type, {200}),
                 y = q.Out("y", type, {200});
    q.Launch([=](Stream s) {
      return IntegerMax(type, via, a.device(), b.device(), y.device(), 200, s);
    });
    q.Expect(y, [=](const Index& i) { return Max(a(i), b(i)); });
  };
}

TEST_F(PassesTest, DefaultIntegersShowTruncationAndTheWrongSignedness) {
  for (const DType type : {kI64, kU64, kU32, kI16, kU16}) {
    EXPECT_EQ(Verify(IntegerMaxOp(type, type)), absl::OkStatus()) << NameOf(type);
  }
  const std::pair<DType, DType> mistakes[] = {{kI64, kI32}, {kI64, kU64}, {kU64, kU32},
                                              {kU32, kI32}, {kU32, kU16}, {kU16, kI16},
                                              {kI16, kU16}};
  for (const auto& [type, via] : mistakes) {
    EXPECT_THAT(Verify(IntegerMaxOp(type, via)), FailsWith(kWrong, "are wrong"))
        << NameOf(type) << " as " << NameOf(via);
  }
}

TEST_F(PassesTest, IntegersPastWhatADoubleHoldsAreNeverGuessedAt) {
  const auto define = [](uint64_t factor, uint64_t offset, uint64_t error, bool by_bits) {
    return [=](Problem& q) {
      const Tensor x = q.In("x", kI64, {64}, {.range = Range{1, 1000}}), y = q.Out("y", kI64, {64});
      q.Launch([=](Stream s) {
        return ScaleIntegers(x.device<int64_t>(), factor, offset + error, y.device<int64_t>(), 64,
                             s);
      });
      const auto right = [=](const Index& i) {
        return static_cast<uint64_t>(x(i).value) * factor + offset;
      };
      if (!by_bits)
        return q.Expect(y, [=](const Index& i) { return static_cast<double>(right(i)); });
      q.Require("hash", {y}, {64},
                [=](const Index& i) { return y.result<uint64_t>(i) == right(i); });
    };
  };
  constexpr uint64_t kOne = 1;
  EXPECT_EQ(Verify(define(kOne << 42, 1, 0, false)), absl::OkStatus());
  EXPECT_THAT(Verify(define(kOne << 42, 1, 1, false)), FailsWith(kWrong, "64 of 64"));
  EXPECT_THAT(Verify(define(kOne << 50, 1, 1, false)), FailsWith(kInvalid, "past 2^53"));
  EXPECT_EQ(Verify(define(kOne << 50, 1, 0, true)), absl::OkStatus());
  EXPECT_THAT(Verify(define(kOne << 50, 1, 1, true)),
              FailsWith(kWrong, "'hash' fails at 64 of 64"));
  // The type's limit is a common sentinel.
  EXPECT_EQ(Verify(define(0, INT64_MAX, 0, false)), absl::OkStatus());
  EXPECT_THAT(Verify(define(0, INT64_MAX, ~uint64_t{0}, false)), FailsWith(kInvalid, "past 2^53"));
  EXPECT_THAT(Verify([](Problem& q) { q.In("x", kI64, {1}, {.range = Range{0, 0x1p60}}); }),
              FailsWith(kInvalid, "reaches 2^53"));
}

TEST_F(PassesTest, AnotherDeviceReusesAReferenceOnlyWhereItsOwnAgrees) {
  constexpr int kCount = 20'000;
  std::atomic<int> evaluations = 0;
  // The reference is off by one from the element `first` to `last`.
  const auto define = [&](PairFunction function, int first = 0, int last = -1) {
    return [=, &evaluations](Problem& q) {
      const TensorOptions ranged = {.range = Range{-1, 1}};
      const Tensor a = q.In("a", kF32, {kCount}, ranged), b = q.In("b", kF32, {kCount}, ranged);
      const Tensor y = q.Out("y", kF32, {kCount});
      q.Launch([=](Stream s) {
        return ApplyToPairs(function, a.device<float>(), b.device<float>(), kF32, y.device(),
                            kCount, s);
      });
      q.Expect(y, [=, &evaluations](const Index& i) {
        ++evaluations;
        return a(i) + b(i) + (i[0] >= first && i[0] <= last ? 1 : 0);
      });
    };
  };
  SharedWork shared;
  // One device's wrong values, which the sample misses, do not fail the next.
  EXPECT_THAT(Verify(define(PairFunction::kAdd, 777, 777), &shared), FailsWith(kWrong, "y[777]"));
  EXPECT_EQ(Verify(define(PairFunction::kAdd), &shared), absl::OkStatus());
  evaluations = 0;
  EXPECT_EQ(Verify(define(PairFunction::kAdd), &shared), absl::OkStatus());
  EXPECT_LT(evaluations, kCount / 10);
  EXPECT_THAT(Verify(define(PairFunction::kExp), &shared), FailsWith(kWrong, "of 20000 checked"));
  EXPECT_THAT(Verify(define(PairFunction::kAdd, 5000, 5199), &shared),
              FailsWith(kWrong, "200 of 20000"));
}

}  // namespace
}  // namespace kernelgate::testing
