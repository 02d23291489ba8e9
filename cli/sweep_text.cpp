#include "cli/sweep_text.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_rows = 40;
constexpr std::size_t widest_setting = 30;

/// The heading, then a text for each row.
using TextColumn = std::vector<std::string>;

/// The fewest last parts that tell the path from the other varied ones.
std::string short_path(const std::string& path, const std::vector<GridSetting>& all) {
  for (std::size_t dot = path.rfind('.'); dot != std::string::npos && dot > 0;
       dot = path.rfind('.', dot - 1)) {
    const auto ends_so = [&](const GridSetting& one) {
      return ("." + *one.path).ends_with(path.substr(dot));
    };
    if (std::ranges::count_if(all, ends_so) == 1) {
      return path.substr(dot + 1);
    }
  }
  return path;
}

std::vector<TextColumn> label_columns(const SweepPlan& plan, std::size_t rows) {
  std::vector<TextColumn> columns;
  const std::vector<GridSetting> varied = plan.grid->settings(0);
  for (std::size_t path = 0; path < varied.size(); ++path) {
    columns.push_back({short_path(*varied[path].path, varied)});
    for (std::size_t row = 0; row < rows; ++row) {
      const Value& value = *plan.grid->settings(plan.cells[row].point)[path].value;
      columns.back().push_back(shortened(printable(text_or_json(value)), widest_setting));
    }
  }
  columns.push_back({"policy"});
  for (std::size_t row = 0; row < rows; ++row) {
    columns.back().push_back(plan.cells[row].policy);
  }
  return columns;
}

/// Those that differ among the rows come first.
std::vector<TextColumn> metric_columns(const SweepPlan& plan, const SweepResults& results, std::size_t rows) {
  std::vector<TextColumn> columns;
  for (std::size_t metric = 0; metric < plan.leading_metrics.size(); ++metric) {
    const std::string& name = plan.leading_metrics[metric];
    columns.push_back({name});
    for (std::size_t row = 0; row < rows; ++row) {
      const Estimate& estimate = results.estimates[row][metric];
      const bool partial = estimate.count > 0 && estimate.count < plan.options.seeds;
      columns.back().push_back(format_estimate(estimate, plan.metrics.at(name).unit) +
                               (partial ? fmt::format(" ({})", counted(estimate.count, "seed")) : ""));
    }
  }
  std::ranges::stable_partition(columns, [](const TextColumn& column) {
    return std::adjacent_find(column.begin() + 1, column.end(), std::not_equal_to()) != column.end();
  });
  return columns;
}

Table table_of(const std::vector<TextColumn>& columns, std::size_t labels) {
  std::vector<Align> aligns(columns.size(), Align::Right);
  std::fill_n(aligns.begin(), labels, Align::Left);
  Table table(aligns);
  for (std::size_t row = 0; row < columns.front().size(); ++row) {
    std::vector<std::string> cells;
    cells.reserve(columns.size());
    for (const TextColumn& column : columns) {
      cells.push_back(column[row]);
    }
    table.add(std::move(cells));
  }
  return table;
}

}  // namespace

std::string sweep_text(const std::string& heading, const SweepPlan& plan, const SweepResults& results) {
  const std::size_t rows = std::min(plan.cells.size(), most_rows);
  std::vector<TextColumn> columns = label_columns(plan, rows);
  const std::size_t labels = columns.size();
  for (TextColumn& column : metric_columns(plan, results, rows)) {
    columns.push_back(std::move(column));
    if (columns.size() > labels + 1 && !table_of(columns, labels).fits()) {
      columns.pop_back();
      break;
    }
  }
  const std::string size = fmt::format(
      "{} at {}, {} for each policy{}", counted(plan.runs(), "run"), counted(plan.grid->size(), "point"),
      counted(plan.options.seeds, "seed"), plan.options.seeds > 1 ? ". Means, with 95% intervals" : "");
  const std::size_t left_out = plan.cells.size() - rows;
  return fmt::format("{}{}\n{}{}", paragraph(heading), paragraph(size), table_of(columns, labels).render(),
                     left_out > 0 ? fmt::format("and {}\n", counted(left_out, "more row")) : "");
}

}  // namespace fleetdrill
