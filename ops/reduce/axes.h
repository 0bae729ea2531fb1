// A shape's axes, split into those that an op reduces and those that it keeps.
#ifndef KERNELGATE_OPS_REDUCE_AXES_H_
#define KERNELGATE_OPS_REDUCE_AXES_H_

#include <algorithm>
#include <cstdint>
#include <vector>

#include "kernelgate/kernels/rows/split.h"
#include "kernelgate/testing/op.h"

namespace kernelgate {

using Axes = std::vector<int64_t>;

// The axes of `shape` that are not among `axes`.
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

// The elements of `shape` that are at `position` on the axes `fixed`.
inline Slice SliceAt(const Shape& shape, const Axes& fixed, const Index& position) {
  Index origin = Index::Origin(static_cast<int>(shape.size()));
  for (int i = 0; i < position.rank(); ++i) origin[fixed[i]] = position[i];
  return {shape, OtherAxes(shape, fixed), origin};
}

inline int64_t CountOf(const Shape& shape) {
  // In floating point, as the extents have not been checked yet.
  double count = 1;
  for (const int64_t extent : shape) count *= static_cast<double>(extent);
  return static_cast<int64_t>(std::min(count, 0x1p62));
}

// From the parameters `shape` and `axes`. After a mistake, which `q` is told of, the rank is 0.
inline kernels::SplitShape SplitOf(const Params& p, Problem& q) {
  const Shape& shape = p.List("shape");
  const Axes& axes = p.List("axes");
  if (shape.size() > kernels::kMaxSplitRank) {
    q.Invalid("shape has more than 6 axes");
    return {};
  }
  if (axes.empty() || axes.size() + OtherAxes(shape, axes).size() != shape.size()) {
    q.Invalid("axes must be one or more distinct axes of shape");
    return {};
  }
  kernels::SplitShape split = {.rank = static_cast<int>(shape.size())};
  std::copy(shape.begin(), shape.end(), split.extents);
  for (const int64_t axis : axes) split.axes |= 1U << axis;
  return split;
}

}  // namespace kernelgate

#endif  // KERNELGATE_OPS_REDUCE_AXES_H_
