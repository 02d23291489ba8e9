#include <fmt/format.h>

#include "models/change/rollout_report.hpp"
#include "models/core/table_cells.hpp"
#include "sim/scenario/change_setting.hpp"

namespace fleetdrill {
namespace {

ResultTable profile_table(const ChangeSetting& change, const Topology& topology) {
  ResultTable table{"approved_profiles",
                    "Approved profiles",
                    {{"site", "site"}, {"setting", "setting"}, {"value", "value"}}};
  for (std::size_t cluster = 0; cluster < change.profiles.size(); ++cluster) {
    const std::optional<ApprovedProfile>& profile = change.profiles[cluster];
    const auto add = [&](std::string_view setting, const std::string& value) {
      if (!value.empty()) {
        table.rows.push_back(
            {text_cell(topology.clusters()[cluster].name), text_cell(setting), text_cell(value)});
      }
    };
    for (std::size_t setting = 0; profile && setting < profile_setting_names.size(); ++setting) {
      add(profile_setting_names.at(setting), profile->values.at(setting));
    }
    add("maintenance", profile ? change.windows[cluster].describe() : "");
  }
  return table;
}

ResultTable exception_table(const ChangeSetting& change) {
  ResultTable table{"exceptions",
                    "Exceptions to them",
                    {{"target", "target"},
                     {"nodes", "nodes", MetricUnit::Count},
                     {"setting", "setting"},
                     {"review_s", "review", MetricUnit::Seconds},
                     {"reason", "reason"}}};
  for (const std::optional<ApprovedProfile>& profile : change.profiles) {
    for (const ProfileException& exception :
         profile ? profile->exceptions : std::vector<ProfileException>()) {
      table.rows.push_back({text_cell(exception.target), count_cell(exception.nodes.size()),
                            text_cell(exception.setting ? setting_name(*exception.setting) : "all"),
                            figure_cell(exception.review_s), text_cell(exception.reason)});
    }
  }
  return table;
}

ResultTable wave_table(const ChangeSetting& change, const Topology& topology) {
  ResultTable table{"planned_waves",
                    "The waves that are planned",
                    {{"rollout", "rollout"},
                     {"wave", "wave", MetricUnit::Count},
                     {"nodes", "nodes"},
                     {"batches", "batches", MetricUnit::Count},
                     {"soak_s", "soak", MetricUnit::Seconds}}};
  for (std::size_t release = 0; release < change.releases.size(); ++release) {
    std::size_t number = 0;
    for (const WavePlan& wave : change.strategy.waves[release]) {
      std::size_t batches = 0;
      for (const auto& [cluster, nodes] : wave.nodes) {
        const std::size_t at_once =
            change.strategy.updates.at_once.at_least_of(topology[cluster].nodes.size());
        batches = std::max(batches, (nodes + at_once - 1) / at_once);
      }
      table.rows.push_back({text_cell(change.releases[release].name), count_cell(++number),
                            text_cell(describe_wave(wave, topology)), count_cell(batches),
                            figure_cell(wave.soak_s)});
    }
  }
  return table;
}

ResultTable gate_table(const ChangeSetting& change) {
  ResultTable table{
      "health_gates",
      "Their health gates",
      {{"gate", "gate"}, {"test", "test"}, {"allows", "allows"}, {"times_rest", "times the rest"}}};
  for (const HealthGateSpec& gate : change.strategy.gates) {
    table.rows.push_back({text_cell(gate.name), text_cell(gate.test), text_cell(gate.allows.describe()),
                          text_cell(fmt::format("{:g}", gate.times_rest))});
  }
  return table;
}

}  // namespace

std::vector<ResultTable> describe_changes(const ChangeSetting& change, const Topology& topology) {
  std::vector<ResultTable> tables = {profile_table(change, topology), exception_table(change),
                                     wave_table(change, topology), gate_table(change)};
  std::erase_if(tables, [](const ResultTable& table) { return table.rows.empty(); });
  return tables;
}

}  // namespace fleetdrill
