#include "kernelgate/tools/project/python_packages.h"

#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/subprocess.h"
#include "kernelgate/perf_gates/readers/json.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

// Empty unless the URL is a file's.
std::string PathOfUrl(const std::string& url) {
  if (!url.starts_with("file://")) return "";
  std::string path;
  for (size_t i = url.find('/', sizeof "file://" - 1); i < url.size(); ++i) {
    auto byte = static_cast<unsigned char>(url[i]);
    if (byte == '%' && i + 2 < url.size()) {
      std::from_chars(&url[i + 1], &url[i + 3], byte, 16);
      i += 2;
    }
    path += static_cast<char>(byte);
  }
  return path;
}

// PEP 610 describes the file. A wheel counts only where a project's build puts it, since a tree may
// also hold the wheels of what it depends on.
std::string InstalledFrom(const fs::path& record) {
  std::string source;
  const auto read = [&](const Json& json, const JsonText&) {
    const fs::path path = PathOfUrl(json["url"].Spelling());
    if (json["dir_info"].exists() || path.parent_path().filename() == "dist") source = path;
    return absl::OkStatus();
  };
  ForEachJsonObject(ReadFile(record / "direct_url.json").value_or(""), {"url"}, read).IgnoreError();
  return source;
}

std::string TopModuleOf(const std::string& path) {
  return path.substr(0, path.find_first_of("/.,"));
}

}  // namespace

bool PythonPackage::Holds(const fs::path& file) const {
  for (const char* list : {"top_level.txt", "RECORD"}) {
    const std::string text = ReadFile(record / list).value_or("");
    for (const std::string& line : Words(absl::StrSplit(text, absl::ByAnyChar("\r\n")))) {
      if (!line.empty() && TopModuleOf(line) == TopModuleOf(file)) return true;
    }
  }
  return false;
}

std::vector<PythonPackage> PythonPackagesIn(const fs::path& folder) {
  std::vector<PythonPackage> packages;
  for (const fs::path record : ListDirectory(folder).value_or(Words())) {
    const bool in_egg = record.filename() == "EGG-INFO";
    if (!in_egg && record.extension() != ".dist-info" && record.extension() != ".egg-info")
      continue;
    const std::string stem = (in_egg ? folder : record).stem();
    const std::string name = absl::AsciiStrToLower(stem.substr(0, stem.find('-')));
    packages.push_back({absl::StrReplaceAll(name, {{".", "_"}}), record, InstalledFrom(record)});
  }
  return packages;
}

}  // namespace kernelgate::perf_gates
