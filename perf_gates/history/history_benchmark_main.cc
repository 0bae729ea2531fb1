// Queries on a history of 1,000 cases by 1,000 runs. Each opens the file afresh, as a command does.
// Usage: tools/bazel run //perf_gates/history:history_benchmark

#include <cstdio>
#include <random>

#include "benchmark/benchmark.h"
#include "kernelgate/common/files.h"
#include "kernelgate/perf_gates/history/shifts.h"
#include "kernelgate/perf_gates/history/store.h"

namespace kernelgate::perf_gates {
namespace {

constexpr int kCases = 1000;
constexpr int kRuns = 1000;

absl::Status AddRuns(const std::string& path, int count) {
  static std::mt19937_64 random;
  std::normal_distribution time(1e5, 1e3);
  std::vector<NewRun> runs(count, NewRun{{.device = "card"}});
  for (NewRun& run : runs) {
    for (int i = 0; i < kCases; ++i)
      run.points.push_back({{"gemm/m" + std::to_string(i), "gemm", kTimeMetric}, time(random)});
  }
  absl::StatusOr<History> history = History::Open(path, /*create=*/true);
  if (!history.ok()) return history.status();
  return history->Add({}, [&](const auto&) { return std::move(runs); }).status();
}

std::vector<Timeline::Series> ReadSeries(const std::string& path, const HistoryQuery& query) {
  return std::move(History::Open(path, /*create=*/false)->Read(query)->at(0).series);
}

void RegisterQueries(const std::string& path) {
  const auto add = [](const char* name, const std::function<bool()>& work) {
    benchmark::RegisterBenchmark(name, [work](benchmark::State& state) {
      while (state.KeepRunning()) {
        if (!work()) state.SkipWithError("a wrong answer");
      }
    })->Unit(benchmark::kMillisecond);
  };
  add("trend/one_case", [=] {
    const auto wanted = [](const Quantity& quantity) { return quantity.id == "gemm/m500"; };
    return ReadSeries(path, {.wants_quantity = wanted}).at(0).values.size() == kRuns;
  });
  add("trend/every_case", [=] { return ReadSeries(path, {}).size() == kCases; });
  add("changes/every_case", [=] {
    size_t shifts = 0;
    for (const Timeline::Series& series : ReadSeries(path, {}))
      shifts += FindShifts(series.values, {.series_count = kCases}).size();
    return shifts == 0;
  });
  add("add/one_run", [=] { return AddRuns(path, 1).ok(); });
}

}  // namespace
}  // namespace kernelgate::perf_gates

int main(int argc, char** argv) {
  namespace gates = kernelgate::perf_gates;
  benchmark::Initialize(&argc, argv);
  const auto folder = kernelgate::TemporaryDirectory::Create();
  const std::string path = folder.ok() ? folder->path() + "/history.db" : "";
  const absl::Status status = folder.ok() ? gates::AddRuns(path, gates::kRuns) : folder.status();
  if (!status.ok()) {
    std::fprintf(stderr, "%s\n", status.ToString().c_str());
    return 1;
  }
  gates::RegisterQueries(path);
  benchmark::RunSpecifiedBenchmarks();
}
