#include <benchmark/benchmark.h>

#include <algorithm>
#include <random>
#include <vector>

static void BM_Sort(benchmark::State& state) {
  std::vector<unsigned> shuffled(state.range(0));
  std::generate(shuffled.begin(), shuffled.end(), std::minstd_rand());
  for (auto _ : state) {
    std::vector<unsigned> values = shuffled;
    std::sort(values.begin(), values.end());
    benchmark::DoNotOptimize(values.data());
  }
}
BENCHMARK(BM_Sort)->Arg(4096)->MinTime(0.1);
