#include "models/workloads/algorithm_choice.hpp"

#include <fmt/format.h>

#include "models/steps/step_times.hpp"

namespace fleetdrill {
namespace {

/// A smaller gain is rounding, and must not decide between algorithms.
constexpr double least_gain = 1e-7;

double ideal_time_s(const Algorithm& algorithm, const std::vector<Collective>& collectives,
                    const RankLayout& layout) {
  StepGraph graph;
  graph.set_pxn(layout.pxn());
  graph.add_phase(add_collectives(graph, algorithm, collectives, layout));
  return ideal_step_s(layout.topology(), graph, layout.placement());
}

const Algorithm& fastest_of(const std::vector<const Algorithm*>& candidates,
                            const std::vector<Collective>& collectives, const RankLayout& layout) {
  const Algorithm* fastest = candidates.front();
  if (candidates.size() == 1) {
    return *fastest;
  }
  double fastest_s = infinity;
  for (const Algorithm* candidate : candidates) {
    const double time_s = ideal_time_s(*candidate, collectives, layout);
    if (time_s < fastest_s * (1 - least_gain)) {
      fastest = candidate;
      fastest_s = time_s;
    }
  }
  return *fastest;
}

}  // namespace

Param algorithm_param(std::string_view name, std::string_view help, std::string_view fallback) {
  std::vector<std::string> choices = names_of(algorithms());
  choices.insert(choices.begin(), "auto");
  return {name, ParamType::Choice, help, fallback, {}, choices};
}

Param pxn_param() {
  return {"pxn", ParamType::Boolean,
          "On a fabric with rails, a send to another rail takes NVLink to that rail first, as in NCCL",
          "true"};
}

bool read_pxn(const Fields& workload) { return workload.boolean("pxn"); }

AlgorithmChoice choose_algorithm(const Fields& workload, std::string_view key,
                                 const std::vector<Collective>& collectives, const RankLayout& layout) {
  if (const std::size_t choice = workload.choice(key); choice > 0) {
    const Algorithm& named = algorithms()[choice - 1];
    if (const std::string obstacle = obstacle_to(named, collectives, layout); !obstacle.empty()) {
      workload.reject(key, fmt::format("'{}' cannot run here: {}", named.name, obstacle));
    }
    return {&named, std::string(named.name)};
  }
  std::vector<const Algorithm*> candidates;
  std::string last_obstacle;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.does(collectives.front().op)) {
      last_obstacle = obstacle_to(algorithm, collectives, layout);
      if (last_obstacle.empty()) {
        candidates.push_back(&algorithm);
      }
    }
  }
  if (candidates.empty()) {
    workload.reject(key, fmt::format("no algorithm can run here: {}", last_obstacle));
  }
  const Algorithm& fastest = fastest_of(candidates, collectives, layout);
  return {&fastest, fmt::format("{} (chosen by auto)", fastest.name)};
}

}  // namespace fleetdrill
