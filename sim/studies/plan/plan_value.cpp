#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "sim/files/csv_cell.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/plan/plan_study.hpp"

namespace fleetdrill {
namespace {

Value check_to_value(const DesignCheck& check) {
  return MapBuilder()
      .add("expectation", check.expectation)
      .add("metric", check.metric)
      .add("policy", check.policy)
      .add("ruling", ruling_name(check.ruling))
      .add("value", check.statistic.value)
      .add("low", check.statistic.low)
      .add("high", check.statistic.high)
      .add("margin", check.margin)
      .take();
}

Value interval_to_value(const Estimate& estimate) {
  return MapBuilder()
      .add("mean", estimate.mean)
      .add("low", estimate.low())
      .add("high", estimate.high())
      .take();
}

Metrics mean_metrics(const PlannedDesign& design, std::size_t seeds) {
  Metrics means = design.results.at(design.policy).front().metrics;
  for (auto& [name, mean] : means) {
    mean = estimate_mean(design.samples(name, seeds)).mean;
  }
  return means;
}

Value design_to_value(const ScenarioGrid& grid, const PlanStudy& study, const PlannedDesign& design) {
  return MapBuilder()
      .add("design", grid.settings_value(design.point))
      .add("policy", design.policy)
      .add("cost", design.cost.total())
      .add("placeholder_share", design.cost.placeholder_share())
      .add("ruling", ruling_name(design.ruling))
      .add("seeds", design.checks.front().seeds)
      .add("expect", list_of(design.checks, check_to_value))
      .add("merit", interval_to_value(estimate_mean(design.merit)))
      .add("on_frontier", design.on_frontier)
      .add("metrics", mean_metrics(design, study.common_seeds))
      .add("warnings", design.findings.warnings)
      .take();
}

Value margin_to_value(const ScenarioGrid& grid, const PlanStudy& study, std::optional<std::size_t> other) {
  if (!other || !study.best) {
    return Value::null();
  }
  const PlannedDesign& design = study.designs[*other];
  return MapBuilder()
      .add("design", grid.settings_value(design.point))
      .add("extra_cost", design.cost.total() - study.designs[*study.best].cost.total())
      .add("extra_merit", interval_to_value(study.merit_over_best(*other)))
      .take();
}

std::vector<std::string> setting_cells(const ScenarioGrid& grid, std::size_t point) {
  std::vector<std::string> cells;
  for (const auto& [path, value] : grid.settings(point)) {
    cells.push_back(value->is(Value::Kind::Number) ? csv_number_cell(value->as_number())
                                                   : csv_text_cell(text_or_json(*value)));
  }
  return cells;
}

}  // namespace

Value plan_to_value(const ScenarioGrid& grid, const PlanStudy& study) {
  const auto settings_of = [&](std::size_t index) { return grid.settings_value(study.designs[index].point); };
  std::vector<std::size_t> frontier;
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    if (study.designs[index].on_frontier) {
      frontier.push_back(index);
    }
  }
  const auto invalid_to_value = [&](const InvalidDesign& one) {
    return MapBuilder().add("design", grid.settings_value(one.point)).add("cause", one.cause).take();
  };
  return MapBuilder()
      .add("title", study.title)
      .add("currency", study.designs.front().cost.currency)
      .add("ruling", ruling_name(study.ruling))
      .add("best", study.best ? settings_of(*study.best) : Value::null())
      .add("next", margin_to_value(grid, study, study.next))
      .add("cheaper", margin_to_value(grid, study, study.cheaper))
      .add("undecided", list_of(study.undecided, settings_of))
      .add("merit", study.merit.name)
      .add("frontier", list_of(frontier, settings_of))
      .add("common_seeds", study.common_seeds)
      .add("designs", list_of(study.designs,
                              [&](const PlannedDesign& one) { return design_to_value(grid, study, one); }))
      .add("invalid", list_of(study.invalid, invalid_to_value))
      .add("notes", study.notes)
      .take();
}

std::string plan_to_csv(const ScenarioGrid& grid, const PlanStudy& study) {
  std::set<std::string> metrics;
  for (const PlannedDesign& design : study.designs) {
    for (const auto& [name, value] : design.results.at(design.policy).front().metrics) {
      metrics.insert(name);
    }
  }
  std::vector<std::string> heads;
  for (const GridSetting& setting : grid.settings(0)) {
    heads.push_back(csv_text_cell(*setting.path));
  }
  heads.insert(heads.end(), {"policy", "ruling", "best", "on_frontier", "judged_seeds"});
  std::ranges::transform(metrics, std::back_inserter(heads), csv_text_cell);
  std::string csv = fmt::format("{}\n", fmt::join(heads, ","));
  for (std::size_t index = 0; index < study.designs.size(); ++index) {
    const PlannedDesign& design = study.designs[index];
    std::vector<std::string> cells = setting_cells(grid, design.point);
    cells.insert(cells.end(), {csv_text_cell(design.policy), std::string(ruling_name(design.ruling)),
                               index == study.best ? "1" : "0", design.on_frontier ? "1" : "0",
                               std::to_string(design.checks.front().seeds)});
    Metrics means = mean_metrics(design, study.common_seeds);
    for (const std::string& metric : metrics) {
      cells.push_back(csv_number_cell(means[metric]));
    }
    csv += fmt::format("{}\n", fmt::join(cells, ","));
  }
  for (const InvalidDesign& invalid : study.invalid) {
    std::vector<std::string> cells = setting_cells(grid, invalid.point);
    cells.insert(cells.end(), {"", "invalid", "0", "0"});
    cells.resize(heads.size());
    csv += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return csv;
}

}  // namespace fleetdrill
