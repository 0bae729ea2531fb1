// From lists and ranges to every combination of their values.

#ifndef KERNELGATE_TOOLS_PROFILING_SWEEP_GRID_H_
#define KERNELGATE_TOOLS_PROFILING_SWEEP_GRID_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "kernelgate/tools/profiling/sweep/yaml.h"

namespace kernelgate::sweep {

// Of all the files of a run. docs/profiler.md states the same figure.
inline constexpr int64_t kMaxProblems = 100'000;

enum class Dialect { kOwn, kRocblas };

struct Value {
  std::string text;
  Place place;
};

struct Axis {
  std::string name;
  const std::vector<Value>* values;
};

// Turns nodes into axes, each node once, and owns their values.
class Axes {
 public:
  // What gives no value is a mistake in our dialect. rocBLAS allows it, so there it is a warning.
  Axes(Dialect dialect, std::vector<std::string>& warnings)
      : dialect_(dialect), warnings_(warnings) {}

  // `node` is a value, a range, or a list of any of the three.
  absl::StatusOr<Axis> Of(const std::string& name, const Node& node);

 private:
  absl::Status Add(const std::string& name, const Node& node, std::vector<Value>& values);
  absl::Status AddText(const std::string& name, const Node& node, std::vector<Value>& values);
  absl::Status GivesNothing(const Place& place, const std::string& why);

  Dialect dialect_;
  std::vector<std::string>& warnings_;
  std::map<const Node*, std::vector<Value>> values_;
};

// Adds `times` problems for each point of a grid to `total`, and refuses to pass the limit.
absl::Status CountProblems(const std::vector<Axis>& grid, double times, const Place& place,
                           int64_t& total);

// A point has a value of each axis. The last axis varies fastest.
absl::Status ForEachPoint(const std::vector<Axis>& grid,
                          absl::FunctionRef<absl::Status(const std::vector<const Value*>&)> visit);

}  // namespace kernelgate::sweep

#endif  // KERNELGATE_TOOLS_PROFILING_SWEEP_GRID_H_
