// Public. The parameters of one case of an op.

#ifndef KERNELGATE_TESTING_PARAMS_H_
#define KERNELGATE_TESTING_PARAMS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernelgate/runtime/dtype.h"

namespace kernelgate {

// Asking for a name that the op did not declare, or as another kind, ends the program with a
// message: it is a mistake in the op's definition.
class Params {
 public:
  using Value = std::variant<int64_t, double, std::string, std::vector<int64_t>>;
  struct Entry {
    std::string name;
    Value value;
  };

  Params() = default;
  Params(std::string op, std::vector<Entry> entries, std::string variant);

  // Returns a parameter that was declared with Op::Size.
  int64_t operator[](std::string_view name) const;
  double Real(std::string_view name) const;
  const std::string& Choice(std::string_view name) const;
  const std::vector<int64_t>& List(std::string_view name) const;
  // Returns the choice made among Op::Types, or another choice whose values name types.
  DType type(std::string_view name = "dtype") const;

  // Returns a name from Op::Variants or Op::Peer, or "default" for an op that names none.
  const std::string& variant() const { return variant_; }

  // Only the framework calls this.
  const std::vector<Entry>& entries() const { return entries_; }

 private:
  template <class T>
  const T& Get(std::string_view name, const char* kind) const;

  std::string op_;
  std::vector<Entry> entries_;
  std::string variant_;
};

}  // namespace kernelgate

#endif  // KERNELGATE_TESTING_PARAMS_H_
