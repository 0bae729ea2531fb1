#include "kernelgate/perf_gates/readers/decode.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"

namespace kernelgate::perf_gates {
namespace {

using std::string_view_literals::operator""sv;

constexpr char32_t kByteOrderMark = 0xfeff;

absl::Status RefuseKnownBinary(StringView bytes) {
  constexpr std::pair<StringView, const char*> kSignatures[] = {
      {"\x1f\x8b", "compressed with gzip; unpack it"},
      {"\xfd"
       "7zXZ",
       "compressed with xz; unpack it"},
      {"\x28\xb5\x2f\xfd", "compressed with zstd; unpack it"},
      {"PK\x03\x04", "a zip archive or a workbook; give the text that the benchmark wrote"},
      {"\x7f"
       "ELF",
       "a program; give its output"},
      {"\xff\xfe\0\0"sv, "UTF-32; save it as UTF-8"},
      {"\0\0\xfe\xff"sv, "UTF-32; save it as UTF-8"},
  };
  for (const auto& [signature, what] : kSignatures) {
    if (bytes.starts_with(signature)) {
      return absl::InvalidArgumentError(absl::StrCat("the file is ", what));
    }
  }
  return absl::OkStatus();
}

void AppendUtf8(char32_t c, std::string& out) {
  const int following = int{c >= 0x80} + int{c >= 0x800} + int{c >= 0x10000};
  constexpr uint8_t kLead[] = {0, 0xc0, 0xe0, 0xf0};
  out += static_cast<char>(kLead[following] | c >> (6 * following));
  for (int i = following - 1; i >= 0; --i) out += static_cast<char>(0x80 | (c >> (6 * i) & 0x3f));
}

// With no byte-order mark, UTF-16 shows as a zero byte beside each ASCII character.
std::optional<std::endian> Utf16ByteOrder(StringView bytes) {
  if (bytes.starts_with("\xff\xfe")) return std::endian::little;
  if (bytes.starts_with("\xfe\xff")) return std::endian::big;
  const StringView start = bytes.substr(0, 256);
  size_t zeros[2] = {};
  for (size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == '\0' ? 1 : 0;
  if (std::max(zeros[0], zeros[1]) <= start.size() / 4) return std::nullopt;
  return zeros[1] > zeros[0] ? std::endian::little : std::endian::big;
}

absl::StatusOr<std::string> Utf16ToUtf8(StringView bytes, std::endian order) {
  if (bytes.size() % 2 != 0) {
    return absl::InvalidArgumentError("the file is UTF-16 and is cut off inside a character");
  }
  const size_t high = order == std::endian::little ? 1 : 0;
  const auto unit = [&](size_t i) -> char32_t {
    if (i >= bytes.size()) return 0;
    return static_cast<uint8_t>(bytes[i + high]) << 8 | static_cast<uint8_t>(bytes[i + 1 - high]);
  };
  std::string out;
  out.reserve(bytes.size() / 2);
  for (size_t i = 0; i < bytes.size(); i += 2) {
    char32_t c = unit(i);
    if ((c & 0xfc00) == 0xd800 && (unit(i + 2) & 0xfc00) == 0xdc00) {
      i += 2;
      c = 0x10000 + ((c & 0x3ff) << 10 | (unit(i) & 0x3ff));
    } else if ((c & 0xf800) == 0xd800) {
      c = 0xfffd;
    }
    AppendUtf8(c, out);
  }
  return out;
}

// GitHub starts each line of a saved log with "2026-01-31T12:00:00.1234567Z ", and Jenkins with the
// same in brackets.
void SkipTimeStamp(StringView& text) {
  constexpr StringView kShape = "0000-00-00T00:00:00";
  const StringView stamp = text.substr(text.starts_with('[') ? 1 : 0, 40);
  const auto fits = [](char shape, char c) {
    return shape == '0' ? absl::ascii_isdigit(c) : shape == c;
  };
  if (!std::ranges::equal(kShape, stamp.substr(0, kShape.size()), fits)) return;
  const size_t length = stamp.find_first_not_of("0123456789.Z]", kShape.size());
  if (length != StringView::npos) text.remove_prefix(stamp.data() - text.data() + length);
}

// Skips what follows the escape character in a sequence such as "\x1b[1;32m".
void SkipColourCode(StringView& text) {
  if (!text.starts_with('[')) return;
  text.remove_prefix(std::min(text.find_first_not_of("0123456789;?", 1), text.size()));
  if (!text.empty() && absl::ascii_isalpha(text.front())) text.remove_prefix(1);
}

absl::StatusOr<std::string> Normalize(StringView text) {
  std::string out;
  out.reserve(text.size());
  while (true) {
    const bool line_start = out.empty() || out.back() == '\n';
    if (line_start) SkipTimeStamp(text);
    const size_t plain =
        std::ranges::find_if(text, [](uint8_t c) { return c < ' ' || c > '~'; }) - text.begin();
    out.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return out;

    const auto byte = static_cast<uint8_t>(text.front());
    const char32_t c = TakeCodePoint(text).value_or(byte);
    if (c == '\0') {
      return absl::InvalidArgumentError(absl::StrCat("line ", std::ranges::count(out, '\n') + 1,
                                                     ": a zero byte, so the file is not text"));
    }
    if (c == '\x1b') {
      SkipColourCode(text);
    } else if (c == '\r') {
      if (!text.starts_with('\n') && !text.starts_with("\r\n")) out += '\n';
    } else if (c != kByteOrderMark || !line_start || plain > 0) {
      AppendUtf8(c, out);
    }
  }
}

}  // namespace

absl::StatusOr<std::string> DecodeText(StringView bytes) {
  KG_RETURN_IF_ERROR(RefuseKnownBinary(bytes));
  const std::optional<std::endian> order = Utf16ByteOrder(bytes);
  if (!order) return Normalize(bytes);
  KG_ASSIGN_OR_RETURN(const std::string utf8, Utf16ToUtf8(bytes, *order));
  return Normalize(utf8);
}

}  // namespace kernelgate::perf_gates
