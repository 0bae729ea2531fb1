// The kernel in which each thread makes one vector of the output, from all that contributes to it.
//
// The input is seen as rows of channels. Going from a window to its pixels or from a pixel to its
// windows, the rows to visit are evenly spaced along each axis, so one loop serves both.
#ifndef KERNELGATE_KERNELS_WINDOW_GATHER_H_
#define KERNELGATE_KERNELS_WINDOW_GATHER_H_

#include <cstdint>

#include "kernelgate/kernels/window/axis.h"
#include "kernelgate/kernels/window/batches.h"
#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/kernels/window/kept.h"

namespace kernelgate::kernels::window {

// What the input's rows are.
enum class Source { kPixels, kWindows, kTaps };

struct GatherPlan {
  struct Along {
    Axis axis;
    // The output's extent.
    Divisor positions;
    // Rows from one pixel or window to the next, from tap to tap, and from visit to visit. The last
    // wraps around where it is negative.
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
  // Vectors in one image.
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

// The rows that one thread visits, the last axis fastest.
class Visits {
 public:
  KERNELGATE_DEVICE Visits(const GatherPlan& plan, const uint32_t (&position)[kWindowAxes],
                           uint32_t group)
      : row_(group * plan.group_pitch) {
#pragma unroll
    for (int i = 0; i < kWindowAxes; ++i) {
      const GatherPlan::Along& along = plan.along[i];
      if (i == 0 && plan.flat) {
        counts_[i] = 1;
      } else if (plan.from_pixels) {
        const Covered covered = along.axis.PixelsOf(position[i]);
        row_ += covered.first_pixel * along.pitch;
        counts_[i] = covered.count;
      } else {
        const Covering covering = along.axis.WindowsOver(position[i]);
        row_ += covering.first_window * along.pitch + covering.first_tap * along.tap_pitch;
        counts_[i] = covering.count;
      }
    }
    step_ = plan.along[2].step;
    const uint32_t line_length = (counts_[2] - 1) * step_;
    to_next_line_ = Kept(plan.along[1].step - line_length);
    to_next_plane_ = Kept(plan.along[0].step - line_length - (counts_[1] - 1) * plan.along[1].step);
  }

  KERNELGATE_DEVICE int count() const { return counts_[0] * counts_[1] * counts_[2]; }
  KERNELGATE_DEVICE uint32_t row() const { return row_; }

  KERNELGATE_DEVICE void Advance() {
    const bool line_ends = ++column_ == counts_[2];
    line_ += line_ends ? 1 : 0;
    const bool plane_ends = line_ == counts_[1];
    row_ += plane_ends ? to_next_plane_ : line_ends ? to_next_line_ : step_;
    column_ = line_ends ? 0 : column_;
    line_ = plane_ends ? 0 : line_;
  }

 private:
  uint32_t row_;
  int counts_[kWindowAxes];
  uint32_t step_;
  uint32_t to_next_line_;
  uint32_t to_next_plane_;
  int column_ = 0;
  int line_ = 0;
};

template <class Fold>
__global__ void __launch_bounds__(kThreads) GatherKernel(Batch batch, GatherPlan plan, Fold fold) {
  const uint32_t item = ThisItem();
  if (item >= batch.items) return;
  uint32_t rest = item;
  const uint32_t vector = plan.vectors.DivMod(rest);
  const uint32_t group = plan.groups.DivMod(rest);
  uint32_t position[kWindowAxes];
#pragma unroll
  for (int i = kWindowAxes - 1; i >= 0; --i) position[i] = plan.along[i].positions.DivMod(rest);
  const uint32_t flat_position = (position[0] * plan.along[1].positions.value() + position[1]) *
                                     plan.along[2].positions.value() +
                                 position[2];
  const int64_t first = Kept((batch.first_image + rest) * plan.input_vectors + vector);

  Visits visits(plan, position, group);
  typename Fold::State state = fold.Start(visits.count() > 0 ? visits.row() : ~0U);
  for (int left = visits.count(); left > 0; left -= Fold::kLoadsAhead) {
    typename Fold::Loaded loaded[Fold::kLoadsAhead] = {};
    uint32_t rows[Fold::kLoadsAhead];
#pragma unroll
    for (int i = 0; i < Fold::kLoadsAhead; ++i) {
      rows[i] = visits.row();
      const int64_t at = Kept(first + int64_t{rows[i]} * plan.vectors.value());
      if (i < left) loaded[i] = fold.Load(at);
      visits.Advance();
    }
#pragma unroll
    for (int i = 0; i < Fold::kLoadsAhead; ++i) {
      if (i < left) fold.Add(state, loaded[i], rows[i], flat_position);
    }
  }
  fold.Store(state, batch.first_image * plan.output_vectors + item);
}

template <class Fold>
LaunchStatus Gather(const WindowGeometry& geometry, Source source, int64_t groups, const Fold& fold,
                    Stream stream) {
  if (geometry.channels / Fold::kWidth > Divisor::kMax) return TooManyThreads();
  const GatherPlan plan = PlanGather(geometry, source, groups, Fold::kWidth);
  return LaunchBatches(GatherKernel<Fold>, geometry.images, plan.output_vectors, stream, plan,
                       fold);
}

}  // namespace kernelgate::kernels::window

#endif  // KERNELGATE_KERNELS_WINDOW_GATHER_H_
