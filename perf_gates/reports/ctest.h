// What CTest understands of a test beyond pass and fail.

#ifndef KERNELGATE_PERF_GATES_REPORTS_CTEST_H_
#define KERNELGATE_PERF_GATES_REPORTS_CTEST_H_

#include <string>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

// Tags for a test's output, which CTest turns into measurements that CDash plots.
std::string RenderCTestMeasurements(const Report& report);

// Whether nothing failed only because nothing was compared, which CTest shows as a skipped test.
bool JudgedNothing(const Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_CTEST_H_
