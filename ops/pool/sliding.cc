#include "kernelgate/ops/pool/sliding.h"

#include <algorithm>
#include <string>
#include <utility>

namespace kernelgate::ops {

void DeclareSliding(Op& op, const char* shape_help) {
  op.List("shape", shape_help)
      .List("window", "taps; like the next four, one number or one for each spatial axis")
      .List("stride", "pixels from window to window", Shape{1})
      .List("dilation", "pixels from tap to tap", Shape{1})
      .List("pad", "padding before the image", Shape{0})
      .List("pad_end", "padding after it; the same if left out", Shape())
      .Size("misalign", "elements by which each tensor starts off an aligned address", 0);
}

std::optional<Sliding> Sliding::From(const Params& p, Problem& q, int min_axes, int max_axes) {
  const auto refuse = [&q](std::string why) {
    q.Invalid(std::move(why));
    return std::nullopt;
  };
  const Shape& shape = p.List("shape");
  Sliding sliding;
  const int rank = sliding.rank_ = static_cast<int>(shape.size()) - 2;
  if (rank < min_axes || rank > max_axes) {
    const std::string most = min_axes == max_axes ? "" : " to " + std::to_string(max_axes);
    return refuse("shape must be N, C and " + std::to_string(min_axes) + most + " spatial extents");
  }
  sliding.geometry_.images = shape[0];
  sliding.geometry_.channels = shape[1];
  using Axis = kernels::WindowAxis;
  Axis* axes = sliding.geometry_.axes + kernels::kWindowAxes - rank;
  for (int i = 0; i < rank; ++i) axes[i].pixels = shape[2 + i];
  const std::pair<const char*, int64_t Axis::*> fields[] = {
      {"window", &Axis::taps},
      {"stride", &Axis::stride},
      {"dilation", &Axis::dilation},
      {"pad", &Axis::pad_before},
      {p.List("pad_end").empty() ? "pad" : "pad_end", &Axis::pad_after}};
  for (const auto& [name, field] : fields) {
    const Shape& given = p.List(name);
    if (given.size() != 1 && std::ssize(given) != rank) {
      return refuse(std::string(name) + " must be one number, or one for each spatial axis");
    }
    for (int i = 0; i < rank; ++i) axes[i].*field = given[given.size() == 1 ? 0 : i];
  }
  if (const LaunchStatus status = CheckWindows(sliding.geometry_); !status.ok()) {
    return refuse(status.message);
  }
  for (int i = 0; i < rank; ++i) {
    const Axis& axis = axes[i];
    for (int64_t last_tap = (axis.taps - 1) * axis.dilation - axis.pad_before;
         last_tap < axis.pixels + axis.pad_after; last_tap += axis.stride) {
      ++sliding.windows_[i];
    }
  }
  return sliding;
}

Shape Sliding::PixelsShape(const Shape& inner) const {
  Shape shape = WindowsShape(inner);
  for (int i = 0; i < rank_; ++i) shape[1 + i] = axis(i).pixels;
  return shape;
}

Shape Sliding::WindowsShape(const Shape& inner) const {
  Shape shape = {geometry_.images};
  for (int i = 0; i < rank_; ++i) shape.push_back(windows_[i]);
  for (const int64_t extent : inner) shape.push_back(extent);
  return shape;
}

int64_t Sliding::PixelAlong(int i, int64_t window, int64_t tap) const {
  const int64_t pixel = window * axis(i).stride + tap * axis(i).dilation - axis(i).pad_before;
  return pixel < axis(i).pixels ? pixel : -1;
}

std::optional<Index> Sliding::PixelAt(const Index& window, int64_t tap) const {
  Index pixel = window;
  for (int i = rank_ - 1; i >= 0; --i) {
    // References spend most of their time on these divisions, and the first axis needs none.
    const int64_t outer = i == 0 ? 0 : tap / axis(i).taps;
    pixel[1 + i] = PixelAlong(i, window[1 + i], tap - outer * axis(i).taps);
    tap = outer;
    if (pixel[1 + i] < 0) return std::nullopt;
  }
  return pixel;
}

std::optional<Index> Sliding::AnyPixel(const Index& window, uint64_t choice) const {
  Index pixel = window;
  for (int i = rank_ - 1; i >= 0; choice /= axis(i--).taps) {
    const int64_t taps = axis(i).taps;
    auto tap = static_cast<int64_t>(choice % taps);
    for (int64_t tried = 0; (pixel[1 + i] = PixelAlong(i, window[1 + i], tap)) < 0; ++tried) {
      if (tried == taps) return std::nullopt;
      tap = (tap + 1) % taps;
    }
  }
  return pixel;
}

std::vector<Sliding::Cover> Sliding::WindowsOver(const Index& pixel) const {
  std::vector<Cover> covers = {{pixel, 0}};
  std::vector<Cover> longer;
  for (int i = 0; i < rank_; ++i) {
    longer.clear();
    for (int64_t tap = 0; tap < axis(i).taps; ++tap) {
      const int64_t start = pixel[1 + i] + axis(i).pad_before - tap * axis(i).dilation;
      const int64_t window = start / axis(i).stride;
      if (start < 0 || start % axis(i).stride != 0 || window >= windows_[i]) continue;
      for (Cover cover : covers) {
        cover.window[1 + i] = window;
        cover.tap = cover.tap * axis(i).taps + tap;
        longer.push_back(cover);
      }
    }
    covers.swap(longer);
  }
  return covers;
}

int64_t Sliding::Position(const Index& pixel) const {
  int64_t position = 0;
  for (int i = 0; i < rank_; ++i) position = position * axis(i).pixels + pixel[1 + i];
  return position;
}

Sliding::Used Sliding::CountUsed() const {
  Used used;
  for (int i = 0; i < rank_; ++i) {
    std::vector<bool> pixels(axis(i).pixels);
    double windows = 0, taps = 0;
    for (int64_t window = 0; window < windows_[i]; ++window) {
      const double taps_before = taps;
      for (int64_t tap = 0; tap < axis(i).taps; ++tap) {
        const int64_t pixel = PixelAlong(i, window, tap);
        if (pixel < 0) continue;
        pixels[pixel] = true;
        ++taps;
      }
      if (taps > taps_before) ++windows;
    }
    used.pixels *= static_cast<double>(std::count(pixels.begin(), pixels.end(), true));
    used.windows *= windows;
    used.taps *= taps;
  }
  return used;
}

}  // namespace kernelgate::ops
