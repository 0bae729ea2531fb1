#include "kernelgate/ops/gemm/support/types.h"

#include <cstdio>
#include <cstdlib>

namespace kernelgate::ops {
namespace {

DType TypeNamed(std::string_view name) {
  for (const DType type : kAllDTypes) {
    if (name == NameOf(type)) return type;
  }
  // This is a mistake in the op's source, so it aborts, as Params does.
  std::fprintf(stderr, "no element type is named '%.*s'\n", static_cast<int>(name.size()),
               name.data());
  std::abort();
}

}  // namespace

ProductTypes ProductTypes::Named(std::string_view name) {
  if (name == "f16_as_f8") return {.round_to_f8 = true};
  const size_t first = name.find('_');
  if (first == std::string_view::npos) return {TypeNamed(name), TypeNamed(name), TypeNamed(name)};
  const size_t last = name.rfind('_');
  const std::string_view b = name.substr(first + 1, last - first - 1);
  return {TypeNamed(name.substr(0, first)), b == "i4" ? kI8 : TypeNamed(b),
          TypeNamed(name.substr(last + 1)), b == "i4"};
}

}  // namespace kernelgate::ops
