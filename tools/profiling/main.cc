// Lists, describes, runs and times the ops that are linked in.

#include <string>
#include <vector>

#include "kernelgate/common/command_line.h"
#include "kernelgate/common/version.h"
#include "kernelgate/testing/mains/correctness_suite.h"
#include "kernelgate/testing/mains/perf_suite.h"
#include "kernelgate/tools/profiling/checks/command.h"
#include "kernelgate/tools/profiling/dump.h"
#include "kernelgate/tools/profiling/listing.h"
#include "kernelgate/tools/profiling/run.h"
#include "kernelgate/tools/profiling/suite.h"
#include "kernelgate/tools/profiling/sweep_command.h"

namespace kernelgate::profiler {
namespace {

constexpr char kProfilerExamples[] = R"(Examples:
  profiler list
  profiler describe gemm
  profiler run gemm --dtype=f16 --layout=rc --m=3840 --n=4096 --k=4096
  profiler run layernorm_fwd --dtype=f16 --m=1024 --n=8192,65536 --format=csv
  profiler suite --out=results
  profiler sweep shapes.yaml --tag=before
  profiler test --op=softmax

Each command takes --help.)";

int ProfilerMain(const std::string& program, std::vector<std::string> arguments) {
  Command command("profiler", "Lists, describes, verifies and times ops.", kProfilerExamples);
  const auto add = [&](const char* name, auto* run, const char* description) {
    command.Subcommand(name, description, "", [&, name, run] {
      return run({{program, name}, {arguments.begin() + 1, arguments.end()}});
    });
  };
  add("list", ListMain, "The ops");
  add("describe", DescribeMain, "An op's parameters, variants and cases");
  add("run", RunMain, "Verify and time any problem, with the op's variants side by side");
  add("suite", SuiteMain, "Verify and time every op's full tier, into a result file for each");
  add("sweep", SweepMain, "Verify and time the problems of YAML files: ours, or rocBLAS's");
  add("dump", DumpMain, "An op's cases as JSON, with inputs and reference values if asked");
  add("checks", ChecksMain, "What an op's cases check, for `kernelgate pr` to compare");
  add("test", testing::CorrectnessMain, "The correctness tests");
  add("perf", testing::PerfMain, "The perf gates");
  command.Version(std::string("kernelgate profiler ") + Version());
  // Each command parses the rest itself, as some pass flags on to GoogleTest or Google Benchmark.
  return *command.Parse({arguments.begin(), arguments.begin() + (arguments.empty() ? 0 : 1)});
}

}  // namespace
}  // namespace kernelgate::profiler

int main(int argc, char** argv) {
  return kernelgate::profiler::ProfilerMain(argv[0], {argv + 1, argv + argc});
}
