// Divides a shape's axes into those that an op reduces and the invariant ones.
#ifndef KERNELGATE_OPS_REDUCE_AXES_H_
#define KERNELGATE_OPS_REDUCE_AXES_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernelgate/kernels/rows/reduction_shape.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

using Axes = std::vector<int64_t>;

// Returns the axes of `shape` that are not among `axes`.
inline Axes OtherAxes(const Shape& shape, const Axes& axes) {
  Axes others;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (std::count(axes.begin(), axes.end(), axis) == 0) others.push_back(axis);
  }
  return others;
}

inline Shape Pick(const Shape& shape, const Axes& axes) {
  Shape picked;
  for (const int64_t axis : axes) picked.push_back(shape[axis]);
  return picked;
}

inline Index Pick(const Index& index, const Axes& axes) {
  Index picked = Index::Origin(static_cast<int>(axes.size()));
  for (int i = 0; i < picked.rank(); ++i) picked[i] = index[axes[i]];
  return picked;
}

// Returns the elements of `shape` that are at `position` on the axes `fixed`.
inline Slice SliceAt(const Shape& shape, const Axes& fixed, const Index& position) {
  Index origin = Index::Origin(static_cast<int>(shape.size()));
  for (int i = 0; i < position.rank(); ++i) origin[fixed[i]] = position[i];
  return {shape, OtherAxes(shape, fixed), origin};
}

inline int64_t CountOf(const Shape& shape) {
  // The product is in floating point, because the extents have not been checked yet.
  double count = 1;
  for (const int64_t extent : shape) count *= static_cast<double>(extent);
  return static_cast<int64_t>(std::min(count, 0x1p62));
}

// Reads the parameters `shape` and `axes`. If they are bad, tells `q` and returns a rank of 0.
inline kernels::ReductionShape ReductionShapeOf(const Params& p, Problem& q) {
  const Shape& shape = p.List("shape");
  const Axes& axes = p.List("axes");
  if (shape.size() > kernels::kMaxReductionRank) {
    q.Invalid("shape has more than 6 axes");
    return {};
  }
  if (axes.empty() || axes.size() + OtherAxes(shape, axes).size() != shape.size()) {
    q.Invalid("axes must be one or more distinct axes of shape");
    return {};
  }
  kernels::ReductionShape result = {.rank = static_cast<int>(shape.size())};
  std::copy(shape.begin(), shape.end(), result.extents);
  for (const int64_t axis : axes) result.axes |= 1U << axis;
  return result;
}

}  // namespace kernelgate

#endif  // KERNELGATE_OPS_REDUCE_AXES_H_
