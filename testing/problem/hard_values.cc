#include "kernelgate/testing/problem/hard_values.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernelgate/testing/spec/encoding.h"

namespace kernelgate::testing {
namespace {

double HighestHardInteger(DType type, int level) {
  // An i32 is the usual accumulator, so a right kernel needs the room above its default range. A
  // 64-bit value passes 32 bits, and yet long sums of them stay below 2^53.
  const double top = type == kI32 ? 1000 : std::min(LimitsOf(type).highest, 0x1p35);
  return std::max(4.0, std::ldexp(top, -level * (top > 0x1p16 ? 8 : 3)));
}

// The rows along a tensor's last axis take turns with these places for a special value.
enum class Placement { kScattered, kNone, kFirst, kAnyOne, kFirstHalf, kLast, kNoneAgain, kAll };

// A tensor of one row has only scattered values, so `first` chooses whether one of them leads.
bool IsSpecial(uint64_t seed, int64_t number, int64_t length, bool first) {
  const int64_t row = number / length, column = number % length;
  switch (static_cast<Placement>(row % (static_cast<int>(Placement::kAll) + 1))) {
    case Placement::kScattered:
      if (column == 0) return first || length == 1;
      return (column == length - 1 && !first) || harness::Hash(~seed, number) % 8 == 0;
    case Placement::kFirst:
      return column == 0;
    case Placement::kAnyOne:
      return column == static_cast<int64_t>(harness::Hash(~seed, row) % length);
    case Placement::kFirstHalf:
      return column < length / 2;
    case Placement::kLast:
      return column == length - 1;
    case Placement::kAll:
      return true;
    case Placement::kNone:
    case Placement::kNoneAgain:
      break;
  }
  return false;
}

double ZeroOrSubnormal(DType type, uint64_t random) {
  const double least = Spacing(type, 0);
  const uint64_t subnormals = (uint64_t{1} << InfoOf(type).mantissa_bits) - 1;
  const uint64_t steps[] = {0, 0, 1, 1 + (random >> 8) % subnormals};
  return (random & 4 ? -least : least) * static_cast<double>(steps[random % 4]);
}

// Each kind of value has a pass of its own, as one NaN in a row would hide the others.
void AddSpecialValuesOf(Definition& definition, const Tensor& input) {
  const TensorState& tensor = input.state();
  int64_t length = 1;
  for (size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    if (tensor.shape()[axis] > 1 && tensor.strides()[axis] != 0) length = tensor.shape()[axis];
  }
  const Transform usual = definition.TransformOf(tensor);
  // With no value given, it is a zero or a subnormal.
  const auto add = [&](const char* name, std::optional<double> value) {
    const Transform transform = [&tensor, length, value, usual](const Index& index, double random) {
      const uint64_t seed = tensor.generator().seed;
      const int64_t number = tensor.Number(index);
      if (!IsSpecial(seed, number, length, /*first=*/value && *value < 0))
        return usual ? usual(index, random) : random;
      return value ? *value : ZeroOrSubnormal(tensor.type(), harness::Hash(seed + 1, number));
    };
    definition.custom_values.push_back({name, input, transform, /*special=*/true});
  };
  if (!InfoOf(tensor.type()).saturates) {
    add("special (-inf)", -std::numeric_limits<double>::infinity());
    add("special (+inf)", std::numeric_limits<double>::infinity());
  }
  add("special (NaN)", std::nan(""));
  add("special (zero and subnormal)", std::nullopt);
}

}  // namespace

bool GetsHardValues(const Definition& definition, const TensorState& tensor) {
  // A model's references need the device's outputs, so they cannot choose a magnitude beforehand.
  return tensor.is_input() && tensor.layout().count > 0 && tensor.type() != kBool &&
         !tensor.declares_range() && definition.layers.empty() && !definition.TransformOf(tensor);
}

double HardMagnitude(DType compute_type, const Pass& pass) {
  // The exponential of such values overflows the compute type.
  const bool narrow = IsFloat(compute_type) && InfoOf(compute_type).exponent_bits < 8;
  const double largest = compute_type == kF64 ? 1024 : narrow ? 4 : 128;
  return std::max(0.25, std::ldexp(largest, -3 * pass.level));
}

Range HardRange(DType type, DType compute_type, const Pass& pass, int number) {
  const auto [lowest, highest] = FiniteLimitsOf(type);
  const double high = std::min(highest, IsFloat(type) ? 4 * HardMagnitude(compute_type, pass)
                                                      : HighestHardInteger(type, pass.level));
  // A kernel may square an f16, or the difference of two, in its own type.
  constexpr Range kSquarableF16 = {105, 125};
  const bool capped = type == kF16 && high > kSquarableF16.high;
  // An f8 has a small range, and its values must still start where exponentials overflow.
  const double low =
      IsFloat(type) ? std::min(HardMagnitude(compute_type, pass), high / 1.5) : high / 4;
  const bool negative = pass.signs == Pass::Signs::kNegative ||
                        (pass.signs == Pass::Signs::kAlternating && number % 2 == 0);
  const Range range =
      capped ? Range{std::min(low, kSquarableF16.low), kSquarableF16.high} : Range{low, high};
  return negative && lowest < 0 ? Range{-range.high, -range.low} : range;
}

void AddSpecialValues(Definition& definition) {
  if (!definition.special_inputs) return;
  const bool named = !definition.special_inputs->empty();
  for (const Tensor& input : named ? *definition.special_inputs : definition.tensors) {
    const TensorState& tensor = input.state();
    if (!tensor.is_input() || !IsFloat(tensor.type())) continue;
    if (named || !definition.TransformOf(tensor)) AddSpecialValuesOf(definition, input);
  }
}

}  // namespace kernelgate::testing
