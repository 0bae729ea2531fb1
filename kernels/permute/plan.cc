#include "kernelgate/kernels/permute/plan.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "kernelgate/kernels/sizes.h"

namespace kernelgate::kernels::permute {
namespace {

using Stride = int64_t rows::Axis::*;

// Shared memory's banks repeat every 128 bytes, and serve 32 lanes at once.
constexpr int kBankByteBits = 7;
constexpr int kLaneBits = 5;

// A bit of an element's index stands for a step of 2^power along an axis.
struct Bit {
  int axis;
  int power;

  bool operator==(const Bit&) const = default;
};

// Returns the axes from the innermost outwards. A broadcast axis is not contiguous, so it is last.
std::vector<int> InMemoryOrder(const rows::Axes& axes, Stride stride) {
  std::vector<int> order(axes.rank);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](int i) { return static_cast<uint64_t>(axes.axes[i].*stride - 1); });
  return order;
}

// A tile's contiguous segment in one tensor ends at `axis`, and has 2^bits elements.
struct SegmentEnd {
  int axis;
  int bits;
};

SegmentEnd EndOfSegment(const Plan& plan, const std::vector<int>& order) {
  int bits = 0;
  for (const int i : order) {
    bits += plan.axes[i].tile_bits;
    if (plan.axes[i].extent > int64_t{1} << plan.axes[i].tile_bits) return {i, bits};
  }
  // The tile holds the whole tensor, and can only grow past its end.
  return {order.back(), bits};
}

std::vector<Bit> BitsOf(const Plan& plan, const std::vector<int>& order) {
  std::vector<Bit> bits;
  for (const int i : order) {
    for (int power = 0; power < plan.axes[i].tile_bits; ++power) bits.push_back({i, power});
  }
  return bits;
}

// Returns whether `bits` select the elements of an aligned vector. It may span several short axes.
bool HasVectors(rows::Axes axes, Stride stride, std::span<const Bit> bits) {
  int64_t width = 1;
  for (const Bit& bit : bits) {
    rows::Axis& axis = axes.axes[bit.axis];
    if (axis.*stride != width || axis.extent % 2 != 0) return false;
    axis.extent /= 2;
    axis.*stride = width *= 2;
  }
  return std::all_of(axes.axes, axes.axes + axes.rank, [&](const rows::Axis& axis) {
    return axis.extent == 1 || axis.*stride % width == 0;
  });
}

// Avoids bank conflicts with an XOR swizzle. Shared memory is in y's order, so a wave's stores from
// x could all fall in one bank. Each lane bit that does not select a bank is made to flip a bank
// bit that no other lane bit uses.
void Swizzle(uint32_t* lane_offsets[kLaneBits]) {
  uint32_t free = (1U << kBankByteBits) - (1U << kVectorByteBits);
  for (int i = 0; i < kLaneBits; ++i) free &= ~*lane_offsets[i];
  for (int i = 0; i < kLaneBits && free != 0; ++i) {
    if (*lane_offsets[i] >> kBankByteBits == 0) continue;
    *lane_offsets[i] |= free & -free;
    free &= free - 1;
  }
}

}  // namespace

Plan MakePlan(const Request& request) {
  rows::Axes axes = rows::Merged(request.axes);
  axes.rank = std::max(axes.rank, 1);
  const int element_bits = std::countr_zero(static_cast<unsigned>(request.element_bytes));
  const int vector_bits = kVectorByteBits - element_bits;
  const std::vector<int> x_order = InMemoryOrder(axes, &rows::Axis::x_stride);
  const std::vector<int> y_order = InMemoryOrder(axes, &rows::Axis::y_stride);

  Plan plan;
  plan.rank = axes.rank;
  for (int i = 0; i < axes.rank; ++i) plan.axes[i].extent = axes.axes[i].extent;
  for (int bit = element_bits; bit < kTileByteBits; ++bit) {
    const SegmentEnd x_end = EndOfSegment(plan, x_order), y_end = EndOfSegment(plan, y_order);
    ++plan.axes[x_end.bits < y_end.bits ? x_end.axis : y_end.axis].tile_bits;
  }
  int field = 0;
  for (int i = 0; i < axes.rank; ++i) {
    TiledAxis& axis = plan.axes[i];
    const int64_t length = int64_t{1} << axis.tile_bits;
    const int64_t tiles = CeilDiv(axis.extent, length);
    plan.tiles *= tiles;
    if (plan.tiles > device::Divisor::kMax) return plan;
    axis.tiles = device::Divisor(tiles);
    axis.x_step = axes.axes[i].x_stride * std::min(length, axis.extent) * request.element_bytes;
    axis.y_step = axes.axes[i].y_stride * std::min(length, axis.extent) * request.element_bytes;
    axis.field = field;
    field += axis.tile_bits + 1;
    plan.guard_bits |= 1U << (field - 1);
  }

  std::vector<Bit> x_bits = BitsOf(plan, x_order);
  const std::vector<Bit> y_bits = BitsOf(plan, y_order);
  const std::span<const Bit> x_vector(x_bits.data(), vector_bits);
  const std::span<const Bit> y_vector(y_bits.data(), vector_bits);
  plan.x.vectors = request.x_aligned && HasVectors(axes, &rows::Axis::x_stride, x_vector);
  plan.y.vectors = request.y_aligned && HasVectors(axes, &rows::Axis::y_stride, y_vector);
  plan.direct = plan.x.vectors && plan.y.vectors && std::ranges::equal(x_vector, y_vector);
  if (plan.direct) x_bits = y_bits;
  const auto position = [&](const Bit& bit, Stride stride) -> Position {
    const int64_t step = int64_t{1} << bit.power;
    // A step past the end is never taken, and its offset could overflow.
    const int64_t elements =
        step < plan.axes[bit.axis].extent ? axes.axes[bit.axis].*stride * step : 0;
    return {elements * request.element_bytes, 1U << (plan.axes[bit.axis].field + bit.power), 0};
  };
  std::vector<uint32_t> shared_offsets(y_bits.size());
  for (size_t i = 0; i < shared_offsets.size(); ++i) shared_offsets[i] = request.element_bytes << i;
  const auto shared_offset_of = [&](const Bit& bit) {
    return &shared_offsets[std::ranges::find(y_bits, bit) - y_bits.begin()];
  };
  uint32_t* lane_offsets[kLaneBits];
  for (int i = 0; i < kLaneBits; ++i) {
    lane_offsets[i] = shared_offset_of(x_bits[(plan.x.vectors ? vector_bits : 0) + i]);
  }
  Swizzle(lane_offsets);
  for (size_t i = 0; i < shared_offsets.size(); ++i) {
    plan.x.bits[i] = position(x_bits[i], &rows::Axis::x_stride);
    plan.x.bits[i].shared_offset = *shared_offset_of(x_bits[i]);
    plan.y.bits[i] = position(y_bits[i], &rows::Axis::y_stride);
    plan.y.bits[i].shared_offset = shared_offsets[i];
  }
  return plan;
}

}  // namespace kernelgate::kernels::permute
