#include "kernelgate/testing/mains/correctness_suite.h"

int main(int argc, char** argv) {
  return kernelgate::testing::CorrectnessMain({{argv[0]}, {argv + 1, argv + argc}});
}
