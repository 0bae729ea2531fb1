// The BLAS ops take their parameters under rocBLAS's names, and use the sizes that rocBLAS
// measures.
#ifndef KERNELGATE_OPS_BLAS_SUPPORT_PARAMETERS_H_
#define KERNELGATE_OPS_BLAS_SUPPORT_PARAMETERS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "kernelgate/testing/op.h"

namespace kernelgate::ops::blas {

std::vector<std::string> RealAndComplex();
std::vector<std::string> ComplexOnly();
std::vector<std::string> WithHalves(std::vector<std::string> precisions);

// Declares `precision`, each of the space-separated `names`, and `misalign`. alpha brings alphai
// with it, and beta betai.
Op& Declare(Op& op, std::vector<std::string> precisions, const std::string& names);

// Returns the first `count` multiples of `step`, separated by commas.
std::string Multiples(int64_t step, int count);
// These are the sizes in rocBLAS's multiplot files, for levels 1, 2 and 3.
std::string PlottedLengths();
std::vector<std::string> PlottedSides();
std::vector<std::string> Cubes();
// These are the sizes in rocBLAS's performance tracking files.
std::string TrackedLengths();

}  // namespace kernelgate::ops::blas

#endif  // KERNELGATE_OPS_BLAS_SUPPORT_PARAMETERS_H_
