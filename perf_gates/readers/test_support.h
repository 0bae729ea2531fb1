// Reads text as a result file, and says in a few lines what came of it.

#ifndef KERNELGATE_PERF_GATES_READERS_TEST_SUPPORT_H_
#define KERNELGATE_PERF_GATES_READERS_TEST_SUPPORT_H_

#include <string>
#include <string_view>

#include "kernelgate/perf_gates/proto/results.pb.h"

namespace kernelgate::perf_gates {

inline constexpr const char* kFixtures[] = {"ck_profiler.log", "google_benchmark.json",
                                            "kernelgate_v1.json", "nvbench.json",
                                            "rocblas_bench.csv"};

std::string Fixture(std::string_view name);

// Fails the test if the bytes are refused.
Results MustRead(std::string_view bytes);

// A line for each case, "ID: NS NS" or "ID: STATUS: message"; or the error, for a file called "f".
std::string Summary(std::string_view bytes);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_READERS_TEST_SUPPORT_H_
