// Runs each probe once, and prints its name. On the emulator, its counts follow the name.

#include <hip/hip_runtime.h>

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

#include "kernelgate/benchmarks/memory_probes/probes.h"

#if defined(KERNELGATE_EMU)
#include "kernelgate/runtime/emu/machine.h"
#endif

namespace kernelgate::probes {
namespace {

void Require(bool ok, const char* step, const char* cause) {
  if (ok) return;
  std::fprintf(stderr, "%s: %s\n", step, cause);
  std::exit(1);
}

void Check(hipError_t error, const char* step) {
  Require(error == hipSuccess, step, hipGetErrorString(error));
}

void Run(const Probe& probe, const void* in, void* out) {
  const LaunchStatus status = probe.launch(in, out);
  Require(status.ok(), probe.name, status.message);
  Check(hipDeviceSynchronize(), probe.name);
  std::printf("%s", probe.name);
#if defined(KERNELGATE_EMU)
  static emu::WorkCounts before;
  const emu::WorkCounts now = emu::ReadCounts();
  for (const auto count :
       {&emu::WorkCounts::global_requests, &emu::WorkCounts::global_sectors,
        &emu::WorkCounts::shared_requests, &emu::WorkCounts::shared_bank_conflicts}) {
    std::printf("\t%" PRIu64, now.*count - before.*count);
  }
  before = now;
#endif
  std::printf("\n");
}

void RunAll() {
#if defined(KERNELGATE_EMU)
  constexpr int kImitatesNvidia = 1;
  Check(hipSetDevice(kImitatesNvidia), "hipSetDevice");
#endif
  void* in = nullptr;
  void* out = nullptr;
  Check(hipMalloc(&in, kBufferBytes), "hipMalloc");
  Check(hipMalloc(&out, kBufferBytes), "hipMalloc");
  Check(hipMemset(in, 0, kBufferBytes), "hipMemset");
#if defined(KERNELGATE_EMU)
  emu::SetRequestCounting(true);
#endif
  for (const std::vector<Probe>& probes : {TextbookProbes(), LibraryProbes()}) {
    for (const Probe& probe : probes) Run(probe, in, out);
  }
}

}  // namespace
}  // namespace kernelgate::probes

int main() { kernelgate::probes::RunAll(); }
