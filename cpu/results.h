// Formats the runner's results. The JSON is the Plan and the Results of
// perf_gates/proto/results.proto, which a static program for RISC-V must write without protobuf.

#ifndef KERNELGATE_CPU_RESULTS_H_
#define KERNELGATE_CPU_RESULTS_H_

#include <string>
#include <vector>

#include "kernelgate/cpu/machine.h"
#include "kernelgate/cpu/timer.h"
#include "kernelgate/testing/spec/selection.h"

namespace kernelgate::cpu {

struct CaseResult {
  enum Status { kNotRun, kTimed, kUnsupported };

  testing::Case perf_case;
  Status status = kNotRun;
  Timing timing = {};
  double flops = 0;
  double bytes = 0;
};

struct Results {
  Machine machine;
  std::string commit, tag;
  std::vector<testing::SelectedOp> ops;
  std::vector<CaseResult> cases = {};
  bool complete = false;
};

inline constexpr char kNoVectors[] =
    "it needs AVX2, or version 1.0 of RISC-V's vectors with 128 to 2,048 bits";

std::string PlanJson(const Results& planned);

// Under an emulator no case is OK, so that no reader can take its time for a result.
std::string ResultsJson(const Results& results);

std::string ResultsTable(const Results& results);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_RESULTS_H_
