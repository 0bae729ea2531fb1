// Where a path lies, in relation to a project's folder.

#ifndef KERNELGATE_TOOLS_PROJECT_FOLDERS_H_
#define KERNELGATE_TOOLS_PROJECT_FOLDERS_H_

#include <filesystem>
#include <optional>
#include <string>

#include "kernelgate/common/files.h"

namespace kernelgate::perf_gates {

// The way from the real path `folder` to `path`, if that is absolute and leads into it.
inline std::optional<std::filesystem::path> PlaceWithin(const std::filesystem::path& folder,
                                                        const std::string& path) {
  if (!path.starts_with('/')) return std::nullopt;
  std::error_code error;
  const auto place = std::filesystem::weakly_canonical(path, error).lexically_relative(folder);
  if (place.empty() || *place.begin() == "..") return std::nullopt;
  return place;
}

// It holds what was installed, which is not for --build to make again.
inline bool IsInPythonEnvironment(const std::filesystem::path& folder,
                                  const std::filesystem::path& place) {
  for (std::filesystem::path each = place; !each.empty(); each = each.parent_path()) {
    for (const char* sign : {"pyvenv.cfg", "conda-meta", "bin/python3-config"}) {
      if (PathExists(folder / each / sign)) return true;
    }
  }
  return false;
}

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_FOLDERS_H_
