// Another commit of a checkout, laid out in its cache.
#ifndef KERNELGATE_TOOLS_PROJECT_BASE_TREE_H_
#define KERNELGATE_TOOLS_PROJECT_BASE_TREE_H_

#include <string>

#include "absl/status/status.h"
#include "kernelgate/tools/project/project.h"

namespace kernelgate::perf_gates {

// Makes BaseTree() hold `commit`, with the user's uncommitted settings. Needs the cache's lock.
absl::Status ExportBaseTree(const Checkout& checkout, const std::string& commit);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_TOOLS_PROJECT_BASE_TREE_H_
