// Public. One case of an op: its tensors, its launch and its CPU reference.

#ifndef KERNELGATE_TESTING_PROBLEM_H_
#define KERNELGATE_TESTING_PROBLEM_H_

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernelgate/runtime/launch.h"
#include "kernelgate/testing/tensor.h"

namespace kernelgate {

// An element may be off by absolute + relative * |expected|.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
};

struct ListOptions {
  // The kernel may write the items of a row in any order.
  bool any_order = false;
  // This output has an element for each row, which must be the number of items in that row.
  std::optional<Tensor> length = {};
};

// The reference of Problem::ExpectList fills this list. An item has one value for each output.
class ExpectedList {
 public:
  // Lets an integer stand between braces, where Bounded alone would make it a narrowing conversion.
  struct Value : Bounded {
    Value(Bounded value) : Bounded(value) {}  // NOLINT(google-explicit-constructor)
    template <class Number>
      requires std::is_arithmetic_v<Number>
    Value(Number value)  // NOLINT(google-explicit-constructor)
        : Bounded(static_cast<double>(value)) {}
  };

  // The item comes after those that were added before it.
  void Add(std::initializer_list<Value> item) { Add(item, static_cast<double>(keys_.size())); }
  // Items come in rising order of their keys, and in any order where keys tie within their bounds.
  void Add(std::initializer_list<Value> item, Bounded key);

  // Only the framework calls these.
  explicit ExpectedList(size_t width) : columns_(width) {}
  std::vector<std::vector<Bounded>>& columns() { return columns_; }
  const std::vector<Bounded>& keys() const { return keys_; }
  bool has_other_width() const { return has_other_width_; }

 private:
  std::vector<std::vector<Bounded>> columns_;
  std::vector<Bounded> keys_;
  bool has_other_width_ = false;
};

class Model;
namespace testing {
struct Definition;
}

// Mistakes, such as a negative size, are kept and reported with the case's name after the
// definition returns. References and `Values` run on several threads at once, so they must change
// nothing; only the function given to ExpectHost runs alone.
class Problem {
 public:
  using ElementReference = std::function<Bounded(const Index&)>;
  using SliceReference = std::function<ElementReference(const Slice&)>;
  // Gets a row's position on every axis but the last.
  using ListReference = std::function<void(const Index& row, ExpectedList&)>;
  // Gets an element's position and the random value that it would have had.
  using Values = std::function<double(const Index&, double random)>;

  explicit Problem(testing::Definition& definition) : definition_(definition) {}

  Tensor In(std::string name, DType type, Shape shape, TensorOptions options = {});
  Tensor Out(std::string name, DType type, Shape shape, TensorOptions options = {});
  // Gets its first values back before each call that is checked.
  Tensor InOut(std::string name, DType type, Shape shape, TensorOptions options = {});
  // A workspace holds garbage, except for what Setup writes.
  Tensor Workspace(int64_t bytes);

  // These inputs hold indices that are valid in every pass, and that change with the random values.
  // Each row along the last axis holds each of its positions once.
  Tensor Permutation(std::string name, DType type, Shape shape);
  // Holds segments + 1 offsets, which rise from 0 to `total`. Segments are uneven, and some empty.
  Tensor Offsets(std::string name, DType type, int64_t segments, int64_t total);
  // Holds numbers below `blocks`, of which no two are the same.
  Tensor BlockTable(std::string name, DType type, Shape shape, int64_t blocks);

  // `function` queues the op's kernels on a stream, and returns LaunchStatus, hipError_t or void.
  template <class Function>
  void Launch(Function function) {
    SetLaunch(Adapt(std::move(function)));
  }
  // `function` does untimed work before the first call on new inputs, such as reordering weights.
  template <class Function>
  void Setup(Function function) {
    SetSetup(Adapt(std::move(function)));
  }

  // Each output needs one of these five.
  void Expect(const Tensor& output, ElementReference reference);
  // Use this where elements share statistics. `reference` runs once for each slice along `axes`,
  // and returns the reference for the elements of that slice.
  void ExpectSlices(const Tensor& output, std::vector<int64_t> axes, SliceReference reference);
  // `reference` computes whole tensors: it reads the inputs' host() and writes the outputs' host().
  void ExpectHost(const std::vector<Tensor>& outputs, Tolerance tolerance,
                  std::function<void()> reference);
  // The outputs have one shape, and each row along the last axis holds a list. If the list is
  // shorter than the row, the rest of the row is ignored; if longer, the row holds its first items.
  void ExpectList(std::vector<Tensor> outputs, ListOptions options, ListReference reference);
  // Adds a check that reads the outputs' result(). At each index of `shape`, `condition` returns
  // either a bool that must be true, or a Bounded residual that must be zero within its bound.
  template <class Condition>
  void Require(std::string name, std::vector<Tensor> outputs, Shape shape, Condition condition) {
    using Result = decltype(condition(Index()));
    constexpr bool kIsPredicate = std::is_same_v<Result, bool>;
    static_assert(kIsPredicate || std::is_same_v<Result, Bounded>, "return bool or Bounded");
    AddCondition(std::move(name), std::move(outputs), std::move(shape), kIsPredicate,
                 [condition = std::move(condition)](const Index& index) -> Bounded {
                   if constexpr (kIsPredicate) {
                     return condition(index) ? 0 : 1;
                   } else {
                     return condition(index);
                   }
                 });
  }

  // Adds a pass on small integers that must match exactly, as sums, products, maxima and moves do.
  void Exact();
  // Adds a pass on hard inputs, if `input` has at most 2^24 elements. Calls that share a name make
  // one pass.
  void Stress(std::string name, const Tensor& input, Values values);
  // Adds passes with -inf, +inf, NaN, and signed zeros and subnormals, in these inputs. With none
  // named, they go in every float input that is not generated.
  void SpecialValues(std::vector<Tensor> inputs = {});
  // Gives an input these values in every pass. They are made on the host.
  void Generate(const Tensor& input, Values values);
  // Sets the type that the kernel computes in, and so the error bounds. The default is f32.
  void ComputeType(DType type);
  // Two calls need only agree within the bounds, as when floats are summed with atomics.
  void Nondeterministic();

  void Flops(double flops);
  // Sets the fewest bytes that the op must move. The default is each input and each output once.
  void Bytes(double bytes);

  // Reports that the parameters make no sense together. Return from the definition after this.
  void Invalid(std::string why);
  // Reports that this device cannot run the case. Return from the definition after this too.
  void Unsupported(std::string why);
  // Whether there is no mistake so far, so that shapes and axes are safe to compute with.
  bool ok() const;

 private:
  friend class Model;
  using Call = std::function<LaunchStatus(Stream)>;

  template <class Function>
  static Call Adapt(Function function) {
    return [function = std::move(function)](Stream stream) mutable -> LaunchStatus {
      using Result = decltype(function(stream));
      if constexpr (std::is_same_v<Result, LaunchStatus>) {
        return function(stream);
      } else if constexpr (std::is_void_v<Result>) {
        function(stream);
        return LastLaunchStatus();
      } else {
        static_assert(std::is_enum_v<Result>, "return LaunchStatus, hipError_t or void");
        const bool failed = function(stream) != Result{};
        const LaunchStatus last = LastLaunchStatus();
        if (!failed || !last.ok()) return last;
        return {LaunchStatus::kRuntimeError, "the launch function returned an error"};
      }
    };
  }

  void SetLaunch(Call call);
  void SetSetup(Call call);
  void AddCondition(std::string name, std::vector<Tensor> outputs, Shape shape, bool is_predicate,
                    ElementReference residual);

  testing::Definition& definition_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_PROBLEM_H_
