// Finds plotly.js, which draws the HTML report. At 5 MB, it is not linked into every perf test.

#ifndef KERNELGATE_PERF_GATES_HTML_CHART_LIBRARY_H_
#define KERNELGATE_PERF_GATES_HTML_CHART_LIBRARY_H_

#include <string>

#include "absl/status/statusor.h"

namespace kernelgate::perf_gates {

// Under the root of an install or a bundle.
inline constexpr char kChartLibraryPath[] = "share/kernelgate/plotly.min.js";

// Its path, or an empty one if this host has none.
std::string FindChartLibrary();

// The text of the library, or an empty one if this host has none. It is an error for
// KERNELGATE_PLOTLY to name anything else.
absl::StatusOr<std::string> ReadChartLibrary();

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HTML_CHART_LIBRARY_H_
