#include "kernelgate/testing/mains/perf_suite.h"

int main(int argc, char** argv) {
  return kernelgate::testing::PerfMain({{argv[0]}, {argv + 1, argv + argc}});
}
