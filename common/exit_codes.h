// The exit codes of every kernelgate program.

#ifndef KERNELGATE_COMMON_EXIT_CODES_H_
#define KERNELGATE_COMMON_EXIT_CODES_H_

#include <cstdlib>

namespace kernelgate {

enum ExitCode {
  // The gate passed, or the command did what was asked.
  kExitPass = 0,
  // A result is wrong, a case has regressed, or `kernelgate doctor` found a problem.
  kExitFail = 1,
  // There is no verdict, because of a bad flag, an unreadable file, a fault or a hang.
  kExitCouldNotJudge = 2,
  // CTest reports the test as skipped. Any other test runner sees a failure, so ask UnderCTest().
  kExitSkipped = 77,
};

// Returns the code that a shell reports for a process that a signal ended, such as 130 for SIGINT.
constexpr int ExitCodeForSignal(int signal) { return 128 + signal; }

// kernelgate's CMake functions set this variable for the tests that they declare.
inline bool UnderCTest() { return std::getenv("KERNELGATE_CTEST") != nullptr; }

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_EXIT_CODES_H_
