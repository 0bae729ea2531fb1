#include "kernelgate/common/files.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate {
namespace {

namespace fs = std::filesystem;

absl::Status FileError(const std::string& path, const char* action, int error) {
  return absl::Status(absl::ErrnoToStatusCode(error),
                      absl::StrCat(path, ": cannot ", action, ": ", std::strerror(error)));
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t max_bytes) {
  return KG_CATCH(ReadFileOrThrow(path, max_bytes));
}

absl::Status WriteFileAtomically(const std::string& path, std::string_view contents,
                                 Survives survives) {
  return KG_CATCH(WriteFileOrThrow(path, contents, survives));
}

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
