// Writes CSV (RFC 4180) that is safe to open in a spreadsheet.

#ifndef KERNELGATE_COMMON_CSV_H_
#define KERNELGATE_COMMON_CSV_H_

#include <string>
#include <vector>

#include "kernelgate/common/string_view.h"

namespace kernelgate {

// `text` made Printable() and quoted as needed. Text that a spreadsheet would run as a formula
// gets an apostrophe in front; a plain number such as "-0.05" does not.
std::string CsvField(StringView text);

// The cells as fields, and a newline.
std::string CsvLine(const std::vector<std::string>& cells);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_CSV_H_
