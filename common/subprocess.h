// Running other programs, without a shell, and quoting for users who will use one.

#ifndef KERNELGATE_COMMON_SUBPROCESS_H_
#define KERNELGATE_COMMON_SUBPROCESS_H_

#include <cstddef>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace kernelgate {

// A command line, or a part of one.
using Words = std::vector<std::string>;
Words Concatenate(std::initializer_list<Words> parts);

// The most standard output that is read whole.
inline constexpr size_t kMaxOutputBytes = size_t{128} << 20;
// A longer log keeps this much of its start and of its end, around a line that says what is
// missing.
inline constexpr size_t kLogEndBytes = size_t{1} << 20;

struct ProcessOptions {
  std::string directory = "";  // empty: ours
  // Changes to our environment; nullopt removes a variable.
  std::map<std::string, std::optional<std::string>> environment = {};
  absl::Duration timeout = absl::InfiniteDuration();
  // If false, that stream goes to our standard error as it is written.
  bool capture_out = true;
  bool capture_err = true;
  // Whether standard output is only a log, as standard error always is. Otherwise it is never cut.
  bool out_is_log = false;
};

struct ProcessResult {
  int exit_code = -1;  // -1 if a signal ended it
  int signal = 0;
  bool timed_out = false;
  std::string out;
  std::string err;

  bool ok() const { return exit_code == 0 && !timed_out; }
  // "exited with 2", "timed out" or the signal's name, then the last lines of `err`.
  std::string Describe() const;
};

// Runs argv[0], found on PATH if it has no slash, with no standard input, and waits for it. On a
// time-out or an interrupt its whole process group is ended; it also dies if the caller does.
// An error means that it could not be started, that its output passed kMaxOutputBytes
// (kResourceExhausted), or that we were interrupted (kCancelled).
absl::StatusOr<ProcessResult> RunProcess(const std::vector<std::string>& argv,
                                         const ProcessOptions& options = {});

// From now on SIGINT, SIGTERM and SIGHUP make RunProcess return kCancelled, so that the caller
// unwinds and cleans up. A second signal of the same kind ends the program at once.
void CatchInterrupts();
// The signal that was caught, or 0.
int CaughtInterrupt();

// `word` as one word of a POSIX shell command. Plain words stay as they are.
std::string ShellQuote(std::string_view word);
std::string ShellJoin(const std::vector<std::string>& words);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_SUBPROCESS_H_
