#include "kernelgate/common/cpp_names.h"

#include <cctype>

#include "kernelgate/common/text.h"

namespace kernelgate {
namespace {

bool EndsInWord(const std::string& text) {
  return !text.empty() &&
         (std::isalnum(static_cast<unsigned char>(text.back())) != 0 || text.back() == '_');
}

// The length of the bracketed text that starts `text`, or all of it if that is never closed.
size_t BracketedLength(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    depth += (text[at] == '(' || text[at] == '{') - (text[at] == ')' || text[at] == '}');
    if (depth == 0) return at + 1;
  }
  return text.size();
}

// A lambda is then named by the function that holds it, as in "launch_clamp" for
// "launch_clamp(Iterator&)::{lambda()#1}::operator()() const::{lambda(float)#1}".
std::string WithoutCalls(std::string_view name) {
  constexpr std::string_view kOperator = "::operator", kConst = " const";
  std::string text;
  while (!name.empty()) {
    if (name.starts_with("::{")) {
      name.remove_prefix(2 + BracketedLength(name.substr(2)));
    } else if (name.starts_with("::operator(")) {
      name.remove_prefix(kOperator.size());
    } else if (name[0] == '(' && (EndsInWord(text) || text.ends_with('>'))) {
      name.remove_prefix(BracketedLength(name));
      if (name.starts_with(kConst)) name.remove_prefix(kConst.size());
    } else {
      text += name[0];
      name.remove_prefix(1);
    }
  }
  return text;
}

}  // namespace

std::string WithoutNamespaces(std::string_view name) {
  std::string text;
  for (size_t at = 0; at < name.size(); ++at) {
    if (name.substr(at, 2) != "::" || !EndsInWord(text)) {
      text += name[at];
      continue;
    }
    while (EndsInWord(text)) text.pop_back();
    ++at;
  }
  return text;
}

std::string BriefName(std::string_view name, size_t max_bytes) {
  std::string brief = WithoutNamespaces(name);
  if (brief.size() <= max_bytes) return brief;
  return Shorten(WithoutNamespaces(WithoutCalls(name)), max_bytes);
}

}  // namespace kernelgate
