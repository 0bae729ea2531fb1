// Whole-file reads and writes whose errors name the file.

#ifndef KERNELGATE_COMMON_FILES_H_
#define KERNELGATE_COMMON_FILES_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "kernelgate/common/file_io.h"

namespace kernelgate {

// These two return the errors of file_io.h's ReadFileOrThrow and WriteFileOrThrow as a Status.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes = kMaxFileBytes);
absl::Status WriteFileAtomically(const std::string& path, std::string_view contents,
                                 Survives survives = Survives::kPowerLoss);

// The paths of a folder's entries, sorted, without those whose name starts with a dot.
absl::StatusOr<std::vector<std::string>> ListDirectory(const std::string& path);

bool PathExists(const std::string& path);
bool IsDirectory(const std::string& path);

// A new folder under $TEST_TMPDIR or $TMPDIR, removed with all it holds on destruction.
class TemporaryDirectory {
 public:
  static absl::StatusOr<TemporaryDirectory> Create();
  TemporaryDirectory(TemporaryDirectory&& other) noexcept : path_(std::exchange(other.path_, "")) {}
  ~TemporaryDirectory();

  const std::string& path() const { return path_; }

 private:
  explicit TemporaryDirectory(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_FILES_H_
