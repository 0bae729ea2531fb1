#include "kernelgate/common/csv.h"

#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"

namespace kernelgate {
namespace {

bool LooksLikeFormula(const std::string& text) {
  const size_t start = text.find_first_not_of(' ');
  if (start == std::string::npos || text.find_first_of("=+-@", start) != start) return false;
  double number = 0;
  return !absl::SimpleAtod(text, &number) || !std::isfinite(number);
}

}  // namespace

std::string CsvField(StringView text) {
  std::string field = Printable(text);
  if (LooksLikeFormula(field)) field.insert(0, 1, '\'');
  // Spreadsheets in many locales split at semicolons.
  if (field.find_first_of(",;\"") == std::string::npos) return field;
  return absl::StrCat("\"", absl::StrReplaceAll(field, {{"\"", "\"\""}}), "\"");
}

std::string CsvLine(const std::vector<std::string>& cells) {
  const auto append = [](std::string* out, const std::string& cell) { *out += CsvField(cell); };
  return absl::StrJoin(cells, ",", append) + "\n";
}

}  // namespace kernelgate
