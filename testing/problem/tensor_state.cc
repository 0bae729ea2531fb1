#include "kernelgate/testing/problem/tensor_state.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "kernelgate/testing/problem/sparse.h"
#include "kernelgate/testing/spec/encoding.h"
#include "kernelgate/testing/spec/parallel.h"

namespace kernelgate::testing {
namespace {

static_assert(Index::kMaxRank == harness::kMaxRank);

// This is far above any device's memory, and low enough that sums of byte counts cannot overflow.
constexpr double kMaxElements = 0x1p52;
// Beyond the processor's caches, computing a value again is as fast as fetching it.
constexpr int64_t kMaxCachedValues = int64_t{1} << 18;
// A transform may cost anything, so even a short tensor is split.
constexpr int64_t kTasksPerTransform = 256;
constexpr int64_t kMinTransformsPerTask = 256;
constexpr int64_t kBytesPerTask = 256 << 10;
// Sums of a million products of these are exact in f32, and one dropped product mostly shows.
constexpr Range kSmallIntegers = {-3, 3};

// References note their mistakes from several threads.
constinit std::mutex mistake_mutex;

// A memcpy whose size is not a constant would be a function call.
uint64_t LoadBits(const std::byte* elements, int64_t number, int size) {
  const auto load = [&](auto word) -> uint64_t {
    std::memcpy(&word, elements + number * sizeof(word), sizeof(word));
    return word;
  };
  return size == 1   ? load(uint8_t{})
         : size == 2 ? load(uint16_t{})
         : size == 4 ? load(uint32_t{})
                     : load(uint64_t{});
}

void StoreBits(std::byte* elements, int64_t number, int size, uint64_t bits) {
  const auto store = [&](auto word) {
    std::memcpy(elements + number * sizeof(word), &word, sizeof(word));
  };
  size == 1   ? store(static_cast<uint8_t>(bits))
  : size == 2 ? store(static_cast<uint16_t>(bits))
  : size == 4 ? store(static_cast<uint32_t>(bits))
              : store(bits);
}

Range DefaultRange(DType type) {
  if (IsFloat(type)) return {-1, 1};
  const auto [lowest, highest] = LimitsOf(type);
  return {std::max(lowest, -1000.0), std::min(highest, 1000.0)};
}

// The type holds every whole number between these.
IntegerLimits WholeNumbersOf(DType type) {
  if (!IsFloat(type)) return LimitsOf(type);
  const double limit = std::ldexp(2, InfoOf(type).mantissa_bits);
  return {-limit, limit};
}

std::string Bracketed(const Shape& list) {
  return absl::StrCat("[", absl::StrJoin(list, ", "), "]");
}

}  // namespace

std::string ToString(const Index& index) {
  Shape positions(index.rank());
  for (int axis = 0; axis < index.rank(); ++axis) positions[axis] = index[axis];
  return Bracketed(positions);
}

TensorState::TensorState(std::string name, Role role, DType type, Shape shape,
                         TensorOptions options)
    : name_(std::move(name)),
      role_(role),
      type_(type),
      shape_(std::move(shape)),
      options_(std::move(options)) {
  // The definition goes on after a mistake, and may index the strides.
  if (!LayOut()) {
    options_.strides.resize(shape_.size());
  } else if (is_input()) {
    readable_rank_ = static_cast<int>(shape_.size());
  }
}

std::string TensorState::Describe() const {
  return absl::StrCat(name_, " (", NameOf(type_), " ", Bracketed(shape_), ", strides ",
                      Bracketed(strides()), ")");
}

std::string TensorState::mistake() const {
  const std::lock_guard lock(mistake_mutex);
  return mistake_;
}

std::string TensorState::TakeStrayRead() {
  const std::lock_guard lock(mistake_mutex);
  return std::exchange(mistake_is_a_read_, false) ? std::exchange(mistake_, "") : "";
}

void TensorState::NoteMistake(const std::string& what) {
  if (mistake_.empty()) {
    mistake_ = absl::StrCat("tensor ", name_, " of shape ", Bracketed(shape_), " ", what);
  }
}

bool TensorState::LayOut() {
  const auto refuse = [this](const std::string& what) {
    NoteMistake(what);
    return false;
  };
  const int rank = static_cast<int>(shape_.size());
  Shape& strides = options_.strides;
  if (rank > Index::kMaxRank) return refuse(absl::StrCat("has over ", Index::kMaxRank, " axes"));
  if (options_.range && !(options_.range->low <= options_.range->high)) {
    return refuse("has an empty range of values");
  }
  if (options_.range && (type_ == kI64 || type_ == kU64) &&
      std::max(-options_.range->low, options_.range->high) >= kMaxExactInteger) {
    return refuse(
        "has a range that reaches 2^53, past which a reference cannot tell integers apart");
  }
  if (options_.misalign < 0 || options_.misalign >= 256) {
    return refuse("must be misaligned by 0 to 255 elements");
  }
  double elements = 1;
  for (const int64_t extent : shape_) {
    if (extent < 0) return refuse("has a negative size");
    elements *= static_cast<double>(std::max<int64_t>(extent, 1));
  }
  if (elements > kMaxElements) return refuse("is too large: its size overflows");

  if (strides.empty()) {
    strides.assign(rank, 1);
    for (int axis = rank - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape_[axis];
  }
  if (strides.size() != shape_.size()) return refuse("cannot have strides " + Bracketed(strides));
  number_strides_.assign(rank, 0);
  if (std::find(shape_.begin(), shape_.end(), 0) != shape_.end()) {
    layout_ = harness::Layout::Packed(0);
    return true;
  }

  std::vector<std::pair<int64_t, int64_t>> stored;  // stride and extent, innermost axis first
  for (int axis = rank - 1; axis >= 0; --axis) {
    if (strides[axis] < 0) return refuse("has a negative stride");
    if (shape_[axis] == 1 || (strides[axis] == 0 && role_ == Role::kIn)) continue;
    number_strides_[axis] = layout_.count;
    layout_.count *= shape_[axis];
    // Merging axes spares the device a division for each element.
    if (!stored.empty() && strides[axis] % stored.back().second == 0 &&
        strides[axis] / stored.back().second == stored.back().first) {
      stored.back().second *= shape_[axis];
    } else {
      stored.emplace_back(strides[axis], shape_[axis]);
    }
  }
  for (auto axis = stored.rbegin(); axis != stored.rend(); ++axis, ++layout_.rank) {
    std::tie(layout_.strides[layout_.rank], layout_.extents[layout_.rank]) = *axis;
  }

  std::sort(stored.begin(), stored.end());
  span_ = 1;
  for (const auto& [stride, extent] : stored) {
    if (stride < span_) return refuse("overlaps itself with strides " + Bracketed(strides));
    if (static_cast<double>(stride) * static_cast<double>(extent) > kMaxElements) {
      return refuse("is too large: with strides " + Bracketed(strides) + " its size overflows");
    }
    span_ += stride * (extent - 1);
  }
  return true;
}

int64_t TensorState::Number(const Index& index) const {
  int64_t number = 0;
  for (int axis = 0; axis < index.rank(); ++axis) number += index[axis] * number_strides_[axis];
  return number;
}

Index TensorState::IndexOf(int64_t number) const {
  Index index = Index::Origin(static_cast<int>(shape_.size()));
  for (int axis = 0; axis < index.rank(); ++axis) {
    if (number_strides_[axis] == 0) continue;
    // The innermost axis needs no division.
    if (number_strides_[axis] == 1) {
      index[axis] = number;
      break;
    }
    index[axis] = number / number_strides_[axis];
    number %= number_strides_[axis];
  }
  return index;
}

void TensorState::SetValues(uint64_t seed, bool small_integers, Transform transform,
                            Variation variation) {
  Range range = variation.range.value_or(options_.range.value_or(DefaultRange(type_)));
  if (small_integers) {
    // A declared range is part of the op's contract, such as valid indices.
    const Range limit = options_.range || !IsFloat(type_) ? range : kSmallIntegers;
    range = {std::clamp(kSmallIntegers.low, limit.low, limit.high),
             std::clamp(kSmallIntegers.high, limit.low, limit.high)};
  }
  const bool whole = small_integers || !IsFloat(type_);
  if (whole) range = {std::ceil(range.low), std::floor(range.high)};
  if (is_input() && range.low > range.high) {
    NoteMistake("has no whole number in its range of values, which integers and exact passes need");
    range.high = range.low;
  }
  generator_ = {seed, range.low, range.high, whole, variation.narrow_until};
  const IntegerLimits held = WholeNumbersOf(type_);
  generated_exactly_ = whole && range.low >= held.lowest && range.high <= held.highest;
  transform_ = std::move(transform);
  cached_values_.clear();
  custom_elements_ = nullptr;
  ForgetHostCopy();
}

void TensorState::ForgetHostCopy() {
  host_copy_ = nullptr;
  has_host_copy_ = false;
}

void TensorState::Precompute() {
  if (!is_input() || !transform_) return;
  const int64_t count = layout_.count;
  const int size = SizeOf(type_);
  std::unique_ptr<std::byte[]> elements(new std::byte[count * size]);
  const int64_t grain = std::max(count / kTasksPerTransform, kMinTransformsPerTask);
  ParallelFor(count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      StoreBits(elements.get(), i, size, Encode(type_, transform_(IndexOf(i), generator_(i))));
    }
  });
  custom_elements_ = std::move(elements);
}

void TensorState::CacheValues() {
  const int64_t count = layout_.count;
  if (!is_input() || count > kMaxCachedValues) return;
  std::vector<double> values(count);
  ParallelFor(count, kCheapItemsPerTask, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = Value(i);
  });
  cached_values_ = std::move(values);
}

void TensorState::ViewOf(TensorState& source, int64_t offset) {
  source_ = &source;
  source_offset_ = offset;
}

std::byte* TensorState::WrittenElements() {
  if (written_elements_) return written_elements_.get();
  const int64_t bytes = span_ * SizeOf(type_);
  written_elements_.reset(new std::byte[bytes]);
  if (IsSparse(*this)) return written_elements_.get();
  // A copy into fresh pages would take their faults one by one.
  ParallelFor(bytes, kBytesPerTask, [&](int64_t begin, int64_t end) {
    std::memset(&written_elements_[begin], 0, end - begin);
  });
  return written_elements_.get();
}

uint64_t TensorState::WrittenBits(int64_t number) const {
  return LoadBits(written_elements_.get(), layout_.Offset(number), SizeOf(type_));
}

void TensorState::SetWrittenBits(int64_t number, uint64_t bits) {
  StoreBits(written_elements_.get(), layout_.Offset(number), SizeOf(type_), bits);
}

std::optional<uint64_t> TensorState::ResultBits(const Index& index) {
  if (result_source_ == ResultSource::kHidden) {
    const std::lock_guard lock(mistake_mutex);
    NoteMistake(is_output() ? "has its result() read outside Require"
                            : "has its result() read, but is no output");
    return std::nullopt;
  }
  bool inside = index.rank() == std::ssize(shape_);
  for (int axis = 0; inside && axis < index.rank(); ++axis) inside = Holds(axis, index[axis]);
  if (!inside) {
    NoteStrayRead("has its result() read at " + ToString(index));
    return std::nullopt;
  }
  ++reads_on_this_thread;
  const int64_t number = Number(index);
  if (result_source_ == ResultSource::kWritten) return WrittenBits(number);
  // An integer may be an index.
  const bool whole = !IsFloat(type_);
  return Encode(type_, harness::Generator{~generator_.seed, whole ? 0.0 : -1.0, 1, whole}(number));
}

[[gnu::noinline]] double TensorState::ViewedValue(int64_t number) const {
  const TensorState& source = *source_;
  const int64_t offset = source_offset_ + layout_.Offset(number);
  if (!source.is_output()) {
    const bool alike = shape_ == source.shape_ && strides() == source.strides();
    return source.Value(alike ? number : offset);
  }
  if (!source.written_values_.empty()) return source.written_values_[offset];
  if (!source.written_elements_) return std::nan("");
  return Decode(type_, LoadBits(source.written_elements_.get(), offset, SizeOf(type_)));
}

double TensorState::Value(int64_t number) const {
  if (source_ != nullptr) return ViewedValue(number);
  if (transform_) return CustomValue(number);
  const double value = generator_(number);
  return generated_exactly_ ? value : RoundTo(type_, value);
}

[[gnu::noinline]] double TensorState::CustomValue(int64_t number) const {
  if (!custom_elements_) return RoundTo(type_, transform_(IndexOf(number), generator_(number)));
  return Decode(type_, LoadBits(custom_elements_.get(), number, SizeOf(type_)));
}

double TensorState::RefuseRead(const Index& index) {
  if (is_input()) {
    NoteStrayRead("is read by the reference at " + ToString(index));
  } else {
    const std::lock_guard lock(mistake_mutex);
    NoteMistake("is read by the reference, but is no input");
  }
  return std::nan("");
}

void TensorState::NoteStrayRead(const std::string& what) {
  const std::lock_guard lock(mistake_mutex);
  if (!mistake_.empty() && !mistake_is_a_read_) return;
  const std::string earlier = std::exchange(mistake_, "");
  NoteMistake(what);
  // The first in alphabetical order is kept, so that the message does not depend on which thread
  // came first.
  if (!earlier.empty()) mistake_ = std::min(mistake_, earlier);
  mistake_is_a_read_ = true;
}

void* TensorState::HostCopy() {
  if (has_host_copy_) return host_copy_.get();
  const std::lock_guard lock(host_copy_mutex_);
  if (!has_host_copy_) {
    const int size = SizeOf(type_);
    host_copy_ = std::make_unique_for_overwrite<std::byte[]>(span_ * size);
    for (const auto [begin, end] : RangesInUse(*this)) {
      std::fill(host_copy_.get() + begin, host_copy_.get() + end, std::byte{0});
    }
    for (int64_t i = 0; is_input() && i < layout_.count; ++i) {
      StoreBits(host_copy_.get(), layout_.Offset(i), size, Encode(type_, Value(i)));
    }
    has_host_copy_ = true;
  }
  return host_copy_.get();
}

double TensorState::HostValue(const Index& index) {
  const int size = SizeOf(type_);
  uint64_t bits = 0;
  std::memcpy(&bits, static_cast<std::byte*>(HostCopy()) + layout_.Offset(Number(index)) * size,
              size);
  return Decode(type_, bits);
}

void* TensorState::DevicePointer() {
  if (source_ != nullptr) {
    auto* start = static_cast<std::byte*>(source_->DevicePointer());
    return start == nullptr ? nullptr : start + source_offset_ * SizeOf(type_);
  }
  if (device_ == nullptr) {
    NoteMistake("has no device memory yet: call device() inside the function given to Launch");
  }
  return device_;
}

}  // namespace kernelgate::testing
