// Defines what GatherKernel does with its inputs.
//
// A reducer loads an input, adds it to its state, and at the end stores the state. `at` counts
// vectors of channels, `row` is the index of the input pixel or window, and `position` is that of
// the thread's output.
#ifndef KERNELGATE_KERNELS_WINDOW_REDUCERS_H_
#define KERNELGATE_KERNELS_WINDOW_REDUCERS_H_

#include <cmath>
#include <cstdint>

#include "kernelgate/kernels/window/channels.h"

namespace kernelgate::kernels::window {

template <int kWidth>
struct Values {
  float values[kWidth];

  static KERNELGATE_DEVICE Values All(float value) {
    Values all;
#pragma unroll
    for (float& each : all.values) each = value;
    return all;
  }
};

// Holds a reducer's tensors, and converts their elements.
template <class Channels>
struct Operands {
  static constexpr int kWidth = Channels::kWidth;
  using Raw = typename Channels::Raw;

  Channels channels;
  const void* from;
  void* to;

  KERNELGATE_DEVICE Raw Load(int64_t at) const { return channels.Load(from, at); }
  KERNELGATE_DEVICE Values<kWidth> Widen(const Raw& raw) const {
    Values<kWidth> wide;
    channels.Widen(raw, wide.values);
    return wide;
  }
  KERNELGATE_DEVICE void Store(const Values<kWidth>& wide, int64_t at) const {
    channels.Store(channels.Round(wide.values), to, at);
  }
};

// Serves mean pooling, its gradient, and col2im.
template <class Channels>
struct SumReducer {
  static constexpr int kWidth = Channels::kWidth;
  static constexpr int kLoadsAhead = 4;
  using Loaded = typename Channels::Raw;
  using State = Values<kWidth>;

  Operands<Channels> operands;
  Average average;

  KERNELGATE_DEVICE State Start(uint32_t /*first_row*/) const { return State::All(0); }
  KERNELGATE_DEVICE Loaded Load(int64_t at) const { return operands.Load(at); }
  KERNELGATE_DEVICE void Add(State& sums, const Loaded& loaded, uint32_t /*row*/,
                             uint32_t /*position*/) const {
    const State terms = operands.Widen(loaded);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) sums.values[i] += terms.values[i];
  }
  KERNELGATE_DEVICE void Store(State& sums, int64_t at) const {
    average.Apply(operands.channels, sums.values);
    operands.Store(sums, at);
  }
};

// Returns NaN if either operand is NaN.
KERNELGATE_DEVICE float Greater(float a, float b) {
#if KERNELGATE_SM >= 80
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a >= b || a != a ? a : b;
#endif
}

template <class Channels>
struct MaxReducer {
  static constexpr int kWidth = Channels::kWidth;
  static constexpr int kLoadsAhead = 4;
  using Loaded = typename Channels::Raw;
  using State = Values<kWidth>;

  Operands<Channels> operands;

  KERNELGATE_DEVICE State Start(uint32_t /*first_row*/) const { return State::All(-INFINITY); }
  KERNELGATE_DEVICE Loaded Load(int64_t at) const { return operands.Load(at); }
  KERNELGATE_DEVICE void Add(State& best, const Loaded& loaded, uint32_t /*row*/,
                             uint32_t /*position*/) const {
    const State next = operands.Widen(loaded);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) best.values[i] = Greater(best.values[i], next.values[i]);
  }
  KERNELGATE_DEVICE void Store(State& best, int64_t at) const { operands.Store(best, at); }
};

template <class Channels>
struct ArgmaxReducer {
  static constexpr int kWidth = Channels::kWidth;
  static constexpr int kLoadsAhead = 4;
  using Loaded = typename Channels::Raw;
  struct State {
    Values<kWidth> best;
    Indices<kWidth> rows;
  };

  Operands<Channels> operands;
  int32_t* indices;

  // The first pixel wins if all are -inf.
  KERNELGATE_DEVICE State Start(uint32_t first_row) const {
    State state = {Values<kWidth>::All(-INFINITY), {}};
#pragma unroll
    for (int i = 0; i < kWidth; ++i) state.rows[i] = first_row;
    return state;
  }
  KERNELGATE_DEVICE Loaded Load(int64_t at) const { return operands.Load(at); }
  KERNELGATE_DEVICE void Add(State& state, const Loaded& loaded, uint32_t row,
                             uint32_t /*position*/) const {
    const Values<kWidth> next = operands.Widen(loaded);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      float& best = state.best.values[i];
      const bool wins =
          !(next.values[i] <= best) && (operands.channels.IsInteger() || best == best);
      best = wins ? next.values[i] : best;
      state.rows[i] = wins ? row : state.rows[i];
    }
  }
  KERNELGATE_DEVICE void Store(State& state, int64_t at) const {
    operands.Store(state.best, at);
    state.rows.Store(indices, at);
  }
};

// Computes the gradient of max pooling, which sums over the windows whose argmax is this pixel.
template <class Channels>
struct MaxGradientReducer {
  static constexpr int kWidth = Channels::kWidth;
  // Indices take a register for each channel.
  static constexpr int kLoadsAhead = kWidth <= 4 ? 4 : 16 / kWidth;
  struct Loaded {
    typename Channels::Raw gradients;
    Indices<kWidth> argmax;
  };
  using State = Values<kWidth>;

  Operands<Channels> operands;
  const int32_t* indices;

  KERNELGATE_DEVICE State Start(uint32_t /*first_row*/) const { return State::All(0); }
  KERNELGATE_DEVICE Loaded Load(int64_t at) const {
    return {operands.Load(at), Indices<kWidth>::Load(indices, at)};
  }
  KERNELGATE_DEVICE void Add(State& sums, const Loaded& loaded, uint32_t /*row*/,
                             uint32_t position) const {
    const State terms = operands.Widen(loaded.gradients);
#pragma unroll
    for (int i = 0; i < kWidth; ++i) {
      if (loaded.argmax[i] == position) sums.values[i] += terms.values[i];
    }
  }
  KERNELGATE_DEVICE void Store(State& sums, int64_t at) const { operands.Store(sums, at); }
};

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_REDUCERS_H_
