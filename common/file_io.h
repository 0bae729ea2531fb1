// Reads and replaces whole files with the standard library alone. A failure throws an exception
// that names the file. Code that has abseil uses files.h, which returns a Status instead.

#ifndef KERNELGATE_COMMON_FILE_IO_H_
#define KERNELGATE_COMMON_FILE_IO_H_

#include <csignal>
#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace kernelgate {

inline constexpr size_t kMaxFileBytes = size_t{1} << 30;

// Reads a file or a pipe. One that is longer than `max_bytes` is refused.
std::string ReadFileOrThrow(const std::string& path, size_t max_bytes = kMaxFileBytes);

// To survive a loss of power, a write waits for the disk.
enum class Survives { kCrash, kPowerLoss };

// Readers see the old contents or the new, never a part. Creates missing folders, follows a
// symbolic link and keeps permissions. A pipe or a device, such as /dev/stdout, is written in
// place.
void WriteFileOrThrow(const std::string& path, std::string_view contents,
                      Survives survives = Survives::kPowerLoss);

// Splits that write in two, for callers that replace several files together. The new contents wait
// in a temporary file beside the target, which is removed unless it is committed.
class StagedFile {
 public:
  static StagedFile Create(const std::string& path, std::string_view contents,
                           Survives survives = Survives::kPowerLoss);
  StagedFile(StagedFile&& other) noexcept
      : path_(std::move(other.path_)),
        target_(std::move(other.target_)),
        draft_(std::exchange(other.draft_, "")) {}
  ~StagedFile();

  void Commit();

 private:
  StagedFile(std::string path, std::string target, std::string draft)
      : path_(std::move(path)), target_(std::move(target)), draft_(std::move(draft)) {}

  std::string path_;
  std::string target_;
  std::string draft_;
};

// While this lives, the signals that ask a program to end wait for the calling thread.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  ~DeferredSignals();

 private:
  sigset_t before_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_FILE_IO_H_
