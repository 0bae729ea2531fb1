// Joins the reports of shards into one.

#ifndef KERNELGATE_PERF_GATES_FLEET_MERGE_H_
#define KERNELGATE_PERF_GATES_FLEET_MERGE_H_

#include <map>
#include <string>
#include <vector>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

struct ShardReport {
  std::string path;  // for messages
  Report report;
};

// What a fleet file says must be there.
struct ExpectedShards {
  std::map<std::string, int> count_by_group = {};
  // May exceed the counts' sum, for an early verdict on one machine type.
  int total = 0;
};

// Each shard has spent only its share of the false-alarm rate, so its rows stand as they are. A
// shard that is missing, repeated or from another run is an error in the result, which is not yet
// concluded. With nothing `expected`, the shards' own word is taken for how many there are.
Report MergeShards(const std::vector<ShardReport>& shards, const ExpectedShards& expected = {});

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_FLEET_MERGE_H_
