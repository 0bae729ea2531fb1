#include "kernelgate/tools/project/base_tree.h"

#include <filesystem>

#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/tools/project/git.h"

namespace kernelgate::perf_gates {

absl::Status ExportBaseTree(const Checkout& checkout, const std::string& commit) {
  namespace fs = std::filesystem;
  const Git git(checkout.root);
  // What a killed git left. We hold the lock, so it is nobody's.
  std::error_code error;
  fs::remove(checkout.cache + "/index.lock", error);
  KG_RETURN_IF_ERROR(git.Export(commit, "", checkout.BaseTree(), checkout.cache + "/index"));

  // Both sides must be built with the user's settings. A file that is committed is part of the
  // change, so it stays on its own side.
  for (const std::string& path : checkout.Head()->LocalSettings()) {
    if (fs::path(path).lexically_normal().string().starts_with("..")) continue;
    if (git.Has(commit, path)) continue;
    const std::string copy = checkout.BaseTree() + "/" + path;
    fs::remove(copy, error);
    const absl::StatusOr<std::string> text = ReadFile(checkout.root + "/" + path);
    if (text.ok() && !git.Has("HEAD", path)) WriteFileAtomically(copy, *text).IgnoreError();
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
