#include "kernelgate/tools/profiling/sweep/grid.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"

namespace kernelgate::sweep {
namespace {

using perf_gates::Quoted;

// Wide enough that no step of a range overflows.
using Wide = __int128;

struct Range {
  int64_t first = 0;
  int64_t last = 0;
  int64_t step = 1;
  bool multiplies = false;
};

// FIRST..LAST, FIRST..LAST..STEP or FIRST..LAST..*FACTOR.
std::optional<Range> ParseRange(const std::string& text) {
  const std::vector<absl::string_view> parts = absl::StrSplit(text, "..");
  Range range;
  if (parts.size() < 2 || parts.size() > 3 || !absl::SimpleAtoi(parts[0], &range.first) ||
      !absl::SimpleAtoi(parts[1], &range.last)) {
    return std::nullopt;
  }
  if (parts.size() == 2) return range;
  absl::string_view step = absl::StripAsciiWhitespace(parts[2]);
  range.multiplies = absl::ConsumePrefix(&step, "*");
  return absl::SimpleAtoi(step, &range.step) ? std::optional(range) : std::nullopt;
}

// YAML takes 010 for eight, and splits [1,024] into 1 and 024.
bool HasLeadingZero(const std::string& text) {
  const StringView digits = absl::StripPrefix(text, "-");
  return digits.size() > 1 && digits.starts_with('0') &&
         std::ranges::all_of(digits, absl::ascii_isdigit);
}

}  // namespace

absl::StatusOr<Axis> Axes::Of(const std::string& name, const Node& node) {
  const auto [found, is_new] = values_.try_emplace(&node);
  if (is_new) KG_RETURN_IF_ERROR(Add(name, node, found->second));
  return Axis{name, &found->second};
}

absl::Status Axes::Add(const std::string& name, const Node& node, std::vector<Value>& values) {
  if (node.is_text()) return AddText(name, node, values);
  if (node.is_map()) {
    return node.place.Mistake(
        name, " is given a map, but takes a value, a range or a list",
        dialect_ == Dialect::kOwn ? "" : ", since `Dictionary lists to expand` does not name it");
  }
  if (!node.is_list()) {
    return node.place.Mistake(
        name, " has no value",
        name.find(':') == std::string::npos ? "" : "; put a space after the colon");
  }
  if (node.items.empty()) return GivesNothing(node.place, name + " is an empty list");
  for (const NodePtr& item : node.items) KG_RETURN_IF_ERROR(Add(name, *item, values));
  return absl::OkStatus();
}

absl::Status Axes::AddText(const std::string& name, const Node& node, std::vector<Value>& values) {
  const std::optional<Range> range = ParseRange(node.text);
  if (!range) {
    if (HasLeadingZero(node.text)) {
      return node.place.Mistake(name, " has the value ", Quoted(node.text),
                                "; write a number with no leading zero and no comma");
    }
    values.push_back({node.text, node.place});
    return absl::OkStatus();
  }
  const std::string subject = absl::StrCat("the range ", node.text, " of ", name);
  if (range->multiplies && (range->first < 1 || range->step < 2)) {
    return node.place.Mistake(subject, " must start at 1 or more, and multiply by 2 or more");
  }
  if (range->step == 0 || (range->step < 0 && dialect_ == Dialect::kOwn)) {
    return node.place.Mistake(subject, " needs a step of 1 or more");
  }
  // Going down, rocBLAS stops short of LAST + 1.
  const Wide end = Wide{range->last} + 1;
  const size_t before = values.size();
  for (Wide value = range->first; range->step > 0 ? value < end : value > end;
       value = range->multiplies ? value * range->step : value + range->step) {
    if (std::ssize(values) >= kMaxProblems) {
      return node.place.Mistake(subject, " passes the limit of ", kMaxProblems, " problems");
    }
    values.push_back({absl::StrCat(static_cast<int64_t>(value)), node.place});
  }
  if (values.size() > before) return absl::OkStatus();
  return GivesNothing(node.place, subject + " runs backwards (a range is FIRST..LAST..STEP)");
}

absl::Status Axes::GivesNothing(const Place& place, const std::string& why) {
  if (dialect_ == Dialect::kOwn) return place.Mistake(why);
  warnings_.push_back(place.Says(why + ", so it gives no problem"));
  return absl::OkStatus();
}

absl::Status CountProblems(const std::vector<Axis>& grid, double times, const Place& place,
                           int64_t& total) {
  double count = times;
  // An empty axis counts too, or there would be no limit to the work that leads to nothing.
  for (const Axis& axis : grid) count *= std::max(1.0, static_cast<double>(axis.values->size()));
  count += static_cast<double>(total);
  if (count > kMaxProblems) {
    return place.Mistake(absl::StrFormat(
        "this brings the sweep to %.15g problems, and the limit is %d", count, kMaxProblems));
  }
  total = static_cast<int64_t>(count);
  return absl::OkStatus();
}

absl::Status ForEachPoint(const std::vector<Axis>& grid,
                          absl::FunctionRef<absl::Status(const std::vector<const Value*>&)> visit) {
  size_t count = 1;
  for (const Axis& axis : grid) count *= axis.values->size();
  std::vector<const Value*> point(grid.size());
  for (size_t number = 0; number < count; ++number) {
    for (size_t i = grid.size(), rest = number; i-- > 0; rest /= grid[i].values->size()) {
      point[i] = &(*grid[i].values)[rest % grid[i].values->size()];
    }
    KG_RETURN_IF_ERROR(visit(point));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::sweep
