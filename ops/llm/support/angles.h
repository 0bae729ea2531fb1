// Declares the tables of the rotary position embedding.
#ifndef KERNELGATE_OPS_LLM_SUPPORT_ANGLES_H_
#define KERNELGATE_OPS_LLM_SUPPORT_ANGLES_H_

#include <cmath>
#include <cstdint>

#include "kernelgate/testing/op.h"

namespace kernelgate::llm {

// These are [position][head_size / 2].
struct Angles {
  Tensor cosines;
  Tensor sines;
};

inline Angles DeclareAngles(Problem& q, int64_t positions, int64_t head_size) {
  const int64_t half = head_size / 2;
  const Angles angles = {q.In("cosines", kF32, {positions, half}),
                         q.In("sines", kF32, {positions, half})};
  const auto angle = [half](const Index& i) {
    constexpr double kBase = 10000;
    return static_cast<double>(i[0]) *
           std::pow(kBase, -static_cast<double>(i[1]) / static_cast<double>(half));
  };
  q.Generate(angles.cosines, [=](const Index& i, double) { return std::cos(angle(i)); });
  q.Generate(angles.sines, [=](const Index& i, double) { return std::sin(angle(i)); });
  return angles;
}

}  // namespace kernelgate::llm

#endif  // KERNELGATE_OPS_LLM_SUPPORT_ANGLES_H_
