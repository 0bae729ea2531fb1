#include "kernelgate/tools/project/python_imports.h"

#include <cstdlib>
#include <filesystem>
#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"

namespace kernelgate::perf_gates {
namespace {

// Python runs a module of this name as it starts. This one adds a line to the file "shared" for
// each such package that was imported, or with the argument "installed", that could be.
constexpr char kSiteCustomize[] = R"(
import atexit, os, sys

HERE = os.path.dirname(__file__)


def report():
    import importlib.metadata, inspect, json, re, urllib.parse
    from pathlib import Path

    original, copy = (Path(HERE, name).resolve() for name in ("original", "copy"))

    def within(path, folder):
        return path == folder or folder in path.parents

    # Either folder may be inside the other.
    def is_own(path):
        return within(path, copy) and not (within(original, copy) and within(path, original))

    prefixes = [Path(each).resolve() for each in (sys.prefix, sys.base_prefix)]

    def is_source(path, folder):
        installed = any(within(path, each) and within(each, folder) for each in prefixes)
        return within(path, folder) and not installed and "site-packages" not in path.parts

    imported = {}
    for name, module in list(sys.modules.items()):
        # Asking a lazy module for an attribute would import it.
        file = inspect.getattr_static(module, "__file__", None)
        if isinstance(file, str) and os.path.isabs(file) and not name.startswith("__editable__"):
            if not is_own(Path(file).resolve()):
                imported.setdefault(name.partition(".")[0], Path(file).resolve())
    imported.pop("kernelgate", None)
    found = [f"imports {top} from {file}" for top, file in imported.items() if is_source(file, original)]

    def plain(name):
        return re.sub(r"[-_.]+", "_", name).lower()

    # setuptools leaves these behind, however the package was then installed.
    built = {plain(each.stem) for depth in ("", "*/") for each in original.glob(depth + "*.egg-info")}
    for package in importlib.metadata.distributions():
        # pip records where a package came from, as PEP 610 has it.
        try:
            record = json.loads(package.read_text("direct_url.json") or "{}")
        except ValueError:
            record = {}
        url = urllib.parse.urlparse(record.get("url", ""))
        source = Path(urllib.parse.unquote(url.path)).resolve()
        if url.scheme != "file" or not ("dir_info" in record or source.parent.name == "dist"):
            source = None
        elif not (within(source, original) or within(original, source) or within(source, copy)):
            source = None
        if source is None and not built:
            continue
        name = plain(package.metadata["Name"] or "")
        if name == "kernelgate" or is_own(Path(package.locate_file("")).resolve()):
            continue
        if source is None and name not in built:
            continue
        tops = (package.read_text("top_level.txt") or "").split()
        tops += [each.parts[0].partition(".")[0] for each in package.files or []]
        used = not imported.keys().isdisjoint(tops)
        if source is not None and record.get("dir_info", {}).get("editable"):
            used |= is_own(source) or any(is_source(each, source) for each in imported.values())
        if used or sys.argv == ["-c", "installed"]:
            found.append(f"has the package {name}, which was installed from {source or original}")
    with open(Path(HERE, "shared"), "a") as file:
        file.writelines(f"{sys.executable} {each}\n" for each in found)


# A process may outlive this folder.
atexit.register(lambda: os.path.isdir(HERE) and report())

# This module must not hide the installation's own.
sys.path[:] = [each for each in sys.path if each != HERE]
this = sys.modules.pop(__name__)
try:
    import sitecustomize
except ImportError:
    sys.modules[__name__] = this
)";

// Returns the interpreters that the command, or a script among its words, may start.
std::set<std::string> NamedPythons(const Words& command, const std::filesystem::path& copy) {
  constexpr size_t kMaxScriptBytes = 1 << 20;
  std::string text;
  for (const std::string& word : command) {
    const std::string script = ReadFile(copy / word, kMaxScriptBytes).value_or("");
    absl::StrAppend(&text, word, " ", absl::StrContains(script, '\0') ? "" : script, " ");
  }
  const auto has = [&](const char* word) { return absl::StrContains(text, word); };
  if (!has("python") && !has("pytest") && !has(".py ")) return {};
  std::set<std::string> pythons = {"python3"};
  for (const std::string& word : Words(absl::StrSplit(text, absl::ByAnyChar(" \t\r\n\"';=")))) {
    const std::filesystem::path beside = std::filesystem::path(word).parent_path() / "python3";
    if (beside.is_absolute() && PathExists(beside)) pythons.insert(beside);
  }
  return pythons;
}

}  // namespace

absl::StatusOr<Program> OpenWatchingImports(const Words& command, const std::string& original,
                                            const std::string& copy, ProgramOptions options) {
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory folder, TemporaryDirectory::Create());
  const std::string watch = std::filesystem::absolute(folder.path()), shared = watch + "/shared";
  KG_RETURN_IF_ERROR(WriteFileAtomically(watch + "/sitecustomize.py", kSiteCustomize));
  std::error_code error;
  std::filesystem::create_directory_symlink(original, watch + "/original", error);
  if (!error) std::filesystem::create_directory_symlink(copy, watch + "/copy", error);
  if (error) return absl::InternalError(absl::StrCat(watch, ": ", error.message()));

  const char* inherited = std::getenv("PYTHONPATH");
  auto& variable = options.command.environment["PYTHONPATH"];
  const std::string search_path = variable.value_or(inherited == nullptr ? "" : inherited);
  const bool leads_into_copy = variable.has_value();
  variable = search_path.empty() ? watch : absl::StrCat(watch, ":", search_path);
  KG_ASSIGN_OR_RETURN(Program program, Program::Open(command, options));

  // A Python that a script gives a search path of its own has not told what it imported.
  if (!PathExists(shared) && !leads_into_copy) {
    for (const std::string& python : NamedPythons(command, copy)) {
      const absl::Status asked = RunProcess({python, "-c", "", "installed"},
                                            ProcessOf(options.command, absl::InfiniteDuration()))
                                     .status();
      if (absl::IsCancelled(asked)) return asked;
    }
  }
  const std::string found = ReadFile(shared).value_or("");
  if (found.empty()) return program;
  return absl::FailedPreconditionError(absl::StrCat(
      found.substr(0, found.find('\n')),
      ", so every side would run the same code. Uninstall it, or build it in place and name the "
      "folder that holds it in PYTHONPATH, which then leads into each side's own files"));
}

}  // namespace kernelgate::perf_gates
