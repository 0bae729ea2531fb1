// A CPU op: its cases, and for each a problem with f32 tensors, a run and a reference.
//
// Cases are written as for a GPU op: name=value words, where commas give alternatives and every
// combination is a case.

#ifndef KERNELGATE_CPU_HARNESS_OP_H_
#define KERNELGATE_CPU_HARNESS_OP_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <list>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/cpu/harness/buffer.h"
#include "kernelgate/cpu/kernels/engine.h"
#include "kernelgate/testing/spec/bounded.h"

namespace kernelgate::cpu {

// Threads that split an output at multiples of this never write to one cache line.
inline constexpr int64_t kLine = 16;

struct Sizes {
  std::vector<std::pair<std::string, int64_t>> values;

  int64_t operator[](const char* name) const;
};

enum class Inputs { kReal, kWhole };

class Problem {
 public:
  using Extents = std::initializer_list<int64_t>;

  explicit Problem(Inputs inputs) : inputs_(inputs) {}

  // Uniform in [low, high), or small whole numbers in the exact pass. It is read-only.
  const float* In(Extents extents, double low = -1, double high = 1);
  float* Out(Extents extents);
  // For a result that one kernel hands to the next.
  float* Temporary(Extents extents);

  // Fills all that a run writes with NaN.
  void Poison();
  bool BandsAreIntact() const;

  Inputs inputs() const { return inputs_; }
  std::span<float> output() const { return output_; }
  double bytes() const { return bytes_; }

  std::function<void(Engine&)> run;
  // The output's element at an offset. It shares no arithmetic with a kernel.
  std::function<Bounded(int64_t)> expect;
  // How many terms that takes, which decides how many elements of a large output are compared.
  int64_t terms = 1;
  double flops = 0;

 private:
  Inputs inputs_;
  std::list<Buffer> read_, written_;
  std::span<float> output_;
  double bytes_ = 0;
};

struct Op {
  std::string name;
  // The one case that is timed and gated. It names the op's sizes, in order.
  std::string perf;
  std::vector<std::string> tests;
  // Whether it only adds, multiplies and compares, so that whole numbers give an exact result.
  bool exact = false;
  // Whether it needs only matmul, so that OpenBLAS can run it too.
  bool has_peer = false;
  // Whether the timed case takes minutes under an emulator.
  bool large = false;
  std::function<void(const Sizes&, Problem&)> define;
};

// Fails unless the text gives each of the op's sizes once.
std::vector<Sizes> ExpandCases(const Op& op, const std::string& text);

// Such as "gemm/f32/m40_n4096_k4096/simd".
std::string CaseId(const Op& op, const Sizes& sizes, const std::string& variant);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_HARNESS_OP_H_
