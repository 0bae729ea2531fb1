// A view of text that both abseil and the standard library take.
//
// It is std::string_view, except where abseil was built with a type of its own, as Debian 12's was.
// There, a std::string_view cannot be given to abseil.

#ifndef KERNELGATE_COMMON_STRING_VIEW_H_
#define KERNELGATE_COMMON_STRING_VIEW_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/strings/string_view.h"

namespace kernelgate {

#if defined(ABSL_USES_STD_STRING_VIEW) || !defined(ABSL_OPTION_USE_STD_STRING_VIEW)

using StringView = std::string_view;

#else

// NOLINTBEGIN(google-explicit-constructor)
class StringView : public absl::string_view {
 public:
  constexpr StringView() = default;
  constexpr StringView(const char* text, size_t size) : absl::string_view(text, size) {}
  constexpr StringView(const char* text) : absl::string_view(text) {}
  StringView(const std::string& text) : absl::string_view(text) {}
  constexpr StringView(absl::string_view text) : absl::string_view(text) {}
  constexpr StringView(std::string_view text) : absl::string_view(text.data(), text.size()) {}
  constexpr operator std::string_view() const { return {data(), size()}; }

  constexpr StringView substr(size_t start, size_t size = npos) const {
    return absl::string_view::substr(start, size);
  }
  constexpr bool starts_with(auto part) const { return std::string_view(*this).starts_with(part); }
  constexpr bool ends_with(auto part) const { return std::string_view(*this).ends_with(part); }
};
// NOLINTEND(google-explicit-constructor)

#endif

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_STRING_VIEW_H_
