#include "kernelgate/testing/spec/sampling.h"

#include <algorithm>
#include <numeric>

#include "kernelgate/runtime/harness/values.h"
#include "kernelgate/testing/spec/parallel.h"

namespace kernelgate::testing {
namespace {

// This is a parallel merge sort, whose later rounds find their halves nearly in order.
void Sort(std::vector<int64_t>& points) {
  const auto first = points.begin();
  ParallelFor(std::ssize(points), kCheapItemsPerTask,
              [&](int64_t begin, int64_t end) { std::sort(first + begin, first + end); });
  for (int64_t half = kCheapItemsPerTask; half < std::ssize(points); half *= 2) {
    ParallelFor(std::ssize(points), 2 * half, [&](int64_t begin, int64_t end) {
      if (begin + half >= end) return;
      const auto middle = first + begin + half;
      std::inplace_merge(std::upper_bound(first + begin, middle, *middle), middle,
                         std::lower_bound(middle, first + end, middle[-1]));
    });
  }
}

}  // namespace

std::vector<int64_t> ChoosePoints(const std::vector<int64_t>& shape, int64_t budget,
                                  uint64_t seed) {
  int64_t count = 1;
  int64_t columns = 1;
  for (const int64_t extent : shape) {
    count *= extent;
    if (extent > 1) columns = extent;
  }
  std::vector<int64_t> points;
  if (count <= budget) {
    points.resize(count);
    std::iota(points.begin(), points.end(), 0);
    return points;
  }

  const int64_t rows = count / columns;
  const auto tiles_along = [](int64_t extent, int64_t side) { return (extent + side - 1) / side; };
  int64_t side = 1;
  while (tiles_along(rows, side) * tiles_along(columns, side) > std::max<int64_t>(budget, 1)) {
    side *= 2;
  }
  const int64_t down = tiles_along(rows, side), across = tiles_along(columns, side);
  points.reserve(down * across + (rows > side && columns > side ? 2 * (down + across) : 0) + 4);
  // A tile at the edge may be ragged.
  const auto drawn_inside = [&](int64_t start, int64_t extent, uint64_t draw) {
    const auto width = static_cast<uint64_t>(std::min(side, extent - start));
    return start + static_cast<int64_t>(harness::Hash(seed, draw) % width);
  };
  points.resize(down * across);
  ParallelFor(down * across, kCheapItemsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t tile = begin; tile < end; ++tile) {
      points[tile] = drawn_inside(tile / across * side, rows, 2 * tile) * columns +
                     drawn_inside(tile % across * side, columns, 2 * tile + 1);
    }
  });

  uint64_t draws = 2 * points.size();
  const auto inside = [&](int64_t start, int64_t extent) {
    return drawn_inside(start, extent, draws++);
  };
  const auto add = [&](int64_t row, int64_t column) { points.push_back(row * columns + column); };
  // A matrix one tile thick is all edge, and its edges would treble the budget.
  if (rows > side && columns > side) {
    for (int64_t row = 0; row < rows; row += side) {
      for (const int64_t column : {int64_t{0}, columns - 1}) add(inside(row, rows), column);
    }
    for (int64_t column = 0; column < columns; column += side) {
      for (const int64_t row : {int64_t{0}, rows - 1}) add(row, inside(column, columns));
    }
  }
  for (const int64_t row : {int64_t{0}, rows - 1}) {
    for (const int64_t column : {int64_t{0}, columns - 1}) add(row, column);
  }
  Sort(points);
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

}  // namespace kernelgate::testing
