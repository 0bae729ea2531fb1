// Gates the program that the first argument names, as an op's perf test gates itself.

#include <cstdio>

#include "kernelgate/common/exit_codes.h"
#include "kernelgate/perf_gates/runner/stored_gate.h"

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs("Usage: benchmark_gate PROGRAM [FLAG...]\n", stderr);
    return kernelgate::kExitCouldNotJudge;
  }
  return kernelgate::perf_gates::StoredGateMain({argv[1]}, {argv + 2, argv + argc});
}
