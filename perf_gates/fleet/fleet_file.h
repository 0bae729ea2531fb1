// Reads a fleet file, and lists its jobs.

#ifndef KERNELGATE_PERF_GATES_FLEET_FLEET_FILE_H_
#define KERNELGATE_PERF_GATES_FLEET_FLEET_FILE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/fleet/merge.h"
#include "kernelgate/perf_gates/proto/fleet.pb.h"
#include "kernelgate/perf_gates/verdict/shard.h"

namespace kernelgate::perf_gates {

// The machines come fastest first, with every default filled in. Errors start with "PATH:LINE: ".
absl::StatusOr<Fleet> ReadFleet(const std::string& path);

// One shard of one suite on one machine type. Points into its Fleet.
struct FleetJob {
  int number = 0;  // from 1, in the order of starting
  const Fleet::Machine* machine = nullptr;
  const Fleet::Suite* suite = nullptr;
  Shard shard = {};

  // "MACHINE/SUITE-SHARD", which is also its folder.
  std::string Name() const;
  // For a gate: they choose the device and the cases.
  std::vector<std::string> Flags() const;
};

std::vector<FleetJob> ListJobs(const Fleet& fleet);

// Those of one machine type, or of all if `machine` is empty.
absl::StatusOr<ExpectedShards> ExpectShards(const Fleet& fleet, const std::string& machine);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_FLEET_FLEET_FILE_H_
