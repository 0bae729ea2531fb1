// A small kernel with a choice of planted defects, for testing the harness itself.

#ifndef KERNELGATE_TESTING_TESTS_ROW_SUM_H_
#define KERNELGATE_TESTING_TESTS_ROW_SUM_H_

#include <cstdint>

#include "kernelgate/runtime/launch.h"

namespace kernelgate::testing {

enum class Defect {
  kNone,
  kWritesNothing,
  kWritesZeros,
  kDropsOneTerm,
  kSkipsLastRow,
  kWritesPastEnd,
  kWritesBeforeStart,
  kWritesPadding,
  kReadsPadding,
  kChangesInput,
  kLacksBarrier,
  kRedoesSomeRows,  // right, with 15% more work
  kFaults,
  kHangs,
};

// y[i * y_stride] = the sum of row i of x.
struct RowSumArgs {
  float* x;
  int64_t x_stride;
  float* y;
  int64_t y_stride;
  int64_t rows;
  int64_t columns;
  Defect defect;
};

LaunchStatus RowSum(const RowSumArgs& args, Stream stream);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_ROW_SUM_H_
