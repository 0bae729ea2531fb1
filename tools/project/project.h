// A source tree that holds ops, and the build system that makes programs of it.
#ifndef KERNELGATE_TOOLS_PROJECT_PROJECT_H_
#define KERNELGATE_TOOLS_PROJECT_PROJECT_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/tools/project/benchmarks.h"
#include "kernelgate/tools/project/build_flags.h"

namespace kernelgate::perf_gates {

class Project {
 public:
  struct Contents {
    // Those that the back end builds, with the op of each benchmark.
    std::set<std::string> ops;
    // The names of perf tests that are neither.
    std::set<std::string> other_gates;
  };
  struct Programs {
    std::string profiler;    // empty if there are only benchmarks
    std::string kernelgate;  // built with the same libraries; empty if it was not asked for
    std::vector<Benchmark> benchmarks = {};
    // The folders of other projects that the build fetched, and may have compiled in.
    Words sources = {};
  };
  // The words of link commands.
  struct Links {
    std::string directory;  // in which they run
    Words roots;            // the folders that another build of the project has elsewhere
    Words profiler;
    std::map<std::string, Words> by_op;  // of its perf test
  };

  virtual ~Project() = default;

  // Comes before the calls below. It gives kNotFound if there is no profiler or benchmark.
  virtual absl::StatusOr<Contents> Survey() = 0;
  // `changed` are paths from the project's root.
  virtual absl::StatusOr<std::set<std::string>> AffectedOps(const Words& changed) const = 0;
  virtual absl::StatusOr<Programs> Build(bool with_kernelgate) const = 0;
  virtual absl::StatusOr<Links> LinkCommands() const = 0;

  // The files, by their path from the root, in which a user may keep settings out of git.
  virtual Words LocalSettings() const = 0;
  // Ends any server that the build left running.
  virtual void Shutdown() const {}
};

std::unique_ptr<Project> BazelProject(const std::string& root, const BuildFlags& flags);
// It is configured afresh in `build_folder`, unless the flags name a build of the user's.
std::unique_ptr<Project> CMakeProject(const std::string& root, const BuildFlags& flags,
                                      const std::string& build_folder);

// The project that a command runs in.
struct Checkout {
  std::string root;
  BuildFlags flags;
  // A folder of its own, in which builds stay incremental from one run to the next.
  std::string cache;

  // Takes the Bazel workspace, unless the flags ask for CMake or `workspace` is empty.
  static absl::StatusOr<Checkout> Find(const std::string& workspace, BuildFlags flags);

  std::unique_ptr<Project> Head() const;
  // Another version of it, whose files are in BaseTree().
  std::unique_ptr<Project> Base() const;
  std::string BaseTree() const { return cache + "/tree"; }
};

// Keeps other processes out of a checkout's cache.
class CacheLock {
 public:
  static absl::StatusOr<std::unique_ptr<CacheLock>> Take(const Checkout& checkout);
  CacheLock(const CacheLock&) = delete;
  ~CacheLock();

 private:
  explicit CacheLock(int file) : file_(file) {}

  int file_;
};

// Runs the shell command of --build, if there is one.
absl::Status RunBuildCommand(const std::string& command, const std::string& folder);

// Where thresholds are unless a flag says otherwise: in kernelgate itself, and in other projects.
Words UsualThresholdsFolders();

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_PROJECT_H_
