// What kernelgate's CMake functions and the tests that they declare agree on.

#ifndef KERNELGATE_COMMON_CTEST_H_
#define KERNELGATE_COMMON_CTEST_H_

#include <cstdlib>

namespace kernelgate {

// Every other test runner takes this for a failure.
inline constexpr int kCTestSkipCode = 77;

inline bool UnderCTest() { return std::getenv("KERNELGATE_CTEST") != nullptr; }

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_CTEST_H_
