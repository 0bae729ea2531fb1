// Finds races between work that no stream, event, edge of a graph or wait on the host orders.

#ifndef KERNELGATE_RUNTIME_SIM_HIP_STREAM_RACES_H_
#define KERNELGATE_RUNTIME_SIM_HIP_STREAM_RACES_H_

#include <functional>

#include "kernelgate/runtime/sim/isa/ancestry.h"
#include "kernelgate/runtime/sim/isa/footprint.h"
#include "kernelgate/runtime/sim/isa/shadow.h"
#include "kernelgate/runtime/sim/kernel.h"

namespace kernelgate::sim {

struct Accesses {
  // A copy or a memset has a name in place of a kernel.
  const Kernel* kernel;
  const char* name;
  // Most work has nothing beside it, and then this is not called.
  std::function<const Footprint&()> footprint;
  bool shares_shadow = false;
};

// It is for launches that may hand data to concurrent ones, and lasts as long as the accesses do.
ShadowMemory& SharedShadow();
// Whether work has run that nothing orders before this.
bool HasConcurrentAccesses(const Ancestry& ancestry);

// Checks work that has just run, and keeps its accesses if other work may yet race with it. It
// throws Fault.
void CheckAgainstOtherStreams(const Ancestry& ancestry, const Accesses& accesses, bool keeps);
// Its addresses may come back as another stream's allocation.
void ForgetAllocation(Span allocation);
void ForgetAccessesIf(const std::function<bool(const Clock& all_kept)>& is_settled);

}  // namespace kernelgate::sim

#endif  // KERNELGATE_RUNTIME_SIM_HIP_STREAM_RACES_H_
