#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/report/grid_curves.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/summary_sections.hpp"

namespace fleetdrill {
namespace {

/// One metric in every row: by point, then by policy.
struct SweptMetric {
  const StudyMetric* metric = nullptr;
  std::vector<GridReading> readings;

  [[nodiscard]] bool varies() const {
    return std::ranges::any_of(readings, [this](const GridReading& one) {
      return one.estimate.mean != readings.front().estimate.mean;
    });
  }
};

SweptMetric read_swept(const StudyMetric& metric, const RecordField& results) {
  SweptMetric swept{&metric};
  const std::vector<RecordField> points = results["points"].items();
  for (const RecordField& point : points) {
    if (point["values"].keys() != points.front()["values"].keys()) {
      point["values"].refuse("the points do not vary the same paths");
    }
    for (const std::string& policy : point["policies"].keys()) {
      swept.readings.push_back(
          {grid_place_of(point["values"]), policy, stored_estimate(point["policies"][policy][metric.name])});
    }
  }
  return swept;
}

std::string label_of(const GridReading& reading) {
  return reading.place.empty() ? reading.policy
                               : fmt::format("{} at {}", reading.policy, grid_place_label(reading.place));
}

std::string answer_from(const std::vector<SweptMetric>& varying) {
  if (varying.empty()) {
    return "No leading metric differs anywhere in the grid.";
  }
  const StudyMetric& metric = *varying.front().metric;
  std::vector<GridReading> readings = varying.front().readings;
  std::erase_if(readings, [](const GridReading& one) { return !one.estimate.mean; });
  const auto [least, most] =
      std::ranges::minmax(readings, {}, [](const GridReading& one) { return one.estimate.mean; });
  return fmt::format("{} runs from {} under {} to {} under {}.", metric.name,
                     format_estimate(least.estimate, metric.unit), label_of(least),
                     format_estimate(most.estimate, metric.unit), label_of(most));
}

void add_frontier(ReportPage& page, const SweptMetric& cost, const SweptMetric& merit,
                  const std::string& currency) {
  ScatterChart chart{.title = merit.metric->name + " against cost",
                     .x = {.label = "cost in " + currency, .unit = "money"},
                     .y = {.unit = std::string(metric_unit_name(merit.metric->unit))},
                     .better_x = Better::Lower,
                     .better_y = merit.metric->better,
                     .writes_labels = cost.readings.size() <= 16};
  for (std::size_t row = 0; row < cost.readings.size(); ++row) {
    const GridReading& reading = merit.readings[row];
    const auto group = static_cast<std::size_t>(
        std::ranges::find(chart.groups, reading.policy, &LegendEntry::label) - chart.groups.begin());
    if (group == chart.groups.size()) {
      chart.groups.push_back({reading.policy, ReportPage::theme().category(group), Glyph::Disc});
    }
    if (reading.estimate.mean && cost.readings[row].estimate.mean) {
      chart.points.push_back({*cost.readings[row].estimate.mean, *reading.estimate.mean, group,
                              grid_place_label(reading.place)});
    }
  }
  page.section("The cost frontier");
  page.chart(chart);
  page.paragraph(
      "The line joins the points that no other beats in both. Prices that the scenario does not give are "
      "placeholders.");
}

PageTable table_of(const std::vector<SweptMetric>& shown, const std::string& currency) {
  PageTable table{{{"point"}, {"policy"}}};
  for (const SweptMetric& swept : shown) {
    const std::string& name = swept.metric->name;
    table.columns.push_back({name == "fleet.cost" ? "cost in " + currency : name, true});
    table.rows.resize(swept.readings.size());
    for (std::size_t row = 0; row < table.rows.size(); ++row) {
      const GridReading& reading = swept.readings[row];
      if (table.rows[row].empty()) {
        table.rows[row] = {{grid_place_label(reading.place)}, {reading.policy}};
      }
      table.rows[row].push_back({format_estimate(reading.estimate, swept.metric->unit)});
    }
  }
  return table;
}

}  // namespace

ReportPage sweep_page(const StoredSummary& summary) {
  constexpr std::size_t most_metrics = 4;
  std::vector<SweptMetric> varying;
  std::optional<SweptMetric> cost;
  for (const StudyMetric& metric : summary.metrics) {
    SweptMetric swept = read_swept(metric, summary.results);
    if (swept.varies() && metric.name == "fleet.cost") {
      cost = std::move(swept);
    } else if (swept.varies() && varying.size() < most_metrics) {
      varying.push_back(std::move(swept));
    }
  }
  const std::string& currency = summary.results["currency"].text();
  const std::size_t seeds = summary.results["seeds"].items().size();
  ReportPage page(
      summary.title, answer_from(varying),
      fmt::format("{} with {} for each policy.{}", counted(summary.results["points"].items().size(), "point"),
                  counted(seeds, "seed"),
                  seeds > 1 ? " Figures are means, and bands are their 95% intervals." : ""));
  std::vector<std::string> cautions = summary.cautions;
  if (const std::size_t failed = summary.results["failures"].items().size(); failed > 0) {
    cautions.insert(cautions.begin(), counted(failed, "run") + " failed, and the means leave them out.");
  }
  page.cautions(cautions);
  page.section("Curves");
  for (const SweptMetric& swept : varying) {
    add_grid_curves(page, *swept.metric, swept.readings);
  }
  if (cost && !varying.empty()) {
    add_frontier(page, *cost, varying.front(), currency);
  }
  if (cost) {
    varying.push_back(*cost);
  }
  page.section("Point by point");
  page.table(table_of(varying, currency));
  page.paragraph("results.csv has every metric of every run.");
  return page;
}

}  // namespace fleetdrill
