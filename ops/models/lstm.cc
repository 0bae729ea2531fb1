#include "kernelgate/kernels/layers/lstm.h"

#include <array>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {
namespace {

namespace layers = kernels::layers;
using enum layers::LstmRow;
using layers::kLstmGates;
using layers::kLstmGradientRows;

// Holds the states of one sequence in one pass, as [step][unit][row].
using Sequence = std::vector<std::vector<std::array<Bounded, kLstmStateRows>>>;

struct Lstm {
  int64_t passes, batch, steps, units;
  // One launch takes this many steps.
  int steps_at_once;
  Tensor x, w, bias, dy;

  layers::LstmArgs Args(const Tensor& states, float* gradients = nullptr) const {
    return {x.type(),
            static_cast<int>(passes),
            static_cast<int>(batch),
            static_cast<int>(steps),
            static_cast<int>(units),
            x.device(),
            w.device(),
            bias.device(),
            states.device<float>(),
            gradients};
  }

  Sequence Forward(int64_t sequence) const {
    Sequence states(steps, Sequence::value_type(units));
    for (int64_t t = 0; t < steps; ++t) {
      for (int64_t unit = 0; unit < units; ++unit) {
        auto& state = states[t][unit];
        for (int gate = 0; gate < kLstmGates; ++gate) {
          const int64_t row = gate * units + unit;
          const Bounded sum = Sum(2 * units + 1, [&](int64_t j) {
            if (j == 2 * units) return bias(row);
            return w(row, j) * (j < units ? x(sequence, t, j)
                                : t == 0  ? 0
                                          : states[t - 1][j - units][kHidden]);
          });
          state[gate] = gate == kCandidate ? Tanh(sum) : Sigmoid(sum);
        }
        state[kCell] = state[kInputGate] * state[kCandidate] +
                       (t == 0 ? 0 : state[kForgetGate] * states[t - 1][unit][kCell]);
        state[kHidden] = state[kOutputGate] * Tanh(state[kCell]);
      }
    }
    return states;
  }

  Sequence Backward(const Tensor& states, int64_t pass, int64_t sequence) const {
    Sequence gradients(steps, Sequence::value_type(units));
    for (int64_t t = steps - 1; t >= 0; --t) {
      for (int64_t unit = 0; unit < units; ++unit) {
        const auto at = [&](int64_t step, int64_t row) {
          return states(pass, sequence, step, row, unit);
        };
        const bool last = t == steps - 1;
        const Bounded dh = Sum(last ? 1 : 1 + kLstmGates * units, [&](int64_t j) {
          if (j-- == 0) return dy(sequence, t, unit);
          return gradients[t + 1][j % units][j / units] * w(j, units + unit);
        });
        const Bounded i = at(t, kInputGate), f = at(t, kForgetGate), g = at(t, kCandidate);
        const Bounded o = at(t, kOutputGate), squashed = Tanh(at(t, kCell));
        const Bounded dc = dh * o * (1 - squashed * squashed) +
                           (last ? 0 : gradients[t + 1][unit][kCell] * at(t + 1, kForgetGate));
        gradients[t][unit] = {dc * g * i * (1 - i),
                              t == 0 ? 0 : dc * at(t - 1, kCell) * f * (1 - f),
                              dc * i * (1 - g * g), dh * squashed * o * (1 - o), dc};
      }
    }
    return gradients;
  }
};

Problem::ElementReference ElementsOf(Sequence sequence) {
  return [all = std::move(sequence)](const Index& i) { return all[i[2]][i[4]][i[3]]; };
}

void DefineForward(const Lstm& lstm, Problem& layer) {
  const Tensor states =
      layer.Out("states", kF32, {lstm.passes, lstm.batch, lstm.steps, kLstmStateRows, lstm.units});
  const Tensor y = layer.Out("y", lstm.x.type(), lstm.x.shape());
  layer.Launch([=](Stream stream) {
    const layers::LstmArgs args = lstm.Args(states);
    for (int pass = 0; pass < args.passes; ++pass) {
      for (int t = 0; t < args.steps; t += lstm.steps_at_once) {
        const LaunchStatus status =
            layers::LstmForward(args, pass, t, t + lstm.steps_at_once, stream);
        if (!status.ok()) return status;
      }
    }
    return layers::LstmSum(args, y.device(), stream);
  });
  layer.ExpectSlices(states, {2, 3, 4},
                     [=](const Slice& slice) { return ElementsOf(lstm.Forward(slice[0][1])); });
  layer.ExpectSlices(y, {1, 2}, [=](const Slice& slice) {
    return [=, all = lstm.Forward(slice[0][0])](const Index& i) {
      return Sum(lstm.passes + 1,
                 [&](int64_t j) { return j == 0 ? lstm.x(i) : all[i[1]][i[2]][kHidden]; });
    };
  });
}

void DefineBackward(const Lstm& lstm, const Tensor& states, Problem& layer) {
  const Tensor gradients = layer.Out(
      "gradients", kF32, {lstm.passes, lstm.batch, lstm.steps, kLstmGradientRows, lstm.units});
  layer.Launch([=](Stream stream) {
    const layers::LstmArgs args = lstm.Args(states, gradients.device<float>());
    for (int t = args.steps; t > 0; t -= lstm.steps_at_once) {
      const LaunchStatus status =
          layers::LstmBackward(args, lstm.dy.device(), t - lstm.steps_at_once, t, stream);
      if (!status.ok()) return status;
    }
    return LaunchStatus::Ok();
  });
  layer.ExpectSlices(gradients, {2, 3, 4}, [=](const Slice& slice) {
    return ElementsOf(lstm.Backward(states, slice[0][0], slice[0][1]));
  });
}

void DefineWeightGradient(const Lstm& lstm, const Tensor& states, const Tensor& gradients,
                          Problem& layer) {
  const Tensor dw = layer.Out("w", lstm.w.type(), lstm.w.shape());
  const Tensor dbias = layer.Out("bias", lstm.w.type(), lstm.bias.shape());
  layer.Launch([=](Stream stream) {
    return layers::LstmWeightGradient(lstm.Args(states, gradients.device<float>()), dw.device(),
                                      dbias.device(), stream);
  });
  // The bias has no column.
  const auto reference = [=](const Index& i) {
    return Sum(lstm.passes * lstm.batch * lstm.steps, [&](int64_t j) -> Bounded {
      const int64_t t = j % lstm.steps, sequence = j / lstm.steps % lstm.batch,
                    pass = j / lstm.steps / lstm.batch;
      const Bounded gradient = gradients(pass, sequence, t, i[0] / lstm.units, i[0] % lstm.units);
      if (i.rank() == 1) return gradient;
      if (i[1] < lstm.units) return gradient * lstm.x(sequence, t, i[1]);
      return t == 0 ? 0 : gradient * states(pass, sequence, t - 1, int{kHidden}, i[1] - lstm.units);
    });
  };
  layer.Expect(dw, reference);
  layer.Expect(dbias, reference);
}

void DefineLstm(const Params& p, Problem& q) {
  // The bounds grow with every step, and would soon check nothing.
  if (!Require(p, q, {"rounds", "passes", "batch", "units"}, 256) || !Require(p, q, {"steps"}, 8))
    return;
  Net net(p, q);
  const int64_t units = p["units"];
  const Shape shape = {p["batch"], p["steps"], units};
  const Lstm lstm = {p["passes"],
                     p["batch"],
                     p["steps"],
                     units,
                     p.variant() == "fused" ? static_cast<int>(p["steps"]) : 1,
                     q.In("x", net.type, shape),
                     net.Weights(q, {kLstmGates * units, 2 * units}, 2 * units),
                     net.Offsets(q, "bias", kLstmGates * units),
                     q.In("dy", net.type, shape)};
  for (int round = 0; round < p["rounds"]; ++round) {
    const std::string name = "rounds." + std::to_string(round) + ".";
    const Tensor states = net.model.Add(
        name + "forward", [&](Problem& layer) { DefineForward(lstm, layer); })["states"];
    const Tensor gradients = net.model.Add(name + "backward", [&](Problem& layer) {
      DefineBackward(lstm, states, layer);
    })["gradients"];
    net.model.Add(name + "dweights",
                  [&](Problem& layer) { DefineWeightGradient(lstm, states, gradients, layer); });
  }
}

KERNELGATE_OP(lstm) {
  op.Doc(
      "In each round, y = x + the hidden states of several passes of an LSTM over x, and then the "
      "gradients of its weights. A step is a launch, but in `fused`, where a sequence is.");
  op.Types({kF16, kF32}).Size("rounds").Size("passes", "", 10).Size("batch", "", 1);
  op.Size("steps", "", 3)
      .Size("units", "and features of x", 3)
      .Variants({"graph", "single", "fused"});
  op.Test("rounds=2 dtype=f16").Test("rounds=1 passes=2 batch=3 steps=4 units=7 dtype=f32");
  op.GpuTest("rounds=1 passes=1 batch=2 steps=2 units=70 dtype=f32 variant=fused");
  op.Suite("burn", "rounds=20 dtype=f16");
  op.Counted("rounds=2 dtype=f16");
  op.Define(DefineLstm);
}

}  // namespace
}  // namespace kernelgate::models
