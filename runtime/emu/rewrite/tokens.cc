#include "kernelgate/runtime/emu/rewrite/tokens.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <string>

namespace kernelgate::emu {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsWordCharacter(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return std::isalnum(byte) != 0 || c == '_' || c == '$' || byte >= 0x80;
}

size_t LengthThrough(std::string_view text, std::string_view end) {
  const size_t found = text.find(end);
  return found == std::string_view::npos ? text.size() : found + end.size();
}

size_t QuotedLength(std::string_view text) {
  size_t i = 1;
  while (i < text.size() && text[i] != text[0]) i += text[i] == '\\' ? 2 : 1;
  return std::min(i + 1, text.size());
}

// Of a word, a number or a raw string.
size_t WordLength(std::string_view text) {
  size_t i = 0;
  while (i < text.size() && (IsWordCharacter(text[i]) || (IsDigit(text[0]) && text[i] == '\'')))
    ++i;
  const std::string_view word = text.substr(0, i);
  const bool raw = word == "R" || word == "LR" || word == "uR" || word == "UR" || word == "u8R";
  if (!raw || !text.substr(i).starts_with('"')) return i;
  std::string end = ")";
  end.append(text.substr(i + 1, text.find('(') - i - 1)).push_back('"');
  return LengthThrough(text, end);
}

size_t TokenLength(std::string_view text) {
  if (IsWordCharacter(text[0])) return WordLength(text);
  if (text[0] == '"' || text[0] == '\'') return QuotedLength(text);
  if (text.starts_with("<<<")) return 3;
  return text.starts_with("::") || text.starts_with("->") ? 2 : 1;
}

// Reads `# 12 "file"`, which names the line after it.
void ReadLineMarker(std::string_view directive, Token& position) {
  const size_t quote = directive.find('"');
  if (quote == std::string_view::npos || !directive.starts_with("# ") || !IsDigit(directive[2])) {
    return;
  }
  std::from_chars(directive.data() + 2, directive.data() + quote, position.line);
  --position.line;
  position.file = directive.substr(quote + 1, QuotedLength(directive.substr(quote)) - 2);
}

}  // namespace

std::vector<Token> Tokenize(std::string_view source) {
  std::vector<Token> tokens;
  Token token = {.text = {}, .file = "<input>", .line = 1};
  while (!source.empty()) {
    const char first = source[0];
    token.text = source.substr(0, first == '#' ? LengthThrough(source, "\n") : TokenLength(source));
    if (first == '#') {
      ReadLineMarker(token.text, token);
    } else if (std::isspace(static_cast<unsigned char>(first)) == 0) {
      token.is_identifier = IsWordCharacter(first) && !IsDigit(first) && token.text.back() != '"';
      tokens.push_back(token);
    }
    token.line += static_cast<int>(std::ranges::count(token.text, '\n'));
    source.remove_prefix(token.text.size());
  }
  return tokens;
}

}  // namespace kernelgate::emu
