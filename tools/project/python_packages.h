// Reads what Python's installers record beside the packages that they install.

#ifndef KERNELGATE_TOOLS_PROJECT_PYTHON_PACKAGES_H_
#define KERNELGATE_TOOLS_PROJECT_PYTHON_PACKAGES_H_

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace kernelgate::perf_gates {

struct PythonPackage {
  std::string name;
  // The folder that holds its metadata.
  std::filesystem::path record;
  // The project's folder or its wheel, if it was installed from one on this host.
  std::string source;

  // Whether it installed this file, which is given from the folder that it was installed into.
  bool Holds(const std::filesystem::path& file) const;
};

// Those that were installed into this very folder. setuptools leaves such a record in a project's
// folder too, however the package was then installed.
std::vector<PythonPackage> PythonPackagesIn(const std::filesystem::path& folder);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_PYTHON_PACKAGES_H_
