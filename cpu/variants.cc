#include "kernelgate/cpu/variants.h"

#include <stdexcept>

namespace kernelgate::cpu {

std::vector<Implementation> Variants::Of(const std::string& variant) const {
  if (variant == "scalar") return {{"", &ScalarKernels()}};
  if (variant == "openblas") return {{"", &openblas.kernels, 1, 1}};
  // OpenBLAS's own threads suit one large product, and ours suit a batch of small ones.
  if (variant == "openblas_split") return {{"", &openblas.kernels, threads, 1}};
  if (variant == "openblas_threaded") return {{"", &openblas.kernels, 1, threads}};
  std::vector<Implementation> all;
  for (const VectorBuild& build : builds) {
    all.push_back({build.isa, variant == "auto" ? build.automatic : build.simd,
                   variant == "threaded" ? threads : 1});
  }
  return all;
}

std::vector<VectorBuild> ChooseBuilds(const std::string& isa) {
  std::vector<VectorBuild> builds = SupportedVectorBuilds();
  if (builds.empty()) builds.push_back({"novector", nullptr, nullptr});
  if (isa.empty()) return builds;
  std::string names;
  for (const VectorBuild& build : builds) {
    if (build.isa == isa) return {build};
    names += " " + build.isa;
  }
  throw std::invalid_argument("this processor has no '" + isa + "'; it has:" + names);
}

}  // namespace kernelgate::cpu
