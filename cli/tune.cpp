#include <algorithm>
#include <array>
#include <span>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/opened_scenario.hpp"
#include "cli/table.hpp"
#include "cli/terminal.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/to_value.hpp"
#include "sim/scenario/policy.hpp"
#include "sim/studies/figures.hpp"
#include "sim/studies/tuning.hpp"

namespace fleetdrill {
namespace {

/// People are shown these sizes, and `--json` has all.
constexpr std::array shown_sizes_bytes = {0x1p16, 0x1p22, 0x1p27, 0x1p33};

bool has_protocols(const Cluster& cluster) { return cluster.profile.physics == Physics::Calibrated; }

Value result_to_value(const TuningResult& result, const Cluster& cluster) {
  return MapBuilder()
      .add("algorithm", result.algorithm->name)
      .add("protocol", has_protocols(cluster) ? std::optional(protocol_name(result.protocol)) : std::nullopt)
      .add("time_s", result.time_s)
      .add("busbw_gb_per_s", result.bus_bytes_per_s / 1e9)
      .take();
}

Value table_to_value(const std::vector<TuningRow>& rows, const Cluster& cluster) {
  Value entries = Value::list();
  for (const TuningRow& row : rows) {
    for (std::size_t size = 0; size < row.results.size(); ++size) {
      const std::vector<TuningResult>& results = row.results[size];
      Value& entry = entries.items().emplace_back(result_to_value(results.front(), cluster));
      entry.set("op", to_value(op_name(row.op)));
      entry.set("nodes", to_value(row.nodes));
      entry.set("gpus", to_value(row.gpus));
      entry.set("size_bytes", to_value(tuning_sizes_bytes()[size]));
      entry.set("others", list_of(std::span(results).subspan(1), [&](const TuningResult& other) {
                  return result_to_value(other, cluster);
                }));
    }
  }
  return entries;
}

std::vector<std::string> cells_of(const TuningRow& row, const Cluster& cluster) {
  std::vector<std::string> cells = {fmt::to_string(row.nodes), fmt::to_string(row.gpus)};
  for (const double bytes : shown_sizes_bytes) {
    const auto size = std::ranges::find(tuning_sizes_bytes(), bytes) - tuning_sizes_bytes().begin();
    const TuningResult& best = row.results[size].front();
    const double gb_per_s = best.bus_bytes_per_s / 1e9;
    cells.push_back(fmt::format("{:.{}f}", gb_per_s, gb_per_s < 10 ? 2 : 0));
    cells.push_back(has_protocols(cluster)
                        ? fmt::format("{} {}", best.algorithm->name, protocol_name(best.protocol))
                        : std::string(best.algorithm->name));
  }
  return cells;
}

std::string table_for_people(const std::vector<TuningRow>& rows, const Cluster& cluster) {
  if (rows.empty()) {
    return "\n" + paragraph(fmt::format("{} has fewer than two GPUs at work.", cluster.name));
  }
  std::vector<Align> columns = {Align::Right, Align::Right};
  std::vector<std::string> headings = {"nodes", "GPUs"};
  for (const double bytes : shown_sizes_bytes) {
    columns.insert(columns.end(), {Align::Right, Align::Left});
    headings.insert(headings.end(), {"GB/s", "at " + format_buffer_size(bytes)});
  }
  std::string text;
  for (auto row = rows.begin(); row != rows.end();) {
    const CollectiveOp op = row->op;
    Table table(columns, 2);
    table.add(headings);
    for (; row != rows.end() && row->op == op; ++row) {
      table.add(cells_of(*row, cluster));
    }
    text += "\n" + paragraph(fmt::format("{} on {}", op_name(op), cluster.name)) + table.render();
    if (op == CollectiveOp::AllToAll && rows.back().gpus > most_tuned_all_to_all_gpus) {
      text += fmt::format("  Beyond {}, run it as a workload of the kind 'collective'.\n",
                          counted(most_tuned_all_to_all_gpus, "GPU"));
    }
  }
  return text;
}

ExitCode tune(const Options& options) {
  const OpenedScenario opened(options);
  const Variant& variant = opened.chosen_variant();
  const Topology& topology = *variant.topology;
  const RoutingPolicy& routing = variant.policy->routing;
  const std::uint64_t seed = opened.scenario().seed;
  MapBuilder clusters;
  std::string text = paragraph(opened.heading());
  text +=
      paragraph(fmt::format("The fastest algorithm and its bus bandwidth, on each cluster's first nodes. The "
                            "fabric is healthy and idle, "
                            "with the {} routing of the policy '{}' and seed {}.",
                            routing.scheme->name, variant.policy_name, seed));
  for (std::size_t index = 0; index < topology.clusters().size(); ++index) {
    const Cluster& cluster = topology.clusters()[index];
    const std::vector<TuningRow> rows = tuning_table(topology, ClusterId(index), routing, seed);
    clusters.add(cluster.name, table_to_value(rows, cluster));
    text += table_for_people(rows, cluster);
  }
  Value results = MapBuilder()
                      .add("policy", variant.policy_name)
                      .add("seed", seed)
                      .add("clusters", clusters.take())
                      .take();
  print(options.json ? to_json(opened.with_common_keys(std::move(results))) + "\n" : text);
  return ExitCode::Done;
}

}  // namespace

Command tune_command() {
  return {.name = "tune",
          .summary = "Print each cluster's best collective algorithm and bus bandwidth, by size and scale",
          .options = {policy_option, seed_option, set_option, json_option},
          .examples = {"fleetdrill tune scenarios/demo.json",
                       "fleetdrill tune scenarios/demo.json --set clusters.east.fabric.spines=8 --json"},
          .execute = tune};
}

}  // namespace fleetdrill
