// The main function of a perf test.

#ifndef KERNELGATE_PERF_GATES_RUNNER_STORED_GATE_H_
#define KERNELGATE_PERF_GATES_RUNNER_STORED_GATE_H_

#include <string>
#include <vector>

namespace kernelgate::perf_gates {

// Gates what `measuring_command` measures against stored thresholds, prints the report, and
// returns the exit code. `args` are the user's flags, without the program's name; see --help.
int StoredGateMain(std::vector<std::string> measuring_command, std::vector<std::string> args);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_RUNNER_STORED_GATE_H_
