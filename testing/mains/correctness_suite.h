// The correctness test: one GoogleTest test for each case on each device.

#ifndef KERNELGATE_TESTING_MAINS_CORRECTNESS_SUITE_H_
#define KERNELGATE_TESTING_MAINS_CORRECTNESS_SUITE_H_

#include "kernelgate/testing/mains/flags.h"

namespace kernelgate::testing {

// Returns 0 if every case is right, 1 if one is not, and 2 if the cases could not be run.
int CorrectnessMain(CommandLine line);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_MAINS_CORRECTNESS_SUITE_H_
