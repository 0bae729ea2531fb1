// Defines the layers that are matrix products on the GEMM kernels.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_PRODUCTS_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_PRODUCTS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

// A product is alpha a b^T, where a is [m][k] and b is [n][k], or both are batches of such
// matrices. One of each matrix's strides is 1.
struct Product {
  Tensor a;
  Tensor b;
  double alpha = 1;
};

// Adds a layer whose output y has these strides, or is packed.
Tensor Multiply(Net& net, const std::string& name, const Product& product,
                const Shape& strides = {});

// Returns a view with the last two axes exchanged.
Tensor Transposed(Net& net, const Tensor& x);

struct Linear {
  std::string name;
  Tensor x;
  Tensor w;
  Tensor y;
};
// y = x w^T + bias + residual.
Linear AddLinear(Net& net, const std::string& name, const Tensor& x, int64_t features, bool bias,
                 const std::optional<Tensor>& residual = {});

// Adds the gradients of the weights and of the bias, and returns that of x.
Tensor AddGradients(Net& net, const Linear& linear, const Tensor& dy);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_PRODUCTS_H_
