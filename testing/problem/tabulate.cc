#include "kernelgate/testing/tabulate.h"

#include <atomic>
#include <utility>

#include "kernelgate/testing/problem/tensor_state.h"
#include "kernelgate/testing/spec/parallel.h"

namespace kernelgate {

std::vector<Bounded> Tabulate(int64_t count, const std::function<Bounded(int64_t)>& value) {
  constexpr int64_t kValuesPerTask = 64;
  ++testing::tabulations_on_this_thread;
  std::vector<Bounded> values(count);
  std::atomic<int64_t> reads = 0;
  testing::ParallelFor(count, kValuesPerTask,
                       [&, precision = internal::precision](int64_t begin, int64_t end) {
                         internal::precision = precision;
                         const int64_t before = testing::reads_on_this_thread;
                         for (int64_t i = begin; i < end; ++i) values[i] = value(i);
                         reads += std::exchange(testing::reads_on_this_thread, before) - before;
                       });
  // All of them count towards what the caller's slice costs.
  testing::reads_on_this_thread += reads;
  return values;
}

}  // namespace kernelgate
