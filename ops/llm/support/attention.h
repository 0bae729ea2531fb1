// Holds the parameters and the reference that the attention ops share.
#ifndef KERNELGATE_OPS_LLM_SUPPORT_ATTENTION_H_
#define KERNELGATE_OPS_LLM_SUPPORT_ATTENTION_H_

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string_view>
#include <vector>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/testing/op.h"

namespace kernelgate::llm {

// Declares "batch", "heads", "key_heads" and "head_size".
Op& DeclareHeads(Op& op);

// Returns the heads of a case and its variant. If they make no sense, tells `q` why.
kernels::attention::Heads HeadsOf(const Params& p, Problem& q);

// Returns the length of each of the "batch" sequences, which take a list's numbers in turn. If they
// make no sense, tells `q` why.
std::vector<int64_t> LengthsOf(const Params& p, Problem& q, std::string_view list);

// Returns the sum of weights[i] * value(i), where the kernel first rounds each weight to `type`.
template <class Value>
Bounded SumWithRoundedWeights(DType type, const std::vector<Bounded>& weights, Value value) {
  const double unit_roundoff = std::ldexp(1, -InfoOf(type).mantissa_bits - 1);
  const double smallest_normal = type == kF16 ? 0x1p-14 : 0x1p-126;
  double magnitude = 0, squares = 0, underflow = 0;
  Bounded total = Sum(std::ssize(weights), [&](int64_t i) {
    const Bounded each = value(i), term = weights[i] * each;
    magnitude += std::abs(term.value);
    squares += term.value * term.value;
    if (std::abs(weights[i].value) < smallest_normal) underflow += std::abs(each.value);
    return term;
  });
  // A kernel may scale the weights before it rounds them, so the direction is not known. These
  // errors are independent and mostly cancel, as those of a Sum do.
  total.error +=
      unit_roundoff * (std::min(magnitude, 4 * std::sqrt(squares)) + smallest_normal * underflow);
  return total;
}

// This is the softmax of one query's scores, as a kernel of that type multiplies with it.
class Weights {
 public:
  Weights(DType type, int64_t keys, const std::function<Bounded(int64_t key)>& score);

  // Returns the mean of value(key) under these weights, or 0 if there are none.
  template <class Value>
  Bounded Average(Value value) const {
    const Bounded total = SumWithRoundedWeights(type_, weights_, value);
    return sum_.value == 0 ? Bounded(0) * total : total / sum_;
  }

  // Returns the logarithm of the sum of the scores' exponentials.
  Bounded LogSum() const;

 private:
  DType type_;
  std::vector<Bounded> weights_;
  double maximum_ = std::numeric_limits<double>::lowest();
  Bounded sum_;
};

}  // namespace kernelgate::llm

#endif  // KERNELGATE_OPS_LLM_SUPPORT_ATTENTION_H_
