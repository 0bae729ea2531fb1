#include "kernelgate/cpu/runner.h"

namespace kernelgate::cpu {
// The commit is linked in, since the program is copied to other machines by itself.
extern const char kCommit[];
}  // namespace kernelgate::cpu

int main(int argc, char** argv) {
  namespace cpu = kernelgate::cpu;
  return cpu::RunnerMain(kernelgate::testing::RegisteredOps(), {argv + 1, argv + argc},
                         cpu::kCommit);
}
