// Defines the layers that normalise rows, and their gradients.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_NORMS_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_NORMS_H_

#include <string>

#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

struct LayerNorm {
  std::string name;
  Tensor x;
  Tensor gamma;
  Tensor y;
  // The backward pass needs these two.
  Tensor mean;
  Tensor inverse_deviation;
};
LayerNorm AddLayerNorm(Net& net, const std::string& name, const Tensor& x);
// Adds the gradients of gamma and beta, and returns that of x.
Tensor AddGradients(Net& net, const LayerNorm& norm, const Tensor& dy);

// The softmax runs over the last axis.
Tensor Softmax(Net& net, const std::string& name, const Tensor& x);

// Writes the mean loss, and returns its gradient in the logits.
Tensor CrossEntropy(Net& net, const std::string& name, const Tensor& logits, const Tensor& labels);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_NORMS_H_
