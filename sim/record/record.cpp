#include "sim/record/record.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "sim/files/descriptor.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/output_file.hpp"
#include "sim/files/text_file.hpp"
#include "sim/files/to_value.hpp"
#include "sim/record/run_value.hpp"
#include "sim/record/scenario_value.hpp"
#include "sim/record/topology_value.hpp"

namespace fleetdrill {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view format_name = "fleetdrill-record";
constexpr std::size_t largest_record_bytes = 2'000'000'000;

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

/// Keys are sorted, so "about" and the format's name in it open every record, even one that was cut short.
bool starts_like_record(const fs::path& file) {
  constexpr std::size_t opening_bytes = 100;
  const Descriptor descriptor(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string start;
  return descriptor.valid() && read_some(descriptor.number(), start) > 0 &&
         start.find(fmt::format("\"{}\"", format_name)) < opening_bytes;
}

void refuse_to_replace_other_file(const fs::path& file) {
  std::error_code ignored;
  if (fs::exists(file, ignored) && !starts_like_record(file)) {
    throw EnvironmentError(fmt::format(
        "cannot write {}: it exists and is not a Fleetdrill record; move it, or choose another folder",
        file.string()));
  }
}

}  // namespace

Value make_record(const Provenance& provenance, const Scenario& scenario,
                  const std::vector<PolicyRuns>& policies, Value results) {
  TopologyList topologies;
  MapBuilder record;
  record.add("about", MapBuilder()
                          .add("format", format_name)
                          .add("version", record_format_version)
                          .add("program_version", provenance.program_version)
                          .take());
  record.add("command", MapBuilder()
                            .add("name", provenance.command)
                            .add("arguments", provenance.arguments)
                            .add("folder", provenance.working_folder.string())
                            .take());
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
  refuse_to_replace_other_file(folder / record_file_name);
}

void write_record(const fs::path& folder, const Value& record) {
  prepare_record_folder(folder);
  write_file_atomically(folder / record_file_name, to_json(record) + "\n");
}

Value read_record(const fs::path& folder) {
  const fs::path file = folder / record_file_name;
  Value record = parse_json(read_text_file(file, largest_record_bytes), file.string());
  const Value* about = record.find("about");
  const Value* format = about != nullptr ? about->find("format") : nullptr;
  const Value* version = about != nullptr ? about->find("version") : nullptr;
  if (format == nullptr || version == nullptr || format->as_text() != format_name) {
    throw InputError(fmt::format("{}: this is not a Fleetdrill record", file.string()));
  }
  if (!version->is(Value::Kind::Number) || version->as_number() != record_format_version) {
    throw InputError(fmt::format("{}: the record has version {}, but this program reads version {}",
                                 file.string(), version->describe(), record_format_version));
  }
  return record;
}

}  // namespace fleetdrill
