#include "kernelgate/common/subprocess.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/time/clock.h"

namespace kernelgate {
namespace {

constexpr absl::Duration kTimeToCleanUp = absl::Seconds(3);
constexpr size_t kDescribedBytes = 600;

volatile std::sig_atomic_t caught_interrupt = 0;

std::vector<std::string> ChildEnvironment(const ProcessOptions& options) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    if (!options.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : options.environment) {
    if (value) entries.push_back(absl::StrCat(name, "=", *value));
  }
  return entries;
}

std::vector<char*> NullTerminated(const std::vector<std::string>& strings) {
  std::vector<char*> pointers(strings.size() + 1);
  std::transform(strings.begin(), strings.end(), pointers.begin(),
                 [](const std::string& text) { return const_cast<char*>(text.c_str()); });
  return pointers;
}

std::string ReadFromStart(int fd) {
  std::string text;
  char buffer[1 << 16];
  for (ssize_t count;
       (count = pread(fd, buffer, sizeof(buffer), static_cast<off_t>(text.size()))) > 0;) {
    text.append(buffer, count);
  }
  return text;
}

// Leaves the child unreaped, so that its process group's id cannot be reused yet.
bool AwaitExit(pid_t pid, absl::Duration limit, bool stop_on_interrupt) {
  const auto start = std::chrono::steady_clock::now();
  for (absl::Duration pause = absl::Microseconds(200);;
       pause = std::min(pause * 1.5, absl::Milliseconds(10))) {
    siginfo_t info = {};
    if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0)
      return true;
    if (stop_on_interrupt && caught_interrupt != 0) return false;
    if (absl::FromChrono(std::chrono::steady_clock::now() - start) >= limit) return false;
    absl::SleepFor(pause);
  }
}

absl::Status CannotRun(const std::string& program, int error) {
  return absl::Status(absl::ErrnoToStatusCode(error),
                      absl::StrCat("cannot run ", program, ": ", std::strerror(error)));
}

absl::StatusOr<pid_t> Start(const std::vector<std::string>& argv, const ProcessOptions& options,
                            int out, int err) {
  const std::vector<std::string> environment = ChildEnvironment(options);
  const std::vector<char*> arguments = NullTerminated(argv);
  const std::vector<char*> variables = NullTerminated(environment);
  int failure[2];  // closed by a successful exec; carries errno otherwise
  if (pipe2(failure, O_CLOEXEC) != 0) return CannotRun(argv[0], errno);
  const pid_t pid = fork();
  int error = errno;
  if (pid == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(options.capture_out ? out : STDERR_FILENO, STDOUT_FILENO);
    if (options.capture_err) dup2(err, STDERR_FILENO);
    if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
      execvpe(arguments[0], arguments.data(), variables.data());
    }
    error = errno;
    _exit(write(failure[1], &error, sizeof(error)) < 0 ? 126 : 127);
  }
  close(failure[1]);
  const bool failed = pid < 0 || read(failure[0], &error, sizeof(error)) > 0;
  close(failure[0]);
  if (!failed) return pid;
  if (pid > 0) waitpid(pid, nullptr, 0);
  return CannotRun(argv[0], error);
}

}  // namespace

std::string ProcessResult::Describe() const {
  std::string text = timed_out ? "timed out"
                     : signal != 0
                         ? absl::StrCat("died of signal ", signal, " (", strsignal(signal), ")")
                         : absl::StrCat("exited with ", exit_code);
  std::string tail(absl::StripAsciiWhitespace(err));
  if (tail.size() > kDescribedBytes) {
    tail.erase(0, tail.size() - kDescribedBytes);
    tail.erase(0, tail.find('\n') + 1);
  }
  return tail.empty() ? text : absl::StrCat(text, ": ", tail);
}

absl::StatusOr<ProcessResult> RunProcess(const std::vector<std::string>& argv,
                                         const ProcessOptions& options) {
  if (argv.empty()) return absl::InvalidArgumentError("no program to run");
  if (caught_interrupt != 0) return absl::CancelledError("interrupted");
  // Files, not pipes: a daemon that the child leaves behind cannot keep us waiting.
  const int out = memfd_create("stdout", MFD_CLOEXEC);
  const int err = memfd_create("stderr", MFD_CLOEXEC);
  const absl::Cleanup closer = [&] {
    close(out);
    close(err);
  };
  if (out < 0 || err < 0) return CannotRun(argv[0], errno);
  const absl::StatusOr<pid_t> pid = Start(argv, options, out, err);
  if (!pid.ok()) return pid.status();

  ProcessResult result;
  if (!AwaitExit(*pid, options.timeout, /*stop_on_interrupt=*/true)) {
    result.timed_out = true;
    kill(-*pid, SIGTERM);
    AwaitExit(*pid, kTimeToCleanUp, /*stop_on_interrupt=*/false);
    kill(-*pid, SIGKILL);
  }
  int status = 0;
  if (waitpid(*pid, &status, 0) < 0) return CannotRun(argv[0], errno);
  if (caught_interrupt != 0) return absl::CancelledError("interrupted");
  if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  result.out = ReadFromStart(out);
  result.err = ReadFromStart(err);
  return result;
}

void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int number) { caught_interrupt = number; };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before;
    // Under nohup a hang-up must stay ignored.
    if (sigaction(number, nullptr, &before) == 0 && number == SIGHUP &&
        before.sa_handler == SIG_IGN) {
      continue;
    }
    sigaction(number, &action, nullptr);
  }
}

int CaughtInterrupt() { return caught_interrupt; }

std::string ShellQuote(std::string_view word) {
  const auto plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("_-+=/.,:@%").find(c) != std::string::npos;
  };
  std::string text(word);
  if (!text.empty() && std::all_of(text.begin(), text.end(), plain)) return text;
  return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
}

std::string ShellJoin(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ",
                       [](std::string* out, const std::string& word) { *out += ShellQuote(word); });
}

}  // namespace kernelgate
