#include "kernelgate/perf_gates/policy/text_fields.h"

#include <algorithm>

#include "absl/strings/ascii.h"

namespace kernelgate::perf_gates {
namespace {

bool IsOneOf(char c, std::string_view set) { return set.find(c) != std::string_view::npos; }
bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || IsOneOf(c, "_.+-"); }

// The end of the comment, string, word or single character at `at`.
size_t TokenEnd(std::string_view text, size_t at) {
  const char first = text[at++];
  if (first == '#') return std::min(text.find('\n', at), text.size());
  if (IsOneOf(first, "\"'")) {
    while (at < text.size() && text[at] != first) at += text[at] == '\\' ? 2 : 1;
    return std::min(at + 1, text.size());
  }
  while (IsWordCharacter(first) && at < text.size() && IsWordCharacter(text[at])) ++at;
  return at;
}

class Scanner {
 public:
  Scanner(std::string_view text, size_t at) : text_(text), end_(at) {}

  size_t Next() const {
    size_t at = end_;
    while (at < text_.size() && (absl::ascii_isspace(text_[at]) || text_[at] == '#')) {
      at = TokenEnd(text_, at);
    }
    return at;
  }
  bool AtEnd() const { return Next() == text_.size(); }
  bool Sees(std::string_view set) const { return !AtEnd() && IsOneOf(text_[Next()], set); }
  void Skip() { end_ = AtEnd() ? text_.size() : TokenEnd(text_, Next()); }
  size_t end() const { return end_; }

 private:
  std::string_view text_;
  size_t end_;  // of the last token taken
};

}  // namespace

std::vector<TextField> ScanFields(std::string_view text, size_t begin) {
  std::vector<TextField> fields;
  for (Scanner scanner(text, begin); !scanner.AtEnd() && !scanner.Sees("}>");) {
    TextField field = {.name = {}, .begin = scanner.Next()};
    scanner.Skip();
    field.name = text.substr(field.begin, scanner.end() - field.begin);
    if (scanner.Sees(":")) scanner.Skip();
    if (scanner.Sees("{<[")) field.body = scanner.Next() + 1;
    int depth = 0;
    do {
      depth += static_cast<int>(scanner.Sees("{<[")) - static_cast<int>(scanner.Sees("}>]"));
      scanner.Skip();
    } while (!scanner.AtEnd() && (depth > 0 || scanner.Sees("\"',;")));
    field.end = scanner.end();
    fields.push_back(field);
  }
  return fields;
}

std::vector<std::string_view> CommentsIn(std::string_view text) {
  std::vector<std::string_view> comments;
  for (size_t at = 0; at < text.size(); at = TokenEnd(text, at)) {
    if (text[at] == '#') comments.push_back(text.substr(at, TokenEnd(text, at) - at));
  }
  return comments;
}

}  // namespace kernelgate::perf_gates
