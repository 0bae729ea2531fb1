// Tells the Python package's ops from C++ ops, which may share a folder of thresholds with them.

#ifndef KERNELGATE_PERF_GATES_RUNNER_PYTHON_OPS_H_
#define KERNELGATE_PERF_GATES_RUNNER_PYTHON_OPS_H_

#include <algorithm>
#include <string_view>

#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

// The package names its framework in place of a compiler.
inline bool IsPythonCompiler(std::string_view compiler) { return compiler.starts_with("PyTorch "); }

inline bool IsOfPythonOp(const ThresholdsFile& file) {
  return std::ranges::any_of(file.thresholds.cases(), [](const CaseThreshold& each) {
    return IsPythonCompiler(each.provenance().compiler());
  });
}

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_PYTHON_OPS_H_
