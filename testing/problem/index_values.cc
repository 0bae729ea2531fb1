#include "kernelgate/testing/problem/index_values.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace kernelgate::testing {
namespace {

// A Feistel network permutes a power of four, and is applied until the result lies below `limit`.
uint64_t Shuffled(uint64_t key, uint64_t position, uint64_t limit) {
  constexpr int kRounds = 6;
  const int half = std::max(2, (static_cast<int>(std::bit_width(limit - 1)) + 1) / 2);
  const uint64_t mask = (uint64_t{1} << half) - 1;
  do {
    uint64_t left = position >> half, right = position & mask;
    for (int round = 0; round < kRounds; ++round) {
      left = std::exchange(right, left ^ (harness::Hash(key, right * kRounds + round) & mask));
    }
    position = left << half | right;
  } while (position >= limit);
  return position;
}

// Counts the first `count` segments that are not chosen to be empty. Where there are many segments,
// two in a row of every eight are empty.
int64_t FilledSegments(uint64_t seed, int64_t segments, int64_t count) {
  constexpr int64_t kPeriod = 8;
  if (segments < 2) return count;
  const uint64_t random = harness::Mix(seed);
  const int64_t run = segments >= kPeriod ? 2
                      : segments > 2      ? 1
                                          : static_cast<int64_t>(random >> 63);
  const auto first = static_cast<int64_t>(random % std::min(segments, kPeriod));
  const int64_t after = std::max<int64_t>(count - first, 0);
  return count - after / kPeriod * run - std::min(after % kPeriod, run);
}

}  // namespace

Transform DistinctValues(const TensorState& tensor, int64_t length, int64_t limit) {
  return [&tensor, length, limit](const Index& index, double) {
    const harness::Generator& generator = tensor.generator();
    int64_t number = tensor.Number(index);
    const int64_t run = number / length, end = (run + 1) * length;
    // The elements that are drawn again rotate their values among themselves.
    const int64_t late = std::max(generator.narrow_until, run * length);
    if (number >= late) number = number + 1 < end ? number + 1 : late;
    return static_cast<double>(
        Shuffled(harness::Hash(generator.seed, run), number % length, limit));
  };
}

Transform OffsetValues(const TensorState& tensor, int64_t total) {
  return [&tensor, total](const Index& index, double) {
    const harness::Generator& generator = tensor.generator();
    const uint64_t seed = generator.seed;
    const int64_t segments = tensor.shape()[0] - 1;
    const int64_t wanted = FilledSegments(seed, segments, index[0]);
    const int64_t late = FilledSegments(seed, segments, std::min(generator.narrow_until, segments));
    // The boundary halfway between two known ones is drawn between their offsets.
    int64_t first = 0, last = FilledSegments(seed, segments, segments), low = 0, high = total;
    while (wanted != first && wanted != last) {
      const int64_t middle = (first + last) / 2;
      const bool again = first + 1 >= late;
      // A split near the ends of a long run would leave most of its segments empty.
      const double spread = last - first > 4 ? 0.25 : 0.5;
      const double share =
          harness::Generator{again ? ~seed : seed, 0.5 - spread, 0.5 + spread}(middle);
      const int64_t offset =
          std::min(high, low + static_cast<int64_t>(share * static_cast<double>(high - low + 1)));
      (wanted < middle ? last : first) = middle;
      (wanted < middle ? high : low) = offset;
    }
    return static_cast<double>(wanted == first ? low : high);
  };
}

}  // namespace kernelgate::testing
