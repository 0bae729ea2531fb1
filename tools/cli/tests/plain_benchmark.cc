// An ordinary Google Benchmark binary that knows nothing of kernelgate. It reports made-up times,
// so that tests do not depend on the machine: $SLOW names a benchmark that takes 20% longer.

#include <cstdio>
#include <cstdlib>
#include <string>

#include "benchmark/benchmark.h"

int main(int argc, char** argv) {
  std::puts("A banner, as some programs print");
  const char* slow = std::getenv("SLOW");
  for (const std::string name : {"BM_Sort<std::pair<int, int>>", "BM_Copy[a+b](*)", "BM_Copy"}) {
    const double seconds = slow != nullptr && name == slow ? 1.2e-3 : 1e-3;
    benchmark::RegisterBenchmark(name.c_str(),
                                 [seconds](benchmark::State& state) {
                                   while (state.KeepRunning()) state.SetIterationTime(seconds);
                                 })
        ->UseManualTime()
        ->Iterations(2);
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 1;
  benchmark::RunSpecifiedBenchmarks();
  return 0;
}
