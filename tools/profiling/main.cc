// Lists, describes, runs and times the ops that are linked in.

#include <cstdio>
#include <string>
#include <vector>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/version.h"
#include "kernelgate/testing/mains/correctness_suite.h"
#include "kernelgate/testing/mains/perf_suite.h"
#include "kernelgate/tools/profiling/checks/command.h"
#include "kernelgate/tools/profiling/dump.h"
#include "kernelgate/tools/profiling/listing.h"
#include "kernelgate/tools/profiling/run.h"
#include "kernelgate/tools/profiling/suite.h"
#include "kernelgate/tools/profiling/sweep_command.h"

namespace {

constexpr char kUsage[] = R"(Usage: profiler COMMAND [ARGUMENTS]

  list           The ops.
  describe OP    An op's parameters, variants and cases.
  run OP FLAGS   Verifies and times any problem, with the op's variants side by side.
  suite          Verifies and times every op's full tier, into a result file for each.
  sweep FILE...  Verifies and times the problems of YAML files: ours, or rocBLAS's.
  dump OP        An op's cases as JSON, with inputs and reference values if asked.
  checks OP      What an op's cases check, which `kernelgate pr` compares with the merge base.
  test           The correctness tests.
  perf           The perf gates.
  --version      The version of kernelgate.

Examples:
  profiler list
  profiler describe gemm
  profiler run gemm --dtype=f16 --layout=rc --m=3840 --n=4096 --k=4096
  profiler run layernorm_fwd --dtype=f16 --m=1024 --n=8192,65536 --format=csv
  profiler suite --out=results
  profiler sweep shapes.yaml --tag=before
  profiler test --op=softmax

Each command takes --help.
)";

}  // namespace

int main(int argc, char** argv) {
  const std::string name = argc > 1 ? argv[1] : "";
  if (name == "--help" || name == "-h" || name == "help") {
    std::fputs(kUsage, stdout);
    return kernelgate::kExitPass;
  }
  if (name == "--version") {
    std::printf("kernelgate profiler %s\n", kernelgate::Version());
    return kernelgate::kExitPass;
  }
  if (argc > 1) {
    const kernelgate::testing::CommandLine line = {{argv[0], name}, {argv + 2, argv + argc}};
    if (name == "list") return kernelgate::profiler::ListMain(line);
    if (name == "describe") return kernelgate::profiler::DescribeMain(line);
    if (name == "run") return kernelgate::profiler::RunMain(line);
    if (name == "suite") return kernelgate::profiler::SuiteMain(line);
    if (name == "sweep") return kernelgate::profiler::SweepMain(line);
    if (name == "dump") return kernelgate::profiler::DumpMain(line);
    if (name == "checks") return kernelgate::profiler::ChecksMain(line);
    if (name == "test") return kernelgate::testing::CorrectnessMain(line);
    if (name == "perf") return kernelgate::testing::PerfMain(line);
    std::fprintf(stderr, "kernelgate: unknown command '%s'\n\n", name.c_str());
  }
  std::fputs(kUsage, stderr);
  return kernelgate::kExitCouldNotJudge;
}
