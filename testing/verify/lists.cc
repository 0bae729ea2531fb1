#include "kernelgate/testing/verify/lists.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/verify/expected.h"
#include "kernelgate/testing/verify/matching.h"
#include "kernelgate/testing/verify/pass_bounds.h"

namespace kernelgate::testing {
namespace {

// Returns an integer that sorts as the value does. Both zeros are equal, and NaN comes last.
int64_t Ordinal(double value) {
  if (std::isnan(value)) return std::numeric_limits<int64_t>::max();
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

// Returns the values of `type` that Accepts would take.
Interval IntervalOf(DType type, Bounded expected) {
  if (std::isnan(expected.value)) return {Ordinal(expected.value), Ordinal(expected.value)};
  const double error = std::isfinite(expected.value) ? expected.error : 0;
  return {Ordinal(RoundTo(type, expected.value - error)),
          Ordinal(RoundTo(type, expected.value + error))};
}

// An item that may be among the first of its list, and the positions at which it may stand.
struct Candidate {
  int64_t item;
  Interval positions;
};

std::vector<Candidate> CandidatesFor(const std::vector<Bounded>& keys, int64_t length) {
  if (length == 0) return {};
  std::vector<Interval> intervals;
  std::vector<int64_t> lows, highs;
  for (const Bounded& key : keys)
    highs.push_back(intervals.emplace_back(IntervalOf(kF64, key)).high);
  std::ranges::nth_element(highs, highs.begin() + length - 1);
  const int64_t cutoff = highs[length - 1];
  highs.clear();
  std::vector<Candidate> candidates;
  for (int64_t item = 0; item < std::ssize(keys); ++item) {
    if (intervals[item].low > cutoff) continue;
    candidates.push_back({item, {}});
    lows.push_back(intervals[item].low);
    highs.push_back(intervals[item].high);
  }
  std::ranges::sort(lows);
  std::ranges::sort(highs);
  // An item follows those that are surely less, and precedes those that are surely greater.
  for (Candidate& each : candidates) {
    const Interval key = intervals[each.item];
    each.positions = {std::ranges::lower_bound(highs, key.low) - highs.begin(),
                      std::ranges::upper_bound(lows, key.high) - lows.begin() - 1};
  }
  return candidates;
}

// The points are the written items and the boxes the expected ones. Their first axis is the
// position in the row, and each output adds one.
class RowCheck {
 public:
  RowCheck(const Condition& list, const Index& row, ExpectedList& items, int64_t length)
      : list_(list),
        row_(row),
        items_(items),
        length_(length),
        candidates_(CandidatesFor(items.keys(), length)) {}

  absl::StatusOr<CheckedRow> Run() {
    AddPositions();
    for (size_t i = 0; i < list_.outputs.size(); ++i) KG_RETURN_IF_ERROR(AddOutput(i));
    const Unmatched unmatched = Match(problem_);
    if (unmatched.point) return absl::DataLossError(WhyWrong(*unmatched.point));
    if (unmatched.box) {
      return absl::DataLossError(absl::StrCat(Names(), row_.rank() > 0 ? ToString(row_) : "",
                                              " lacks ", ItemText(*unmatched.box)));
    }
    CheckedRow checked = {length_};
    for (int64_t position = 0; std::ssize(candidates_) == length_ && position < length_;
         ++position) {
      uint64_t hash = 0;
      for (size_t axis = 1; axis < problem_.points.size(); ++axis) {
        hash = harness::Hash(hash, problem_.points[axis][position]);
      }
      checked.hash += hash;
    }
    return checked;
  }

 private:
  Index At(int64_t position) const {
    Index index = Index::Origin(row_.rank() + 1);
    for (int axis = 0; axis < row_.rank(); ++axis) index[axis] = row_[axis];
    index[row_.rank()] = position;
    return index;
  }

  void AddPositions() {
    std::vector<int64_t>& points = problem_.points.emplace_back();
    std::vector<Interval>& boxes = problem_.boxes.emplace_back();
    for (int64_t position = 0; position < length_; ++position) points.push_back(position);
    for (const Candidate& each : candidates_) {
      boxes.push_back(list_.list_options.any_order ? Interval{0, length_} : each.positions);
      problem_.optional.push_back(each.positions.high >= length_);
    }
  }

  absl::Status AddOutput(size_t number) {
    const Tensor& output = list_.outputs[number];
    std::vector<int64_t>& points = problem_.points.emplace_back();
    std::vector<Interval>& boxes = problem_.boxes.emplace_back();
    for (int64_t position = 0; position < length_; ++position) {
      points.push_back(Ordinal(output.result(At(position)).value));
    }
    for (const Candidate& each : candidates_) {
      const Bounded expected = items_.columns()[number][each.item];
      KG_RETURN_IF_ERROR(CheckComparable(output.state(), expected.value, 0));
      boxes.push_back(IntervalOf(output.type(), expected));
    }
    return absl::OkStatus();
  }

  template <class Text>
  std::string Tuple(Text text) const {
    std::vector<std::string> parts;
    for (size_t i = 0; i < list_.outputs.size(); ++i) parts.push_back(text(i, list_.outputs[i]));
    return parts.size() == 1 ? parts[0] : absl::StrCat("(", absl::StrJoin(parts, ", "), ")");
  }
  std::string Names() const {
    return Tuple([](size_t, const Tensor& output) { return output.state().name(); });
  }
  std::string ItemText(int64_t box) const {
    return Tuple([&](size_t i, const Tensor& output) {
      return NumberText(output.type(), items_.columns()[i][candidates_[box].item].value);
    });
  }

  std::string WhyWrong(int64_t position) const {
    const std::string got = absl::StrCat(
        Names(), ToString(At(position)), " is ", Tuple([&](size_t, const Tensor& output) {
          return NumberText(output.type(), output.result(At(position)).value);
        }));
    bool listed = false, in_place = false;
    std::vector<int64_t> allowed_here;
    for (int64_t box = 0; box < std::ssize(candidates_); ++box) {
      listed |= problem_.Fits(position, box, /*first_axis=*/1);
      in_place |= problem_.Fits(position, box);
      if (problem_.boxes[0][box].Holds(position)) allowed_here.push_back(box);
    }
    return absl::StrCat(got,
                        in_place ? ", which the row holds too often"
                        : listed
                            ? ", which is out of order"
                            : ", which is not among the expected items that the row has room for",
                        allowed_here.size() == 1 ? "; expected " + ItemText(allowed_here[0]) : "");
  }

  const Condition& list_;
  const Index& row_;
  ExpectedList& items_;
  int64_t length_;
  std::vector<Candidate> candidates_;
  MatchingProblem problem_;
};

}  // namespace

ExpectedList ItemsOf(const Definition& definition, const Condition& list, const Index& row) {
  ExpectedList items(list.outputs.size());
  internal::precision = PrecisionOf(definition, list.residual);
  list.list_reference(row, items);
  return items;
}

absl::StatusOr<CheckedRow> CheckRow(const Definition& definition, const Condition& list,
                                    const Pass& pass, const Index& row) {
  ExpectedList items = ItemsOf(definition, list, row);
  if (items.has_other_width()) {
    return absl::InvalidArgumentError(absl::StrCat("each item of the list in ", list.name,
                                                   " needs ", list.outputs.size(),
                                                   " value(s), one for each output"));
  }
  const auto unbounded = [](Bounded each) { return !std::isfinite(each.error); };
  bool bounded = std::ranges::none_of(items.keys(), unbounded);
  for (size_t i = 0; i < list.outputs.size(); ++i) {
    FitBounds(pass, list.outputs[i].type(), items.columns()[i]);
    bounded &= std::ranges::none_of(items.columns()[i], unbounded);
  }
  if (!bounded) {
    if (SkipsUnbounded(pass)) return CheckedRow();
    return absl::DataLossError(
        absl::StrCat("the reference of ", list.name, " cannot bound its error on these inputs"));
  }
  const int64_t length =
      std::min<int64_t>(std::ssize(items.keys()), list.outputs[0].shape().back());
  if (const std::optional<Tensor>& lengths = list.list_options.length) {
    const Index at = lengths->state().IndexOf(list.points->Number(row));
    if (const double got = lengths->result(at).value; got != static_cast<double>(length)) {
      return absl::DataLossError(absl::StrCat(lengths->state().name(), ToString(at), " is ",
                                              NumberText(lengths->type(), got),
                                              ", but the list has ", length, " items"));
    }
  }
  return RowCheck(list, row, items, length).Run();
}

}  // namespace kernelgate::testing
