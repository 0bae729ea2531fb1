#include "kernelgate/perf_gates/readers/json_scan.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/perf_gates/readers/fields.h"
#include "kernelgate/perf_gates/readers/file_limits.h"

namespace kernelgate::perf_gates {
namespace {

// The length of the escape that starts `text`, or 0 if JSON has no such escape.
size_t EscapeLength(StringView text) {
  if (text.size() >= 2 && absl::StrContains("\"\\/bfnrt", text[1])) return 2;
  const bool unicode = text.size() >= 6 && text[1] == 'u' &&
                       std::ranges::all_of(text.substr(2, 4), absl::ascii_isxdigit);
  return unicode ? 6 : 0;
}

bool IsScalarCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '-' || c == '+' || c == '.';
}

// Tells how far a crashed run got.
std::string DescribeLastName(StringView json) {
  constexpr StringView kKey = R"("name": ")";
  const size_t key = json.rfind(kKey);
  if (key == StringView::npos) return "";
  json.remove_prefix(key + kKey.size());
  return absl::StrCat("; the last name in it is ", Quoted(json.substr(0, json.find('"'))));
}

}  // namespace

absl::StatusOr<std::optional<JsonText>> JsonScanner::Next() {
  if (!SkipToObject()) return std::optional<JsonText>();
  JsonText text{.json = {}, .first_line = line_};
  KG_RETURN_IF_ERROR(CopyObject(text.json));
  return std::optional(std::move(text));
}

bool JsonScanner::SkipToObject() {
  while (!rest_.empty()) {
    Take(rest_.find_first_not_of(" \t"));
    if (rest_.starts_with('{')) {
      const size_t next = rest_.find_first_not_of(" \t\n", 1);
      if (next == StringView::npos || rest_[next] == '"') return true;
    }
    Take(rest_.find('\n'));
    if (!Take(1).empty()) ++line_;
  }
  return false;
}

absl::Status JsonScanner::CopyObject(std::string& out) {
  int depth = 0;
  while (!rest_.empty()) {
    const char c = rest_.front();
    if (c == '"') {
      KG_RETURN_IF_ERROR(CopyString(out));
      continue;
    }
    if (IsScalarCharacter(c)) {
      CopyScalar(out);
      continue;
    }
    out += c;
    rest_.remove_prefix(1);
    if (c == '\n') ++line_;
    if ((c == '}' || c == ']') && --depth == 0) return absl::OkStatus();
    if ((c == '{' || c == '[') && ++depth > kMaxJsonDepth) {
      return LineError(line_, absl::StrCat("the JSON is nested deeper than the limit of ",
                                           kMaxJsonDepth, " levels"));
    }
  }
  return LineError(line_, absl::StrCat("the JSON is cut off, so the run or the copy did not finish",
                                       DescribeLastName(out)));
}

absl::Status JsonScanner::CopyString(std::string& out) {
  out += Take(1);
  while (true) {
    const auto special = [](char c) { return c == '"' || c == '\\' || (c >= 0 && c < ' '); };
    out += Take(std::ranges::find_if(rest_, special) - rest_.begin());
    if (rest_.empty() || rest_.front() == '"') {
      out += Take(1);
      return absl::OkStatus();
    }
    if (rest_.front() != '\\') {
      return LineError(line_, "a JSON string is not closed, or holds a control character");
    }
    // Old versions wrote a Windows path as it was.
    const size_t length = EscapeLength(rest_);
    if (length == 0) out += '\\';
    out += Take(std::max<size_t>(length, 1));
  }
}

void JsonScanner::CopyScalar(std::string& out) {
  const StringView word = Take(std::ranges::find_if_not(rest_, IsScalarCharacter) - rest_.begin());
  const bool negative = word.starts_with('-');
  const StringView name = word.substr(negative ? 1 : 0);
  if (absl::EqualsIgnoreCase(name, "nan")) {
    out += R"("NaN")";
    // Microsoft's C library prints "-nan(ind)".
    if (rest_.starts_with("(ind)")) Take(5);
  } else if (absl::EqualsIgnoreCase(name, "inf") || name == "Infinity") {
    out += negative ? R"("-Infinity")" : R"("Infinity")";
  } else {
    out += word;
  }
}

StringView JsonScanner::Take(size_t bytes) {
  const StringView taken = rest_.substr(0, bytes);
  rest_.remove_prefix(taken.size());
  return taken;
}

}  // namespace kernelgate::perf_gates
