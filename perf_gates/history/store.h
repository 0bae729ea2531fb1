// A history of runs, in one SQLite file. docs/history.md describes its schema.
#ifndef KERNELGATE_PERF_GATES_HISTORY_STORE_H_
#define KERNELGATE_PERF_GATES_HISTORY_STORE_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/history/sqlite.h"

namespace kernelgate::perf_gates {

// Version 1 has the same tables, but its readers take every metric except the time for a count.
inline constexpr int kHistoryVersion = 2;

inline constexpr char kTimeMetric[] = "time_ns";
inline constexpr char kTailMetric[] = "tail_ns";
inline constexpr char kHostMetric[] = "host_ns";
// The workspace and the peak allocations together, as the gates judge them.
inline constexpr char kMemoryMetric[] = "memory_bytes";
// Each field of DeviceMemory follows this. Every other metric is a field of Counts.
inline constexpr char kMemoryFieldPrefix[] = "memory.";

struct RunLabels {
  int64_t time = 0;  // in seconds since 1970
  std::string commit = "";
  std::string branch = "";
  std::string device = "";
  std::string toolchain = "";
  std::string tag = "";
  std::string host = "";
};

struct Quantity {
  std::string id;
  std::string op;
  std::string metric;
};

struct NewRun {
  struct Point {
    Quantity quantity;
    double value;
  };
  RunLabels labels;
  std::vector<Point> points = {};
  std::set<std::string> digests = {};  // of the files that it was made from
};

struct StoredRun {
  int64_t number;
  RunLabels labels;
};

// Runs that may be compared: those of one device, branch and tag, oldest first.
struct Timeline {
  struct Series {
    Quantity quantity;
    std::vector<double> values = {};
    std::vector<int> runs = {};  // for each value, an index into the timeline's runs
  };
  std::vector<StoredRun> runs;
  std::vector<Series> series = {};  // by case and metric; none is empty
};

// An absent predicate takes everything.
struct HistoryQuery {
  std::function<bool(const RunLabels&)> wants_run = nullptr;
  std::function<bool(const Quantity&)> wants_quantity = nullptr;
  int last = 0;  // if positive, only so many of each timeline's runs
};

class History {
 public:
  // Refuses another program's database, and a newer schema.
  static absl::StatusOr<History> Open(const std::string& path, bool create);

  // Adds all that `make_runs` gives, or nothing. It is told which of `digests` the history holds
  // already, and no other writer comes between that and the writing.
  using RunMaker =
      std::function<absl::StatusOr<std::vector<NewRun>>(const std::set<std::string>& known)>;
  absl::StatusOr<std::vector<StoredRun>> Add(const std::set<std::string>& digests,
                                             const RunMaker& make_runs);
  absl::Status Remove(int64_t number);

  absl::StatusOr<std::vector<Timeline>> Read(const HistoryQuery& query);

 private:
  explicit History(Sqlite database) : database_(std::move(database)) {}

  Sqlite database_;
};

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_HISTORY_STORE_H_
