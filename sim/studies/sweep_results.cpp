#include "sim/studies/sweep_results.hpp"

#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/csv_cell.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/comparison_value.hpp"

namespace fleetdrill {
namespace {

std::string header_row(const SweepPlan& plan) {
  std::string row;
  for (const GridSetting& setting : plan.grid->settings(0)) {
    row += csv_text_cell(*setting.path) + ',';
  }
  row += "policy,seed";
  for (const auto& [name, spec] : plan.metrics) {
    row += ',' + csv_text_cell(name);
  }
  return row + '\n';
}

std::optional<double> metric_in(const Metrics& metrics, const std::string& name) {
  const auto found = metrics.find(name);
  return found != metrics.end() ? found->second : std::nullopt;
}

std::string run_row(const SweepPlan& plan, std::size_t run, const Metrics& metrics) {
  const SweepCell& cell = plan.cell_of(run);
  std::string row;
  for (const auto& [path, value] : plan.grid->settings(cell.point)) {
    row += value->is(Value::Kind::Number) ? csv_number_cell(value->as_number())
                                          : csv_text_cell(text_or_json(*value));
    row += ',';
  }
  row += fmt::format("{},{}", csv_text_cell(cell.policy), plan.options_of(run).seed);
  for (const auto& [name, spec] : plan.metrics) {
    row += ',' + csv_number_cell(metric_in(metrics, name));
  }
  return row + '\n';
}

Value points_to_value(const SweepPlan& plan, const SweepResults& results) {
  Value points = Value::list();
  for (std::size_t index = 0; index < plan.cells.size(); ++index) {
    const SweepCell& cell = plan.cells[index];
    if (cell.point == points.items().size()) {
      points.items().push_back(MapBuilder()
                                   .add("values", plan.grid->settings_value(cell.point))
                                   .add("policies", Value::map())
                                   .take());
    }
    Value& metrics = points.items().back().find("policies")->set(cell.policy, Value::map());
    for (std::size_t metric = 0; metric < plan.leading_metrics.size(); ++metric) {
      metrics.set(plan.leading_metrics[metric], estimate_to_value(results.estimates[index][metric]));
    }
  }
  return points;
}

}  // namespace

SweepResults collect_sweep_results(const SweepPlan& plan, const ResultStore& store,
                                   const SweepFailures& failures) {
  SweepResults results{.csv = header_row(plan)};
  for (std::size_t first = 0; first < plan.runs(); first += plan.options.seeds) {
    std::vector<Samples> samples(plan.leading_metrics.size());
    for (std::size_t run = first; run < first + plan.options.seeds; ++run) {
      const std::string key = plan.key_of(run);
      const RunResult result = store.has(key) ? store.get(key) : RunResult();
      if (!store.has(key)) {
        ensure(failures.contains(key), "each run of a sweep has a result or a failure");
        results.failed.push_back({run, failures.at(key)});
      }
      results.csv += run_row(plan, run, result.metrics);
      for (std::size_t metric = 0; metric < samples.size(); ++metric) {
        samples[metric].push_back(metric_in(result.metrics, plan.leading_metrics[metric]));
      }
      for (const std::string& note : result.notes) {
        ++results.notes[note];
      }
    }
    std::vector<Estimate>& estimates = results.estimates.emplace_back();
    for (const Samples& of_metric : samples) {
      estimates.push_back(estimate_mean(of_metric));
    }
  }
  return results;
}

Value sweep_to_value(const SweepPlan& plan, const SweepResults& results) {
  const auto failure_to_value = [&](const FailedSweepRun& failed) {
    const SweepCell& cell = plan.cell_of(failed.run);
    return MapBuilder()
        .add("values", plan.grid->settings_value(cell.point))
        .add("policy", cell.policy)
        .add("seed", plan.options_of(failed.run).seed)
        .add("cause", failed.failure.cause)
        .take();
  };
  Value seeds = Value::list();
  for (std::size_t run = 0; run < plan.options.seeds; ++run) {
    seeds.items().push_back(to_value(plan.options_of(run).seed));
  }
  return MapBuilder()
      .add("title", plan.title)
      .add("currency", plan.currency)
      .add("warnings", plan.findings.warnings)
      .add("profile_notes", plan.findings.notes)
      .add("varied", list_of(plan.grid->settings(0), [](const GridSetting& one) { return *one.path; }))
      .add("seeds", std::move(seeds))
      .add("rows", plan.runs())
      .add("points", points_to_value(plan, results))
      .add("failures", list_of(results.failed, failure_to_value))
      .add("notes", results.notes)
      .take();
}

}  // namespace fleetdrill
