#include "kernelgate/testing/verify/matching.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <tuple>
#include <utility>

namespace kernelgate::testing {
namespace {

// A sweep along one axis places nearly every point, and a search for an augmenting path the rest.
class Matcher {
 public:
  explicit Matcher(const MatchingProblem& problem)
      : problem_(problem), owners_(problem.optional.size(), kFree) {}

  Unmatched Run() {
    if (const std::optional<int64_t> point = Sweep()) return {.point = point};
    // Each box that is left over gets a filler, which fits any optional box.
    int64_t lacking = 0;
    for (int64_t box = 0; box < std::ssize(owners_); ++box) {
      if (owners_[box] != kFree) continue;
      if (problem_.optional[box]) owners_[box] = kFiller;
      lacking += int{!problem_.optional[box]};
    }
    for (; lacking > 0; --lacking) {
      if (!Augment(kFiller)) return {.box = std::ranges::find(owners_, kFree) - owners_.begin()};
    }
    return {};
  }

 private:
  static constexpr int64_t kFree = -1;
  static constexpr int64_t kFiller = -2;

  // The fewest boxes overlap along the axis on which they start at the most places.
  size_t BestAxis() const {
    size_t best = 0;
    int64_t max_starts = 0;
    for (size_t axis = 0; axis < problem_.boxes.size() && max_starts < std::ssize(owners_);
         ++axis) {
      std::vector<int64_t> lows;
      for (const Interval& interval : problem_.boxes[axis]) lows.push_back(interval.low);
      std::ranges::sort(lows);
      const int64_t starts = std::unique(lows.begin(), lows.end()) - lows.begin();
      if (starts <= max_starts) continue;
      best = axis;
      max_starts = starts;
    }
    return best;
  }

  template <class Key>
  static std::vector<int64_t> SortedNumbers(size_t count, Key key) {
    std::vector<int64_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    std::ranges::stable_sort(numbers, {}, key);
    return numbers;
  }

  // Each point takes the box that ends first. Returns a point that can have none.
  std::optional<int64_t> Sweep() {
    const size_t axis = BestAxis();
    const std::vector<int64_t>& coordinates = problem_.points[axis];
    const std::vector<Interval>& intervals = problem_.boxes[axis];
    const std::vector<int64_t> boxes =
        SortedNumbers(intervals.size(), [&](int64_t box) { return intervals[box].low; });
    auto next = boxes.begin();
    // Boxes are ordered by their end, then with those that must be filled first, then by number.
    std::set<std::tuple<int64_t, bool, int64_t>> open;
    for (const int64_t point :
         SortedNumbers(coordinates.size(), [&](int64_t each) { return coordinates[each]; })) {
      for (; next != boxes.end() && intervals[*next].low <= coordinates[point]; ++next) {
        open.emplace(intervals[*next].high, problem_.optional[*next], *next);
      }
      while (!open.empty() && std::get<0>(*open.begin()) < coordinates[point])
        open.erase(open.begin());
      const auto found = std::ranges::find_if(open, [&](const auto& entry) {
        const int64_t box = std::get<2>(entry);
        return owners_[box] == kFree && problem_.Fits(point, box);
      });
      if (found != open.end()) {
        owners_[std::get<2>(*found)] = point;
        open.erase(found);
      } else if (!Augment(point)) {
        return point;
      }
    }
    return std::nullopt;
  }

  // Makes room for `point` by moving others, breadth first.
  bool Augment(int64_t point) {
    struct Step {
      int64_t box;
      // This is the step whose box's owner would move into this box, or -1 for `point`.
      int64_t from;
    };
    // A value that is written once too often would otherwise try each of its copies with each box.
    int64_t tries_left = 64 * std::ssize(owners_) + 4'000'000;
    std::vector<Step> steps;
    std::vector<bool> reached(owners_.size());
    const auto mover_of = [&](int64_t from) { return from < 0 ? point : owners_[steps[from].box]; };
    for (int64_t from = -1; from < std::ssize(steps) && tries_left > 0; ++from) {
      const int64_t mover = mover_of(from);
      tries_left -= std::ssize(owners_);
      for (int64_t box = 0; box < std::ssize(owners_); ++box) {
        if (reached[box] || owners_[box] == kFiller) continue;
        if (!(mover == kFiller ? problem_.optional[box] : problem_.Fits(mover, box))) continue;
        reached[box] = true;
        steps.push_back({box, from});
        if (owners_[box] != kFree) continue;
        for (int64_t at = std::ssize(steps) - 1; at >= 0; at = steps[at].from) {
          owners_[steps[at].box] = mover_of(steps[at].from);
        }
        return true;
      }
    }
    return false;
  }

  const MatchingProblem& problem_;
  // Holds the point that is in each box.
  std::vector<int64_t> owners_;
};

}  // namespace

bool MatchingProblem::Fits(int64_t point, int64_t box, size_t first_axis) const {
  for (size_t axis = first_axis; axis < points.size(); ++axis) {
    if (!boxes[axis][box].Holds(points[axis][point])) return false;
  }
  return true;
}

Unmatched Match(const MatchingProblem& problem) { return Matcher(problem).Run(); }

}  // namespace kernelgate::testing
