// One of the parts into which a suite is split, to be measured on different devices at once.

#ifndef KERNELGATE_PERF_GATES_VERDICT_SHARD_H_
#define KERNELGATE_PERF_GATES_VERDICT_SHARD_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "kernelgate/perf_gates/proto/report.pb.h"

namespace kernelgate::perf_gates {

// A short name for a text, which is the same on every host.
std::string Digest(std::string_view text);

struct Shard {
  int number = 0;  // from 1; 0 if the suite is not split
  int count = 1;
  // Where several suites or machine types make one verdict: which this is, and how many shards
  // they have in all.
  std::string group = "";
  int total = 0;

  bool IsSet() const { return number > 0; }
  int Total() const { return total > 0 ? total : count; }
  // Cases are dealt out in the order of their ids, so every shard gets its part of each op.
  bool Owns(size_t position) const {
    return !IsSet() || static_cast<int>(position % count) == number - 1;
  }
  // The chances of a false alarm add up, however the shards' noise is related.
  double ShareOf(double false_alarm_rate) const { return false_alarm_rate / Total(); }
  // The texts describe all that was dealt out, what measured it and what judged it. Shards that
  // differ in one of them cannot be merged.
  void Mark(const std::string& suite, Report& report, const std::string& programs = "",
            const std::string& policy = "") const;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_VERDICT_SHARD_H_
