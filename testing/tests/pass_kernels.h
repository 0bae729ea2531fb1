// Small kernels with mistakes that ordinary random inputs do not show.

#ifndef KERNELGATE_TESTING_TESTS_PASS_KERNELS_H_
#define KERNELGATE_TESTING_TESTS_PASS_KERNELS_H_

#include <cstdint>

#include "kernelgate/runtime/dtype.h"
#include "kernelgate/runtime/launch.h"

namespace kernelgate::testing {

enum class RowFunction {
  kSoftmax,
  kSoftmaxFromZero,       // its running maximum starts at 0
  kSoftmaxWithNoMaximum,  // its exponentials overflow
  kSoftmaxOfFiniteRows,   // a leading -inf gives NaN
  kMax,
  kMaxThatDropsNan,
  kMinFromZero,
  kSum,
};

// A softmax fills each row of y, and the others write one value for each row.
LaunchStatus ApplyToRows(RowFunction function, const float* x, float* y, int rows, int columns,
                         Stream stream);

enum class PairFunction {
  kAdd,
  kExp,
  kLog,
  kSigmoidOfProduct,
  kSigmoidOfProductThatOverflows,  // where the product is very negative
  kIsAbove,                        // 1 if a > b, and else 0
  kIsNan,
};

// `type` is that of y: f32, f16, i8, i32 or bool.
LaunchStatus ApplyToPairs(PairFunction function, const float* a, const float* b, DType type,
                          void* y, int count, Stream stream);

// y = table[floor(8 * (x + 1))], for a table of 17 values. An index is clamped to the table.
LaunchStatus LookUpByValue(const float* x, const float* table, float* y, int count, Stream stream);

// y = max(a, b), computed in the type `via`, for the integer types of 16 bits and more.
LaunchStatus IntegerMax(DType type, DType via, const void* a, const void* b, void* y, int count,
                        Stream stream);

// y = x * factor + offset, modulo 2^64.
LaunchStatus ScaleIntegers(const int64_t* x, uint64_t factor, uint64_t offset, int64_t* y,
                           int count, Stream stream);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_TESTS_PASS_KERNELS_H_
