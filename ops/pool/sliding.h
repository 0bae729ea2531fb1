// Declares the parameters of every sliding-window op, and models the window for references.
// References search tap by tap, where the kernels solve for ranges.
#ifndef KERNELGATE_OPS_POOL_SLIDING_H_
#define KERNELGATE_OPS_POOL_SLIDING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "kernelgate/kernels/window/geometry.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::ops {

// Declares shape, window, stride, dilation, pad, pad_end and misalign.
void DeclareSliding(Op& op, const char* shape_help);

// In every Index here, axis 0 is the image and the spatial axes follow. Later axes are passed on.
class Sliding {
 public:
  struct Cover {
    Index window;
    // Taps are numbered over the whole window, with the last axis fastest.
    int64_t tap;
  };

  // Returns nothing if the parameters are bad, and tells `q` why.
  static std::optional<Sliding> From(const Params& p, Problem& q, int min_axes, int max_axes);

  const kernels::WindowGeometry& geometry() const { return geometry_; }
  int64_t taps() const { return geometry_.Taps(); }
  // These shapes have the image, the spatial axes, and then `inner`.
  Shape PixelsShape(const Shape& inner) const;
  Shape WindowsShape(const Shape& inner) const;

  // Returns nothing if the tap is in the padding.
  std::optional<Index> PixelAt(const Index& window, int64_t tap) const;
  // Returns one of a window's pixels outside the padding, if it has any.
  std::optional<Index> AnyPixel(const Index& window, uint64_t choice) const;
  std::vector<Cover> WindowsOver(const Index& pixel) const;
  // Returns the flat index of a pixel within its image.
  int64_t Position(const Index& pixel) const;

  // Counts the pixels, windows and taps of one image that take part, which gives the fewest bytes
  // that a kernel must move.
  struct Used {
    double pixels = 1;
    double windows = 1;
    double taps = 1;
  };
  Used CountUsed() const;

 private:
  const kernels::WindowAxis& axis(int i) const {
    return geometry_.axes[kernels::kWindowAxes - rank_ + i];
  }
  // The result is negative in the padding.
  int64_t PixelAlong(int i, int64_t window, int64_t tap) const;

  kernels::WindowGeometry geometry_;
  int rank_ = 0;
  int64_t windows_[kernels::kWindowAxes] = {};
};

}  // namespace kernelgate::ops

#endif  // KERNELGATE_OPS_POOL_SLIDING_H_
