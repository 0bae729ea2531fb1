#include "kernelgate/common/table.h"

#include <algorithm>
#include <utility>

#include "kernelgate/common/text.h"

namespace kernelgate {
namespace {

// A longer cell pushes its own row out of line, and does not widen every other row.
constexpr size_t kMaxColumnWidth = 160;

}  // namespace

Table WithoutEmptyColumns(Table table) {
  for (auto& row : table.rows) row.resize(table.columns.size());
  Table kept;
  kept.rows.resize(table.rows.size());
  for (size_t c = 0; c < table.columns.size(); ++c) {
    if (std::ranges::all_of(table.rows, [c](const auto& row) { return row[c].empty(); })) continue;
    kept.columns.push_back(std::move(table.columns[c]));
    for (size_t r = 0; r < table.rows.size(); ++r) {
      kept.rows[r].push_back(std::move(table.rows[r][c]));
    }
  }
  return kept;
}

std::string FormatTable(Table table) {
  auto [columns, rows] = WithoutEmptyColumns(std::move(table));
  if (columns.empty()) return "";
  rows.emplace(rows.begin());
  for (const Column& column : columns) rows.front().push_back(column.title);

  std::vector<size_t> widths(columns.size());
  for (auto& row : rows) {
    for (size_t c = 0; c < row.size(); ++c) {
      row[c] = Printable(row[c]);
      const size_t width = DisplayWidth(row[c]);
      if (width <= kMaxColumnWidth) widths[c] = std::max(widths[c], width);
    }
  }

  std::string out;
  for (const auto& row : rows) {
    std::string line;
    for (size_t c = 0; c < row.size(); ++c) {
      const std::string padding(widths[c] - std::min(widths[c], DisplayWidth(row[c])), ' ');
      const bool left = columns[c].align == Align::kLeft;
      line += (left ? row[c] + padding : padding + row[c]) + "  ";
    }
    out += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return out;
}

}  // namespace kernelgate
