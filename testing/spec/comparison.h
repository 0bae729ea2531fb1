// Compares what a GPU or CPU kernel wrote with its reference's values and error bounds.

#ifndef KERNELGATE_TESTING_SPEC_COMPARISON_H_
#define KERNELGATE_TESTING_SPEC_COMPARISON_H_

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "kernelgate/testing/bounded.h"

namespace kernelgate::testing {

// Holds the row-major numbers of the checked elements of an output, and their reference values.
struct Expected {
  std::vector<int64_t> numbers;
  std::vector<Bounded> values;
};

struct ComparedOutput {
  std::string name;
  DType type;
  // Turns an element's number into text such as "[3, 7]".
  std::function<std::string(int64_t)> position;
};

struct Errors {
  int64_t checked = 0;
  double max_abs = 0;
  double max_over_bound = 0;
  // These are the sums of the finite expected values' bounds and of their magnitudes.
  double total_bound = 0;
  double total_magnitude = 0;
};

// Formats a value with enough digits to tell two integers, or two values of f32, apart.
std::string NumberText(DType type, double value);

// Whether `got` is what some value within the bound rounds to. An infinite bound accepts nothing.
bool Accepts(DType type, Bounded expected, double got);

// Adds to `errors`, and describes the worst element that is outside its bound, or returns "".
// `nan_is_poison` says that the inputs are too mild to explain a NaN.
std::string CompareWithReference(const ComparedOutput& output, const Expected& expected,
                                 const std::vector<double>& got, Errors& errors,
                                 bool nan_is_poison = true);

// Returns the last line of a run with wrong results, such as "WRONG (1 of 4 cases)", or else "".
std::string WrongHeadline(int wrong, int total, const char* noun);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_COMPARISON_H_
