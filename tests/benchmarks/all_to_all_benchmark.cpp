#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "sim/engine/simgrid_engine.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/run/simulation.hpp"
#include "tests/benchmarks/verdict.hpp"
#include "tests/support/in_child.hpp"

namespace fleetdrill {
namespace {

constexpr double most_cpu_s = 1;

/// 128 nodes of 8 GPUs, under 32 leaves and 32 spines.
constexpr std::string_view rail_optimized = R"({"kind": "rail-optimized", "nodes_per_leaf": 32})";
constexpr std::string_view leaf_spine = R"({"kind": "leaf-spine", "nodes_per_leaf": 4})";

std::vector<double> read_and_run(std::string_view fabric, std::string_view routing) {
  const std::string json = fmt::format(
      R"({{"version": 1, "duration": "1min", "clusters": {{"a": {{"nodes": 128, "fabric": {}}}}},
          "workloads": {{"w": {{"kind": "collective", "gpus": 1024, "op": "all_to_all", "size": "8GiB"}}}},
          "policies": {{"p": {{"routing": "{}"}}}}}})",
      fabric, routing);
  const Scenario scenario = read_scenario(parse_json(json, "all-to-all"), {});
  const RunResult result = simulate(scenario.variants.front(), {}, [](std::vector<double> capacities) {
    return make_simgrid_engine(NetworkKind::Native, std::move(capacities));
  });
  return {result.metrics.at("w.busbw_gb_per_s").value_or(0)};
}

/// The child's CPU time covers the whole run, from reading the scenario to the metrics.
void all_to_all_among_1024(benchmark::State& state, std::string_view fabric, std::string_view routing) {
  while (state.KeepRunning()) {
    const ChildResult run = in_child([&] { return read_and_run(fabric, routing); });
    if (!run.failure.empty() || run.values.front() <= 0) {
      return fail(state, "the all-to-all did not finish. " + run.failure);
    }
    if (run.cpu_s >= most_cpu_s) {
      return fail(state, fmt::format("it took {:.3f} CPU seconds; the limit is {}", run.cpu_s, most_cpu_s));
    }
    state.SetIterationTime(run.cpu_s);
    state.counters["busbw_gb_per_s"] = run.values.front();
  }
}

BENCHMARK_CAPTURE(all_to_all_among_1024, rail_optimized_ecmp, rail_optimized, "ecmp")->Apply(once);
BENCHMARK_CAPTURE(all_to_all_among_1024, rail_optimized_adaptive, rail_optimized, "adaptive")->Apply(once);
BENCHMARK_CAPTURE(all_to_all_among_1024, leaf_spine_ecmp, leaf_spine, "ecmp")->Apply(once);
BENCHMARK_CAPTURE(all_to_all_among_1024, leaf_spine_adaptive, leaf_spine, "adaptive")->Apply(once);

}  // namespace
}  // namespace fleetdrill
