#include "kernelgate/common/text.h"

#include <clocale>
#include <cstdint>
#include <cstdio>
#include <cwchar>

#include "rapidjson/encodedstream.h"
#include "rapidjson/encodings.h"
#include "rapidjson/memorystream.h"
#include "rapidjson/stringbuffer.h"

namespace kernelgate {
namespace {

// One character of UTF-8, or one byte that is not part of any.
struct Character {
  std::string_view bytes;
  unsigned code_point;
  bool valid;
};

// Removes the first character from `text`, which is not empty.
Character TakeCharacter(std::string_view& text) {
  rapidjson::MemoryStream stream(text.data(), text.size());
  unsigned code_point = 0;
  const bool valid = rapidjson::UTF8<>::Decode(stream, &code_point);
  const std::string_view bytes = text.substr(0, valid ? stream.Tell() : 1);
  text.remove_prefix(bytes.size());
  return {bytes, valid ? code_point : static_cast<uint8_t>(bytes[0]), valid};
}

bool IsControl(unsigned c) {
  const bool breaks_or_reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
  const bool forbidden_in_xml = c == 0xfffe || c == 0xffff;
  return c < 0x20 || (c >= 0x7f && c <= 0x9f) || breaks_or_reorders || forbidden_in_xml;
}

// The C library knows widths only in a UTF-8 locale, and the process's own is not ours to set.
int Columns(const Character& c) {
  if (c.bytes.size() == 1) return 1;
  static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  auto* const previous = uselocale(utf8);
  const int columns = wcwidth(static_cast<wchar_t>(c.code_point));
  uselocale(previous);
  return columns < 0 ? 1 : columns;
}

}  // namespace

std::string DecodeUnicode(std::string_view bytes) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
  if (input.GetType() == rapidjson::kUTF8) return std::string(bytes.substr(input.HasBOM() ? 3 : 0));
  rapidjson::StringBuffer text;
  while (input.Peek() != 0 || memory.Tell() < bytes.size()) {
    unsigned c = 0;
    rapidjson::UTF8<>::Encode(text, rapidjson::AutoUTF<unsigned>::Decode(input, &c) ? c : 0xfffd);
  }
  return {text.GetString(), text.GetSize()};
}

// Inlining the decoder makes this several times faster.
[[gnu::flatten]] std::string ValidUtf8(std::string_view text) {
  std::string out;
  for (std::string_view rest = text; !rest.empty();) {
    if (TakeCharacter(rest).valid) continue;
    out.append(text, 0, text.size() - rest.size() - 1).append("\ufffd");
    text = rest;
  }
  out += text;
  return out;
}

std::string Printable(std::string_view text) {
  std::string out;
  out.reserve(text.size());
  while (!text.empty()) {
    const Character c = TakeCharacter(text);
    if (c.valid && !IsControl(c.code_point)) {
      out += c.bytes;
      continue;
    }
    char escape[16];
    std::snprintf(escape, sizeof(escape), c.bytes.size() == 1 ? "\\x%02x" : "\\u%04x",
                  c.code_point);
    out += escape;
  }
  return out;
}

std::string Shorten(std::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  std::string out;
  while (true) {
    const std::string_view next = TakeCharacter(text).bytes;
    if (out.size() + next.size() > max_bytes) return out + "...";
    out += next;
  }
}

size_t DisplayWidth(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += Columns(TakeCharacter(text));
  return width;
}

}  // namespace kernelgate
