#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/summary_sections.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

std::string name_of_set(const RecordField& set) {
  return fmt::format("{}: {}", std::filesystem::path(set["file"].text()).filename().string(),
                     set["name"].text());
}

/// What the fit makes of points that it has not seen. No value if nothing was left out.
std::optional<RecordField> unseen_error(const RecordField& set) {
  return set["fitted"].value().as_boolean() ? set.find("error_cross_validated") : set.find("error");
}

std::string answer_from(const std::vector<RecordField>& sets) {
  std::multimap<double, std::string> medians;
  for (const RecordField& set : sets) {
    if (const std::optional<RecordField> error = unseen_error(set)) {
      medians.emplace((*error)["median"].number(), name_of_set(set));
    }
  }
  if (medians.empty()) {
    return "There were too few measurements to test the fit on any that it had not seen.";
  }
  const std::string worst = fmt::format("{} ({})", format_metric(medians.rbegin()->first, MetricUnit::Share),
                                        medians.rbegin()->second);
  return medians.size() == 1
             ? fmt::format("On measurements that the fit did not see, its median error is {}.", worst)
             : fmt::format("On measurements that the fit did not see, its median error runs from {} to {}.",
                           format_metric(medians.begin()->first, MetricUnit::Share), worst);
}

void add_plots(ReportPage& page, const std::vector<RecordField>& sets) {
  constexpr std::size_t sets_a_plot = 7;
  constexpr std::size_t most_points_a_set = 250;
  bool thinned = false;
  for (std::size_t first = 0; first < sets.size(); first += sets_a_plot) {
    ScatterChart chart{.title = "Predicted against measured time",
                       .x = {.label = "measured", .unit = "s", .logarithmic = true},
                       .y = {.unit = "s", .logarithmic = true},
                       .diagonal = true,
                       .writes_labels = false};
    for (const RecordField& set :
         std::span(sets).subspan(first, std::min(sets_a_plot, sets.size() - first))) {
      const std::vector<RecordField> residuals = set["residuals"].items();
      // They come in order of error, so even steps keep its spread, and the worst point.
      const std::size_t step = 1 + residuals.size() / (most_points_a_set + 1);
      thinned = thinned || step > 1;
      for (std::size_t index = 0; index < residuals.size(); index += step) {
        const RecordField& point = residuals[index];
        chart.points.push_back({point["measured_s"].number(), point["predicted_s"].number(),
                                chart.groups.size(), point["label"].text()});
      }
      chart.groups.push_back({name_of_set(set), ReportPage::theme().category(chart.groups.size()),
                              set["fitted"].value().as_boolean() ? Glyph::Disc : Glyph::Diamond});
    }
    page.chart(chart);
  }
  page.paragraph(fmt::format("On the line the profile is exact. Diamonds were left out of the fit.{}",
                             thinned ? " Large data sets are thinned evenly by error." : ""));
}

PageTable::Cell error_cell(const std::optional<RecordField>& error) {
  const auto share = [&](const char* key) {
    return format_metric((*error)[key].number(), MetricUnit::Share);
  };
  return error
             ? PageTable::Cell{share("median"), fmt::format("P95 {}, worst {}", share("p95"), share("worst"))}
             : PageTable::Cell{"-"};
}

PageTable errors_of(const std::vector<RecordField>& sets) {
  PageTable table{
      {{"data"}, {"points", true}, {"before the fit", true}, {"after it", true}, {"unseen", true}}};
  for (const RecordField& set : sets) {
    table.rows.push_back({{name_of_set(set), set["fitted"].value().as_boolean() ? "" : "left out of the fit"},
                          {format_metric(set["points"].number(), MetricUnit::Count)},
                          error_cell(set.find("error_before")),
                          error_cell(set.find("error")),
                          error_cell(unseen_error(set))});
  }
  return table;
}

PageTable parameters_of(const RecordField& parameters) {
  PageTable table{{{"parameter"}, {"start", true}, {"fitted", true}, {"standard error", true}, {"verdict"}}};
  for (const std::string& name : parameters.keys()) {
    const auto figure = [&](const char* key) {
      const std::optional<double> value = parameters[name][key].number_or_null();
      return PageTable::Cell{value ? fmt::format("{:.4g}", *value) : "-"};
    };
    table.rows.push_back({{name},
                          figure("start"),
                          figure("value"),
                          figure("standard_error"),
                          {spoken(parameters[name]["verdict"].text())}});
  }
  return table;
}

}  // namespace

ReportPage fit_page(const StoredSummary& summary) {
  const std::vector<RecordField> sets = summary.results["data_sets"].items();
  ReportPage page(summary.title, answer_from(sets),
                  fmt::format("{} from {}.", counted(sets.size(), "data set"),
                              counted(summary.results["files"].items().size(), "file")));
  page.cautions(summary.cautions);
  page.section("Predicted against measured");
  add_plots(page, sets);
  page.section("Median errors");
  page.table(errors_of(sets));
  page.paragraph("The error on unseen points is by cross-validation, or on data that was left out.");
  page.section("Parameters, in base units");
  page.table(parameters_of(summary.results["parameters"]));
  return page;
}

}  // namespace fleetdrill
