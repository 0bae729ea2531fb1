// Shortens demangled C++ names for people to read.

#ifndef KERNELGATE_COMMON_CPP_NAMES_H_
#define KERNELGATE_COMMON_CPP_NAMES_H_

#include <cstddef>
#include <string>
#include <string_view>

namespace kernelgate {

std::string WithoutNamespaces(std::string_view name);

// Without namespaces. If it is still longer than `max_bytes`, it loses its parameter lists and
// lambdas too, and then its end.
std::string BriefName(std::string_view name, size_t max_bytes);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_CPP_NAMES_H_
