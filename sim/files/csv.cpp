#include "sim/files/csv.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/csv_splitter.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {
namespace {

constexpr std::array delimiters = {',', ';', '\t', '|'};
constexpr int rows_searched_for_header = 200;
constexpr std::size_t most_table_rows = 5'000'000;

bool is_spreadsheet_error(std::string_view cell) {
  constexpr std::array<std::string_view, 7> errors = {"#N/A",  "#REF!",   "#VALUE!", "#NAME?",
                                                      "#NUM!", "#DIV/0!", "#NULL!"};
  const bool too_narrow = cell.size() > 2 && cell.find_first_not_of('#') == std::string_view::npos;
  return too_narrow || std::ranges::count(errors, cell) > 0;
}

bool means_missing(std::string_view cell) {
  constexpr std::array<std::string_view, 8> words = {"na", "n/a", "nan", "nat", "null", "none", "-", "\\n"};
  return std::ranges::count(words, ascii_lowercase(cell)) > 0;
}

std::size_t filled_cells(const CsvRow& row) {
  return row.cells.size() - static_cast<std::size_t>(std::ranges::count_if(row.cells, &std::string::empty));
}

bool is_comment(const CsvRow& row) {
  return row.cells.front().starts_with('#') &&
         (filled_cells(row) == 1 || !is_spreadsheet_error(row.cells.front()));
}

/// Such as the dashes under a header.
bool is_ruling(const CsvRow& row) {
  return std::ranges::all_of(row.cells, [](const std::string& cell) {
    return cell.find_first_not_of("-=+: ") == std::string::npos;
  });
}

struct Heading {
  /// The position of its name among the column's names.
  std::size_t rank = 0;
  std::string unit;
};

std::optional<Heading> read_heading(std::string_view cell, const CsvColumn& column) {
  const std::size_t bracket = std::min(cell.find_first_of("(["), cell.size());
  const std::string words = letters_and_digits(cell.substr(0, bracket));
  for (std::size_t rank = 0; rank < column.names.size(); ++rank) {
    if (words == column.names[rank]) {
      std::string_view unit = cell.substr(std::min(bracket + 1, cell.size()));
      return Heading{rank, ascii_lowercase(trim_blanks(unit.substr(0, unit.find_first_of(")]"))))};
    }
  }
  // A unit is a word of its own: "starts" are not in seconds.
  const std::size_t last_word = cell.find_last_of(" _-./");
  if (last_word != std::string_view::npos) {
    std::string unit = ascii_lowercase(cell.substr(last_word + 1));
    const auto name = std::ranges::find(column.names, letters_and_digits(cell.substr(0, last_word)));
    if (name != column.names.end() && std::ranges::count(column.units, unit) > 0) {
      return Heading{static_cast<std::size_t>(name - column.names.begin()), std::move(unit)};
    }
  }
  return std::nullopt;
}

class TableReader {
 public:
  TableReader(std::string_view text, std::string source, const std::vector<CsvColumn>& columns)
      : text_(text),
        source_(std::move(source)),
        columns_(columns),
        required_(static_cast<std::size_t>(std::ranges::count_if(columns, &CsvColumn::required))),
        positions_(columns.size()) {
    table_.units.resize(columns.size());
  }

  CsvTable read() {
    find_header();
    if (header_.cells.empty()) {
      assume_declared_order();
    } else {
      place_columns();
    }
    CsvSplitter splitter(text_, table_.delimiter);
    while (const std::optional<CsvRow> row = splitter.next()) {
      if (holds_data(*row)) {
        if (!splitter.flaw().empty()) {
          refuse(row->line, splitter.flaw());
        }
        if (table_.rows.size() == most_table_rows) {
          refuse(row->line, fmt::format("the table has more rows than the limit of {}", most_table_rows));
        }
        table_.rows.push_back(wanted_cells(*row));
      }
    }
    if (header_.cells.empty() && table_.rows.empty()) {
      throw InputError(fmt::format("{}: found no table; {}", source_, expectation()));
    }
    return std::move(table_);
  }

 private:
  [[noreturn]] void refuse(int line, std::string_view why) const {
    throw InputError(fmt::format("{}, line {}: {}", source_, line, why));
  }

  [[nodiscard]] std::string expectation() const {
    std::string layout;
    for (const CsvColumn& column : columns_) {
      const std::string name = (layout.empty() ? "" : ",") + column.names.front();
      layout += column.required ? name : "[" + name + "]";
    }
    return fmt::format("expected the columns {}, parted by commas, semicolons or tabs", layout);
  }

  [[nodiscard]] std::size_t required_columns_named(const CsvRow& row) const {
    return static_cast<std::size_t>(std::ranges::count_if(columns_, [&](const CsvColumn& column) {
      return column.required && std::ranges::any_of(row.cells, [&](const std::string& cell) {
               return read_heading(cell, column).has_value();
             });
    }));
  }

  /// The header is the first row to name the most columns, and that settles the delimiter too.
  void find_header() {
    // One name alone may be a coincidence.
    std::size_t most_named = std::min<std::size_t>(required_, 2) - 1;
    for (const char delimiter : delimiters) {
      CsvSplitter splitter(text_, delimiter);
      for (int searched = 0; searched < rows_searched_for_header && most_named < required_; ++searched) {
        std::optional<CsvRow> row = splitter.next();
        if (row && required_columns_named(*row) > most_named) {
          most_named = required_columns_named(*row);
          header_ = std::move(*row);
          table_.delimiter = delimiter;
        }
      }
    }
  }

  void assume_declared_order() {
    int most_rows = 0;
    for (const char delimiter : delimiters) {
      CsvSplitter splitter(text_, delimiter);
      int full_rows = 0;
      for (int searched = 0; searched < rows_searched_for_header; ++searched) {
        const std::optional<CsvRow> row = splitter.next();
        full_rows += row && row->cells.size() >= required_ ? 1 : 0;
      }
      // A tie goes to the later one: between semicolons, commas are decimal marks.
      if (full_rows > 0 && full_rows >= most_rows) {
        most_rows = full_rows;
        table_.delimiter = delimiter;
      }
    }
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      positions_[index] = index;
    }
  }

  void place_columns() {
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      place_column(index);
    }
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      if (!positions_[index]) {
        check_absence(columns_[index]);
      }
    }
    for (std::size_t position = 0; position < header_.cells.size(); ++position) {
      if (!header_.cells[position].empty() && std::ranges::count(positions_, std::optional(position)) == 0) {
        table_.unread.push_back(header_.cells[position]);
      }
    }
  }

  void place_column(std::size_t index) {
    std::vector<std::pair<std::size_t, Heading>> found;
    for (std::size_t position = 0; position < header_.cells.size(); ++position) {
      std::optional<Heading> heading = read_heading(header_.cells[position], columns_[index]);
      if (heading && std::ranges::count(columns_[index].other_units, heading->unit) == 0) {
        found.emplace_back(position, std::move(*heading));
      }
    }
    const auto by_another_name = [](const auto& entry) { return entry.second.rank > 0; };
    if (!std::ranges::all_of(found, by_another_name)) {
      std::erase_if(found, by_another_name);
    }
    if (found.size() > 1) {
      refuse(header_.line, fmt::format("both {} and {} could be the column '{}'; rename or remove one",
                                       quote(header_.cells[found[0].first]),
                                       quote(header_.cells[found[1].first]), columns_[index].names.front()));
    }
    if (!found.empty()) {
      positions_[index] = found.front().first;
      table_.units[index] = found.front().second.unit;
    }
  }

  /// Other columns are ignored, so a misspelt optional one would otherwise be lost in silence.
  void check_absence(const CsvColumn& column) const {
    const std::string& name = column.names.front();
    for (std::size_t position = 0; position < header_.cells.size(); ++position) {
      const std::string& cell = header_.cells[position];
      const std::string advice = suggest(cell, {name});
      if (advice.starts_with("Did you mean") &&
          std::ranges::count(positions_, std::optional(position)) == 0) {
        refuse(header_.line, fmt::format("the column {} is unknown. {}", quote(cell), advice));
      }
    }
    if (column.required) {
      refuse(header_.line, fmt::format("the header has no column '{}'; {}", name, expectation()));
    }
  }

  [[nodiscard]] bool holds_data(const CsvRow& row) const {
    if (row.line == header_.line || is_comment(row) || is_ruling(row)) {
      return false;
    }
    if (!header_.cells.empty() && row.line > header_.line) {
      return row.cells != header_.cells;
    }
    if (!header_.cells.empty()) {
      if (filled_cells(row) >= required_ && std::ranges::count_if(row.cells, starts_with_digit) > 1) {
        refuse(row.line, fmt::format("this looks like data, but the header is on line {}", header_.line));
      }
      return false;
    }
    if (!table_.rows.empty() || starts_with_digit(row.cells.front())) {
      return true;
    }
    if (filled_cells(row) >= required_ && std::ranges::none_of(row.cells, starts_with_digit)) {
      refuse(row.line, fmt::format("this is neither a known header nor data; {}", expectation()));
    }
    return filled_cells(row) > 1;
  }

  void check_width(const CsvRow& row) const {
    const std::size_t width = header_.cells.empty() ? columns_.size() : header_.cells.size();
    for (std::size_t position = width; position < row.cells.size(); ++position) {
      if (!row.cells[position].empty()) {
        refuse(row.line,
               fmt::format("the cell {} is beyond the {} columns; add a heading for it, or put a value "
                           "that holds {} in quotes",
                           quote(row.cells[position]), width, quote({&table_.delimiter, 1})));
      }
    }
  }

  [[nodiscard]] CsvRow wanted_cells(const CsvRow& row) const {
    check_width(row);
    CsvRow wanted{.line = row.line};
    for (std::size_t index = 0; index < columns_.size(); ++index) {
      const std::string& name = columns_[index].names.front();
      const std::size_t position = positions_[index].value_or(row.cells.size());
      if (position >= row.cells.size() && columns_[index].required) {
        refuse(row.line, fmt::format("the row {} ends before the column '{}'; {}", quote(row.cells.front()),
                                     name, expectation()));
      }
      const std::string cell = position < row.cells.size() ? row.cells[position] : "";
      if (is_spreadsheet_error(cell)) {
        refuse(row.line, fmt::format("{}: {} is a spreadsheet's error, not a value", name, quote(cell)));
      }
      if (cell.find('\n') != std::string::npos) {
        refuse(row.line, fmt::format("{}: {} spans several lines; is a quote missing?", name, quote(cell)));
      }
      wanted.cells.push_back(means_missing(cell) ? "" : cell);
    }
    return wanted;
  }

  std::string_view text_;
  std::string source_;
  const std::vector<CsvColumn>& columns_;
  std::size_t required_;
  /// Without cells if the table has none.
  CsvRow header_;
  /// Where each wanted column stands in the file.
  std::vector<std::optional<std::size_t>> positions_;
  CsvTable table_;
};

}  // namespace

CsvTable parse_csv(std::string_view text, const std::string& source, const std::vector<CsvColumn>& columns) {
  return TableReader(text, source, columns).read();
}

}  // namespace fleetdrill
