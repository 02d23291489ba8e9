#include <algorithm>

#include <fmt/format.h>

#include "models/core/units.hpp"
#include "sim/studies/figures.hpp"
#include "viz/charts/lane_chart.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/study_sections.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

/// Past this many policies a report would be too long to read, or to mail.
constexpr std::size_t most_policies_in_detail = 4;

std::vector<const StudyPolicy*> detailed_policies(const Study& study) {
  std::vector<const StudyPolicy*> policies = all_policies(study);
  policies.resize(std::min(policies.size(), most_policies_in_detail));
  return policies;
}

std::string of_first_seed(std::string_view heading, const Study& study) {
  const StudyPolicy& baseline = study.policies.front();
  return baseline.seeds > 1 ? fmt::format("{}, with seed {}", heading, baseline.first.seed)
                            : std::string(heading);
}

void name_policy(ReportPage& page, const Study& study, const StudyPolicy& policy) {
  if (study.policies.size() > 1) {
    page.subheading("Under " + policy.name);
  }
}

PageTable page_table(const ResultTable& stored) {
  PageTable table;
  for (const ResultTable::Column& column : stored.columns) {
    table.columns.push_back({column.heading, column.unit.has_value()});
  }
  for (const std::vector<Value>& cells : stored.rows) {
    std::vector<PageTable::Cell>& row = table.rows.emplace_back();
    for (std::size_t column = 0; column < cells.size(); ++column) {
      row.push_back({table_cell_text(stored.columns[column], cells[column])});
    }
  }
  return table;
}

bool is_of_drill(const ResultTable& table) {
  return table.name.starts_with("drill") || table.name.starts_with("alert");
}

void add_lanes(ReportPage& page, const StudyPolicy& policy) {
  const std::vector<ChartLane> lanes = timeline_lanes(policy, ReportPage::theme());
  const std::string title = "What happened under " + policy.name;
  const bool has_jobs =
      std::ranges::any_of(policy.workloads, [](const StudyWorkload& one) { return !one.ledger.empty(); });
  const std::vector<LegendEntry> legend =
      has_jobs ? phase_legend(ReportPage::theme()) : std::vector<LegendEntry>();
  page.figure(
      title,
      [&](const Canvas& canvas) {
        return title_height(canvas, title) + (has_jobs ? legend_row_height(canvas) : 0) +
               lanes_height(canvas, lanes.size());
      },
      [&](Canvas& canvas, Rect area) {
        draw_title(canvas, area, title);
        draw_legend(canvas, area, legend, 1);
        draw_lanes(canvas, area, lanes, {.window_s = {0, policy.duration_s}});
      });
  if (policy.first.events_dropped > 0) {
    page.cautions({fmt::format("The timeline was full, and lacks its last {}. The metrics are whole.",
                               counted(policy.first.events_dropped, "event"))});
  }
}

PageTable::Cell link_of_chain(const StudyRun& run, const FaultChain& chain,
                              std::optional<std::uint32_t> event, std::string_view otherwise) {
  if (!event) {
    return {std::string(otherwise)};
  }
  return {spoken(run.events[*event].what),
          "after " + format_metric(run.events[*event].time_s - chain.start_s, MetricUnit::Seconds)};
}

PageTable incident_rows(const StudyRun& run) {
  constexpr std::size_t most_shown = 10;
  PageTable table{{{"at", true},
                   {"fault"},
                   {"first signal"},
                   {"first decision"},
                   {"job back after", true},
                   {"cost", true}}};
  for (const std::uint32_t position :
       std::span(run.chains.by_cost).first(std::min(most_shown, run.chains.by_cost.size()))) {
    const FaultChain& chain = run.chains.chains[position];
    const Event& first = run.events[chain.events.front()];
    table.rows.push_back({{format_reading(chain.start_s, moment_unit)},
                          {event_headline(first), first.kind == EventKind::Fault ? first.detail : "no fault"},
                          link_of_chain(run, chain, chain.signal, "none"),
                          link_of_chain(run, chain, chain.decision, "none"),
                          {chain.resumed ? format_metric(run.events[*chain.resumed].time_s - chain.start_s,
                                                         MetricUnit::Seconds)
                                         : "-"},
                          {chain.did_harm() ? chain_cost_text(chain) : "-"}});
  }
  return table;
}

/// A link's name ends in its direction, and "down" would read as its state.
std::string with_direction(const std::string& link) {
  return link.ends_with(" up") || link.ends_with(" down") ? link + "ward" : link;
}

struct LinkHeat {
  std::string link;
  double mean = 0;
  double peak = 0;
  double peak_s = 0;
};

std::vector<LinkHeat> link_heats(const StudyRun& run) {
  std::vector<LinkHeat> links;
  for (const Series& series : run.series) {
    if (series.quantity != "link_utilisation") {
      continue;
    }
    LinkHeat& heat = links.emplace_back(LinkHeat{series.subject});
    for (std::size_t bin = 0; bin < series.values.size(); ++bin) {
      const double share = series.values[bin].value_or(0);
      heat.mean += share / static_cast<double>(series.values.size());
      heat.peak_s = share > heat.peak ? static_cast<double>(bin) * run.bin_s : heat.peak_s;
      heat.peak = std::max(heat.peak, share);
    }
  }
  std::erase_if(links, [](const LinkHeat& heat) { return heat.peak == 0; });
  std::ranges::stable_sort(links, std::greater(), &LinkHeat::peak);
  return links;
}

}  // namespace

void add_drill(ReportPage& page, const Study& study) {
  page.section("The drill");
  const StudyPolicy& policy = study.policies.front();
  const bool has_several = study.policies.size() > 1 || policy.seeds > 1;
  PageTable score;
  for (const StudyMetric& metric : policy.metrics) {
    if (metric.owner == "alerts") {
      score.columns.push_back({spoken(metric.name.substr(metric.owner.size() + 1,
                                                         metric.name.rfind("_s") - metric.owner.size() - 1)),
                               true});
      score.rows.resize(1);
      score.rows.front().push_back({format_estimate(metric.estimate, metric.unit), "", true});
    }
  }
  if (!score.rows.empty()) {
    page.subheading("Alert score");
    page.table(score);
  }
  for (const ResultTable& table : policy.first.tables) {
    if (is_of_drill(table) && !table.rows.empty()) {
      page.subheading(has_several ? of_first_seed(table.title + ", under " + policy.name, study)
                                  : table.title);
      page.table(page_table(table), 100);
    }
  }
}

void add_course_of_run(ReportPage& page, const Study& study) {
  constexpr std::size_t most_marked = 40;
  constexpr std::size_t most_lines = 8;
  const std::vector<const StudyPolicy*> policies = detailed_policies(study);
  const StudyPolicy& baseline = *policies.front();
  page.section(of_first_seed("Over time", study));
  if (policies.size() < study.policies.size()) {
    page.paragraph(fmt::format("From here on, only the first {} policies are shown.", policies.size()));
  }
  for (const std::string& quantity : series_quantities(baseline.first)) {
    if (quantity == "link_utilisation" || quantity == "tier_utilisation_mean") {
      continue;
    }
    LineChart chart = series_chart(policies, quantity, ReportPage::theme(), most_lines / policies.size());
    chart.markers = chain_markers(baseline, ReportPage::theme(), most_marked);
    chart.marker_label =
        chart.markers.size() == most_marked ? fmt::format("the {} costliest faults", most_marked) : "faults";
    chart.most_legend_rows = 3;
    chart.least_left_margin = 60;
    page.chart(chart);
  }
  for (const StudyPolicy* policy : policies) {
    if (!policy->first.events.empty()) {
      add_lanes(page, *policy);
    }
  }
}

void add_costliest_incidents(ReportPage& page, const Study& study) {
  page.section(of_first_seed("The costliest incidents", study));
  bool any = false;
  for (const StudyPolicy* policy : detailed_policies(study)) {
    if (const PageTable table = incident_rows(policy->first); !table.rows.empty()) {
      name_policy(page, study, *policy);
      page.table(table);
      any = true;
    }
  }
  if (any) {
    page.paragraph(
        "GPU-hours are those of training jobs: time stopped, work done again, and slower steps. A figure "
        "with ~ is in part estimated from the series.");
  }
}

void add_hottest_links(ReportPage& page, const Study& study) {
  constexpr std::size_t most_shown = 6;
  page.section(of_first_seed("The hottest links", study));
  for (const StudyPolicy* policy : detailed_policies(study)) {
    const StudyRun& run = policy->first;
    std::vector<LinkHeat> links = link_heats(run);
    links.resize(std::min(links.size(), most_shown));
    PageTable table{{{"link"},
                     {"mean load", true},
                     {"load in its busiest " + format_quantity(run.bin_s, Dimension::Time), true},
                     {"at", true}}};
    for (const LinkHeat& heat : links) {
      table.rows.push_back({{with_direction(heat.link)},
                            {format_metric(heat.mean, MetricUnit::Share)},
                            {format_metric(heat.peak, MetricUnit::Share)},
                            {format_reading(heat.peak_s, moment_unit)}});
    }
    if (!links.empty() || !run.bottlenecks.empty()) {
      name_policy(page, study, *policy);
      page.table(table);
    }
    for (const auto& [workload, link] : run.bottlenecks) {
      const auto held = run.metrics.find(workload + ".bottleneck_s");
      page.paragraph(fmt::format(
          "The link that held {} back longest was {}, by {}.", workload, with_direction(link),
          format_metric(held != run.metrics.end() ? held->second : std::nullopt, MetricUnit::Seconds)));
    }
  }
}

void add_other_tables(ReportPage& page, const Study& study) {
  page.section(of_first_seed("In detail", study));
  for (const StudyPolicy* policy : detailed_policies(study)) {
    for (const ResultTable& table : policy->first.tables) {
      if (!table.rows.empty() && table.name != "sites" &&
          (!is_of_drill(table) || policy != &study.policies.front())) {
        page.folded(
            study.policies.size() > 1 ? fmt::format("{}, under {}", table.title, policy->name) : table.title,
            [&] { page.table(page_table(table), 100); });
      }
    }
  }
}

}  // namespace fleetdrill
