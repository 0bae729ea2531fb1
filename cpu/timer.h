// Times a problem by the wall clock, with its tensors in whatever caches they fit.
//
// A neighbour on the same core slows everything for a tenth of a second or more at a time, and
// never speeds it. So the cases take turns over several rounds, and each keeps its fastest samples.

#ifndef KERNELGATE_CPU_TIMER_H_
#define KERNELGATE_CPU_TIMER_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "kernelgate/cpu/ops/problem.h"

namespace kernelgate::cpu {

struct Timing {
  // The times count only if this has no failure.
  Verdict verdict;
  // Each is the time of one call, and the fastest comes first.
  std::vector<double> samples_ns = {};
};

// Calls each(round) for every round, and spaces out rounds that are short.
void ForEachRound(const std::function<void(int)>& each);

class Timer {
 public:
  explicit Timer(Problem& problem) : problem_(problem) {}

  // A slow case skips some rounds, and a wrong one skips all that remain.
  bool TakesPart(int round) const;
  // Poisons the output, times a few calls, and checks it.
  void Sample(Engine& engine);
  const Timing& timing() const { return timing_; }

 private:
  double TimeCalls(Engine& engine) const;

  Problem& problem_;
  Timing timing_;
  int64_t calls_per_sample_ = 1;
  double spent_ns_ = 0;
};

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_TIMER_H_
