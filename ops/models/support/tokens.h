// Defines the layers of a transformer that take each token by itself.
#ifndef KERNELGATE_OPS_MODELS_SUPPORT_TOKENS_H_
#define KERNELGATE_OPS_MODELS_SUPPORT_TOKENS_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernelgate/kernels/layers/pointwise.h"
#include "kernelgate/ops/models/support/net.h"

namespace kernelgate::models {

using kernels::layers::Pairwise;

// a and b must be packed matrices of one shape.
Tensor MapPairs(Net& net, const std::string& name, Pairwise function, const Tensor& a,
                const Tensor& b);

// Declares integers from 0 up to, but not including, `limit`.
Tensor Ids(Problem& q, const char* name, int64_t count, int64_t limit);

// Looks up a row of a table for each id. With `positions`, the result is the mean of that row and
// the row of a second table for the token's position. Each `sequences` consecutive ids have the
// same position.
Tensor Embed(Net& net, const std::string& name, const Tensor& ids, int64_t vocabulary,
             int64_t width, int64_t positions = 0, int64_t sequences = 1);

// Scatter() makes a table, each of whose rows is `factor` times the sum of the rows of x that go to
// it. Row i goes to ids[i], or to i / repeat if there are no ids.
struct Destinations {
  int64_t rows;
  std::optional<Tensor> ids = {};
  int64_t repeat = 1;
};
Tensor Scatter(Net& net, const std::string& name, const Tensor& x, const Destinations& to,
               float factor);

}  // namespace kernelgate::models

#endif  // KERNELGATE_OPS_MODELS_SUPPORT_TOKENS_H_
