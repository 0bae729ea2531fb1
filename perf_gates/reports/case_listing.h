// The table of cases and the explanations below it, which the terminal and Markdown share.

#ifndef KERNELGATE_PERF_GATES_REPORTS_CASE_LISTING_H_
#define KERNELGATE_PERF_GATES_REPORTS_CASE_LISTING_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "kernelgate/common/string_view.h"
#include "kernelgate/common/table.h"
#include "kernelgate/perf_gates/proto/report.pb.h"
#include "kernelgate/perf_gates/reports/findings.h"

namespace kernelgate::perf_gates {

class CaseListing {
 public:
  using Cases = std::span<const CaseReport* const>;

  // Names, messages and commands that are longer than `max_text_bytes` are shortened.
  explicit CaseListing(const Report& report, size_t max_text_bytes = std::string::npos);

  // A line for each row, for a terminal. The first column is the name. Cells are not escaped.
  Table MakeTable(Cases cases) const;

  // The same columns, with each finding named once. It has a line for each different set of
  // figures.
  Table MakeFindingsTable(Cases cases) const;

  // Printable lines that say why each finding did not simply pass, and give its commands. A command
  // that several findings share comes once, at the end.
  std::string Explain(Cases cases) const;

 private:
  std::vector<std::string> PlaceCells(const std::string& id, const Places& places) const;
  std::string Headline(const Finding& finding) const;
  std::string Indented(const std::string& text, StringView later_indent) const;
  std::string CommandLine(StringView label, const std::string& command) const;

  size_t max_text_bytes_;
  bool several_devices_ = false;
  bool several_gates_ = false;
};

// `text` made Printable() line by line, with `indent` before all lines but the first.
std::string PrintableLines(StringView text, StringView indent);

}  // namespace kernelgate::perf_gates

#endif  // KERNELGATE_PERF_GATES_REPORTS_CASE_LISTING_H_
