// Runs the blocks of a launch. A kernel whose result could depend on their order runs on one host
// thread, so results and counts are the same with any number of threads.

#ifndef KERNELGATE_RUNTIME_SIM_SCHEDULER_H_
#define KERNELGATE_RUNTIME_SIM_SCHEDULER_H_

#include <map>
#include <string>

#include "kernelgate/runtime/sim/counts.h"
#include "kernelgate/runtime/sim/dispatch.h"
#include "kernelgate/runtime/sim/isa/footprint.h"
#include "kernelgate/runtime/sim/isa/shadow.h"

namespace kernelgate::sim {

// The test harness sets these.
struct LaunchOptions {
  runtime::Schedule schedule = runtime::Schedule::kForward;
  bool counts_requests = false;
  // New shared memory holds this.
  uint8_t garbage = emu::kPoison;
  // If it is set, it gets each instruction that reads shared memory which nothing wrote.
  std::map<uint64_t, const Kernel*>* unwritten_reads = nullptr;
};

// How a launch stands to other streams' work.
struct Concurrency {
  Ancestry ancestry;
  // Null if no work is concurrent with it.
  ShadowMemory* shadow = nullptr;
  // Whether queued work could run in its place, and whether it runs in place of such a launch.
  bool may_stall = false, is_awaited = false;
};

// Thrown by a launch that may be waiting for another, once it has been undone.
struct Stalled {};

struct LaunchResult {
  Counts counts;
  // Whether its accesses are in the concurrent launches' shadow, and were checked against it.
  bool shares_shadow;
};

// How many blocks of this size one compute unit holds.
int BlocksPerComputeUnit(const Chip& chip, uint64_t threads, uint64_t shared_bytes);

// Such as "Scan(float*)".
std::string NameOf(const Kernel& kernel);
// Such as "0x1a0c: ds_read_b32 v1, v0 of Scan(float*)".
std::string DescribeInstruction(const Kernel& kernel, uint64_t address);

// It throws Fault, Unsupported or Stalled, and is for one thread at a time.
LaunchResult RunLaunch(const Launch& launch, AddressSpace& memory, const LaunchOptions& options,
                       const Concurrency& concurrency);
// It is empty if the checks are off.
const Footprint& LastFootprint();

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_SCHEDULER_H_
