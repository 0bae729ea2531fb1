// The perf test. It is the gate, which starts fresh copies of this program to do the measuring;
// --plan and --measure are how it tells them so.

#ifndef KERNELGATE_TESTING_MAINS_PERF_SUITE_H_
#define KERNELGATE_TESTING_MAINS_PERF_SUITE_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::testing {

// Returns 0 for a pass, 1 for a regression, and 2 if it could not measure or judge.
int PerfMain(CommandLine line);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_MAINS_PERF_SUITE_H_
