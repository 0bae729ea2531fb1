// A Google Benchmark binary that knows nothing of kernelgate. It reports a simulated queue's time,
// so that the baselines in this example hold on every machine. One that reads the clock is gated
// in the same way.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <vector>

constexpr int kWorkers = 4;

static void BM_Drain(benchmark::State& state) {
  for (auto _ : state) {
    std::vector<double> busy_until(kWorkers);
    for (int job = 0; job < state.range(0); ++job) {
      *std::min_element(busy_until.begin(), busy_until.end()) += (1 + job % 7) * 1e-3;
    }
    state.SetIterationTime(*std::max_element(busy_until.begin(), busy_until.end()));
  }
}
BENCHMARK(BM_Drain)->Arg(100)->Arg(1000)->UseManualTime();

BENCHMARK_MAIN();
