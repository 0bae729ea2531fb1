// In GatherKernel, each thread computes one vector of the output from all the inputs that
// contribute to it.
//
// The input is seen as rows of channels. Whether a thread goes from a window to its pixels or from
// a pixel to its windows, those rows are evenly spaced along each axis, so one loop serves both.
#ifndef KERNELGATE_KERNELS_WINDOW_GATHER_H_
#define KERNELGATE_KERNELS_WINDOW_GATHER_H_

#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/optimization_barrier.h"

namespace kernelgate::kernels::window {

// Says what the rows of the input are.
enum class Source { kPixels, kWindows, kTaps };

struct GatherPlan {
  struct Along {
    Axis axis;
    // This is the output's extent.
    Divisor positions;
    // These count input rows: from one pixel or window to the next, from tap to tap, and between a
    // thread's successive inputs. A negative step wraps around.
    uint32_t pitch = 0;
    uint32_t tap_pitch = 0;
    uint32_t step = 0;
  };

  Along along[kWindowAxes];
  bool from_pixels = false;
  bool flat = false;
  Divisor vectors;
  Divisor groups;
  uint32_t group_pitch = 0;
  // These count the vectors in one image.
  int64_t input_vectors = 0;
  int64_t output_vectors = 0;
};

inline GatherPlan PlanGather(const WindowGeometry& geometry, Source source, int64_t groups,
                             int width) {
  GatherPlan plan;
  plan.from_pixels = source == Source::kPixels;
  plan.flat = geometry.IsFlat();
  const int64_t vectors = geometry.channels / width;
  plan.vectors = Divisor(vectors);
  plan.groups = Divisor(groups);
  plan.group_pitch = source == Source::kTaps ? static_cast<uint32_t>(geometry.Taps()) : 1;
  plan.output_vectors = groups * vectors;
  auto pitch = static_cast<uint32_t>(groups) * plan.group_pitch;
  uint32_t tap_pitch = source == Source::kTaps ? 1 : 0;
  for (int i = kWindowAxes - 1; i >= 0; --i) {
    const Axis axis(geometry.axes[i]);
    const int positions = plan.from_pixels ? axis.windows : axis.pixels;
    const uint32_t step =
        plan.from_pixels ? axis.dilation.value() * pitch
                         : axis.tap_step.value() * tap_pitch - axis.window_step.value() * pitch;
    plan.along[i] = {axis, Divisor(positions), pitch, tap_pitch, step};
    plan.output_vectors *= positions;
    pitch *= plan.from_pixels ? axis.pixels : axis.windows;
    tap_pitch *= axis.taps;
  }
  plan.input_vectors = pitch * vectors;
  return plan;
}

// Iterates over the input rows of one thread, with the last axis fastest.
class InputIterator {
 public:
  KERNELGATE_DEVICE InputIterator(const GatherPlan& plan, const uint32_t (&position)[kWindowAxes],
                                  uint32_t group)
      : row_(group * plan.group_pitch) {
#pragma unroll
    for (int i = 0; i < kWindowAxes; ++i) {
      const GatherPlan::Along& along = plan.along[i];
      if (i == 0 && plan.flat) {
        counts_[i] = 1;
      } else if (plan.from_pixels) {
        const PixelRange covered = along.axis.PixelsOf(position[i]);
        row_ += covered.first_pixel * along.pitch;
        counts_[i] = covered.count;
      } else {
        const WindowRange covering = along.axis.WindowsOver(position[i]);
        row_ += covering.first_window * along.pitch + covering.first_tap * along.tap_pitch;
        counts_[i] = covering.count;
      }
    }
    step_ = plan.along[2].step;
    const uint32_t width_span = (counts_[2] - 1) * step_;
    to_next_h_ = OptimizationBarrier(plan.along[1].step - width_span);
    to_next_d_ = OptimizationBarrier(plan.along[0].step - width_span -
                                     (counts_[1] - 1) * plan.along[1].step);
  }

  KERNELGATE_DEVICE int count() const { return counts_[0] * counts_[1] * counts_[2]; }
  KERNELGATE_DEVICE uint32_t row() const { return row_; }

  KERNELGATE_DEVICE void Advance() {
    const bool w_ends = ++w_ == counts_[2];
    h_ += w_ends ? 1 : 0;
    const bool h_ends = h_ == counts_[1];
    row_ += h_ends ? to_next_d_ : w_ends ? to_next_h_ : step_;
    w_ = w_ends ? 0 : w_;
    h_ = h_ends ? 0 : h_;
  }

 private:
  uint32_t row_;
  int counts_[kWindowAxes];
  uint32_t step_;
  uint32_t to_next_h_;
  uint32_t to_next_d_;
  int w_ = 0;
  int h_ = 0;
};

template <class Reducer>
__global__ void __launch_bounds__(kThreads)
    GatherKernel(Batch batch, GatherPlan plan, Reducer reducer) {
  const uint32_t thread = GlobalThreadIndex();
  if (thread >= batch.threads) return;
  uint32_t rest = thread;
  const uint32_t vector = plan.vectors.DivMod(rest);
  const uint32_t group = plan.groups.DivMod(rest);
  uint32_t position[kWindowAxes];
#pragma unroll
  for (int i = kWindowAxes - 1; i >= 0; --i) position[i] = plan.along[i].positions.DivMod(rest);
  const uint32_t flat_position = (position[0] * plan.along[1].positions.value() + position[1]) *
                                     plan.along[2].positions.value() +
                                 position[2];
  const int64_t first =
      OptimizationBarrier((batch.first_image + rest) * plan.input_vectors + vector);

  InputIterator inputs(plan, position, group);
  typename Reducer::State state = reducer.Start(inputs.count() > 0 ? inputs.row() : ~0U);
  for (int left = inputs.count(); left > 0; left -= Reducer::kLoadsAhead) {
    typename Reducer::Loaded loaded[Reducer::kLoadsAhead] = {};
    uint32_t rows[Reducer::kLoadsAhead];
#pragma unroll
    for (int i = 0; i < Reducer::kLoadsAhead; ++i) {
      rows[i] = inputs.row();
      const int64_t at = OptimizationBarrier(first + int64_t{rows[i]} * plan.vectors.value());
      if (i < left) loaded[i] = reducer.Load(at);
      inputs.Advance();
    }
#pragma unroll
    for (int i = 0; i < Reducer::kLoadsAhead; ++i) {
      if (i < left) reducer.Add(state, loaded[i], rows[i], flat_position);
    }
  }
  reducer.Store(state, batch.first_image * plan.output_vectors + thread);
}

template <class Reducer>
LaunchStatus Gather(const WindowGeometry& geometry, Source source, int64_t groups,
                    const Reducer& reducer, Stream stream) {
  if (geometry.channels / Reducer::kWidth > Divisor::kMax) return TooManyThreads();
  const GatherPlan plan = PlanGather(geometry, source, groups, Reducer::kWidth);
  return LaunchBatches(GatherKernel<Reducer>, geometry.images, plan.output_vectors, stream, plan,
                       reducer);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_GATHER_H_
