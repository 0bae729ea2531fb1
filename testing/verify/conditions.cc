#include "kernelgate/testing/verify/conditions.h"

#include <cmath>
#include <mutex>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/verify/pass_bounds.h"

namespace kernelgate::testing {
namespace {

absl::StatusOr<CheckedCondition> CheckList(const Definition& definition, const Condition& list,
                                           const Pass& pass, Effort effort, uint64_t seed) {
  std::mutex mutex;
  std::map<int64_t, absl::StatusOr<CheckedRow>> rows;
  // The rows are chosen and shared among the threads as an output's elements are.
  Expectation each_row = list.residual;
  each_row.element_reference = [&](const Index& row) {
    absl::StatusOr<CheckedRow> checked = CheckRow(definition, list, pass, row);
    const std::lock_guard lock(mutex);
    rows.emplace(list.points->Number(row), std::move(checked));
    return Bounded();
  };
  ComputeExpected(definition, each_row, effort, seed, {});
  KG_RETURN_IF_ERROR(definition.FirstMistake());
  CheckedCondition checked;
  for (const auto& [number, row] : rows) {
    KG_RETURN_IF_ERROR(row.status());
    checked.rows.emplace(number, *row);
    checked.checked += row->length * std::ssize(list.outputs);
  }
  return checked;
}

absl::StatusOr<CheckedCondition> CheckRequirement(const Definition& definition,
                                                  const Condition& condition, const Pass& pass,
                                                  Effort effort, uint64_t seed) {
  // The condition may hold a tolerance that was chosen for the default range.
  if (pass.kind == Pass::Kind::kHard && pass.level < Pass::kLastLevel) return CheckedCondition();
  const Expected residuals = ComputeExpected(definition, condition.residual, effort, seed, {});
  // A wrong index in an output leads the condition outside a tensor.
  if (const std::string read = definition.TakeStrayRead(); !read.empty()) {
    return absl::DataLossError(
        absl::StrCat("'", condition.name, "' cannot be checked on the kernel's result: ", read));
  }
  KG_RETURN_IF_ERROR(definition.FirstMistake());
  int64_t wrong = 0;
  size_t first = 0;
  for (size_t i = 0; i < residuals.values.size(); ++i) {
    const auto [value, error] = residuals.values[i];
    if (std::isfinite(error) ? std::abs(value) <= error : SkipsUnbounded(pass)) continue;
    // A residual is NaN wherever its inputs are.
    if (pass.kind == Pass::Kind::kSpecial && !std::isfinite(value)) continue;
    if (wrong++ == 0 || residuals.numbers[i] < residuals.numbers[first]) first = i;
  }
  if (wrong == 0) return CheckedCondition{std::ssize(residuals.values)};
  const auto [value, error] = residuals.values[first];
  return absl::DataLossError(absl::StrFormat(
      "'%s' fails at %d of %d checked indices; the first is %s%s", condition.name, wrong,
      residuals.values.size(), ToString(condition.points->IndexOf(residuals.numbers[first])),
      condition.kind == Condition::Kind::kResidual
          ? absl::StrFormat(": residual %.9g, bound %.3g", value, error)
          : ""));
}

}  // namespace

absl::StatusOr<CheckedCondition> CheckCondition(const Definition& definition,
                                                const Condition& condition, const Pass& pass,
                                                Effort effort, uint64_t seed) {
  const auto check = condition.kind == Condition::Kind::kList ? CheckList : CheckRequirement;
  definition.ShowResults(ResultSource::kWritten);
  absl::StatusOr<CheckedCondition> checked = check(definition, condition, pass, effort, seed);
  definition.ShowResults(ResultSource::kHidden);
  return checked;
}

}  // namespace kernelgate::testing
