#include "sim/files/time_columns.hpp"

#include <cmath>
#include <map>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/numbers.hpp"
#include "models/core/units.hpp"

namespace fleetdrill {
namespace {

bool is_bare_number(std::string_view text) { return parse_number(text).has_value(); }

/// From a heading's word to the unit as `parse_quantity` knows it.
const std::map<std::string, std::string_view, std::less<>>& heading_units() {
  static const std::map<std::string, std::string_view, std::less<>> units = {
      {"ns", "ns"},       {"us", "us"},  {"ms", "ms"},     {"milliseconds", "ms"}, {"s", "s"},
      {"sec", "s"},       {"secs", "s"}, {"seconds", "s"}, {"min", "min"},         {"mins", "min"},
      {"minutes", "min"}, {"h", "h"},    {"hr", "h"},      {"hrs", "h"},           {"hour", "h"},
      {"hours", "h"},     {"d", "d"},    {"day", "d"},     {"days", "d"}};
  return units;
}

}  // namespace

std::vector<std::string> time_column_units() {
  std::vector<std::string> words = {"utc"};
  for (const auto& entry : heading_units()) {
    words.push_back(entry.first);
  }
  return words;
}

TimeColumns::TimeColumns(const CsvTable& table, const std::vector<std::size_t>& columns)
    : units_(table.units),
      numbers_(table.delimiter),
      holds_dates_(!table.rows.empty() && looks_like_date(table.rows.front().cells[columns.front()])) {
  for (const CsvRow& row : table.rows) {
    for (const std::size_t column : columns) {
      if (holds_dates_) {
        dates_.observe(row.cells[column]);
      } else {
        numbers_.observe(row.cells[column]);
      }
    }
  }
  if (holds_dates_) {
    find_origin(table, columns.front());
  }
}

void TimeColumns::find_origin(const CsvTable& table, std::size_t column) {
  try {
    has_zones_ = dates_.read(table.rows.front().cells[column]).has_zone;
    for (const CsvRow& row : table.rows) {
      const Instant instant = dates_.read(row.cells[column]);
      if (!origin_ || instant.seconds_since(*origin_) < 0) {
        origin_ = instant;
      }
    }
  } catch (const InputError&) {
    // `read_s` meets the same cell again, and its caller can say where it stands.
    return;
  }
}

double TimeColumns::read_s(const CsvRow& row, std::size_t column, std::string_view name) const {
  const std::string& cell = row.cells[column];
  if (holds_dates_ && !looks_like_date(cell)) {
    throw InputError(fmt::format("{} is not a date, but the first row starts with one", quote(cell)));
  }
  if (!holds_dates_ && looks_like_date(cell)) {
    throw InputError(fmt::format("{} is a date, but the first row does not start with one", quote(cell)));
  }
  return holds_dates_ ? read_date_s(cell) : read_offset_s(cell, units_[column], name);
}

double TimeColumns::read_date_s(std::string_view cell) const {
  const Instant instant = dates_.read(cell);
  if (instant.has_zone != has_zones_) {
    throw InputError(fmt::format("{} has {} time zone, unlike the first date; give every date one, or none",
                                 quote(cell), instant.has_zone ? "a" : "no"));
  }
  return instant.seconds_since(origin_.value_or(instant));
}

double TimeColumns::read_offset_s(std::string_view cell, std::string_view unit, std::string_view name) const {
  if (cell.find(':') != std::string_view::npos) {
    throw InputError(
        fmt::format("{} could be a time of day or a length of time; write it like 1h30min, or with "
                    "its date, like 2024-03-01 14:30:00",
                    quote(cell)));
  }
  std::string quantity = numbers_.plain(cell.substr(cell.starts_with('+') ? 1 : 0));
  if (is_bare_number(quantity)) {
    const auto known = heading_units().find(unit);
    if (known == heading_units().end()) {
      throw InputError(
          fmt::format("{} has no unit; write it like 90s or 1.5h, or give the unit in the header, "
                      "like {}_s or {} (h)",
                      quote(cell), name, name));
    }
    quantity += known->second;
  }
  const double time_s = parse_quantity(quantity, Dimension::Time);
  if (time_s < 0) {
    throw InputError(fmt::format("{} is before the start of the run", quote(cell)));
  }
  return time_s;
}

}  // namespace fleetdrill
