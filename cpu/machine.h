// Identifies a machine by its processor's model, its instruction set and its number of threads.
// Times are comparable only where all three are the same.

#ifndef KERNELGATE_CPU_MACHINE_H_
#define KERNELGATE_CPU_MACHINE_H_

#include <string>

namespace kernelgate::cpu {

struct Processor {
  std::string model;
  // This is empty for hardware, and otherwise gives the evidence of an emulator.
  std::string emulator = "";
};

struct Machine {
  Processor processor;
  std::string isa;
  int threads;

  // Names the folder of thresholds: "avx2-amd-epyc-25-1-2t", or "emulated-rvv128-4t".
  std::string Key() const;
};

Processor ThisProcessor();
// Returns the sign of an emulator in CPUID's brand and hypervisor strings, or "".
std::string X86Emulator(const std::string& brand, const std::string& hypervisor);
// Takes the text of /proc/cpuinfo and of /proc/device-tree/compatible.
Processor RiscvProcessor(const std::string& cpuinfo, const std::string& board);

// Counts the processors that this process may run on, or fewer if its container has a quota.
int UsableThreads();
// Limits `threads` by a "QUOTA PERIOD" text, as in a cgroup's cpu.max.
int ThreadsUnderQuota(int threads, const std::string& quota);

}  // namespace kernelgate::cpu

#endif  // KERNELGATE_CPU_MACHINE_H_
