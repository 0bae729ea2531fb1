#include "kernelgate/perf_gates/io/results_io.h"

#include "absl/strings/str_cat.h"
#include "kernelgate/common/files.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/perf_gates/io/proto_json.h"

namespace kernelgate::perf_gates {

std::string ResultsToJson(const Results& results) {
  Results versioned = results;
  versioned.set_kernelgate_results_version(kResultsVersion);
  return ToJson(versioned);
}

absl::Status WriteResults(const std::string& path, const Results& results) {
  return WriteFileAtomically(path, ResultsToJson(results));
}

absl::StatusOr<Results> ParseResultsJson(std::string_view json) {
  Results results;
  KG_RETURN_IF_ERROR(FromVersionedJson(json, kResultsVersion, results));
  return results;
}

absl::Status WritePlan(const std::string& path, const Plan& plan) {
  return WriteFileAtomically(path, ToJson(plan));
}

absl::StatusOr<Plan> ReadPlan(const std::string& path) {
  KG_ASSIGN_OR_RETURN(const std::string json, ReadFile(path));
  Plan plan;
  if (const absl::Status status = FromJson(json, plan); !status.ok()) {
    return absl::InvalidArgumentError(absl::StrCat(path, ": ", status.message()));
  }
  return plan;
}

}  // namespace kernelgate::perf_gates
