// The rules by which a kernel's resources pass or fail.
#ifndef KERNELGATE_PERF_GATES_RESOURCES_COMPARE_H_
#define KERNELGATE_PERF_GATES_RESOURCES_COMPARE_H_

#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/resources.pb.h"

namespace kernelgate::perf_gates {

struct KernelChange {
  // Worst first.
  enum Verdict { kRegression, kNoBaseline, kMissing, kImproved, kHarmless, kSame };

  std::string name;
  Verdict verdict;
  // What decided a regression or an improvement, such as "a new spill".
  std::string cause = "";
  // Such as "registers 96 to 168, occupancy 16 to 8".
  std::string figures = "";
};

KernelChange CompareKernel(const KernelResources& before, const KernelResources& after);

// Every kernel of either, worst first. Both must come from one compiler.
std::vector<KernelChange> CompareKernels(const Resources& before, const Resources& after);

// What to store for `after`. With no `reason`, spills and scratch memory that grew too little to
// fail keep their old figures, so that small steps add up.
Resources NextBaseline(const Resources& before, Resources after, const std::string& reason);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RESOURCES_COMPARE_H_
