// Time and memory per case, for reading each format and writing each report, as suites grow.
// Usage: tools/bazel run //perf_gates/readers:scaling_benchmark

#include <malloc.h>

#include <fstream>
#include <functional>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "benchmark/benchmark.h"
#include "kernelgate/perf_gates/readers/read_results.h"
#include "kernelgate/perf_gates/reports/render.h"

namespace kernelgate::perf_gates {
namespace {

struct Layout {
  const char* name;
  const char* start;
  const char* row;  // $0 is the case's number
  const char* separator;
  const char* end;
};

constexpr Layout kLayouts[] = {
    {"kernelgate", R"({"kernelgate_results_version": 1, "cases": [)",
     R"({"id": "gemm/f16/m$0", "op": "gemm", "status": "OK", "samples_ns": [1500.5, 1501.5, 1502.5]})",
     ",\n", "]}"},
    {"google_benchmark", R"({"context": {}, "benchmarks": [)",
     R"({"name": "gemm/$0", "family_index": 0, "run_name": "gemm/$0", "run_type": "iteration", "iterations": 40,
         "real_time": 6.6711999825201946e+00, "cpu_time": 8.9698949999998675e+01, "time_unit": "us", "x": NaN})",
     ",\n", "]}"},
    {"nvbench",
     R"({"meta": {"version": {"json": {"major": 1}}},
         "devices": [{"id": 0, "name": "Card"}], "benchmarks": [{"name": "gemm", "states": [)",
     R"({"name": "Device=0 M=$0", "device": 0, "is_skipped": false, "summaries": [
         {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "type": "float64", "value": "0.002"}]}]})",
     ",\n", "]}]}"},
    {"rocblas_bench", "",
     "function,a_type,N,incx,rocblas-Gflops,us\nscal,f32_r,$0,1, 180.044, 22.75", "\n", "\n"},
    {"ck_profiler", "",
     "a: dim 2, lengths {$0, 64}, strides {64, 1}\nPerf: 1.5 ms, 2 TFlops, 3 GB/s, Op<1, 2>\n"
     "Best Perf: 1.5 ms, 2 TFlops, 3 GB/s, Op<1, 2>",
     "\n", "\n"},
};

double StatusBytes(const std::string& field) {
  std::ifstream status("/proc/self/status");
  std::string word;
  double kibibytes = 0;
  while (status >> word && word != field) {
  }
  status >> kibibytes;
  return kibibytes * 1024;
}

void Measure(benchmark::State& state, const std::function<void()>& work) {
  malloc_trim(0);
  std::ofstream("/proc/self/clear_refs") << "5";  // resets the peak
  const double before = StatusBytes("VmRSS:");
  work();
  const auto cases = static_cast<double>(state.range(0));
  state.counters["peak_bytes_per_case"] = (StatusBytes("VmHWM:") - before) / cases;

  while (state.KeepRunning()) work();
  state.counters["time_per_case"] = {
      cases, benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
}

void Read(benchmark::State& state, const Layout& layout) {
  std::string file = layout.start;
  for (int i = 0; i < state.range(0); ++i)
    absl::StrAppend(&file, i > 0 ? layout.separator : "", absl::Substitute(layout.row, i));
  file += layout.end;
  Measure(state, [&] {
    const absl::StatusOr<Results> results = ReadResults(file, layout.name);
    if (!results.ok() || results->cases_size() != state.range(0)) state.SkipWithError("misread");
  });
}

void Write(benchmark::State& state, Format format) {
  Report report;
  for (int i = 0; i < state.range(0); ++i) {
    CaseReport& row = *report.add_cases();
    row.set_id(absl::StrCat("gemm/f16/m", i));
    row.set_verdict(CaseReport::REGRESSION);
    row.set_fails(true);
    row.mutable_base()->set_time_ns(1000);
    row.mutable_head()->set_time_ns(1200);
    row.set_change(0.2);
    row.set_reproduce_command("kernelgate compare --filter " + row.id());
  }
  Measure(state, [&] { benchmark::DoNotOptimize(Render(report, format)); });
}

template <typename Function, typename Argument>
void Register(const std::string& name, Function function, Argument argument) {
  benchmark::RegisterBenchmark(name.c_str(), function, argument)
      ->RangeMultiplier(10)
      ->Range(1000, 100'000)
      ->Unit(benchmark::kMillisecond);
}

void RegisterAll() {
  for (const Layout& layout : kLayouts) Register(absl::StrCat("read/", layout.name), Read, layout);
  Register("write/terminal", Write, Format::kTerminal);
  Register("write/markdown", Write, Format::kMarkdown);
  Register("write/junit", Write, Format::kJunit);
  Register("write/json", Write, Format::kJson);
  Register("write/csv", Write, Format::kCsv);
}

}  // namespace
}  // namespace kernelgate::perf_gates

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  kernelgate::perf_gates::RegisterAll();
  benchmark::RunSpecifiedBenchmarks();
}
