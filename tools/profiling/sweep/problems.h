// The problems that sweep files state, in either dialect.

#ifndef KERNELGATE_TOOLS_PROFILING_SWEEP_PROBLEMS_H_
#define KERNELGATE_TOOLS_PROFILING_SWEEP_PROBLEMS_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/testing/spec/cases.h"
#include "kernelgate/tools/profiling/sweep/source.h"

namespace kernelgate::sweep {

// What rocblas-bench prints for a problem, before the measurements.
struct BenchRow {
  std::vector<std::string> names;
  std::vector<std::string> values;
  // By rocBLAS's formulas. A function has a column for a rate only if it has that formula.
  std::optional<double> flops;
  std::optional<double> bytes;
};

struct SweepProblem {
  std::string level;
  // An op, or one of rocBLAS's functions.
  std::string function;
  Place place;
  // For a function that this program lacks, it has an id and no op.
  testing::Case test_case = {};
  // These two are for a problem of rocBLAS's. The second owns the op of its case.
  std::optional<BenchRow> row = {};
  std::shared_ptr<const testing::OpSpec> adapter = {};
};

struct Sweep {
  std::vector<SweepProblem> problems;
  std::vector<std::string> warnings;
  // Against the limit, before repeats are dropped.
  int64_t counted = 0;
};

struct SweepOptions {
  std::vector<std::string> include_folders = {};
  // Each overrides what the files say.
  std::optional<Cache> cache = {};
  std::string variant = {};
};

// `paths` are files, and folders to search for them. The result points into `ops`.
absl::StatusOr<Sweep> ReadSweep(const std::vector<std::string>& paths,
                                const std::vector<testing::OpSpec>& ops,
                                const SweepOptions& options);

// Keeps the problems that match each list that is not empty. A name or a glob that matches none is
// an error.
absl::Status Select(const std::vector<std::string>& levels,
                    const std::vector<std::string>& functions,
                    const std::vector<std::string>& globs, std::vector<SweepProblem>& problems);

// A sentence for each function that this program lacks, or has without the variant.
std::vector<std::string> MissingFunctions(const std::vector<SweepProblem>& problems,
                                          const std::string& variant = {});

// Whether a level or a tag can name a folder.
bool IsFolderName(const std::string& name);
inline constexpr char kFolderNameRule[] =
    "names a folder: use letters, digits and _ - + . : and start with a letter or a digit";

}  // namespace kernelgate::sweep

#endif  // KERNELGATE_TOOLS_PROFILING_SWEEP_PROBLEMS_H_
