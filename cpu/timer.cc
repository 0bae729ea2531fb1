#include "kernelgate/cpu/timer.h"

#include <algorithm>
#include <chrono>

namespace kernelgate::cpu {
namespace {

constexpr int kRounds = 20;
// With this minimum, even one short case outlasts the CPU's frequency ramp and most interference.
constexpr double kRoundNs = 25e6;
// A sample is long enough to hide the clock's cost, and short enough to miss most interrupts.
constexpr double kSampleNs = 0.2e6;
constexpr int kSamplesInARound = 4;
constexpr size_t kSamplesKept = 3;
// Each round allows a case this much time. A longer call runs as often as that adds up to.
constexpr double kAllowanceNs = 12e6;

double NowNs() {
  static const auto start = std::chrono::steady_clock::now();
  return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

void ForEachRound(const std::function<void(int)>& each) {
  for (int round = 0; round < kRounds; ++round) {
    const double end = NowNs() + kRoundNs;
    each(round);
    // Sleeping would let the CPU's frequency drop.
    while (NowNs() < end) {
    }
  }
}

bool Timer::TakesPart(int round) const {
  return timing_.verdict.failure.empty() && spent_ns_ <= round * kAllowanceNs;
}

double Timer::TimeCalls(Engine& engine) const {
  const double start = NowNs();
  for (int64_t call = 0; call < calls_per_sample_; ++call) problem_.run(engine);
  return NowNs() - start;
}

void Timer::Sample(Engine& engine) {
  problem_.Poison();
  std::vector<double>& samples = timing_.samples_ns;
  const double start = NowNs();
  // The first sample warms the caches for the others. If it is slower, it is not kept.
  for (int taken = 0; taken < kSamplesInARound;) {
    const double ns = TimeCalls(engine);
    if (ns < kSampleNs) {
      calls_per_sample_ *= 2;
      continue;
    }
    samples.push_back(ns / static_cast<double>(calls_per_sample_));
    ++taken;
    if (NowNs() - start > kAllowanceNs) break;
  }
  spent_ns_ += NowNs() - start;
  std::ranges::sort(samples);
  samples.resize(std::min(samples.size(), kSamplesKept));
  timing_.verdict = problem_.Check();
}

}  // namespace kernelgate::cpu
