// An aligned table for a terminal.

#ifndef KERNELGATE_COMMON_TABLE_H_
#define KERNELGATE_COMMON_TABLE_H_

#include <string>
#include <vector>

namespace kernelgate {

enum class Align { kLeft, kRight };

struct Column {
  std::string title;
  Align align = Align::kLeft;
};

// A row may be shorter than the columns.
struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> rows;
};

// Drops the columns that are empty in every row, and makes each row as long as the columns.
Table WithoutEmptyColumns(Table table);

// The titles and a line for each row, with no empty column. Cells are made Printable().
std::string FormatTable(Table table);

}  // namespace kernelgate

#endif  // KERNELGATE_COMMON_TABLE_H_
