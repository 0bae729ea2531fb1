#include "kernelgate/tools/injection/writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "kernelgate/tools/injection/log.h"

namespace kernelgate::injection {
namespace {

int log_file = -1;
pid_t owner = 0;
pthread_mutex_t log_lock = PTHREAD_MUTEX_INITIALIZER;

// The command could not otherwise tell that this process is missing from the trace.
[[noreturn]] void GiveUp() {
  std::perror("kernelgate: cannot write the trace");
  _exit(EXIT_FAILURE);
}

}  // namespace

bool OpenLog() {
  const char* folder = std::getenv(kFolderVariable);
  if (folder == nullptr || OwnsLog()) return false;
  owner = getpid();
  char path[PATH_MAX];
  std::snprintf(path, sizeof(path), "%s/%d-XXXXXX", folder, owner);
  log_file = mkostemp(path, O_CLOEXEC);
  if (log_file < 0) GiveUp();
  return true;
}

bool OwnsLog() { return getpid() == owner; }

// There is no FILE, because a forked child would write its buffer a second time.
void Log(const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  pthread_mutex_lock(&log_lock);
  // NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized)
  if (vdprintf(log_file, format, arguments) < 0) GiveUp();
  pthread_mutex_unlock(&log_lock);
  va_end(arguments);
}

}  // namespace kernelgate::injection
