#include "kernelgate/tools/project/shared_code.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/tools/project/folders.h"
#include "kernelgate/tools/project/opened_files.h"
#include "kernelgate/tools/project/python_packages.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

constexpr char kUnwatchedVariable[] = "KERNELGATE_IGNORE_SHARED_CODE";
// A command may compile sources as it runs.
constexpr std::string_view kCodeExtensions[] = {".py", ".pyc",   ".pth", ".sh",  ".so",  ".hsaco",
                                                ".co", ".cubin", ".ptx", ".cu",  ".hip", ".cpp",
                                                ".cc", ".c",     ".cuh", ".hpp", ".h"};

bool IsCode(const fs::path& file) {
  return std::ranges::count(kCodeExtensions, file.extension().string()) > 0 ||
         absl::StrContains(file.filename().string(), ".so.");
}

// Python does not open a module whose bytecode is cached.
fs::path SourceOfBytecode(const fs::path& file) {
  if (file.extension() != ".pyc") return file;
  const std::string name = file.filename(), source = name.substr(0, name.find('.')) + ".py";
  const std::string folder = file.parent_path();
  if (folder.ends_with("/__pycache__")) return file.parent_path().parent_path() / source;
  // Under PYTHONPYCACHEPREFIX, the path ends in that of the module's folder.
  for (size_t start = 0; start != std::string::npos; start = folder.find('/', start + 1)) {
    const fs::path candidate = fs::path(folder.substr(start)) / source;
    if (PathExists(candidate)) return candidate;
  }
  return file;
}

bool IsSiteFolder(const fs::path& name) {
  return name == "site-packages" || name == "dist-packages";
}

// CI often keeps installs, caches and temporary files inside the checkout.
bool IsOfProject(const fs::path& root, const fs::path& place) {
  std::error_code error;
  const fs::path temporary = fs::weakly_canonical(fs::temp_directory_path(error), error);
  if (temporary != root && PlaceWithin(root, temporary) && PlaceWithin(temporary, root / place))
    return false;
  const auto is_foreign = [](const std::string& name) {
    return IsSiteFolder(name) || name == ".triton" ||
           (name.starts_with('.') && absl::StrContains(name, "cache"));
  };
  return std::ranges::none_of(place.parent_path(), is_foreign) &&
         !absl::StrContains(place.string(), "lib/kernelgate/") &&
         !IsInPythonEnvironment(root, place);
}

// Finds a file that the command in `copy` loaded, and that would be the same on the other side.
class SharedCodeFinder {
 public:
  SharedCodeFinder(fs::path original, fs::path copy, Watch watch, const OpenedFiles& files)
      : original_(std::move(original)), copy_(std::move(copy)), watch_(watch) {
    std::error_code error;
    for (const std::string& file : files.executed) code_.insert(fs::weakly_canonical(file, error));
    for (const std::string& file : files.opened) {
      if (IsCode(file)) code_.insert(fs::weakly_canonical(SourceOfBytecode(file), error));
    }
    for (const std::string& folder : Concatenate({{original_, copy_},
                                                  ListDirectory(original_).value_or(Words()),
                                                  ListDirectory(copy_).value_or(Words())})) {
      for (const PythonPackage& package : PythonPackagesIn(folder)) {
        if (package.record.extension() == ".egg-info") built_here_.insert(package.name);
      }
    }
  }

  std::optional<std::string> Find() {
    for (const fs::path& file : code_) {
      if (IsOwn(file)) continue;
      if (const std::optional<std::string> why = WhyShared(file))
        return absl::StrCat("the command loads ", file.string(), ", ", *why);
    }
    return std::nullopt;
  }

 private:
  // Either folder may be inside the other.
  bool IsOwn(const fs::path& file) const {
    return PlaceWithin(copy_, file) &&
           !(PlaceWithin(copy_, original_) && PlaceWithin(original_, file));
  }

  std::optional<std::string> WhyShared(const fs::path& file) {
    // Each Python reads these, whatever it imports. They say where an editable install leads.
    if (file.extension() == ".pth" || (file.filename().string().starts_with('_') &&
                                       absl::StrContains(file.filename().string(), "editable"))) {
      if (watch_ == Watch::kBothWays || !LeadsIntoCopy(file)) return std::nullopt;
      return "which installs one side's folder for all";
    }
    if (const std::optional<fs::path> place = PlaceWithin(original_, file);
        place && IsOfProject(original_, *place)) {
      return "which is not in its own side's folder";
    }
    for (fs::path folder = file.parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      const fs::path module = file.lexically_relative(folder);
      for (const PythonPackage& package : PackagesOfProjectIn(folder)) {
        if (!package.Holds(module)) continue;
        return absl::StrCat("of the package ", package.name, ", which was installed from ",
                            package.source.empty() ? "this project" : package.source);
      }
      if (!IsSiteFolder(folder.filename())) continue;
      if (const std::optional<fs::path> changed = ChangedNamesake(module))
        return absl::StrCat("in place of ", changed->string(), ", which differs between the sides");
    }
    return std::nullopt;
  }

  // A checkpoint of PyTorch's is called .pth too.
  bool LeadsIntoCopy(const fs::path& file) const {
    constexpr size_t kMaxBytes = 1 << 20;
    const std::string text = ReadFile(file, kMaxBytes).value_or("") + "\n";
    return !absl::StrContains(text, '\0') && std::ranges::any_of("/'\"\n", [&](char end) {
      return absl::StrContains(text, copy_.string() + end);
    });
  }

  const std::vector<PythonPackage>& PackagesOfProjectIn(const fs::path& folder) {
    const auto [entry, is_new] = packages_.try_emplace(folder);
    if (!is_new) return entry->second;
    for (const PythonPackage& package : PythonPackagesIn(folder)) {
      std::error_code error;
      const std::string& source = package.source;
      const bool from_here =
          !source.empty() && (PlaceWithin(original_, source) || PlaceWithin(copy_, source) ||
                              PlaceWithin(fs::weakly_canonical(source, error), original_));
      if (package.name != "kernelgate" && (from_here || built_here_.contains(package.name)))
        entry->second.push_back(package);
    }
    return entry->second;
  }

  // An install may not tell where it came from, or may be of an earlier release.
  std::optional<fs::path> ChangedNamesake(const fs::path& module) const {
    for (const char* folder : {"", "src", "python"}) {
      const fs::path place = folder / module;
      if (!PathExists(copy_ / place) || code_.contains(copy_ / place)) continue;
      if (ReadFile(copy_ / place).value_or("") != ReadFile(original_ / place).value_or(""))
        return place;
    }
    return std::nullopt;
  }

  const fs::path original_;
  const fs::path copy_;
  const Watch watch_;
  std::set<fs::path> code_;
  std::set<std::string> built_here_;
  std::map<fs::path, std::vector<PythonPackage>> packages_;
};

absl::Status CannotWatch(absl::string_view why) {
  return absl::FailedPreconditionError(absl::StrCat(
      "cannot see which code the command loads (", why,
      "). If you are sure that each side runs its own, set ", kUnwatchedVariable, "=1"));
}

}  // namespace

absl::StatusOr<Program> OpenWithOwnCode(const Words& command, const std::string& original,
                                        const std::string& copy, const ProgramOptions& options,
                                        Watch watch) {
  const char* ignore = std::getenv(kUnwatchedVariable);
  if (ignore != nullptr && std::string_view(ignore) == "1") return Program::Open(command, options);
  absl::StatusOr<Program> program;
  absl::Status failure;
  const absl::StatusOr<OpenedFiles> files =
      WatchOpenedFiles([&] { failure = (program = Program::Open(command, options)).status(); });
  if (!failure.ok() && !absl::IsCancelled(failure) && files.ok() && files->called_ptrace)
    return CannotWatch(absl::StrCat("it uses ptrace itself, and ", failure.message()));
  KG_RETURN_IF_ERROR(failure);
  if (absl::IsUnavailable(files.status())) return CannotWatch(files.status().message());
  KG_RETURN_IF_ERROR(files.status());
  std::error_code error;
  const std::optional<std::string> found =
      SharedCodeFinder(fs::canonical(original, error), fs::canonical(copy, error), watch, *files)
          .Find();
  if (!found) return program;
  return absl::FailedPreconditionError(absl::StrCat(
      *found,
      ", so every side would run the same code. Build it in place, and name its folder by a "
      "relative path or in PYTHONPATH, which then leads into each side's own files. If it is not "
      "the code to measure, set ",
      kUnwatchedVariable, "=1"));
}

}  // namespace kernelgate::perf_gates
