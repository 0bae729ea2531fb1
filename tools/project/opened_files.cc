#include "kernelgate/tools/project/opened_files.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

// Each entry of the log is one of these, a path, and a zero byte.
constexpr char kOpened = 'o', kExecuted = 'x', kCalledPtrace = 'p';
constexpr char kLeakOptions[] = "LSAN_OPTIONS";

std::string PathInTracee(pid_t tracee, int folder, uint64_t address) {
  std::string path;
  while (path.size() < PATH_MAX && path.find('\0') == std::string::npos) {
    errno = 0;
    const int64_t word = ptrace(PTRACE_PEEKDATA, tracee, address + path.size(), nullptr);
    if (errno != 0) break;
    path.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  path.resize(std::strlen(path.c_str()));
  if (path.starts_with('/')) return path;
  std::error_code error;
  const std::string link = folder == AT_FDCWD ? "cwd" : absl::StrCat("fd/", folder);
  return std::filesystem::read_symlink(absl::StrCat("/proc/", tracee, "/", link), error) / path;
}

// Returns whether the process is still to be watched.
bool LogSystemCall(pid_t tracee, std::ofstream& log) {
  __ptrace_syscall_info call = {};
  ptrace(PTRACE_GET_SYSCALL_INFO, tracee, sizeof call, &call);
  if (call.op != PTRACE_SYSCALL_INFO_ENTRY) return true;
  std::string path;
  switch (call.entry.nr) {
#ifdef SYS_open
    case SYS_open:
#endif
    case SYS_execve:
      path = PathInTracee(tracee, AT_FDCWD, call.entry.args[0]);
      break;
    case SYS_openat:
      path = PathInTracee(tracee, static_cast<int>(call.entry.args[0]), call.entry.args[1]);
      break;
    case SYS_ptrace:
      log << kCalledPtrace << '\0' << std::flush;
      return true;
    default:
      return true;
  }
  struct stat file = {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return true;
  const bool executes = call.entry.nr == SYS_execve;
  log << (executes ? kExecuted : kOpened) << path << '\0' << std::flush;
  return !executes || (file.st_mode & (S_ISUID | S_ISGID)) == 0;
}

[[noreturn]] void FollowTracees(pid_t caller, const std::string& log_path) {
  std::ofstream log(log_path);
  while (true) {
    int status = 0;
    const pid_t tracee = waitpid(-1, &status, __WALL);
    if (tracee < 0 && errno != EINTR) _exit(0);
    if (tracee < 0 || !WIFSTOPPED(status)) continue;
    const int event = status >> 16;
    const bool in_call = WSTOPSIG(status) == (SIGTRAP | 0x80);
    auto request = tracee == caller ? PTRACE_CONT : PTRACE_SYSCALL;
    if (in_call && !LogSystemCall(tracee, log)) request = PTRACE_DETACH;
    // Job control has stopped it.
    if (event == PTRACE_EVENT_STOP && WSTOPSIG(status) != SIGTRAP) request = PTRACE_LISTEN;
    ptrace(request, tracee, nullptr, intptr_t{in_call || event != 0 ? 0 : WSTOPSIG(status)});
  }
}

// The tracer follows the calling thread only to be given its children.
[[noreturn]] void BecomeTracer(pid_t caller, int socket, const std::string& log_path) {
  constexpr intptr_t kOptions =
      PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  int error = 0;
  if (TEMP_FAILURE_RETRY(read(socket, &error, sizeof error)) <= 0) _exit(0);
  if (ptrace(PTRACE_SEIZE, caller, nullptr, kOptions) != 0) error = errno;
  send(socket, &error, sizeof error, MSG_NOSIGNAL);
  FollowTracees(caller, log_path);
}

// LeakSanitizer traces its own process as that ends, and fails it if it cannot.
void RunWithoutLeakCheck(absl::FunctionRef<void()> work) {
  const char* value = std::getenv(kLeakOptions);
  const std::string before = value == nullptr ? "" : value;
  setenv(kLeakOptions, absl::StrCat(before, ":detect_leaks=0").c_str(), /*overwrite=*/1);
  work();
  if (before.empty()) {
    unsetenv(kLeakOptions);
  } else {
    setenv(kLeakOptions, before.c_str(), /*overwrite=*/1);
  }
}

absl::Status RunTraced(absl::FunctionRef<void()> work, const std::string& log_path) {
  int sockets[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  const pid_t caller = gettid(), tracer = fork();
  if (tracer == 0) BecomeTracer(caller, sockets[1], log_path);
  int error = tracer < 0 ? errno : 0;
  close(sockets[1]);
  const absl::Cleanup end = [&] {
    close(sockets[0]);
    if (tracer < 0) return;
    // That lets go of any process that is left, such as a build server.
    kill(tracer, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(tracer, nullptr, 0));
  };
  if (tracer < 0) return absl::ErrnoToStatus(error, "fork");
  // Under Yama, a process may trace its parent only by invitation.
  prctl(PR_SET_PTRACER, tracer);
  send(sockets[0], &error, sizeof error, MSG_NOSIGNAL);
  if (TEMP_FAILURE_RETRY(read(sockets[0], &error, sizeof error)) <= 0) error = ECHILD;
  if (error != 0) return absl::UnavailableError(absl::StrCat("ptrace: ", std::strerror(error)));
  RunWithoutLeakCheck(work);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OpenedFiles> WatchOpenedFiles(absl::FunctionRef<void()> work) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string log_path = folder.path() + "/opened";
  KG_RETURN_IF_ERROR(RunTraced(work, log_path));
  OpenedFiles files;
  std::ifstream log(log_path);
  for (std::string entry; std::getline(log, entry, '\0');) {
    if (entry[0] == kOpened) files.opened.insert(entry.substr(1));
    if (entry[0] == kExecuted) files.executed.insert(entry.substr(1));
    files.called_ptrace |= entry[0] == kCalledPtrace;
  }
  if (!files.executed.empty()) return files;
  return absl::UnavailableError("ptrace showed no system call, as before Linux 5.3");
}

}  // namespace kernelgate::perf_gates
