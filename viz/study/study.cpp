#include "viz/study/study.hpp"

#include <algorithm>
#include <array>
#include <system_error>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/record/record.hpp"
#include "sim/record/run_value.hpp"
#include "sim/studies/figures.hpp"

namespace fleetdrill {
namespace {

constexpr std::array<std::string_view, 3> prominence_names = {"detail", "headline", "ledger"};
constexpr double shortest_run_s = 1e-12;
constexpr double longest_run_s = 1e15;

using Fleets = std::vector<std::shared_ptr<const RecordedFleet>>;

template <typename Item>
const Item* find_named(const std::vector<Item>& items, std::string_view name) {
  const auto found = std::ranges::find(items, name, &Item::name);
  return found == items.end() ? nullptr : &*found;
}

StudyMetric read_metric(const RecordField& declared, const std::vector<RecordField>& runs) {
  StudyMetric metric{.name = declared["name"].text(),
                     .owner = declared["owner"].text(),
                     .help = declared["help"].text(),
                     .unit = declared["unit"].one_of<MetricUnit>(metric_unit_names),
                     .better = declared["better"].one_of<Better>(better_names),
                     .prominence = declared["prominence"].one_of<Prominence>(prominence_names)};
  for (const RecordField& run : runs) {
    metric.samples.push_back(run["metrics"][metric.name].number_or_null());
  }
  metric.estimate = estimate_mean(metric.samples);
  return metric;
}

/// "redone" for llm.time.redone_s.
std::string entry_name(std::string_view metric) {
  metric = metric.substr(metric.rfind('.') + 1);
  return std::string(metric.substr(0, metric.size() - (metric.ends_with("_s") ? 2 : 0)));
}

StudyWorkload read_workload(const RecordField& stored, const std::vector<StudyMetric>& metrics) {
  StudyWorkload workload{stored["name"].text(), stored["kind"].text(), stored["description"].text(),
                         static_cast<double>(stored["gpus"].index())};
  for (const StudyMetric& metric : metrics) {
    if (metric.owner == workload.name && metric.prominence == Prominence::Ledger) {
      workload.ledger.push_back(
          {entry_name(metric.name), metric.help, metric.samples, metric.estimate.mean.value_or(0)});
    }
  }
  return workload;
}

void check_order(const std::vector<Event>& events, const RecordField& run, double duration_s) {
  double last_s = 0;
  for (std::size_t index = 0; index < events.size(); ++index) {
    const Event& event = events[index];
    if (event.id.index() != index || (event.cause.valid() && event.cause >= event.id) ||
        event.time_s < last_s || event.time_s > 2 * duration_s + 1) {
      run["timeline"]["events"].items()[index].refuse("this event is out of order");
    }
    last_s = event.time_s;
  }
}

StudyRun read_first_run(const RecordField& run, const StudyPolicy& policy) {
  RunResult result = run_from_value(run.value());
  check_order(result.events, run, policy.duration_s);
  constexpr double largest_seed = 0x1p63;
  const auto history = run.find("history");
  return {.seed = static_cast<std::uint64_t>(run["seed"].number_within(0, largest_seed)),
          .metrics = std::move(result.metrics),
          .notes = std::move(result.notes),
          .bottlenecks = std::move(result.bottlenecks),
          .tables = std::move(result.tables),
          .events = std::move(result.events),
          .events_dropped = result.events_dropped,
          .bin_s = result.series.empty() ? 0 : run["series"]["bin_s"].number_within(1e-30, policy.duration_s),
          .series = std::move(result.series),
          .past = history ? FleetPast(*history, *policy.fleet) : FleetPast()};
}

StudyPolicy read_policy(const RecordField& stored, const Fleets& fleets) {
  const std::vector<RecordField> runs = stored["runs"].items();
  if (runs.empty()) {
    stored["runs"].refuse("a policy has no run");
  }
  StudyPolicy policy{.name = stored["name"].text(),
                     .description = stored["description"].text(),
                     .duration_s = stored["duration_s"].number_within(shortest_run_s, longest_run_s),
                     .seeds = runs.size(),
                     .fleet = fleets[stored["topology"].index(fleets.size())]};
  for (const RecordField& metric : stored["metrics"].items()) {
    policy.metrics.push_back(read_metric(metric, runs));
  }
  for (const RecordField& workload : stored["workloads"].items()) {
    policy.workloads.push_back(read_workload(workload, policy.metrics));
  }
  policy.first = read_first_run(runs.front(), policy);
  policy.first.chains = trace_chains(policy);
  return policy;
}

}  // namespace

const Series* StudyRun::find_series(std::string_view quantity, std::string_view subject) const {
  const auto found = std::ranges::find_if(
      series, [&](const Series& line) { return line.quantity == quantity && line.subject == subject; });
  return found == series.end() ? nullptr : &*found;
}

std::optional<double> StudyRun::value_at(const Series& line, double time_s) const {
  if (line.values.empty()) {
    return std::nullopt;
  }
  const double bin = std::clamp(time_s / bin_s, 0.0, static_cast<double>(line.values.size() - 1));
  return line.values[static_cast<std::size_t>(bin)];
}

const StudyMetric* StudyPolicy::find_metric(std::string_view metric) const {
  return find_named(metrics, metric);
}

const StudyWorkload* StudyPolicy::find_workload(std::string_view workload) const {
  return find_named(workloads, workload);
}

Study study_of_record(const Value& record) {
  const RecordField root(record);
  const RecordField scenario = root["scenario"];
  if (scenario["given"].keys().empty()) {
    scenario["given"].refuse("the scenario is empty");
  }
  Study study{.title = scenario["title"].text(),
              .program_version = root["about"]["program_version"].text(),
              .command = root["command"]["name"].text(),
              .arguments = root["command"]["arguments"].texts(),
              .working_folder = root["command"]["folder"].text(),
              .scenario_file = scenario["file"].text(),
              .scenario_folder = scenario["folder"].text(),
              .scenario = scenario["given"].value(),
              .warnings = scenario["warnings"].texts(),
              .results = root["results"].value()};
  if (study.title.empty()) {
    study.title = study.scenario_file.filename().string();
  }
  for (const RecordField& assumption : scenario["assumptions"].items()) {
    study.assumptions.push_back({assumption["path"].text(), text_or_json(assumption["value"].value())});
  }
  if (const auto answer = root["results"].find("answer")) {
    study.answer = answer->text();
  }
  Fleets fleets;
  for (const RecordField& topology : root["topologies"].items()) {
    fleets.push_back(std::make_shared<const RecordedFleet>(topology));
  }
  for (const RecordField& policy : root["policies"].items()) {
    study.policies.push_back(read_policy(policy, fleets));
    if (study.policies.back().seeds != study.policies.front().seeds) {
      policy["runs"].refuse("the policies do not have the same seeds");
    }
  }
  return study;
}

Study read_study(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::is_regular_file(folder, error)) {
    throw InputError(fmt::format(
        "{} is a file; name the folder that 'fleetdrill run SCENARIO --out DIR' stored", folder.string()));
  }
  if (!std::filesystem::exists(folder / record_file_name, error) && !error) {
    throw InputError(fmt::format("{}: there is no {} in it; 'fleetdrill run SCENARIO --out DIR' stores one",
                                 folder.string(), record_file_name));
  }
  return study_of_record(read_record(folder));
}

Estimate metric_difference(const StudyPolicy& policy, const StudyPolicy& baseline, std::string_view metric) {
  const StudyMetric* own = policy.find_metric(metric);
  const StudyMetric* other = baseline.find_metric(metric);
  if (own == nullptr || other == nullptr || own->samples.size() != other->samples.size()) {
    return {};
  }
  return estimate_mean(paired_differences(own->samples, other->samples));
}

std::string table_cell_text(const ResultTable::Column& column, const Value& cell) {
  if (cell.is(Value::Kind::Number)) {
    return format_metric(cell.as_number(), column.unit.value_or(MetricUnit::Count));
  }
  return cell.is(Value::Kind::Null) ? "-" : text_or_json(cell);
}

}  // namespace fleetdrill
