#include "kernelgate/tools/trace/tracers.h"

#include <algorithm>
#include <map>

#include "absl/strings/match.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/device_code/kernel_names.h"
#include "kernelgate/tools/project/gpus.h"

namespace kernelgate::perf_gates {
namespace {

// It names no device where only the program could tell, as for a MIG slice or a host of mixed GPUs.
Environment EnvironmentOf(const std::vector<Gpu>& gpus) {
  Environment environment;
  environment.set_driver_version(gpus[0].driver_version);
  DeviceIdentity& device = *environment.mutable_device();
  device.set_backend(gpus[0].backend);
  const std::vector<Gpu> visible = VisibleGpus(gpus);
  const auto is_like_first = [&](const Gpu& gpu) {
    return !gpu.split_by_mig && !absl::StrContains(gpu.key, '*') && gpu.key == visible[0].key;
  };
  if (!visible.empty() && std::ranges::all_of(visible, is_like_first)) {
    device.set_key(visible[0].key);
    device.set_product(visible[0].product);
  }
  return environment;
}

}  // namespace

absl::StatusOr<Tracer> TracerOfThisHost() {
  KG_ASSIGN_OR_RETURN(const std::vector<Gpu> gpus, FindGpus());
  if (gpus.empty()) {
    return absl::NotFoundError(
        "--trace found no GPU; see `kernelgate doctor`, or count a HIP program's work with --sim");
  }
  const auto trace = gpus[0].backend == "cuda" ? TraceWithCupti : TraceWithRocprof;
  return Tracer([trace, environment = EnvironmentOf(gpus)](
                    const Words& command, const ProcessOptions& process, const std::string& op) {
    absl::StatusOr<CommandRun> run = trace(command, process, op);
    if (run.ok() && run->results.ok()) *run->results->mutable_environment() = environment;
    return run;
  });
}

void NameKernels(std::vector<KernelLaunch>& launches) {
  std::map<std::string, size_t> places;
  Words symbols;
  for (const KernelLaunch& launch : launches) {
    if (places.try_emplace(launch.name, symbols.size()).second) symbols.push_back(launch.name);
  }
  const Words names = KernelNames(symbols);
  for (KernelLaunch& launch : launches) launch.name = names[places.at(launch.name)];
}

}  // namespace kernelgate::perf_gates
