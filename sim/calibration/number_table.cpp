#include "sim/calibration/number_table.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "sim/files/text.hpp"

namespace fleetdrill {

NumberTable::NumberTable(std::string_view text, const std::vector<CsvColumn>& columns,
                         const FileReading& reading)
    : columns_(columns),
      reading_(reading),
      table_(parse_csv(text, reading.source(), columns)),
      style_(table_.delimiter) {
  if (!table_.unread.empty()) {
    std::vector<std::string> headings;
    std::ranges::transform(table_.unread, std::back_inserter(headings), quote);
    reading.warn(fmt::format("these columns are not read, so defaults stand for whatever they say: {}",
                             fmt::join(headings, ", ")));
  }
  for (const CsvRow& row : table_.rows) {
    for (const std::string& cell : row.cells) {
      style_.observe(cell);
    }
  }
}

void NumberTable::refuse(const CsvRow& row, std::size_t column, std::string_view why) const {
  reading_.refuse(row.line, fmt::format("{}: {}", columns_[column].names.front(), why));
}

std::string NumberTable::plain(const CsvRow& row, std::size_t column) const {
  const std::string& cell = row.cells[column];
  try {
    return starts_with_digit(cell) ? style_.plain(cell) : cell;
  } catch (const InputError& error) {
    refuse(row, column, error.what());
  }
}

double NumberTable::positive(const CsvRow& row, std::size_t column, double most) const {
  constexpr double least = 1e-18;
  const double number = parse_number(plain(row, column)).value_or(0);
  if (number < least || number > most) {
    refuse(row, column,
           fmt::format("{} is not a number above 0 and up to {:g}", quote(row.cells[column]), most));
  }
  return number;
}

int NumberTable::whole(const CsvRow& row, std::size_t column) const {
  const double number = positive(row, column, 1e9);
  if (number != std::floor(number)) {
    refuse(row, column, fmt::format("{} is not a whole number", quote(row.cells[column])));
  }
  return static_cast<int>(number);
}

std::optional<double> NumberTable::quantity(const CsvRow& row, std::size_t column,
                                            Dimension dimension) const {
  const std::string text = plain(row, column);
  const bool bare = parse_number(text).has_value();
  if (bare && unit(column).empty()) {
    return std::nullopt;
  }
  const double count = bare ? positive(row, column) : 1;
  double amount = 0;
  try {
    amount = count * parse_quantity(bare ? "1" + unit(column) : text, dimension);
  } catch (const InputError& error) {
    refuse(row, column, error.what());
  }
  if (amount <= 0) {
    refuse(row, column, fmt::format("{} is not above 0", quote(row.cells[column])));
  }
  return amount;
}

}  // namespace fleetdrill
