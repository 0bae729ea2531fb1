#include "kernelgate/perf_gates/html/chart_library.h"

#include <cstdlib>
#include <filesystem>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/files.h"

namespace kernelgate::perf_gates {
namespace {

namespace fs = std::filesystem;

std::string Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// Every build of it starts with a notice that names it.
bool IsPlotly(const std::string& text) {
  return absl::StrContains(text.substr(0, 200), "plotly.js");
}

std::vector<fs::path> UsualPlaces() {
  std::error_code error;
  const fs::path self = fs::read_symlink("/proc/self/exe", error);
  std::vector<fs::path> places = {self.parent_path().parent_path() / kChartLibraryPath};
#ifdef KERNELGATE_PLOTLY_RUNFILE
  for (const std::string& runfiles : {self.string() + ".runfiles", Variable("TEST_SRCDIR")}) {
    if (!runfiles.empty()) places.push_back(fs::path(runfiles) / KERNELGATE_PLOTLY_RUNFILE);
  }
#endif
  // A project's own perf tests use the copy that came with the command.
  const std::vector<std::string> folders = absl::StrSplit(Variable("PATH"), ':', absl::SkipEmpty());
  for (const std::string& folder : folders) {
    const fs::path command = fs::canonical(folder + "/kernelgate", error);
    if (!error) places.push_back(command.parent_path().parent_path() / kChartLibraryPath);
  }
  return places;
}

}  // namespace

std::string FindChartLibrary() {
  if (std::string named = Variable("KERNELGATE_PLOTLY"); !named.empty()) return named;
  for (const fs::path& place : UsualPlaces()) {
    if (IsPlotly(ReadFile(place).value_or(""))) return place;
  }
  return "";
}

absl::StatusOr<std::string> ReadChartLibrary() {
  const std::string path = FindChartLibrary();
  if (path.empty()) return "";
  absl::StatusOr<std::string> text = ReadFile(path);
  if (text.ok() && IsPlotly(*text)) return text;
  return absl::InvalidArgumentError(
      absl::StrCat("KERNELGATE_PLOTLY must name plotly.min.js: ",
                   text.ok() ? path + " is something else" : std::string(text.status().message())));
}

}  // namespace kernelgate::perf_gates
