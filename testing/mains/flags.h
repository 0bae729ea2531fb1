// What the command lines of the correctness test, the perf test and the profiler share.

#ifndef KERNELGATE_TESTING_MAINS_FLAGS_H_
#define KERNELGATE_TESTING_MAINS_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "kernelgate/common/exit_codes.h"
#include "kernelgate/common/shared_flags.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/spec/selection.h"

namespace kernelgate::testing {

// Holds the words that start a main, such as {"bin/profiler", "perf"}, and the rest.
struct CommandLine {
  std::vector<std::string> command;
  std::vector<std::string> arguments;
};

class RunFlags : public Selection {
 public:
  // Adds --case, --device and the session's flags.
  void AddTo(Command& command);
  SessionOptions session() const;

  std::string device;
  std::string tag;

 private:
  std::optional<uint64_t> seed_;
  std::optional<absl::Duration> timeout_;
  int guard_bytes_ = static_cast<int>(SessionOptions().guard_bytes);
};

// Hands the arguments to a library's own parser, and keeps those that it leaves.
void ConsumeFlags(CommandLine& line, void (*initialize)(int* argc, char** argv));

// Prints the error, and returns the exit code for a run that could not judge.
int ReportError(const absl::Status& status);

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_MAINS_FLAGS_H_
