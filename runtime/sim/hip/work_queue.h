// The work that streams hold. It runs only when the host waits for it, and then the newest goes
// first where nothing orders it. A card may do the same, so a missing event gives a wrong result.

#ifndef KERNELGATE_RUNTIME_SIM_HIP_WORK_QUEUE_H_
#define KERNELGATE_RUNTIME_SIM_HIP_WORK_QUEUE_H_

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "kernelgate/runtime/sim/hip/runtime.h"
#include "kernelgate/runtime/sim/hip/stream_races.h"
#include "kernelgate/runtime/sim/scheduler.h"

namespace kernelgate::sim {

struct Work {
  // It is empty where the work only joins others.
  std::function<void()> run = {};
  // A host function may be slow, so it goes after all that need not wait for it.
  bool on_host = false;
  std::vector<std::shared_ptr<Work>> after = {};
  // Whether it only records an event.
  bool is_marker = false;

  Ancestry ancestry = {};
  bool is_done = false;
  bool is_needed = false;
  // Whether it is a host function, or waits for one.
  bool is_held = false;
  bool was_queried = false;
};
using WorkHandle = std::shared_ptr<Work>;

struct DeviceState {
  LaunchOptions launch_options;
  // If it is false, a fault ends the process.
  bool returns_faults = false;
  Counts totals;
  // A launch takes a microsecond and an instruction a nanosecond, so that programs which divide by
  // a time, or run until some has passed, work. It says nothing of a card.
  uint64_t nanoseconds = 0;
};

// All of these need the device's mutex. A null handle stands for work that is done.

DeviceState& TheDevice();
WorkHandle Enqueue(Work work);
// Runs the work and all that it waits for. Returns the fault, if one has not been returned yet.
Error WaitFor(const WorkHandle& work);
// Work is not ready when it is first asked for, so a host that ignores the answer has not waited.
Error QueryWork(const WorkHandle& work);
void FinishAllWork();

Concurrency RunningConcurrency();
// The running work calls it, once it has made them. It throws Fault.
void CheckAccesses(const Accesses& accesses);
// `name` is a kernel's symbol, or "memcpy" or "memset".
void CountWork(std::string_view name, std::string_view compiler, const Counts& counts);

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_HIP_WORK_QUEUE_H_
