#include "cli/table.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "cli/terminal.hpp"
#include "models/core/errors.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t gap = 2;
constexpr std::size_t narrowest_prose = 20;

std::string indent_later_lines(std::string_view lines, std::size_t indent) {
  std::string indented;
  for (const char letter : lines) {
    indented.append(indented.ends_with('\n') ? indent : 0, ' ');
    indented += letter;
  }
  return indented;
}

}  // namespace

Table::Table(std::vector<Align> columns, std::size_t indent)
    : columns_(std::move(columns)), indent_(indent), widths_(columns_.size()) {}

void Table::add(std::vector<std::string> cells) {
  ensure(cells.size() <= columns_.size(), "a row has no more cells than its table has columns");
  cells.resize(columns_.size());
  for (std::size_t column = 0; column < cells.size(); ++column) {
    cells[column] = printable(cells[column]);
    widths_[column] = std::max(widths_[column], display_width(cells[column]));
  }
  rows_.push_back(std::move(cells));
}

std::size_t Table::start_of_last_column() const {
  std::size_t start = indent_;
  for (std::size_t column = 0; column + 1 < widths_.size(); ++column) {
    start += widths_[column] + gap;
  }
  return start;
}

bool Table::fits() const {
  const bool wraps = columns_.back() == Align::Left;
  return start_of_last_column() + (wraps ? std::min(widths_.back(), narrowest_prose) : widths_.back()) <=
         page_width;
}

std::string Table::render() const {
  const std::size_t last_start = start_of_last_column();
  const std::size_t prose_width = std::max(page_width, last_start + narrowest_prose) - last_start;
  std::string text;
  for (const std::vector<std::string>& row : rows_) {
    std::string line(indent_, ' ');
    for (std::size_t column = 0; column < row.size(); ++column) {
      line.append(column > 0 ? gap : 0, ' ');
      if (columns_[column] == Align::Right) {
        line += fmt::format("{:>{}}", row[column], widths_[column]);
      } else if (column + 1 < row.size()) {
        line += fmt::format("{:<{}}", row[column], widths_[column]);
      } else {
        line += indent_later_lines(paragraph(row[column], prose_width), last_start);
      }
    }
    line.erase(line.find_last_not_of(" \n") + 1);
    text += line + '\n';
  }
  return text;
}

}  // namespace fleetdrill
