#include "sim/gate/baseline.hpp"

#include <algorithm>
#include <cstdlib>
#include <string_view>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/core/fields.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/studies/judgement.hpp"

namespace fleetdrill {
namespace {

constexpr std::string_view format_name = "fleetdrill-baseline";
constexpr int format_version = 1;

/// A metric that is the same in every seed is written once.
Value samples_to_value(const Samples& samples) {
  const bool constant = std::ranges::adjacent_find(samples, std::not_equal_to()) == samples.end();
  return constant ? to_value(samples.front()) : to_value(samples);
}

Value scenario_to_value(const RecordedScenario& scenario) {
  Value policies = Value::map();
  for (const auto& [name, policy] : scenario.policies) {
    Value metrics = Value::map();
    for (const auto& [metric, samples] : policy.metrics) {
      metrics.set(metric, samples_to_value(samples));
    }
    policies.set(name, MapBuilder().add("gated", policy.gated).add("metrics", std::move(metrics)).take());
  }
  return MapBuilder()
      .add("first_seed", scenario.first_seed)
      .add("seeds", scenario.seeds)
      .add("policies", std::move(policies))
      .take();
}

/// Unlike `Input::named`, for keys such as file names and metrics, which have dots.
template <typename Read>
auto read_entries(const Input& object, Findings& findings, const Read& read) {
  const Value& value = object.value();
  if (!value.is(Value::Kind::Map) || value.keys().empty()) {
    object.reject(fmt::format("expected an object with entries, but found {}", value.describe()));
  }
  std::map<std::string, decltype(read(object))> entries;
  for (const std::string& key : value.keys()) {
    entries[key] = read(Input(*value.find(key), fmt::format("{}.{}", object.path(), key), findings));
  }
  return entries;
}

std::optional<double> read_sample(const Input& sample) {
  // Far beyond any metric, and small enough that its square is finite.
  constexpr double largest = 1e100;
  if (sample.value().is(Value::Kind::Null)) {
    return std::nullopt;
  }
  return sample.read({.type = ParamType::Number, .range = {-largest, largest}});
}

Samples read_samples(const Input& input, std::size_t seeds) {
  Samples samples;
  if (!input.value().is(Value::Kind::List)) {
    samples.resize(seeds, read_sample(input));
    return samples;
  }
  std::ranges::transform(input.list(), std::back_inserter(samples), read_sample);
  if (samples.size() != seeds) {
    input.reject(fmt::format("there are {} values for {} seeds", samples.size(), seeds));
  }
  return samples;
}

RecordedPolicy read_recorded_policy(const Input& input, std::size_t seeds, Findings& findings) {
  static const Section section{.params = {{"gated", ParamType::Nested, "The metrics that were compared"},
                                          {"metrics", ParamType::Nested, "Each metric, seed by seed"}}};
  const Fields fields(input, section);
  RecordedPolicy policy{.metrics = read_entries(fields.input("metrics"), findings,
                                                [&](const Input& one) { return read_samples(one, seeds); })};
  for (const Input& name : fields.input("gated").list()) {
    policy.gated.push_back(name.text());
  }
  return policy;
}

RecordedScenario read_recorded_scenario(const Input& input, Findings& findings) {
  static const Section section{
      .params = {{"first_seed", ParamType::Integer, "The first seed played", "", {0, 0x1p53}},
                 {"seeds", ParamType::Integer, "How many seeds were played", "", {1, 100'000}},
                 {"policies", ParamType::Nested, "Policies by name"}}};
  const Fields fields(input, section);
  const auto seeds = static_cast<std::size_t>(fields.integer("seeds"));
  return {.first_seed = static_cast<std::uint64_t>(fields.number("first_seed")),
          .seeds = seeds,
          .policies = read_entries(fields.input("policies"), findings, [&](const Input& policy) {
            return read_recorded_policy(policy, seeds, findings);
          })};
}

}  // namespace

Samples samples_as_recorded(const PolicyRuns& runs, const std::string& metric) {
  Samples samples = samples_of(runs, metric);
  for (std::optional<double>& sample : samples) {
    if (sample) {
      sample = std::strtod(fmt::format("{:.7g}", *sample).c_str(), nullptr);
    }
  }
  return samples;
}

bool is_gate_baseline(const Value& root) {
  const Value* format = root.is(Value::Kind::Map) ? root.find("format") : nullptr;
  return format != nullptr && format->as_text() == format_name;
}

std::string baseline_text(const GateBaseline& baseline) {
  Value scenarios = Value::map();
  for (const auto& [name, scenario] : baseline.scenarios) {
    scenarios.set(name, scenario_to_value(scenario));
  }
  return to_json(MapBuilder()
                     .add("format", format_name)
                     .add("version", format_version)
                     .add("fidelity", baseline.fidelity)
                     .add("network", baseline.network)
                     .add("scenarios", std::move(scenarios))
                     .take()) +
         "\n";
}

GateBaseline read_gate_baseline(const std::filesystem::path& file) {
  static const Section section{.params = {{"format", ParamType::Text, "What kind of file this is"},
                                          {"version", ParamType::Integer, "The format's", "", {1, 1}},
                                          {"fidelity", ParamType::Text, "As the runs were played"},
                                          {"network", ParamType::Text, "As the runs were played"},
                                          {"scenarios", ParamType::Nested, "Scenarios by file name"}}};
  const Value root = read_json_file(file);
  if (!is_gate_baseline(root)) {
    throw InputError(fmt::format("{}: this is not a baseline, which 'check --record' writes", file.string()));
  }
  Findings findings;
  if (const Value* version = root.find("version");
      version != nullptr && version->as_number() > format_version) {
    Input(*version, "version", findings)
        .reject(fmt::format("{} is later than the format that this program reads, which is {}",
                            version->describe(), format_version));
  }
  const Fields fields(Input(root, "", findings), section);
  static_cast<void>(fields.integer("version"));
  return {.fidelity = fields.text("fidelity"),
          .network = fields.text("network"),
          .scenarios = read_entries(fields.input("scenarios"), findings, [&](const Input& scenario) {
            return read_recorded_scenario(scenario, findings);
          })};
}

}  // namespace fleetdrill
