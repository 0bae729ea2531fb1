// The runner's command line, and the cases that it selects.

#ifndef KERNELGATE_CPU_FLAGS_H_
#define KERNELGATE_CPU_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "kernelgate/testing/spec/selection.h"

namespace kernelgate::cpu {

struct Flags : testing::Selection {
  // Exactly one of these three is set.
  std::string command, plan, measure;
  std::string sizes, device, isa, tag, openblas;
  int threads = 0;
  bool small = false;
};

// Returns the exit code if the program should end, after help or a usage error.
std::optional<int> ParseFlags(const std::vector<std::string>& arguments, Flags& flags);

std::vector<testing::SelectedOp> SelectOps(const std::vector<testing::OpSpec>& ops,
                                           const Flags& flags);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_FLAGS_H_
