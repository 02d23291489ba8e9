#include "sim/record/record.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/to_value.hpp"
#include "sim/record/run_value.hpp"
#include "sim/record/scenario_value.hpp"
#include "sim/record/stored_file.hpp"
#include "sim/record/topology_value.hpp"
#include "sim/scenario/scenario.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

constexpr StoredFormat record_format{"record", record_format_version};

/// Most policies share one topology, which is stored once.
class TopologyList {
 public:
  std::size_t position_of(const Topology& topology) {
    Value value = topology_to_value(topology);
    std::string json = to_json(value, JsonLayout::OneLine);
    const auto position = static_cast<std::size_t>(std::ranges::find(written_, json) - written_.begin());
    if (position == written_.size()) {
      written_.push_back(std::move(json));
      list_.items().push_back(std::move(value));
    }
    return position;
  }

  Value take() { return std::move(list_); }

 private:
  std::vector<std::string> written_;
  Value list_ = Value::list();
};

Value policy_to_value(const PolicyRuns& policy, TopologyList& topologies) {
  const Variant& variant = *policy.variant;
  Value runs = Value::list();
  for (const RunResult& result : policy.results) {
    runs.items().push_back(run_to_value(policy.first_seed + runs.items().size(), result));
  }
  return MapBuilder()
      .add("name", variant.policy_name)
      .add("description", variant.policy_description)
      .add("duration_s", variant.duration_s)
      .add("topology", topologies.position_of(*variant.topology))
      .add("resolved", variant.resolved)
      .add("workloads", workloads_to_value(variant.workloads))
      .add("metrics", declarations_to_value(variant.metrics))
      .add("runs", std::move(runs))
      .take();
}

Value scenario_to_value(const Provenance& provenance, const Scenario& scenario) {
  return MapBuilder()
      .add("title", scenario.title)
      .add("file", provenance.scenario_file.string())
      .add("folder", provenance.scenario_folder.string())
      .add("given", provenance.scenario_as_given)
      .add("assumptions", assumptions_to_value(scenario.findings.assumptions))
      .add("warnings", scenario.findings.warnings)
      .take();
}

}  // namespace

Value make_record(const Provenance& provenance, const Scenario& scenario,
                  const std::vector<PolicyRuns>& policies, Value results) {
  TopologyList topologies;
  MapBuilder record = start_stored_file(record_format, provenance);
  record.add("scenario", scenario_to_value(provenance, scenario));
  record.add("policies", list_of(policies, [&](const PolicyRuns& policy) {
               return policy_to_value(policy, topologies);
             }));
  record.add("topologies", topologies.take());
  record.add("results", std::move(results));
  return record.take();
}

void prepare_record_folder(const fs::path& folder) {
  prepare_output_folder(folder);
  refuse_to_replace_other_file(record_format, folder / record_file_name);
}

void write_record(const fs::path& folder, const Value& record) {
  prepare_record_folder(folder);
  write_stored_file(folder / record_file_name, record);
}

Value read_record(const fs::path& folder) {
  return read_stored_file(record_format, folder / record_file_name);
}

}  // namespace fleetdrill
