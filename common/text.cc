#include "kernelgate/common/text.h"

#include <bit>
#include <clocale>
#include <cstdint>
#include <cwchar>

#include "absl/strings/str_format.h"
#include "kernelgate/common/string_view.h"

namespace kernelgate {
namespace {

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

bool IsControl(char32_t c) {
  const bool breaks_or_reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  const bool forbidden_in_xml = c == 0xfffe || c == 0xffff;
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || breaks_or_reorders || forbidden_in_xml;
}

// The C library knows widths only in a UTF-8 locale, and the process's own is not ours to set.
int Columns(char32_t c) {
  if (c < 0x80) return 1;
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(c));
  uselocale(previous);
  return columns < 0 ? 1 : columns;
}

}  // namespace

std::optional<char32_t> TakeCodePoint(StringView& text) {
  const auto lead = static_cast<uint8_t>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;

  const auto following = static_cast<size_t>(std::countl_one(lead) - 1);
  if (following < 1 || following > 3 || following > text.size()) return std::nullopt;
  char32_t c = lead & (0x3f >> following);
  for (const char byte : text.substr(0, following)) {
    if (!IsContinuation(byte)) return std::nullopt;
    c = c << 6 | (byte & 0x3f);
  }
  constexpr char32_t kSmallest[] = {0x80, 0x800, 0x10000};
  if (c < kSmallest[following - 1] || c > 0x10ffff || (c >= 0xd800 && c <= 0xdfff)) {
    return std::nullopt;
  }
  text.remove_prefix(following);
  return c;
}

std::string Printable(StringView text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const StringView before = text;
    const std::optional<char32_t> c = TakeCodePoint(text);
    if (c && !IsControl(*c)) {
      out.append(before.data(), before.size() - text.size());
    } else if (c && *c >= 0x80) {
      absl::StrAppendFormat(&out, "\\u%04x", static_cast<uint32_t>(*c));
    } else {
      absl::StrAppendFormat(&out, "\\x%02x", static_cast<uint8_t>(before[0]));
    }
  }
  return out;
}

std::string Shorten(StringView text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && IsContinuation(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "...";
}

size_t DisplayWidth(StringView text) {
  size_t width = 0;
  while (!text.empty()) width += Columns(TakeCodePoint(text).value_or('?'));
  return width;
}

}  // namespace kernelgate
