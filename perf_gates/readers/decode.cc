#include "kernelgate/perf_gates/readers/decode.h"

#include <algorithm>
#include <cstring>

#include "absl/strings/ascii.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/readers/fields.h"

namespace kernelgate::perf_gates {
namespace {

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

}  // namespace

absl::StatusOr<std::string> DecodeText(StringView bytes) {
  const std::string decoded = ValidUtf8(DecodeUnicode(bytes));
  StringView text = decoded;
  std::string out;
  out.reserve(text.size());
  while (true) {
    if (out.empty() || out.back() == '\n') {
      // Files that were joined with `cat` keep their byte-order marks.
      if (text.starts_with("\ufeff")) text.remove_prefix(std::strlen("\ufeff"));
      SkipTimeStamp(text);
    }
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `decoded` ends with a zero byte.
    const size_t plain = std::strcspn(text.data(), "\n\r\x1b");
    out.append(text.substr(0, plain));
    if (plain == text.size()) return out;

    const char special = text[plain];
    text.remove_prefix(plain + 1);
    if (special == '\0') {
      return LineError(static_cast<int>(std::ranges::count(out, '\n')) + 1,
                       "a zero byte, so the file is not text; unpack it if it is compressed");
    }
    if (special == '\x1b') {
      SkipColourCode(text);
    } else if (special == '\n' || !(text.starts_with('\n') || text.starts_with("\r\n"))) {
      out += '\n';
    }
  }
}

}  // namespace kernelgate::perf_gates
