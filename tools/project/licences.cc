#include "kernelgate/tools/project/licences.h"

#include <cstdio>
#include <set>

#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/html/chart_library.h"
#include "kernelgate/tools/project/shared_libraries.h"
#include "kernelgate/tools/project/toolkit.h"

namespace kernelgate::perf_gates {

absl::Status CopyLicences(const Project::Programs& programs, const std::string& bundle) {
  Words binaries = {programs.profiler, programs.kernelgate};
  for (const Benchmark& benchmark : programs.benchmarks) binaries.push_back(benchmark.Binary());
  std::set<std::string> paths(programs.sources.begin(), programs.sources.end());
  for (const std::string& binary : binaries) {
    KG_ASSIGN_OR_RETURN(const Libraries libraries, LibrariesToCarry(binary));
    for (const auto& [name, path] : libraries) paths.insert(path);
  }
  if (const std::string charts = FindChartLibrary(); !charts.empty()) paths.insert(charts);

  const std::string folder = bundle + "/share/doc/kernelgate";
  KG_RETURN_IF_ERROR(WriteFileAtomically(folder + "/LICENSE", BuildScripts().at("LICENSE")));
  KG_ASSIGN_OR_RETURN(const TemporaryDirectory scripts, UnpackBuildScripts());
  KG_ASSIGN_OR_RETURN(
      const ProcessResult copied,
      RunBuildScript(scripts, "copy_licences.sh",
                     Concatenate({{folder + "/third_party"}, {paths.begin(), paths.end()}})));
  if (!copied.ok()) return absl::UnknownError("copying the licences " + copied.Describe());
  std::fputs(copied.err.c_str(), stderr);
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
