#include "kernelgate/testing/model.h"

#include <numeric>

#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/tests/fixture.h"
#include "kernelgate/testing/timing/benchmarker.h"
#include "kernelgate/testing/timing/layer_costs.h"
#include "kernelgate/testing/verify/verify.h"

namespace kernelgate::testing {
namespace {

using absl::StatusCode;
using ::testing::ElementsAre;

// The sums of the rows of a packed matrix, which must have been written before they are launched.
void DefineSums(Problem& q, const Tensor& x, Defect defect = Defect::kNone) {
  const int64_t rows = x.shape()[0], columns = x.shape()[1];
  const Tensor y = q.Out("y", kF32, {rows});
  q.Launch([=](Stream stream) {
    return RowSum({x.device<float>(), columns, y.device<float>(), 1, rows, columns, defect},
                  stream);
  });
  q.Expect(y, [=](const Index& i) { return Sum(columns, [&](int64_t j) { return x(i[0], j); }); });
}

KERNELGATE_OP(sums) {
  op.Size("rows").Size("columns").Variants({"right", "wrong"});
  op.Define([](const Params& p, Problem& q) {
    DefineSums(q, q.In("x", kF32, {p["rows"], p["columns"]}),
               p.variant() == "wrong" ? Defect::kDropsOneTerm : Defect::kNone);
  });
}

class ModelTest : public DeviceTest {
 protected:
  using Build = std::function<void(Problem&, Model&)>;

  Case ModelOf(const Build& build, Dispatch dispatch = Dispatch::kSingle) {
    return CaseOf([=](Problem& q) {
      Model model(q, dispatch);
      build(q, model);
    });
  }

  // 64 x 3 to 64, to 32, to 8.
  static Build ThreeLayers(Defect in_middle) {
    return [=](Problem& q, Model& model) {
      const Tensor x = q.In("x", kF32, {64, 3});
      const Tensor a =
          model.View(model.Add("first", [&](Problem& l) { DefineSums(l, x); })["y"], {32, 2});
      const Tensor b = model.Add("middle", [&](Problem& l) { DefineSums(l, a, in_middle); })["y"];
      model.Add("last", "sums", "rows=8 columns=4", {{"x", b}});
    };
  }

  absl::Status Verify(const Case& test_case) {
    KG_ASSIGN_OR_RETURN(Definition definition, Define(test_case));
    KG_ASSIGN_OR_RETURN(Instance instance,
                        Instance::Create(*session_, "op", std::move(definition)));
    return VerifyEveryPass(instance).status();
  }
};

TEST_F(ModelTest, AWrongLayerFailsByName) {
  for (const Dispatch dispatch : {Dispatch::kSingle, Dispatch::kGraph}) {
    EXPECT_EQ(Verify(ModelOf(ThreeLayers(Defect::kNone), dispatch)), absl::OkStatus());
    for (const Defect defect : {Defect::kWritesNothing, Defect::kWritesZeros, Defect::kDropsOneTerm,
                                Defect::kSkipsLastRow, Defect::kWritesPastEnd}) {
      EXPECT_THAT(Verify(ModelOf(ThreeLayers(defect), dispatch)),
                  FailsWith(StatusCode::kDataLoss, "layer middle: "));
    }
    EXPECT_THAT(Verify(ModelOf(ThreeLayers(Defect::kChangesInput), dispatch)),
                FailsWith(StatusCode::kDataLoss, "first.y"));
  }
  EXPECT_THAT(Verify(ModelOf([](Problem&, Model& model) {
                model.Add("only", "sums", "rows=8 columns=4 variant=wrong", {});
              })),
              FailsWith(StatusCode::kDataLoss, "layer only: 1 of 8"));
}

TEST_F(ModelTest, AWholeTensorReferenceReadsWhatTheDeviceWrote) {
  const auto with_factor = [](float factor) {
    return [=](Problem& q, Model& model) {
      const Tensor x = q.In("x", kF32, {40, 3});
      const Tensor all = model.Add("first", [&](Problem& l) { DefineSums(l, x); })["y"];
      const Tensor tail = model.View(all, {32}, {}, 8);
      model.Add("copy", [&](Problem& l) {
        const Tensor y = l.Out("y", kF32, {32});
        l.Launch([=](Stream s) {
          runtime::CopyOnDevice(y.device(), tail.device(), 128, s).IgnoreError();
        });
        l.ExpectHost({y}, {}, [=] {
          for (int i = 0; i < 32; ++i) y.host<float>()[i] = factor * tail.host<float>()[i];
        });
      });
    };
  };
  EXPECT_EQ(Verify(ModelOf(with_factor(1), Dispatch::kGraph)), absl::OkStatus());
  EXPECT_THAT(Verify(ModelOf(with_factor(1.001f))), FailsWith(StatusCode::kDataLoss, "layer copy"));
}

TEST_F(ModelTest, AGraphIsCapturedOnceAndMayNotWait) {
  int calls = 0;
  const auto waiting = [&](bool waits) {
    return [&calls, waits](Problem& q, Model& model) {
      const Tensor x = q.In("x", kF32, {32});
      model.Add("copy", [&](Problem& l) {
        const Tensor y = l.Out("y", kF32, {32});
        l.Launch([=, &calls](Stream s) {
          ++calls;
          runtime::CopyOnDevice(y.device(), x.device(), 128, s).IgnoreError();
          if (waits) runtime::Synchronize(s).IgnoreError();
        });
        l.Expect(y, [=](const Index& i) { return x(i); });
      });
    };
  };
  EXPECT_EQ(Verify(ModelOf(waiting(false), Dispatch::kGraph)), absl::OkStatus());
  EXPECT_EQ(calls, 1);
  EXPECT_EQ(Verify(ModelOf(waiting(true))), absl::OkStatus());
  EXPECT_THAT(Verify(ModelOf(waiting(true), Dispatch::kGraph)),
              FailsWith(StatusCode::kInternal, "the launch failed"));
}

TEST_F(ModelTest, LayersShareOneWorkspaceUnlessTheySetItUp) {
  const auto definition = Define(ModelOf([](Problem& q, Model& model) {
    const Tensor x = q.In("x", kF32, {1, 1});
    for (const int64_t bytes : {100, 7000, 300, 50}) {
      model.Add(std::to_string(bytes), [&](Problem& l) {
        l.Workspace(bytes);
        if (bytes == 300) l.Setup([](Stream) {});
        DefineSums(l, x);
      });
    }
  }));
  ASSERT_TRUE(definition.ok()) << definition.status();
  EXPECT_EQ(definition->Footprint(), 7000 + 300 + 5 * sizeof(float));
}

TEST_F(ModelTest, TwoWorkspacesOfOneLayerDoNotOverlap) {
  const auto definition = Define(ModelOf([](Problem& q, Model& model) {
    model.Add("both", [&](Problem& l) {
      l.Workspace(100);
      l.Workspace(7000);
      DefineSums(l, q.In("x", kF32, {1, 1}));
    });
  }));
  ASSERT_TRUE(definition.ok()) << definition.status();
  EXPECT_EQ(definition->Footprint(), 100 + 7000 + 2 * sizeof(float));
}

TEST_F(ModelTest, MistakesNameTheirLayer) {
  const auto mistake = [&](const std::function<void(Model&, const Tensor&)>& add) {
    return Verify(ModelOf([&](Problem& q, Model& model) {
      add(model, model.Add("a", [&](Problem& l) { DefineSums(l, q.In("x", kF32, {32, 2})); })["y"]);
    }));
  };
  const auto with_op = [&](const char* op, const char* words, const char* input) {
    return mistake([&](Model& model, const Tensor& y) { model.Add("b", op, words, {{input, y}}); });
  };
  constexpr StatusCode kInvalid = StatusCode::kInvalidArgument;
  EXPECT_THAT(with_op("nope", "", "x"), FailsWith(kInvalid, "layer b: unknown op 'nope'"));
  EXPECT_THAT(with_op("sums", "rows=8,4 columns=4", "x"), FailsWith(kInvalid, "makes 2 cases"));
  EXPECT_THAT(with_op("sums", "rows=8 columns=4", "y"), FailsWith(kInvalid, "no input named y"));
  EXPECT_THAT(with_op("sums", "rows=8 columns=5", "x"),
              FailsWith(kInvalid, "takes x (f32 [8, 5], strides [5, 1]), but is given a.y"));
  EXPECT_THAT(mistake([](Model& m, const Tensor&) { m.Add("a", "sums", "rows=1 columns=1", {}); }),
              FailsWith(kInvalid, "a name of its own"));
  EXPECT_THAT(
      mistake([](Model& m, const Tensor&) { m.Add("b", "sums", "rows=1 columns=1", {})["z"]; }),
      FailsWith(kInvalid, "layer b has no tensor named z"));
  EXPECT_THAT(mistake([](Model& m, const Tensor& y) { m.View(y, {32}, {}, 1); }),
              FailsWith(kInvalid, "leaves a.y"));
  EXPECT_THAT(mistake([](Model& m, const Tensor&) { m.Add("b", [](Problem&) {}); }),
              FailsWith(kInvalid, "layer b: the definition never calls Launch"));
  EXPECT_THAT(mistake([](Model& m, const Tensor&) {
                m.Add("b", [](Problem& l) { l.Unsupported("no"); })["y"];
              }),
              FailsWith(StatusCode::kUnimplemented, "layer b: no"));
  EXPECT_THAT(mistake([](Model& m, const Tensor& y) {
                m.Add("b", [&](Problem& l) {
                  l.Expect(l.Out("y", kF32, {1}), [=](const Index&) { return y(0); });
                  l.Launch([](Stream) { return LaunchStatus::InvalidArgument("too odd"); });
                });
              }),
              FailsWith(kInvalid, "layer b: too odd"));
}

TEST_F(ModelTest, EachLayerHasItsOwnCost) {
  auto benchmarker = Benchmarker::Create(*session_, Checks::kTimedCalls);
  ASSERT_TRUE(benchmarker.ok()) << benchmarker.status();
  for (const Dispatch dispatch : {Dispatch::kSingle, Dispatch::kGraph}) {
    const CaseResult result = benchmarker->Measure(ModelOf(ThreeLayers(Defect::kNone), dispatch));
    ASSERT_EQ(result.status(), CaseResult::OK) << result.message();
    std::vector<std::string> names;
    std::vector<uint64_t> written;
    for (const LayerCosts::Layer& layer : result.layers().layer()) {
      names.push_back(layer.name());
      written.push_back(layer.counts().global_bytes_written());
      EXPECT_EQ(layer.time_ns() > 0, !session_->device().emulated);
    }
    EXPECT_THAT(names, ElementsAre("first", "middle", "last"));
    if (!session_->device().emulated) continue;
    EXPECT_THAT(written, ElementsAre(256, 128, 32));
    EXPECT_EQ(result.counts().global_bytes_written(), 256 + 128 + 32);
  }
}

// An iteration takes as many nanoseconds as the layer that ran in it says.
class LayerClock : public Stopwatch {
 public:
  absl::StatusOr<std::vector<double>> Time(const Iteration& iteration, int count) override {
    std::vector<double> times;
    for (int i = 0; i < count; ++i) {
      KG_RETURN_IF_ERROR(iteration.before(i));
      elapsed = 0;
      KG_RETURN_IF_ERROR(iteration.timed());
      times.push_back(elapsed + (iteration.cold ? 0.5 : 0));
    }
    return times;
  }
  absl::StatusOr<double> Exercise() override { return 0; }
  std::optional<runtime::Telemetry> ReadTelemetry() override { return {}; }
  double NowSeconds() override { return 0; }

  double elapsed = 0;
};

TEST_F(ModelTest, MoreLayersThanIterationsAreTimedInOrderFromOneColdStart) {
  LayerClock clock;
  std::vector<double> wanted(2 * kMaxIterations + 3);
  std::iota(wanted.begin(), wanted.end(), 1);
  auto definition = Define(ModelOf([&](Problem&, Model& model) {
    for (const double time : wanted) {
      model.Add(std::to_string(time), [&](Problem& l) {
        l.Expect(l.Out("y", kF32, {1}), [](const Index&) { return 0; });
        l.Launch([&clock, time](Stream) { clock.elapsed += time; });
      });
    }
  }));
  auto instance = Instance::Create(*session_, "op", std::move(definition).value());
  const LayerCosts costs = TimeLayers(instance.value(), clock, Cache::kCold).value();
  std::vector<double> times;
  for (const LayerCosts::Layer& layer : costs.layer()) times.push_back(layer.time_ns());
  wanted[0] += 0.5;
  EXPECT_EQ(times, wanted);
}

}  // namespace
}  // namespace kernelgate::testing
