#include "kernelgate/testing/problem/sparse.h"

#include <algorithm>
#include <set>

namespace kernelgate::testing {
namespace {

constexpr int64_t kPageBytes = 4096;
// A smaller tensor is quickly scanned whole, and to walk more elements would take too long.
constexpr int64_t kMinSparseBytes = int64_t{16} << 20;
constexpr int64_t kMaxSparseElements = int64_t{1} << 24;
constexpr int64_t kMinSpanOverElements = 64;

int64_t SpanBytes(const TensorState& tensor) { return tensor.span() * SizeOf(tensor.type()); }

}  // namespace

bool IsSparse(const TensorState& tensor) {
  const int64_t count = tensor.layout().count;
  return SpanBytes(tensor) >= kMinSparseBytes && count <= kMaxSparseElements &&
         count * kMinSpanOverElements <= tensor.span();
}

std::vector<ByteRange> RangesInUse(const TensorState& tensor) {
  if (!IsSparse(tensor)) return {{0, SpanBytes(tensor)}};
  std::set<int64_t> pages;
  for (int64_t i = 0, last = -1; i < tensor.layout().count; ++i) {
    const int64_t page = tensor.layout().Offset(i) * SizeOf(tensor.type()) / kPageBytes;
    if (std::exchange(last, page) != page) pages.insert(page);
  }
  std::vector<ByteRange> ranges;
  for (const int64_t page : pages) {
    const int64_t begin = page * kPageBytes;
    if (ranges.empty() || ranges.back().end < begin) ranges.push_back({begin, begin});
    ranges.back().end = std::min(begin + kPageBytes, SpanBytes(tensor));
  }
  return ranges;
}

double TouchedBytes(const Definition& definition) {
  double total = 0;
  for (const auto& state : definition.states) {
    for (const ByteRange range : RangesInUse(*state)) {
      total += static_cast<double>(range.end - range.begin);
    }
  }
  return total;
}

bool HasFarOffsets(const Definition& definition) {
  return std::ranges::any_of(definition.states, [](const auto& state) {
    return IsSparse(*state) && SpanBytes(*state) > INT32_MAX;
  });
}

}  // namespace kernelgate::testing
