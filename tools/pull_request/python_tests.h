// Lists the edits to the Python package's tests for review. What such a test checks is known only
// as it runs, so this goes by its text.

#ifndef KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_
#define KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_

#include <string>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

// `base` and `head` are the two sides' folders. Unless it is approved, an edit that may weaken a
// test is also an error.
void ReviewPythonTests(const std::string& base, const std::string& head, bool approved,
                       Report& report);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PULL_REQUEST_PYTHON_TESTS_H_
