// The runner tests and times CPU ops. It answers kernelgate as a GPU op's perf test does.

#ifndef KERNELGATE_CPU_RUNNER_H_
#define KERNELGATE_CPU_RUNNER_H_

#include <string>
#include <vector>

#include "kernelgate/testing/op_spec.h"

namespace kernelgate::cpu {

// Returns the exit code. `commit` is the one that was built.
int RunnerMain(const std::vector<testing::OpSpec>& ops, const std::vector<std::string>& arguments,
               const std::string& commit);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_RUNNER_H_
