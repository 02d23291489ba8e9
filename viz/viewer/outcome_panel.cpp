#include <fmt/format.h>

#include "sim/studies/figures.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/viewer/panels.hpp"

namespace fleetdrill {
namespace {

Better better_for_entry(std::string_view entry) {
  if (is_lost_time(entry)) {
    return Better::Lower;
  }
  return entry == "productive" ? Better::Higher : Better::Neither;
}

constexpr std::size_t most_ledgers_shown = 12;

TextTable table_for(const std::vector<const StudyPolicy*>& policies, std::string first_heading) {
  TextTable table{{std::move(first_heading)}, {Justify::Left}};
  for (const StudyPolicy* policy : policies) {
    table.headings.push_back(policy->name);
  }
  if (policies.size() == 2) {
    table.headings.emplace_back("difference");
  }
  table.columns.resize(table.headings.size(), Justify::Right);
  return table;
}

bool is_nothing(const Estimate& difference) {
  return difference.mean == 0 && difference.margin.value_or(0) == 0;
}

/// Blue is better and orange worse, but only where the seeds can tell.
std::optional<Rgba> verdict_colour(const Estimate& difference, Better better, const ChartTheme& theme) {
  const bool is_clear = difference.margin ? difference.excludes_zero() : difference.mean.value_or(0) != 0;
  if (!is_clear || better == Better::Neither) {
    return theme.faint_ink;
  }
  return theme.category((*difference.mean > 0) == (better == Better::Higher) ? 0 : 1);
}

/// In units of `unit_s` GPU-seconds. Empty if the policy lacks the job or the entry.
Samples gpu_time_of(const StudyPolicy& policy, const std::string& workload, const std::string& entry,
                    double unit_s) {
  const StudyWorkload* job = policy.find_workload(workload);
  Samples hours;
  for (std::size_t index = 0; job != nullptr && index < job->ledger.size(); ++index) {
    if (job->ledger[index].name == entry) {
      hours = job->ledger[index].time_s;
      for (std::optional<double>& value : hours) {
        value = value ? std::optional(*value * job->gpus / unit_s) : std::nullopt;
      }
    }
  }
  return hours;
}

TextTable ledger_table(const std::vector<const StudyPolicy*>& policies, const StudyWorkload& job,
                       const ChartTheme& theme) {
  const double held_gpu_s = policies.front()->duration_s * job.gpus;
  // Seven digits and an interval would not fit the column.
  const bool in_thousands = held_gpu_s >= 1e6 * hour_s;
  const double unit_s = in_thousands ? 1000 * hour_s : hour_s;
  TextTable table = table_for(policies, in_thousands ? "1,000 GPU-h" : "GPU-hours");
  // Losses are small beside the whole, and need more of its digits.
  const PartsOf parts(held_gpu_s / unit_s / 10);
  for (const StudyLedgerEntry& entry : job.ledger) {
    TextTable::Row row{{{entry.name}}, entry.help};
    std::vector<Samples> samples;
    bool matters = false;
    for (const StudyPolicy* policy : policies) {
      samples.push_back(gpu_time_of(*policy, job.name, entry.name, unit_s));
      const std::optional<double> mean = estimate_mean(samples.back()).mean;
      row.cells.push_back({parts.amount(mean)});
      matters = matters || mean.value_or(0) > 0;
    }
    if (policies.size() == 2) {
      const Estimate change = samples[0].size() == samples[1].size()
                                  ? estimate_mean(paired_differences(samples[1], samples[0]))
                                  : Estimate();
      const std::string text = is_nothing(change) ? "same" : parts.difference(change);
      const Better better = better_for_entry(entry.name);
      row.cells.push_back({text, text == "~0" ? theme.faint_ink : verdict_colour(change, better, theme)});
    }
    if (matters) {
      table.rows.push_back(std::move(row));
    }
  }
  return table;
}

}  // namespace

TextTable metrics_table(const std::vector<const StudyPolicy*>& policies, const ChartTheme& theme,
                        bool (*keeps)(const StudyMetric&)) {
  TextTable table = table_for(policies, "");
  std::vector<const StudyMetric*> metrics;
  for (const StudyPolicy* policy : policies) {
    for (const StudyMetric& metric : policy->metrics) {
      if (keeps(metric) &&
          (policy == policies.front() || std::ranges::none_of(metrics, [&](const StudyMetric* listed) {
             return listed->name == metric.name;
           }))) {
        metrics.push_back(&metric);
      }
    }
  }
  for (const StudyMetric* metric : metrics) {
    TextTable::Row row{{{metric->name}}, metric->help};
    for (const StudyPolicy* policy : policies) {
      const StudyMetric* own = policy->find_metric(metric->name);
      const Estimate estimate = own != nullptr ? own->estimate : Estimate();
      row.cells.push_back({policies.size() == 2 ? format_mean(estimate, metric->unit)
                                                : format_estimate(estimate, metric->unit)});
    }
    if (policies.size() == 2) {
      const Estimate change = metric_difference(*policies[1], *policies[0], metric->name);
      row.cells.push_back({is_nothing(change) ? "same" : format_difference(change, metric->unit),
                           verdict_colour(change, metric->better, theme)});
    }
    table.rows.push_back(std::move(row));
  }
  return table;
}

void draw_outcomes(Widgets& ui, ScrollBox& scroll, const std::vector<const StudyPolicy*>& policies) {
  const ChartTheme& theme = ui.canvas.theme();
  const StudyPolicy& first = *policies.front();
  const std::string basis = first.seeds > 1 ? fmt::format("mean of {} seeds, ± at 95%", first.seeds)
                                            : fmt::format("seed {}", first.first.seed);
  draw_title(ui.canvas, scroll.rest, "Results", basis);
  draw_text_table(
      ui.canvas, scroll,
      metrics_table(policies, theme,
                    [](const StudyMetric& metric) { return metric.prominence == Prominence::Headline; }),
      Typeface::Small);
  std::size_t ledgers = 0;
  for (const StudyWorkload& job : first.workloads) {
    if (job.ledger.empty() || ++ledgers > most_ledgers_shown) {
      continue;
    }
    scroll.rest.cut_top(12);
    const StackedBarChart chart = ledger_chart(policies, job.name, theme, false);
    draw_stacked_bars(ui.canvas,
                      scroll.rest.cut_top(stacked_bars_height(ui.canvas, chart, scroll.rest.width)), chart);
    draw_text_table(ui.canvas, scroll, ledger_table(policies, job, theme), Typeface::Small);
  }
  if (ledgers > most_ledgers_shown) {
    draw_paragraph(
        ui.canvas, scroll.rest,
        fmt::format("The ledgers of {} more jobs are among all metrics.", ledgers - most_ledgers_shown),
        Typeface::Small, theme.faint_ink, 2);
  }
}

}  // namespace fleetdrill
