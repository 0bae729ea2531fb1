// Holds what the models share: their variants, their seeded weights and some formulas.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_NET_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_NET_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "kernelgate/testing/model.h"

namespace kernelgate::models {

// A Net is a model under construction. Every variant but "single" replays a graph.
struct Net {
  Net(const Params& p, Problem& q)
      : model(q, p.variant() == "single" ? Dispatch::kSingle : Dispatch::kGraph),
        type(p.type()),
        fused(p.variant() != "unfused") {}

  // The weights are uniform, in a range that keeps the activations of a deep model near 1.
  Tensor Weights(Problem& layer, Shape shape, int64_t fan_in, double gain = 1) const;
  // These have one value for each channel, around 1 for a factor and around 0 for an offset.
  Tensor Factors(Problem& layer, const char* name, int64_t channels) const;
  Tensor Offsets(Problem& layer, const char* name, int64_t channels) const;

  // Returns a packed matrix whose rows are all the axes of x but the last.
  Tensor AsRows(const Tensor& x);

  Model model;
  DType type;
  bool fused;
};

// Returns whether these parameters are from 1 to `limit` and multiples of `step`. If one is not,
// tells `q` which.
bool Require(const Params& p, Problem& q, std::initializer_list<const char*> names, int64_t limit,
             int64_t step = 1);

template <class T = void>
T* DeviceOrNull(const std::optional<Tensor>& tensor) {
  return tensor ? tensor->device<T>() : nullptr;
}

inline Bounded Sigmoid(Bounded x) { return 1.0 / (1.0 + Exp(-x)); }

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_NET_H_
