#include "kernelgate/perf_gates/readers/fields.h"

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "kernelgate/common/status_macros.h"
#include "kernelgate/common/string_view.h"
#include "kernelgate/common/text.h"
#include "kernelgate/perf_gates/readers/file_limits.h"

namespace kernelgate::perf_gates {

std::optional<double> ParseNumber(StringView text) {
  double value = 0;
  if (text.empty() || !absl::SimpleAtod(text, &value)) return std::nullopt;
  return value;
}

std::optional<double> NanosecondsPer(StringView unit) {
  if (unit == "ns") return 1;
  if (unit == "us" || unit == "\u00b5s" || unit == "\u03bcs") return 1e3;
  if (unit == "ms") return 1e6;
  if (unit == "s") return 1e9;
  return std::nullopt;
}

std::string UnknownUnitMessage(StringView unit) {
  return absl::StrCat("unknown time unit ", Quoted(unit), "; the units are ns, us, ms and s");
}

std::string Quoted(StringView text) {
  return absl::StrCat("'", Printable(Shorten(text, 200)), "'");
}

absl::Status LineError(int line, StringView message) {
  return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", message));
}

absl::Status ForEachLine(StringView text, absl::FunctionRef<absl::Status(StringView, int)> visit) {
  int number = 0;
  for (StringView line : absl::StrSplit(text, '\n')) {
    ++number;
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty() && line.size() <= kMaxLogLineBytes) KG_RETURN_IF_ERROR(visit(line, number));
  }
  return absl::OkStatus();
}

}  // namespace kernelgate::perf_gates
