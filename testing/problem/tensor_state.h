// A Tensor handle points to this state: its geometry, and the values that it holds in this pass.

#ifndef KERNELGATE_TESTING_PROBLEM_TENSOR_STATE_H_
#define KERNELGATE_TESTING_PROBLEM_TENSOR_STATE_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kernelgate/runtime/harness/values.h"
#include "kernelgate/testing/tensor.h"

namespace kernelgate::testing {

enum class Role { kIn, kOut, kInOut, kWorkspace };

// Turns an element's random value into the one that it holds.
using Transform = std::function<double(const Index&, double random)>;

std::string ToString(const Index& index);

// Counts this thread's reads of input elements, which measure a reference's cost.
constinit inline thread_local int64_t reads_on_this_thread = 0;

// Says how the random values of an input differ from those of the random pass.
struct Variation {
  // Takes the place of the input's own range.
  std::optional<Range> range = {};
  // See harness::Generator.
  int64_t narrow_until = 0;
};

// Says what Tensor::result reads: nothing, what the kernel wrote, or values that stand in for that.
enum class ResultSource { kHidden, kWritten, kRandom };

class TensorState {
 public:
  TensorState(std::string name, Role role, DType type, Shape shape, TensorOptions options);

  const std::string& name() const { return name_; }
  void set_name(std::string name) { name_ = std::move(name); }
  // Returns its name, type, shape and strides.
  std::string Describe() const;
  Role role() const { return role_; }
  bool is_input() const { return role_ == Role::kIn || role_ == Role::kInOut; }
  bool is_output() const { return role_ == Role::kOut || role_ == Role::kInOut; }
  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Shape& strides() const { return options_.strides; }
  int64_t misalign() const { return options_.misalign; }
  bool on_host() const { return options_.on_host; }
  bool declares_range() const { return options_.range.has_value(); }

  // Returns the first thing that the op's definition did wrong with this tensor, or "".
  std::string mistake() const;
  // Returns and forgets the mistake, if it was a read outside the tensor.
  std::string TakeStrayRead();

  // Stored elements are numbered in row-major order; a broadcast axis counts as one long.
  const harness::Layout& layout() const { return layout_; }
  int64_t Number(const Index& index) const;
  Index IndexOf(int64_t number) const;
  // Counts the elements from the first to the last, padding included.
  int64_t span() const { return span_; }

  // Chooses the values of a pass. `transform` may be empty.
  void SetValues(uint64_t seed, bool small_integers, Transform transform, Variation variation = {});
  // Computes the values of a transformed input once, for all that follows.
  void Precompute();
  // Does the same for any small input, which pays if most elements will be read.
  void CacheValues();
  const harness::Generator& generator() const { return generator_; }
  // Returns a transformed input's elements, packed in the order of their numbers, or else null.
  const std::byte* custom_elements() const { return custom_elements_.get(); }

  // Makes this tensor a view of `source`, from an offset in elements. An input
  // that is the source must be packed, or laid out as this is.
  void ViewOf(TensorState& source, int64_t offset);
  TensorState* source() const { return source_; }
  int64_t source_offset() const { return source_offset_; }
  // Views of an output read these span() elements, which the caller fills from the device.
  std::byte* WrittenElements();
  // Gives views these unrounded values instead, indexed by offset.
  void SetWrittenValues(std::vector<double> values) { written_values_ = std::move(values); }

  void ShowResults(ResultSource source) { result_source_ = source; }
  // Returns the bits of one element among WrittenElements().
  uint64_t WrittenBits(int64_t number) const;
  void SetWrittenBits(int64_t number, uint64_t bits);

  // These may be called from several threads at once.
  double Value(int64_t number) const;
  double Read(const Index& index) {
    if (index.rank() != readable_rank_) return RefuseRead(index);
    int64_t number = 0;
    for (int axis = 0; axis < index.rank(); ++axis) {
      if (!Holds(axis, index[axis])) return RefuseRead(index);
      number += index[axis] * number_strides_[axis];
    }
    return Fetch(number);
  }
  template <class... Positions>
  double ReadAt(Positions... positions) {
    int axis = 0;
    if (int{sizeof...(positions)} != readable_rank_ || !(Holds(axis++, positions) && ...))
        [[unlikely]] {
      return RefuseRead(Index(positions...));
    }
    int64_t number = axis = 0;
    ((number += positions * number_strides_[axis++]), ...);
    return Fetch(number);
  }
  // Returns nothing after a mistake.
  std::optional<uint64_t> ResultBits(const Index& index);
  void* HostCopy();
  double HostValue(const Index& index);
  void ForgetHostCopy();

  void set_device_pointer(void* pointer) { device_ = pointer; }
  void* DevicePointer();

 private:
  void NoteMistake(const std::string& what);
  bool Holds(int axis, int64_t position) const {
    return static_cast<uint64_t>(position) < static_cast<uint64_t>(shape_[axis]);
  }
  double Fetch(int64_t number) const {
    ++reads_on_this_thread;
    return cached_values_.empty() ? Value(number) : cached_values_[number];
  }
  double CustomValue(int64_t number) const;
  double ViewedValue(int64_t number) const;
  double RefuseRead(const Index& index);
  void NoteStrayRead(const std::string& what);
  bool LayOut();

  std::string name_;
  Role role_;
  DType type_;
  Shape shape_;
  TensorOptions options_;
  std::string mistake_;
  bool mistake_is_a_read_ = false;
  ResultSource result_source_ = ResultSource::kHidden;

  harness::Layout layout_;
  Shape number_strides_;
  // This is -1 for a tensor that a reference may not read.
  int readable_rank_ = -1;
  int64_t span_ = 0;

  harness::Generator generator_;
  // Whether its values need no rounding.
  bool generated_exactly_ = false;
  Transform transform_;
  std::vector<double> cached_values_;
  std::unique_ptr<std::byte[]> custom_elements_;
  std::unique_ptr<std::byte[]> host_copy_;
  std::atomic<bool> has_host_copy_ = false;
  std::mutex host_copy_mutex_;
  void* device_ = nullptr;

  TensorState* source_ = nullptr;
  int64_t source_offset_ = 0;
  std::unique_ptr<std::byte[]> written_elements_;
  std::vector<double> written_values_;
};

}  // namespace kernelgate::testing

#endif  // KERNELGATE_TESTING_PROBLEM_TENSOR_STATE_H_
