#include "kernelgate/perf_gates/verdict/counts.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/perf_gates/reports/units.h"

namespace kernelgate::perf_gates {

CountChange CompareCounts(const Counts& base, const Counts& head, double tolerance) {
  const auto& reflection = *Counts::GetReflection();
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(base, &fields);
  std::vector<std::string> moves;
  double rise = 0, fall = 0;
  for (const auto* field : fields) {
    if (!reflection.HasField(head, field)) {
      return {CaseReport::ERROR, std::nullopt, absl::StrCat(field->name(), " was not counted")};
    }
    const uint64_t before = reflection.GetUInt64(base, field);
    const uint64_t after = reflection.GetUInt64(head, field);
    if (before == after) continue;
    moves.push_back(
        absl::StrCat(field->name(), " ", FormatCount(before), " -> ", FormatCount(after)));
    // Subtracted as integers, so that one more in 2^60 still shows.
    const auto distance = static_cast<double>(std::max(before, after) - std::min(before, after));
    double& largest = after > before ? rise : fall;
    largest = std::max(largest, before == 0 ? INFINITY : distance / static_cast<double>(before));
  }
  CountChange result = {.change = rise > 0 ? rise : 0 - fall,
                        .message = absl::StrJoin(moves, ", ")};
  if (std::isinf(rise)) result.change.reset();
  if (fall > tolerance) result.verdict = CaseReport::IMPROVED;
  if (rise > tolerance) result.verdict = CaseReport::REGRESSION;
  return result;
}

}  // namespace kernelgate::perf_gates
