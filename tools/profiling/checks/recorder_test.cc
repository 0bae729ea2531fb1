// Records an op before and after an edit, and sees what the review makes of the two.

#include "kernelgate/tools/profiling/checks/recorder.h"

#include <functional>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "kernelgate/perf_gates/checks/review.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/model.h"

namespace kernelgate::profiler {

void AxpbInstrumented(float a, const float* x, float b, float* y, int n, Stream stream);
void AxpbUninstrumented(float a, const float* x, float b, float* y, int n, Stream stream);

namespace {

// y = 3 * x + 0.5, with an edit that each word of `edit` names.
void DefineAxpb(const std::string& edit, int64_t size, Problem& q) {
  const auto has = [edit](const char* word) { return absl::StrContains(edit, word); };
  if (has("unsupported") && size == 255) return q.Unsupported("odd");
  const int64_t n = has("shrink") && size > 10000 ? size / 2 : size;
  const int count = static_cast<int>(n);
  if (has("workspace")) q.Workspace(64);
  if (has("unused")) q.In("unused", kF32, {n});
  const double limit = has("narrow") ? 1 : has("widen") ? 8 : 2;
  const Tensor x = q.In(has("rename") ? "in" : "x", kF32, {n}, {.range = Range{-limit, limit}});
  const Tensor y = q.Out(has("rename") ? "out" : "y", kF32, {n});
  const Tensor between = q.Workspace(4 * n);
  if (has("empty_setup")) q.Setup([](Stream) {});
  if (has("full_setup")) {
    q.Setup([=](Stream s) {
      AxpbInstrumented(3, x.device<float>(), 0.5, between.device<float>(), count, s);
    });
  }
  q.Launch([=](Stream s) {
    const float* from = x.device<float>();
    float *middle = between.device<float>(), *to = y.device<float>();
    if (has("idle_tail")) AxpbInstrumented(3, from, 0.5, to, 0, s);
    if (has("on_host")) {
      for (int i = 0; i < count; ++i) middle[i] = 3 * from[i] + 0.5F;
    }
    if (has("by_value") && count == 1) return AxpbInstrumented(0, to, 3 * *from + 0.5F, to, 1, s);
    if (has("host_fixes")) {
      AxpbInstrumented(1, from, 0, middle, count, s);
      for (int i = 0; i < count; ++i) middle[i] *= 3;
      return AxpbInstrumented(1, middle, 0.5, to, count, s);
    }
    if (has("copy_first")) runtime::CopyOnDevice(middle, from, 4 * n, s).IgnoreError();
    if (has("hidden_helper")) AxpbUninstrumented(1, from, 0, middle, count, s);
    if (has("on_host") || has("full_setup")) return AxpbInstrumented(1, middle, 0, to, count, s);
    const bool counted = !has("uninstrumented") && !(has("odd_unseen") && n == 255);
    (counted ? AxpbInstrumented : AxpbUninstrumented)(3, has("copy_first") ? middle : from, 0.5, to,
                                                      count, s);
  });
  if (has("host_reference")) {
    q.ExpectHost({y}, {.absolute = has("looser") ? 0.21 : 0.2}, [=] {
      for (int64_t i = 0; i < n; ++i) y.host<float>()[i] = 3 * x.host<float>()[i] + 0.5F;
    });
  } else if (has("slices") && n < 10000) {
    q.ExpectSlices(y, {0},
                   [=](const Slice&) { return [=](const Index& i) { return 3 * x(i) + 0.5; }; });
  } else {
    const bool sum = has("sum"), factor = has("factor"), tail = has("tail_free");
    const double b = has("other_value") ? 0.5001 : 0.5,
                 slack = has("large_slack") && n > 10000 ? 1e-4 : 0;
    q.Expect(y, [=](const Index& i) -> Bounded {
      if (sum) return x(i) + x(i) + x(i) + b;
      if (factor) return 3 * (x(i) + b / 3);
      return 3 * x(i) + Bounded(b, tail && i[0] >= n / 64 * 64 ? 1e9 : slack);
    });
  }
  if (!has("no_exact")) q.Exact();
  if (has("nondeterministic")) q.Nondeterministic();
  if (has("new_pass")) q.Stress("tiny", x, [](const Index&, double r) { return r * 1e-30; });
  if (!has("no_stress")) {
    q.Stress(has("rename") ? "large" : "huge", x,
             [tame = has("tame")](const Index&, double r) { return tame ? r : r * 1e30; });
  }
  if (has("generated"))
    q.Generate(q.In("ready", kF32, {n}), [=](const Index& i, double) { return 3 * x(i).value; });
  q.Flops(has("fewer_flops") ? 0 : 2.0 * static_cast<double>(n));
}

struct Version {
  std::string edit = "";
  // The largest would take 8 GB, were it ever filled.
  std::function<void(Op&)> cases = [](Op& op) {
    op.Size("n").Test("n=0,1,255,256").GpuTest("n=1073741824").Perf("n=1048576").Counted("n=512");
  };
};

OpChecks Record(const std::function<void(Op&)>& describe, const OpChecks& like = {}) {
  testing::OpSpec spec = {"axpb", ""};
  Op op(spec);
  describe(op);
  return *RecordChecks(spec, *testing::ChooseDevices("emu-wave32"), testing::Tier::kPresubmit,
                       like);
}

OpChecks Record(const Version& version, const OpChecks& like = {}) {
  return Record(
      [&](Op& op) {
        version.cases(op);
        op.Define([&](const Params& p, Problem& q) {
          DefineAxpb(version.edit, std::get<int64_t>(p.entries()[0].value), q);
        });
      },
      like);
}

template <class Description>
std::string Review(const Description& before, const Description& after) {
  const OpChecks base = Record(before);
  std::string text;
  for (const PolicyChange& change : perf_gates::ListWeakenedChecks(base, Record(after, base)))
    absl::StrAppend(&text, change.case_id(), ": ", change.description(), "\n");
  return text;
}

std::string ReviewEdit(const std::string& after, const std::string& before = "") {
  return Review(Version{before}, Version{after});
}

::testing::AssertionResult Says(const std::string& text, const std::string& part) {
  return ::testing::AssertionResult(absl::StrContains(text, part)) << "the review says: " << text;
}

TEST(RecordedChecks, RefactorsAndStrongerChecksNeedNothing) {
  for (const char* edit :
       {"", "sum", "factor", "slices", "rename", "workspace", "unused", "widen", "new_pass",
        "idle_tail", "copy_first", "rename widen factor workspace"}) {
    EXPECT_EQ(ReviewEdit(edit), "") << edit;
  }
  for (const char* before :
       {"host_reference no_stress", "no_exact", "no_stress", "nondeterministic", "narrow",
        "uninstrumented", "full_setup", "on_host", "large_slack"}) {
    EXPECT_EQ(ReviewEdit("", before), "") << before;
  }
}

TEST(RecordedChecks, EachWeakeningIsNamed) {
  const std::pair<const char*, const char*> edits[] = {
      {"host_reference", "the error bound is looser"},
      {"large_slack", "axpb/n1073741824: the error bound is looser"},
      {"tail_free", "the error bound is looser"},
      {"other_value", "the reference gives other values"},
      {"no_exact", "the exact pass is gone; likewise 6 more cases"},
      {"no_stress", "the stress pass 'huge' is gone"},
      {"tame", "in the stress pass 'huge', an input has other values"},
      {"nondeterministic", "it is now Nondeterministic"},
      {"narrow", "an input's range is narrower (x: [-2, 2] -> [-1, 1])"},
      {"unsupported", "axpb/n255: it is now Unsupported (odd)"},
      {"shrink", "it is another problem"},
      {"fewer_flops", "it declares fewer flops"},
      {"generated", "a new input is computed on the host"},
      {"uninstrumented", "a kernel is not instrumented"},
      {"hidden_helper", "a kernel is not instrumented"},
      {"odd_unseen", "axpb/n255: a kernel is not instrumented"},
      {"on_host", "the host writes to an output or a workspace"},
      {"host_fixes", "the host writes to an output or a workspace"},
      {"by_value", "no kernel of the call uses x"},
      {"full_setup", "it now has a Setup"}};
  for (const auto& [edit, listed] : edits) EXPECT_TRUE(Says(ReviewEdit(edit), listed)) << edit;
  EXPECT_TRUE(Says(ReviewEdit("full_setup", "empty_setup"), "does more (launches 0 -> 1)"));
  EXPECT_TRUE(Says(ReviewEdit("host_reference looser", "host_reference"),
                   "axpb/n0: the tolerance is looser"));
}

TEST(RecordedChecks, FlopsThatWidenTheBoundsOnNvidiaAreNamed) {
  const auto declaring = [](double flops) -> std::function<void(Op&)> {
    return [=](Op& op) {
      op.Size("k").GpuTest("k=64").Define([=](const Params&, Problem& q) {
        const Tensor a = q.In("a", kF16, {8, 64}), b = q.In("b", kF16, {64, 8});
        q.Launch([](Stream) {});
        q.Expect(q.Out("c", kF32, {8, 8}), [=](const Index& i) {
          return Sum(64, [&](int64_t k) { return a(i[0], k) * b(k, i[1]); });
        });
        q.Flops(flops);
      });
    };
  };
  EXPECT_TRUE(Says(Review(declaring(0), declaring(8192)), "now allow for NVIDIA's tensor cores"));
  EXPECT_EQ(Review(declaring(8192), declaring(9000)), "");
}

TEST(RecordedChecks, CasesMayBeAddedAndRespeltButNotTakenAway) {
  const Version base = {
      "", [](Op& op) { op.Size("n").Test("n=1,255").GpuTest("n=9000").Perf("n=4096"); }};
  const auto review = [&](const std::function<void(Op&)>& cases) {
    return Review(base, Version{"", cases});
  };
  EXPECT_EQ(review([](Op& op) { op.Size("n").Test("n=1,2,255,9000").Perf("n=64,4096"); }), "");
  EXPECT_EQ(review([](Op& op) {
              op.Size("size").Size("tile", "", 4).Variants({"old", "new"});
              op.Test("size=1,255").GpuTest("size=9000").Perf("size=4096");
            }),
            "");
  EXPECT_EQ(review([](Op& op) { op.Size("n").Test("n=1,256").GpuTest("n=9000").Perf("n=4096"); }),
            "axpb/n255: it is no longer tested\n");
  EXPECT_EQ(review([](Op& op) { op.Size("n").Test("n=1,255").Perf("n=4096"); }),
            "axpb/n9000: it is no longer tested\n");
  EXPECT_EQ(review([](Op& op) { op.Size("n").Test("n=1").GpuTest("n=255,9000").Perf("n=4096"); }),
            "axpb/n255: it is no longer tested on the emulator\n");
  EXPECT_EQ(review([](Op& op) {
              op.Size("n").Test("n=1,255").GpuTest("n=9000").Perf("n=4096", Cache::kHot);
            }),
            "axpb/n4096: it is no longer timed\n");
}

TEST(RecordedChecks, AnOutputMustStayCheckedAndTensorsMayBeReordered) {
  const auto difference = [](bool swapped, bool both) -> std::function<void(Op&)> {
    return [=](Op& op) {
      op.Size("n").Test("n=8").Define([=](const Params&, Problem& q) {
        const Tensor first = q.In(swapped ? "b" : "a", kF32, {8});
        const Tensor second = q.In(swapped ? "a" : "b", kF32, {8});
        const Tensor a = swapped ? second : first, b = swapped ? first : second;
        q.Launch([](Stream) {});
        q.Expect(q.Out("y", kF32, {8}), [=](const Index& i) { return a(i) - b(i); });
        if (both) q.Expect(q.Out("z", kF32, {8}), [=](const Index& i) { return a(i); });
      });
    };
  };
  EXPECT_EQ(Review(difference(false, false), difference(true, true)), "");
  EXPECT_TRUE(Says(Review(difference(false, true), difference(false, false)),
                   "an output is no longer checked (z "));
}

// Sorts x, with an edit that each word of `edit` names.
std::function<void(Op&)> SortOp(const std::string& edit) {
  const auto has = [edit](const char* word) { return absl::StrContains(edit, word); };
  const auto define = [has](const Params&, Problem& q) {
    const Tensor x =
        q.In("x", kF32, {64}, {.range = has("range") ? std::optional(Range{-1, 1}) : std::nullopt});
    const Tensor y = q.Out("y", kF32, {64});
    q.Launch([](Stream) {});
    if (!has("no_special")) q.SpecialValues();
    if (has("elements")) return q.Expect(y, [=](const Index& i) { return x(i); });
    q.ExpectList({y}, {.any_order = has("any_order")}, [=](const Index&, ExpectedList& list) {
      for (int j = 0; j < (has("shorter") ? 60 : 64); ++j) {
        list.Add({Bounded(x(j).value, has("slack") ? 0.01 : 0)}, has("ties") ? 0 : x(j));
      }
    });
    if (has("no_rule")) return;
    q.Require(has("rename") ? "rising" : "sorted", {y}, {has("fewer") ? 32 : 63},
              [=](const Index& i) {
                return has("vacuous") || y.result(i[0]).value <= y.result(i[0] + 1).value;
              });
  };
  return [define](Op& op) { op.Size("n").Test("n=64").Define(define); };
}

TEST(RecordedChecks, ListsConditionsAndPassesOfHardValuesAreComparedToo) {
  for (const char* before :
       {"", "rename", "any_order", "slack", "no_rule", "range", "no_special"}) {
    EXPECT_EQ(Review(SortOp(before), SortOp("")), "") << before;
  }
  const std::pair<const char*, const char*> edits[] = {
      {"any_order", "in the check of 'y', any order is now accepted"},
      {"slack", "in the check of 'y', the error bound is looser"},
      {"ties", "in the check of 'y', the reference gives other values"},
      {"shorter", "the reference gives other values (y: 64 -> 60)"},
      {"no_rule", "the check of 'sorted' is gone"},
      {"fewer", "fewer indices are checked (63 -> 32)"},
      {"vacuous", "in the check of 'sorted', the reference gives other values"},
      {"range", "an input no longer gets large values (x)"},
      {"no_special", "the stress pass 'special (NaN)' is gone"}};
  for (const auto& [edit, listed] : edits)
    EXPECT_TRUE(Says(Review(SortOp(""), SortOp(edit)), listed)) << edit;
  EXPECT_TRUE(Says(Review(SortOp("elements"), SortOp("")),
                   "no longer has a reference for each element (y)"));
}

TEST(RecordedChecks, AModelsLaterLayersAreComparedToo) {
  const auto model = [](double slack) -> std::function<void(Op&)> {
    return [=](Op& op) {
      op.Size("n").Test("n=100").Define([=](const Params&, Problem& q) {
        Model model(q, Dispatch::kGraph);
        Tensor x = q.In("x", kF32, {100});
        int layers = 0;
        for (const double own_slack : {0.0, 0.0, slack}) {
          x = model.Add(absl::StrCat("layer", layers++), [&](Problem& layer) {
            const Tensor y = layer.Out("y", kF32, {100});
            layer.Launch([=](Stream s) {
              AxpbInstrumented(3, x.device<float>(), 0.5, y.device<float>(), 100, s);
            });
            layer.Expect(y, [=](const Index& i) { return 3 * x(i) + Bounded(0.5, own_slack); });
          })["y"];
        }
      });
    };
  };
  EXPECT_EQ(Review(model(0), model(0)), "");
  EXPECT_TRUE(Says(Review(model(0), model(1e-3)), "the error bound is looser"));
}

}  // namespace
}  // namespace kernelgate::profiler
