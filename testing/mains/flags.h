// What the command lines of the correctness test, the perf test and the profiler share.

#ifndef KERNELGATE_TESTING_MAINS_FLAGS_H_
#define KERNELGATE_TESTING_MAINS_FLAGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "kernelgate/common/command_line.h"
#include "kernelgate/testing/device/session.h"
#include "kernelgate/testing/spec/cases.h"

namespace kernelgate::testing {

// A main's words: those that start it, such as {"bin/profiler", "perf"}, and the rest.
struct CommandLine {
  std::vector<std::string> command;
  std::vector<std::string> arguments;
};

class RunFlags {
 public:
  void AddTo(Command& command);
  void AddOpsTo(Command& command);
  void AddSuitesTo(Command& command);
  void AddTagTo(Command& command);
  void AddTierTo(Command& command, const std::string& help);
  SessionOptions session() const;
  Tier tier() const { return tier_name == "full" ? Tier::kFull : Tier::kPresubmit; }

  std::vector<std::string> ops;
  std::vector<std::string> suites;
  std::vector<std::string> globs;
  std::string device;
  std::string tag;
  // Empty if none is given.
  std::string tier_name;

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
