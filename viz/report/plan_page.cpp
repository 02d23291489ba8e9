#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/report/grid_curves.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/summary_sections.hpp"

namespace fleetdrill {
namespace {

constexpr std::array<std::string_view, 3> rulings = {"pass", "inconclusive", "fail"};
constexpr std::array<const char*, 4> standings = {"meets the expectations", "undecided", "fails",
                                                  "the cheapest that meets them"};
constexpr std::size_t chosen = 3;

struct ShownDesign {
  GridReading merit;
  double cost = 0;
  /// A position among `standings`.
  std::size_t standing = 0;
  bool on_frontier = false;
  /// The metrics of the expectations that it does not clearly meet.
  std::vector<std::string> missed;
};

std::vector<ShownDesign> read_designs(const RecordField& results) {
  const std::optional<RecordField> best = results.find("best");
  std::vector<ShownDesign> designs;
  const std::vector<RecordField> stored = results["designs"].items();
  for (const RecordField& one : stored) {
    if (one["design"].keys() != stored.front()["design"].keys()) {
      one["design"].refuse("the designs do not vary the same paths");
    }
    ShownDesign design{{grid_place_of(one["design"]), one["policy"].text(), stored_estimate(one["merit"])},
                       one["cost"].number(),
                       one["ruling"].one_of<std::size_t>(rulings),
                       one["on_frontier"].value().as_boolean()};
    design.standing = best && grid_place_of(*best) == design.merit.place ? chosen : design.standing;
    for (const RecordField& check : one["expect"].items()) {
      if (check["ruling"].text() != rulings.front()) {
        design.missed.push_back(check["metric"].text());
      }
    }
    designs.push_back(std::move(design));
  }
  return designs;
}

std::string answer_from(const std::vector<ShownDesign>& designs, const StudyMetric& merit,
                        const std::string& currency, std::size_t undecided) {
  const auto best = std::ranges::find(designs, chosen, &ShownDesign::standing);
  if (best == designs.end()) {
    return undecided > 0
               ? fmt::format(
                     "No design clearly meets the expectations, and the seeds cannot yet decide on {}.",
                     counted(undecided, "design"))
               : "No design meets the expectations.";
  }
  return fmt::format(
      "The cheapest design that {}meets the expectations is {}, at a cost of {} {} with {} at {}{}.",
      undecided > 0 ? "clearly " : "", grid_place_label(best->merit.place), format_amount(best->cost),
      currency, merit.name, format_estimate(best->merit.estimate, merit.unit),
      undecided > 0 ? fmt::format("; the seeds cannot yet rule out {}", counted(undecided, "other")) : "");
}

ScatterChart frontier_of(std::vector<ShownDesign> designs, const StudyMetric& merit,
                         const std::string& currency) {
  const ChartTheme& theme = ReportPage::theme();
  ScatterChart chart{.title = merit.name + " against cost",
                     .x = {.label = "cost in " + currency, .unit = "money"},
                     .y = {.unit = std::string(metric_unit_name(merit.unit))},
                     .groups = {{"", theme.category(0), Glyph::Disc},
                                {"", theme.warning, Glyph::Square},
                                {"", theme.bad, Glyph::TriangleDown},
                                {"", theme.ink, Glyph::Diamond}},
                     .better_x = Better::Lower,
                     .better_y = merit.better};
  // Earlier points are labelled first.
  std::ranges::stable_sort(designs, {}, [](const ShownDesign& one) {
    return std::pair(one.standing != chosen, !one.on_frontier);
  });
  for (const ShownDesign& design : designs) {
    if (design.merit.estimate.mean) {
      chart.groups[design.standing].label = standings.at(design.standing);
      chart.points.push_back(
          {design.cost, *design.merit.estimate.mean, design.standing, grid_place_label(design.merit.place)});
    }
  }
  return chart;
}

PageTable table_of(const std::vector<ShownDesign>& designs, const StudyMetric& merit,
                   const std::string& currency) {
  PageTable table{{{"design"}, {"policy"}, {"cost in " + currency, true}, {merit.name, true}, {"verdict"}}};
  for (const ShownDesign& design : designs) {
    const bool is_chosen = design.standing == chosen;
    table.rows.push_back(
        {{grid_place_label(design.merit.place), design.on_frontier ? "on the frontier" : "", is_chosen},
         {design.merit.policy},
         {format_amount(design.cost)},
         {format_estimate(design.merit.estimate, merit.unit)},
         {standings.at(design.standing), fmt::format("{}", fmt::join(design.missed, ", ")), is_chosen}});
  }
  return table;
}

}  // namespace

ReportPage plan_page(const StoredSummary& summary) {
  const RecordField& results = summary.results;
  const std::vector<ShownDesign> designs = read_designs(results);
  if (designs.empty() || summary.metrics.empty()) {
    results.refuse("the plan has no designs, or no metric to weigh them by");
  }
  const StudyMetric& merit = summary.metrics.front();
  const std::string& currency = results["currency"].text();
  ReportPage page(summary.title, answer_from(designs, merit, currency, results["undecided"].items().size()),
                  fmt::format("{}, under the same faults. Figures are means with 95% intervals.",
                              counted(designs.size(), "design")));
  std::vector<std::string> cautions = summary.cautions;
  if (const double share = results["designs"].items().front()["placeholder_share"].number(); share > 0) {
    cautions.insert(
        cautions.begin(),
        fmt::format(
            "Placeholder prices make up {} of the cheapest design's cost. Put in your own before you decide.",
            format_metric(share, MetricUnit::Share)));
  }
  for (const RecordField& invalid : results["invalid"].items()) {
    cautions.push_back(fmt::format("{} cannot be built: {}",
                                   grid_place_label(grid_place_of(invalid["design"])),
                                   invalid["cause"].text()));
  }
  page.cautions(cautions);
  page.section("The cost frontier");
  page.chart(frontier_of(designs, merit, currency));
  page.paragraph("The line joins the designs that no other beats in both.");
  page.section("Curves");
  std::vector<GridReading> readings;
  std::ranges::transform(designs, std::back_inserter(readings), &ShownDesign::merit);
  add_grid_curves(page, merit, readings);
  page.section("The designs, cheapest first");
  page.table(table_of(designs, merit, currency));
  return page;
}

}  // namespace fleetdrill
