// Spreads a loop over the host's cores.
#ifndef KERNELGATE_TESTING_SPEC_PARALLEL_H_
#define KERNELGATE_TESTING_SPEC_PARALLEL_H_

#include <cstdint>
#include <functional>

namespace kernelgate::testing {

// Calls `body` for ranges of `grain` items that cover [0, count), on several threads, and returns
// when all are done. The ranges do not depend on the number of threads, which is that of the cores,
// 16 at most, or $KERNELGATE_THREADS. A loop inside another runs on its caller's thread.
void ParallelFor(int64_t count, int64_t grain,
                 const std::function<void(int64_t begin, int64_t end)>& body);

// This grain suits items that take a few nanoseconds each.
inline constexpr int64_t kCheapItemsPerTask = 1 << 15;

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_SPEC_PARALLEL_H_
