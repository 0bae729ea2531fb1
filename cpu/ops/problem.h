// A CPU op is declared with KERNELGATE_OP, as a GPU op is. Each of its cases defines a Problem: f32
// tensors in host memory, a function that runs the kernels, and a reference.

#ifndef KERNELGATE_CPU_OPS_PROBLEM_H_
#define KERNELGATE_CPU_OPS_PROBLEM_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <list>
#include <span>
#include <string>

#include "kernelgate/cpu/kernels/engine.h"
#include "kernelgate/cpu/ops/guarded_floats.h"
#include "kernelgate/testing/spec/cases.h"
#include "kernelgate/testing/spec/comparison.h"

namespace kernelgate::cpu {

// Threads that split an output at multiples of this never write to one cache line.
inline constexpr int64_t kLine = 16;

enum class Inputs { kReal, kWhole };

struct Verdict {
  // This is empty if the output is right.
  std::string failure;
  testing::Errors errors = {};
};

class Problem {
 public:
  using Extents = std::initializer_list<int64_t>;

  // Runs the op's definition and computes the reference, which then serves every variant.
  Problem(const testing::Case& test_case, Inputs inputs);

  // An input is read-only. It is uniform in [low, high), or small whole numbers in the exact pass.
  const float* In(Extents extents, double low = -1, double high = 1);
  float* Out(Extents extents);
  // Holds a result that one kernel hands to the next.
  float* Temporary(Extents extents);

  // Fills all that a run writes with NaN.
  void Poison();
  // Checks the output as it is now. Every element must have been written.
  Verdict Check() const;
  Verdict RunAndCheck(Engine& engine);

  std::span<float> output() const { return output_; }
  double bytes() const { return bytes_; }

  std::function<void(Engine&)> run;
  // Computes the output's element at an offset, and shares no arithmetic with a kernel.
  std::function<Bounded(int64_t)> expect;
  // The number of terms in an element decides how many elements of a large output are compared.
  int64_t terms = 1;
  double flops = 0;
  // Whether the op only adds, multiplies and compares, so that whole numbers give an exact result.
  bool exact = false;

 private:
  Inputs inputs_;
  std::list<GuardedFloats> read_, written_;
  std::span<float> output_;
  double bytes_ = 0;
  testing::Expected expected_;
};

// Completes a CPU op with the type f32, the four variants and its definition. The timed case joins
// the suite "buddy". If it is also a Test case, `runner --small` keeps it.
void Define(Op& op, const std::string& timed_case,
            std::function<void(const Params&, Problem&)> define,
            Op::Where where = Op::Where::current());

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_OPS_PROBLEM_H_
