// The two steps of an atomic write, for callers that replace several files together.

#ifndef KERNELGATE_COMMON_STAGED_FILE_H_
#define KERNELGATE_COMMON_STAGED_FILE_H_

#include <csignal>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernelgate/common/files.h"

namespace kernelgate {

// A file's new contents, on the disk beside it. They are removed unless they are committed.
class StagedFile {
 public:
  // Creates missing folders, follows a symbolic link and keeps permissions.
  static absl::StatusOr<StagedFile> Create(const std::string& path, std::string_view contents,
                                           Survives survives = Survives::kPowerLoss);
  StagedFile(StagedFile&& other) noexcept
      : path_(std::move(other.path_)),
        target_(std::move(other.target_)),
        draft_(std::exchange(other.draft_, "")) {}
  ~StagedFile();

  absl::Status Commit();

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

#endif  // KERNELGATE_COMMON_STAGED_FILE_H_
