// A bundle is a folder that runs every test and gate on a host with no build system:
//   BUNDLE                its commit, and where its thresholds came from
//   bin/, lib/            the profiler, the kernelgate command and their libraries
//   benchmarks/           a script for each Google Benchmark binary, and its files
//   share/                the chart library, and the licence texts of one that is passed on
//   thresholds/, CTestTestfile.cmake
#ifndef KERNELGATE_TOOLS_PROJECT_BUNDLE_H_
#define KERNELGATE_TOOLS_PROJECT_BUNDLE_H_

#include <set>
#include <string>

#include "absl/status/statusor.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {

struct BundleContents {
  Project::Programs programs;
  std::string commit;
  std::string root;        // of the project
  std::string thresholds;  // from there; it need not exist
  Words tested_ops = {};   // by ctest; none means all
};

// Returns the ops that the profiler holds, and those of the benchmarks.
absl::StatusOr<std::set<std::string>> WriteBundle(const BundleContents& contents,
                                                  const std::string& folder);

// An op that is left out would never be tested.
absl::Status CheckLinked(const std::set<std::string>& ops, const std::set<std::string>& linked);

// Reads every file, so a malformed one is an error. Returns the project's ops that have one.
absl::StatusOr<std::set<std::string>> CopyThresholds(const std::string& from,
                                                     const std::string& to);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_BUNDLE_H_
