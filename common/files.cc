#include "kernelgate/common/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/staged_file.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

absl::Status FileError(const std::string& path, const char* action, int error) {
  return absl::Status(absl::ErrnoToStatusCode(error),
                      absl::StrCat(path, ": cannot ", action, ": ", std::strerror(error)));
}

bool WriteAll(int fd, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t written = write(fd, contents.data(), contents.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) contents.remove_prefix(written);
  }
  return true;
}

absl::Status WriteInPlace(const std::string& path, std::string_view contents) {
  const int fd = open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (fd < 0) return FileError(path, "write", errno);
  const absl::Cleanup closer = [fd] { close(fd); };
  return WriteAll(fd, contents) ? absl::OkStatus() : FileError(path, "write", errno);
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  const int fd = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return FileError(path, "read", errno);
  const absl::Cleanup closer = [fd] { close(fd); };
  const auto too_large = [&] {
    return absl::OutOfRangeError(
        absl::StrCat(path, ": larger than the limit of ", max_bytes, " bytes"));
  };
  std::string contents;
  if (struct stat info; fstat(fd, &info) == 0 && S_ISREG(info.st_mode)) {
    if (static_cast<size_t>(info.st_size) > max_bytes) return too_large();
    contents.reserve(info.st_size);
  }
  char buffer[1 << 16];
  while (const ssize_t count = read(fd, buffer, sizeof(buffer))) {
    if (count < 0 && errno != EINTR) return FileError(path, "read", errno);
    if (count > 0) contents.append(buffer, count);
    if (contents.size() > max_bytes) return too_large();
  }
  return contents;
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents,
                                 Survives survives) {
  struct stat old;
  const bool exists = stat(path.c_str(), &old) == 0;
  // /dev/stdout may lead to a regular file, which others are still writing through the descriptor.
  if (exists && (!S_ISREG(old.st_mode) || path == "/dev/stdout" || path == "/dev/stderr")) {
    return WriteInPlace(path, contents);
  }
  const DeferredSignals deferred;
  absl::StatusOr<StagedFile> staged = StagedFile::Create(path, contents, survives);
  return staged.ok() ? staged->Commit() : staged.status();
}

absl::StatusOr<StagedFile> StagedFile::Create(const std::string& path, std::string_view contents,
                                              Survives survives) {
  struct stat old;
  const bool exists = stat(path.c_str(), &old) == 0;
  std::error_code error;
  const fs::path target = exists ? fs::canonical(path, error) : fs::absolute(path, error);
  if (!error) fs::create_directories(target.parent_path(), error);
  if (error) return FileError(path, "write", error.value());

  static std::atomic<int> serial;
  StagedFile staged(
      path, target,
      target.parent_path() / absl::StrCat(".kernelgate-", getpid(), "-", serial++, ".tmp"));
  const int fd = open(staged.draft_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (fd < 0) return FileError(path, "write", errno);
  const absl::Cleanup closer = [fd] { close(fd); };
  if ((exists && fchmod(fd, old.st_mode & 07777) != 0) || !WriteAll(fd, contents) ||
      (survives == Survives::kPowerLoss && fsync(fd) != 0)) {
    return FileError(path, "write", errno);
  }
  return staged;
}

StagedFile::~StagedFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

absl::Status StagedFile::Commit() {
  if (rename(draft_.c_str(), target_.c_str()) != 0) return FileError(path_, "write", errno);
  draft_.clear();
  return absl::OkStatus();
}

DeferredSignals::DeferredSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGXFSZ}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, &before_);
}

DeferredSignals::~DeferredSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path) {
  std::vector<std::string> paths;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!entry->path().filename().string().starts_with('.')) paths.push_back(entry->path());
  }
  if (error) return FileError(path, "list", error.value());
  std::sort(paths.begin(), paths.end());
  return paths;
}

bool PathExists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsDirectory(const std::string& path) {
  std::error_code error;
  return fs::is_directory(path, error);
}

absl::StatusOr<TemporaryDirectory> TemporaryDirectory::Create() {
  std::string parent = "/tmp";
  for (const char* name : {"TMPDIR", "TEST_TMPDIR"}) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') parent = value;
  }
  std::error_code error;
  std::string path = fs::absolute(parent, error) / "kernelgate-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) return FileError(parent, "create a folder", errno);
  return TemporaryDirectory(std::move(path));
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  if (!path_.empty()) fs::remove_all(path_, ignored);
}

}  // namespace kernelgate
