#include "kernelgate/common/subprocess.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"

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

// One of a child's streams. It is read as it is written, so that only what is kept takes memory.
class Capture {
 public:
  explicit Capture(bool is_log) : is_log_(is_log) {}
  Capture(const Capture&) = delete;
  ~Capture() {
    CloseEnd(ends_[0]);
    CloseWriteEnd();
  }

  bool Open() { return pipe2(ends_, O_CLOEXEC) == 0; }
  int read_end() const { return ends_[0]; }
  int write_end() const { return ends_[1]; }
  void CloseWriteEnd() { CloseEnd(ends_[1]); }
  bool too_long() const { return !is_log_ && left_out_ > 0; }

  // Reads what the pipe holds now. It never waits for the end, which a daemon that the child leaves
  // behind could put off for ever.
  void ReadPending() {
    int pending = 0;
    if (ends_[0] < 0 || ioctl(ends_[0], FIONREAD, &pending) != 0) return;
    if (pending == 0) CloseEnd(ends_[0]);
    char buffer[1 << 16];
    while (pending > 0) {
      const ssize_t count = read(ends_[0], buffer, std::min<size_t>(sizeof(buffer), pending));
      if (count <= 0) return;
      Keep({buffer, static_cast<size_t>(count)});
      pending -= static_cast<int>(count);
    }
  }

  std::string Text() && {
    if (is_log_) CutMiddle();
    if (left_out_ > 0) {
      text_.insert(kLogEndBytes, absl::StrCat("\n[", left_out_, " bytes left out]\n"));
    }
    return std::move(text_);
  }

 private:
  static void CloseEnd(int& end) {
    if (end >= 0) close(std::exchange(end, -1));
  }

  void Keep(std::string_view bytes) {
    if (!is_log_ && text_.size() + bytes.size() > kMaxOutputBytes) {
      left_out_ += bytes.size();
      return;
    }
    text_ += bytes;
    if (is_log_ && text_.size() > 4 * kLogEndBytes) CutMiddle();
  }

  void CutMiddle() {
    const size_t excess = text_.size() - std::min(text_.size(), 2 * kLogEndBytes);
    if (excess > 0) text_.erase(kLogEndBytes, excess);
    left_out_ += excess;
  }

  const bool is_log_;
  int ends_[2] = {-1, -1};
  std::string text_;
  size_t left_out_ = 0;
};

// Reads the child's streams until it exits, and says whether it did. It is left unreaped, so that
// its process group's id cannot be reused yet.
bool AwaitExit(pid_t pid, absl::Duration limit, bool may_give_up, Capture& out, Capture& err) {
  constexpr absl::Duration kShortestPause = absl::Microseconds(200);
  const auto start = std::chrono::steady_clock::now();
  for (absl::Duration pause = kShortestPause;;) {
    siginfo_t info = {};
    if (waitid(P_PID, pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0)
      return true;
    if (may_give_up && (caught_interrupt != 0 || out.too_long())) return false;
    if (absl::FromChrono(std::chrono::steady_clock::now() - start) >= limit) return false;
    pollfd streams[] = {{out.read_end(), POLLIN, 0}, {err.read_end(), POLLIN, 0}};
    const timespec wait = absl::ToTimespec(pause);
    const bool active = ppoll(streams, 2, &wait, nullptr) > 0;
    if (streams[0].revents != 0) out.ReadPending();
    if (streams[1].revents != 0) err.ReadPending();
    pause = active ? kShortestPause : std::min(pause * 1.5, absl::Milliseconds(10));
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

Words Concatenate(std::initializer_list<Words> parts) {
  Words words;
  for (const Words& part : parts) words.insert(words.end(), part.begin(), part.end());
  return words;
}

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
  Capture out(options.out_is_log), err(/*is_log=*/true);
  if (!out.Open() || !err.Open()) return CannotRun(argv[0], errno);
  const absl::StatusOr<pid_t> pid = Start(argv, options, out.write_end(), err.write_end());
  if (!pid.ok()) return pid.status();
  out.CloseWriteEnd();
  err.CloseWriteEnd();

  ProcessResult result;
  if (!AwaitExit(*pid, options.timeout, /*may_give_up=*/true, out, err)) {
    result.timed_out = true;
    kill(-*pid, SIGTERM);
    AwaitExit(*pid, kTimeToCleanUp, /*may_give_up=*/false, out, err);
    kill(-*pid, SIGKILL);
  }
  int status = 0;
  if (waitpid(*pid, &status, 0) < 0) return CannotRun(argv[0], errno);
  if (caught_interrupt != 0) return absl::CancelledError("interrupted");
  if (WIFEXITED(status)) result.exit_code = WEXITSTATUS(status);
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  out.ReadPending();
  err.ReadPending();
  if (out.too_long()) {
    return absl::ResourceExhaustedError(absl::StrCat(ShellJoin(argv), " printed over ",
                                                     kMaxOutputBytes >> 20,
                                                     " MiB, which is too much to read"));
  }
  result.out = std::move(out).Text();
  result.err = std::move(err).Text();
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
