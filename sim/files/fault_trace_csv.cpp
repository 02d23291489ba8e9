#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/units.hpp"
#include "sim/files/csv.hpp"
#include "sim/files/fault_trace_forms.hpp"
#include "sim/files/time_columns.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t start_column = 0;
constexpr std::size_t end_column = 1;
constexpr std::size_t node_column = 2;
constexpr std::size_t kind_column = 3;

std::vector<CsvColumn> trace_columns() {
  return {
      {.names = {"start", "starttime", "startdate", "started", "startedat", "begin"},
       .units = time_column_units()},
      {.names = {"end", "endtime", "enddate", "ended", "endedat", "stop"}, .units = time_column_units()},
      {.names = {"node", "nodeid", "nodename", "host", "hostname", "server"}},
      {.names = {"kind", "faultkind", "fault", "type", "faulttype"}, .required = false},
  };
}

TraceRecord read_record(const CsvRow& row, const TimeColumns& times, const std::string& source) {
  TraceRecord record{.end_s = infinity,
                     .node = row.cells[node_column],
                     .kind = row.cells[kind_column],
                     .origin = fmt::format("{}, line {}", source, row.line)};
  const auto read_s = [&](std::size_t column, std::string_view name) {
    try {
      return times.read_s(row, column, name);
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}: {}: {}", record.origin, name, error.what()));
    }
  };
  if (row.cells[start_column].empty()) {
    throw InputError(fmt::format("{}: the start is missing", record.origin));
  }
  record.start_s = read_s(start_column, "start");
  if (!row.cells[end_column].empty()) {
    record.end_s = read_s(end_column, "end");
  }
  if (record.end_s < record.start_s) {
    throw InputError(fmt::format("{}: the end {} is before the start {}", record.origin,
                                 quote(row.cells[end_column]), quote(row.cells[start_column])));
  }
  if (record.node.empty()) {
    throw InputError(fmt::format("{}: the node is missing", record.origin));
  }
  return record;
}

}  // namespace

std::vector<TraceRecord> parse_csv_trace(std::string_view text, const std::string& source) {
  const CsvTable table = parse_csv(text, source, trace_columns());
  const TimeColumns times(table, {start_column, end_column});
  std::vector<TraceRecord> records;
  records.reserve(table.rows.size());
  for (const CsvRow& row : table.rows) {
    records.push_back(read_record(row, times, source));
  }
  return records;
}

}  // namespace fleetdrill
