#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/format.h>

#include "models/core/units.hpp"
#include "sim/studies/figures.hpp"
#include "viz/report/report_parts.hpp"
#include "viz/report/study_sections.hpp"
#include "viz/study/study_charts.hpp"

namespace fleetdrill {
namespace {

using MetricList = std::vector<const StudyMetric*>;

/// Of any policy, each name once.
MetricList declared_metrics(const Study& study) {
  MetricList metrics;
  std::set<std::string_view> seen;
  for (const StudyPolicy& policy : study.policies) {
    for (const StudyMetric& metric : policy.metrics) {
      if (metric.estimate.mean && seen.insert(metric.name).second) {
        metrics.push_back(&metric);
      }
    }
  }
  return metrics;
}

/// The headlines, and those that the scenario's `expect` names.
MetricList leading_metrics(const Study& study) {
  std::set<std::string> expected;
  if (const Value* expectations = study.scenario.find("expect")) {
    for (const Value& expectation : expectations->items()) {
      const Value* metric = expectation.find("metric");
      expected.insert(metric != nullptr ? metric->as_text() : "");
    }
  }
  MetricList metrics = declared_metrics(study);
  std::erase_if(metrics, [&](const StudyMetric* metric) {
    return metric->prominence != Prominence::Headline && !expected.contains(metric->name);
  });
  return metrics;
}

PageTable::Cell estimate_cell(const StudyPolicy& policy, std::string_view name) {
  const StudyMetric* metric = policy.find_metric(name);
  if (metric == nullptr) {
    return {"-"};
  }
  const std::size_t count = metric->estimate.count;
  return {format_estimate(metric->estimate, metric->unit),
          count > 0 && count < policy.seeds ? fmt::format("in {} of {} seeds", count, policy.seeds) : ""};
}

PageTable metric_table(const Study& study, const MetricList& metrics) {
  const StudyPolicy& baseline = study.policies.front();
  PageTable table{{{"metric"}}};
  for (const StudyPolicy& policy : study.policies) {
    table.columns.push_back({policy.name, true});
  }
  for (const StudyMetric* metric : metrics) {
    std::vector<PageTable::Cell>& row = table.rows.emplace_back();
    row.push_back({metric->name, metric->help});
    for (const StudyPolicy& policy : study.policies) {
      PageTable::Cell& cell = row.emplace_back(estimate_cell(policy, metric->name));
      const Estimate change = metric_difference(policy, baseline, metric->name);
      // Sums in another order differ by this much.
      const double rounding = 1e-9 * std::abs(metric->estimate.mean.value_or(0));
      if (&policy != &baseline && change.mean &&
          std::abs(*change.mean) + change.margin.value_or(0) > rounding) {
        cell.stands_out = change.excludes_zero();
        const bool is_judged = cell.stands_out && metric->better != Better::Neither;
        const char* verdict =
            (change.mean > 0) == (metric->better == Better::Higher) ? ", better" : ", worse";
        cell.remark += fmt::format("{}{}{}", cell.remark.empty() ? "" : "; ",
                                   format_difference(change, metric->unit), is_judged ? verdict : "");
      }
    }
  }
  return table;
}

/// Goodput is measured against each policy's own ideal step, so it misleads where those differ.
bool misleads(const Study& study, const StudyMetric& metric) {
  const StudyMetric* ideal = study.policies.front().find_metric(metric.owner + ".step_time_ideal_s");
  return metric.name.ends_with(".goodput") && ideal != nullptr &&
         std::ranges::any_of(study.policies, [&](const StudyPolicy& policy) {
           const StudyMetric* own = policy.find_metric(ideal->name);
           return own != nullptr &&
                  std::abs(own->estimate.mean.value_or(0) - ideal->estimate.mean.value_or(0)) >
                      1e-9 * ideal->estimate.mean.value_or(0);
         });
}

/// For each owner, the first of its metrics in which the policies differ.
void add_interval_charts(ReportPage& page, const Study& study, const MetricList& metrics) {
  constexpr std::size_t most_charts = 4;
  std::set<std::string> charted;
  for (const StudyMetric* metric : metrics) {
    IntervalChart chart{.title = metric->name, .axis = {.unit = std::string(metric_unit_name(metric->unit))}};
    std::set<std::optional<double>> means;
    for (const StudyPolicy& policy : study.policies) {
      const StudyMetric* own = policy.find_metric(metric->name);
      const Estimate estimate = own != nullptr ? own->estimate : Estimate();
      chart.bars.push_back(
          interval_bar(policy.name, ReportPage::theme().category(chart.bars.size()), estimate, metric->unit));
      means.insert(estimate.mean);
    }
    // The axis spans only the values, so it would make a trifle look large.
    const double least = means.begin()->value_or(0);
    const bool differs = means.rbegin()->value_or(0) - least > 1e-3 * std::abs(least);
    if (differs && metric->better != Better::Neither && !misleads(study, *metric) &&
        charted.size() < most_charts && charted.insert(metric->owner).second) {
      chart.title += metric->better == Better::Higher ? " (higher is better)" : " (lower is better)";
      page.chart(chart);
    }
  }
}

std::string losses_of(const StudyPolicy& policy, const StudyWorkload& job) {
  const StudyLedgerEntry* worst = nullptr;
  double lost_s = 0;
  for (const StudyLedgerEntry& entry : job.ledger) {
    if (is_lost_time(entry.name)) {
      lost_s += entry.mean_s;
      worst = worst == nullptr || entry.mean_s > worst->mean_s ? &entry : worst;
    }
  }
  const StudyMetric* goodput = policy.find_metric(job.name + ".goodput");
  if (goodput == nullptr || worst == nullptr || lost_s <= 0) {
    return "";
  }
  return fmt::format("{} had a goodput of {} and lost {}, with '{}' the largest part at {:.0f}%", job.name,
                     format_mean(goodput->estimate, goodput->unit),
                     format_metric(lost_s * job.gpus / hour_s, MetricUnit::GpuHours), worst->name,
                     100 * worst->mean_s / lost_s);
}

}  // namespace

std::string study_answer(const Study& study) {
  constexpr std::size_t most_clauses = 3;
  if (!study.answer.empty()) {
    return study.answer;
  }
  const StudyPolicy& policy = study.policies.front();
  std::vector<std::string> clauses;
  std::set<std::string> told;
  for (const StudyWorkload& job : policy.workloads) {
    if (std::string clause = losses_of(policy, job); !clause.empty()) {
      clauses.push_back(std::move(clause));
      told.insert(job.name);
    }
  }
  for (const StudyMetric* metric : leading_metrics(study)) {
    if (metric->better != Better::Neither && (clauses.empty() || metric->owner != "fleet") &&
        told.insert(metric->owner).second) {
      clauses.push_back(fmt::format("{} was {}", metric->name, estimate_cell(policy, metric->name).text));
    }
  }
  clauses.resize(std::min(clauses.size(), most_clauses));
  return clauses.empty() ? "The scenario has no work to measure."
                         : fmt::format("Under {}, {}.", policy.name, fmt::join(clauses, "; "));
}

void add_policy_table(ReportPage& page, const Study& study) {
  const bool compares = study.policies.size() > 1;
  const MetricList leading = leading_metrics(study);
  page.section(compares ? "The policies" : "Results");
  PageTable policies{{{"policy"}, {"what it is"}}};
  for (const StudyPolicy& policy : study.policies) {
    policies.rows.push_back(
        {{policy.name, compares && policies.rows.empty() ? "baseline" : "", true}, {policy.description}});
  }
  page.table(policies);
  page.table(metric_table(study, leading));
  if (compares) {
    page.paragraph(study.policies.front().seeds == 1
                       ? "Under a figure stands its difference from the baseline."
                       : "Under a figure stands its difference from the baseline, paired by seed. A figure "
                         "is bold if that "
                         "difference's interval excludes zero.");
    for (const StudyMetric* metric : leading) {
      if (misleads(study, *metric)) {
        page.cautions({fmt::format(
            "The policies give {} different ideal steps, so its goodput and its ledger cannot be "
            "compared among them. Compare its steps.",
            metric->owner)});
      }
    }
    add_interval_charts(page, study, leading);
  }
  const MetricList all = declared_metrics(study);
  page.folded("All " + counted(all.size(), "metric"), [&] { page.table(metric_table(study, all), 1000); });
}

void add_ledgers(ReportPage& page, const Study& study) {
  constexpr std::size_t most_jobs = 8;
  page.section("Where the time went");
  std::size_t shown = 0;
  for (const StudyWorkload& job : study.policies.front().workloads) {
    if (job.ledger.empty() || ++shown > most_jobs) {
      continue;
    }
    page.chart(ledger_chart(all_policies(study), job.name, ReportPage::theme(), true));
    const StackedBarChart losses = ledger_chart(all_policies(study), job.name, ReportPage::theme(), false);
    if (!losses.parts.empty()) {
      page.chart(losses);
    }
  }
  if (shown > most_jobs) {
    page.paragraph(
        fmt::format("The first {} of {} jobs. The others' ledgers are among the metrics.", most_jobs, shown));
  }
}

void add_cross_site_table(ReportPage& page, const Study& study) {
  page.section("Site by site");
  for (const StudyPolicy& policy : study.policies) {
    const auto sites = std::ranges::find(policy.first.tables, "sites", &ResultTable::name);
    if (sites == policy.first.tables.end() || sites->columns.empty()) {
      continue;
    }
    // The stored table is of one seed, but each of its columns is a metric, which has them all.
    PageTable table{{{study.policies.size() > 1 ? "under " + policy.name : ""}}};
    std::vector<std::string> prefixes;
    for (const std::vector<Value>& site : sites->rows) {
      const std::string prefix = "fleet.site." + site.front().as_text() + ".";
      prefixes.push_back(policy.find_metric(prefix + "availability") != nullptr ? prefix : "fleet.");
      table.columns.push_back({site.front().as_text(), true});
    }
    for (const ResultTable::Column& figure : std::span(sites->columns).subspan(1)) {
      std::vector<PageTable::Cell>& row = table.rows.emplace_back(1, PageTable::Cell{figure.heading});
      for (const std::string& prefix : prefixes) {
        row.push_back(estimate_cell(policy, prefix + figure.name));
      }
    }
    page.table(table);
  }
}

}  // namespace fleetdrill
