#include "kernelgate/tools/project/shared_libraries.h"

#include <algorithm>
#include <fstream>
#include <span>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/subprocess.h"

namespace kernelgate::perf_gates {
namespace {

constexpr const char* kTheHosts[] = {"libc.so",     "libm.so",    "libmvec.so",    "libdl.so",
                                     "librt.so",    "libutil.so", "libpthread.so", "libresolv.so",
                                     "libanl.so",   "ld-linux",   "libcuda.so",    "libnvidia-",
                                     "libamdhip64."};
// ROCm needs these too, but the program may need newer ones than the host has.
constexpr const char* kSharedWithRocm[] = {"libstdc++.so", "libgcc_s.so", "libz.so"};

bool IsAmong(const std::string& name, std::span<const char* const> prefixes) {
  return std::ranges::any_of(prefixes, [&](const char* each) { return name.starts_with(each); });
}

// A library that is not found has an empty path.
absl::StatusOr<Libraries> Needed(const std::string& file, const std::string& search_path = "") {
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  if (start != "\177ELF") return Libraries();
  ProcessOptions options = {.environment = {{"LC_ALL", "C"}, {"LD_PRELOAD", std::nullopt}}};
  if (!search_path.empty()) options.environment["LD_LIBRARY_PATH"] = search_path;
  KG_ASSIGN_OR_RETURN(const ProcessResult ldd, RunProcess({"ldd", file}, options));
  if (!ldd.ok() && (ldd.out + ldd.err).find("not a dynamic executable") == std::string::npos) {
    return absl::UnknownError(absl::StrCat("ldd ", file, " ", ldd.Describe()));
  }
  Libraries libraries;
  for (const auto line : absl::StrSplit(ldd.out, '\n')) {
    const auto [name, place] = std::pair<std::string, std::string>(
        absl::StrSplit(absl::StripAsciiWhitespace(line), absl::MaxSplits(" => ", 1)));
    if (place.empty() || name.starts_with('/')) continue;
    libraries[name] = place == "not found" ? "" : place.substr(0, place.rfind(" (0x"));
  }
  return libraries;
}

}  // namespace

absl::StatusOr<Libraries> LibrariesToCarry(const std::string& program) {
  KG_ASSIGN_OR_RETURN(const Libraries all, Needed(program));
  Libraries of_rocm, carried;
  for (const auto& [name, path] : all) {
    if (!name.starts_with("libamdhip64.")) continue;
    // It may rely on the program's RPATH to find the libraries beside it.
    KG_ASSIGN_OR_RETURN(of_rocm, Needed(path, path.substr(0, path.rfind('/'))));
  }
  for (const auto& [name, path] : all) {
    if (IsAmong(name, kTheHosts)) continue;
    if (of_rocm.contains(name) && !IsAmong(name, kSharedWithRocm)) continue;
    if (path.empty()) {
      return absl::FailedPreconditionError(
          absl::StrCat(program, " needs ", name, ", which is not found"));
    }
    carried[name] = path;
  }
  return carried;
}

}  // namespace kernelgate::perf_gates
