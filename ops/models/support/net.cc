#include "kernelgate/ops/models/support/net.h"

#include <cmath>
#include <utility>

namespace kernelgate::models {

Tensor Net::Weights(Problem& layer, Shape shape, int64_t fan_in, double gain) const {
  const double limit = gain * std::sqrt(3.0 / static_cast<double>(fan_in));
  return layer.In("w", type, std::move(shape), {.range = Range{-limit, limit}});
}

Tensor Net::Factors(Problem& layer, const char* name, int64_t channels) const {
  return layer.In(name, type, {channels}, {.range = Range{0.5, 1.5}});
}

Tensor Net::Offsets(Problem& layer, const char* name, int64_t channels) const {
  return layer.In(name, type, {channels}, {.range = Range{-0.25, 0.25}});
}

Tensor Net::AsRows(const Tensor& x) {
  int64_t rows = 1;
  for (size_t axis = 0; axis + 1 < x.shape().size(); ++axis) rows *= x.shape()[axis];
  return model.View(x, {rows, x.shape().back()});
}

bool Require(const Params& p, Problem& q, std::initializer_list<const char*> names, int64_t limit,
             int64_t step) {
  for (const std::string name : names) {
    if (p[name] >= 1 && p[name] <= limit && p[name] % step == 0) continue;
    q.Invalid(name + " must be from " + std::to_string(step) + " to " + std::to_string(limit) +
              (step == 1 ? "" : ", and a multiple of " + std::to_string(step)));
    return false;
  }
  return true;
}

}  // namespace kernelgate::models
