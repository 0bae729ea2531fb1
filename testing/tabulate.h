// Public. Speeds up a reference whose one slice takes millions of reads, such as a row of a GEMM.
#ifndef KERNELGATE_TESTING_TABULATE_H_
#define KERNELGATE_TESTING_TABULATE_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "kernelgate/testing/bounded.h"

namespace kernelgate {

// Computes value(0) to value(count - 1) on several threads. Each should take thousands of reads.
std::vector<Bounded> Tabulate(int64_t count, const std::function<Bounded(int64_t)>& value);

namespace testing {
// Lets a caller find out whether a reference spreads its own work.
constinit inline thread_local int64_t tabulations_on_this_thread = 0;
}  // namespace testing

}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_TABULATE_H_
