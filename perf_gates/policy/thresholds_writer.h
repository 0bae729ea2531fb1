// Rewrites threshold files, keeping what people wrote in them.

#ifndef KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_WRITER_H_
#define KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_WRITER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "kernelgate/perf_gates/policy/thresholds_file.h"

namespace kernelgate::perf_gates {

// The text of `wanted`, made by changing only the fields of `old_text` that differ, with cases in
// the order of their ids. A comment goes only when its case does. A case that was renamed keeps
// its comments, also if it was in one of `other_texts`.
absl::StatusOr<std::string> RewriteThresholds(const std::string& old_text, const Thresholds& wanted,
                                              const std::string& path,
                                              const std::vector<std::string>& other_texts = {});

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_POLICY_THRESHOLDS_WRITER_H_
