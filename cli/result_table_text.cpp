#include "cli/result_table_text.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/studies/figures.hpp"
#include "viz/study/study.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_rows_shown = 20;

using Cells = std::vector<std::string>;

/// The headings, then the rows that are shown.
std::vector<Cells> row_lines_of(const ResultTable& table) {
  std::vector<Cells> lines(1 + std::min(table.rows.size(), most_rows_shown));
  for (std::size_t column = 0; column < table.columns.size(); ++column) {
    lines.front().push_back(table.columns[column].heading);
    for (std::size_t line = 1; line < lines.size(); ++line) {
      lines[line].push_back(table_cell_text(table.columns[column], table.rows[line - 1].at(column)));
    }
  }
  return lines;
}

Table turned(const std::vector<Cells>& lines) {
  std::vector<Align> alignments(lines.size(), Align::Right);
  alignments.front() = Align::Left;
  Table table(alignments, 2);
  for (std::size_t column = 0; column < lines.front().size(); ++column) {
    Cells cells;
    for (const Cells& line : lines) {
      cells.push_back(line[column]);
    }
    table.add(cells);
  }
  return table;
}

/// One with many columns and few rows may fit the page only when it is turned.
std::string table_text(const ResultTable& table) {
  const std::vector<Cells> lines = row_lines_of(table);
  std::vector<Align> alignments;
  alignments.reserve(table.columns.size());
  for (const ResultTable::Column& column : table.columns) {
    alignments.push_back(column.unit ? Align::Right : Align::Left);
  }
  Table upright(alignments, 2);
  for (const Cells& line : lines) {
    upright.add(line);
  }
  const Table other = turned(lines);
  std::string text = (upright.fits() || !other.fits() ? upright : other).render();
  if (table.rows.size() > most_rows_shown) {
    text += fmt::format("  and {} more, which --json lists\n", table.rows.size() - most_rows_shown);
  }
  return text;
}

}  // namespace

std::string result_tables_text(const std::vector<ResultTable>& tables) {
  std::string text;
  for (const ResultTable& table : tables) {
    if (!table.rows.empty()) {
      text += "\n" + paragraph(table.title) + table_text(table);
    }
  }
  return text;
}

}  // namespace fleetdrill
