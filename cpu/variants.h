// Says which kernels and threads a variant's name stands for on this machine.

#ifndef KERNELGATE_CPU_VARIANTS_H_
#define KERNELGATE_CPU_VARIANTS_H_

#include <string>
#include <vector>

#include "kernelgate/cpu/kernels/builds.h"
#include "kernelgate/cpu/kernels/openblas.h"

namespace kernelgate::cpu {

struct Implementation {
  std::string isa;
  // This is null if the processor lacks the instructions.
  const Kernels* kernels;
  int threads = 1;
  // A peer also uses this many threads of its own.
  int peer_threads = 0;
};

struct Variants {
  // A vectorised variant has one implementation for each of `builds`, and any other has just one.
  std::vector<Implementation> Of(const std::string& variant) const;

  std::vector<VectorBuild> builds;
  int threads;
  OpenBlas openblas;
};

// Returns the build for `isa`, or if that is empty every build that this processor can run.
std::vector<VectorBuild> ChooseBuilds(const std::string& isa);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_VARIANTS_H_
