// Holds the arithmetic of an online softmax, which all the attention kernels share. Scores are
// scaled by log2(e), so that a weight is one exp2.
#ifndef KERNELGATE_KERNELS_ATTENTION_ONLINE_SOFTMAX_H_
#define KERNELGATE_KERNELS_ATTENTION_ONLINE_SOFTMAX_H_

#include <cmath>

#include "kernelgate/kernels/attention/attention.h"
#include "kernelgate/runtime/kernel/fast_math.h"

namespace kernelgate::kernels::attention {

KERNELGATE_DEVICE float Log2Scale(const Heads& heads) {
  return heads.scale * static_cast<float>(M_LOG2E);
}

// This is one query's running maximum, and the sum of its weights relative to that maximum.
struct OnlineSoftmax {
  // A finite start gives masked scores the weight 0, where -inf minus -inf would be NaN.
  float maximum = -0x1.fffffep127f;
  float sum = 0;

  // Raises the maximum to at least `score`, and returns the factor that earlier weights now need.
  KERNELGATE_DEVICE float Raise(float score) {
    const float raised = fmaxf(maximum, score), factor = device::FastExp2(maximum - raised);
    maximum = raised;
    sum *= factor;
    return factor;
  }

  // Returns the weight of score * scale, and adds it to the sum.
  KERNELGATE_DEVICE float Add(float score, float scale) {
    const float weight = device::FastExp2(fmaf(score, scale, -maximum));
    sum += weight;
    return weight;
  }

  KERNELGATE_DEVICE float InverseSum() const { return sum == 0 ? 0 : device::FastReciprocal(sum); }

  // Returns the natural logarithm of the sum of the scores' exponentials.
  KERNELGATE_DEVICE float LogSum() const {
    return sum == 0 ? -INFINITY : (maximum + device::FastLog2(sum)) * static_cast<float>(M_LN2);
  }
};

}  // namespace kernelgate::kernels::attention

#endif  // KERNELGATE_KERNELS_ATTENTION_ONLINE_SOFTMAX_H_
