#include "kernelgate/common/file_io.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>
#include <stdexcept>
#include <system_error>

#include "kernelgate/common/string_util.h"

namespace kernelgate {
namespace {

[[noreturn]] void ThrowFileError(const std::string& path, const char* action, int error = errno) {
  throw std::system_error(error, std::generic_category(), path + ": cannot " + action);
}

// Closes a file descriptor at the end of its scope.
struct OpenFile {
  ~OpenFile() {
    if (fd >= 0) close(fd);
  }

  int fd;
};

bool WriteAll(int fd, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(fd, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return true;
}

}  // namespace

std::string ReadFileOrThrow(const std::string& path, size_t max_bytes) {
  const OpenFile file = {open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (file.fd < 0) ThrowFileError(path, "read");
  const auto check_size = [&](size_t size) {
    if (size <= max_bytes) return;
    throw std::length_error(
        StringPrintf("%s: larger than the limit of %zu bytes", path.c_str(), max_bytes));
  };
  std::string contents;
  if (struct stat info; fstat(file.fd, &info) == 0 && S_ISREG(info.st_mode)) {
    check_size(info.st_size);
    contents.reserve(info.st_size);
  }
  char buffer[1 << 16];
  while (const ssize_t count = read(file.fd, buffer, sizeof(buffer))) {
    if (count < 0 && errno != EINTR) ThrowFileError(path, "read");
    if (count > 0) contents.append(buffer, count);
    check_size(contents.size());
  }
  return contents;
}

void WriteFileOrThrow(const std::string& path, std::string_view contents, Survives survives) {
  struct stat old;
  const bool exists = stat(path.c_str(), &old) == 0;
  // /dev/stdout may lead to a regular file, which others are still writing through the descriptor.
  if (exists && (!S_ISREG(old.st_mode) || path == "/dev/stdout" || path == "/dev/stderr")) {
    const OpenFile file = {open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
    if (file.fd < 0 || !WriteAll(file.fd, contents)) ThrowFileError(path, "write");
    return;
  }
  const DeferredSignals deferred;
  StagedFile::Create(path, contents, survives).Commit();
}

StagedFile StagedFile::Create(const std::string& path, std::string_view contents,
                              Survives survives) {
  namespace fs = std::filesystem;
  struct stat old;
  const bool exists = stat(path.c_str(), &old) == 0;
  std::error_code error;
  const fs::path target = exists ? fs::canonical(path, error) : fs::absolute(path, error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) ThrowFileError(path, "write", error.value());

  static std::atomic<int> serial;
  StagedFile staged(
      path, target,
      target.parent_path() / StringPrintf(".kernelgate-%d-%d.tmp", getpid(), serial++));
  const OpenFile file = {
      open(staged.draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
  if (file.fd < 0 || (exists && fchmod(file.fd, old.st_mode & 07777) != 0) ||
      !WriteAll(file.fd, contents) || (survives == Survives::kPowerLoss && fsync(file.fd) != 0)) {
    ThrowFileError(path, "write");
  }
  return staged;
}

StagedFile::~StagedFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void StagedFile::Commit() {
  if (rename(draft_.c_str(), target_.c_str()) != 0) ThrowFileError(path_, "write");
  draft_.clear();
}

DeferredSignals::DeferredSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

}  // namespace kernelgate
