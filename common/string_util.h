// String functions for the code that also runs in the CPU runner, and so cannot use abseil.

#ifndef KERNELGATE_COMMON_STRING_UTIL_H_
#define KERNELGATE_COMMON_STRING_UTIL_H_

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgate {

[[gnu::format(printf, 1, 2)]] std::string StringPrintf(const char* format, ...);

// Returns the pieces between any two of `separators`, including the empty ones.
std::vector<std::string> SplitFields(std::string_view text, std::string_view separators);
// Returns only the pieces that are not empty.
std::vector<std::string> SplitWords(std::string_view text, std::string_view separators = " ");

std::string JoinStrings(const std::vector<std::string>& parts, std::string_view separator);

// Returns nothing unless the whole text is a decimal number that fits the type.
template <class Number>
std::optional<Number> ToNumber(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return number;
}

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_STRING_UTIL_H_
