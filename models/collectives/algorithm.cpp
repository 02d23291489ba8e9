#include "models/collectives/algorithm.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

bool moves_bytes(const Collective& collective) { return collective.ranks.size() > 1 && collective.bytes > 0; }

std::string wrong_op(CollectiveOp op) {
  std::vector<std::string_view> able;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.does(op)) {
      able.push_back(algorithm.name);
    }
  }
  return fmt::format("it has no {}. Choose from: auto, {}", op_name(op), fmt::join(able, ", "));
}

}  // namespace

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> all = {
      ring_algorithm(),  hierarchical_algorithm(), tree_algorithm(),   halving_doubling_algorithm(),
      sharp_algorithm(), nvls_algorithm(),         direct_algorithm(),
  };
  return all;
}

bool Algorithm::does(CollectiveOp op) const { return std::ranges::find(ops, op) != ops.end(); }

std::string obstacle_to(const Algorithm& algorithm, const std::vector<Collective>& collectives,
                        const RankLayout& layout) {
  for (const Collective& collective : collectives) {
    if (!algorithm.does(collective.op)) {
      return wrong_op(collective.op);
    }
    if (algorithm.obstacle != nullptr && moves_bytes(collective)) {
      if (std::string obstacle = algorithm.obstacle(collective, layout); !obstacle.empty()) {
        return obstacle;
      }
    }
  }
  return {};
}

TaskId add_collectives(StepGraph& graph, const Algorithm& algorithm,
                       const std::vector<Collective>& collectives, const RankLayout& layout) {
  Schedule merged;
  for (const Collective& collective : collectives) {
    Schedule schedule = moves_bytes(collective) ? algorithm.schedule(collective, layout) : Schedule();
    merged.resize(std::max(merged.size(), schedule.size()));
    for (std::size_t stage = 0; stage < schedule.size(); ++stage) {
      std::ranges::move(schedule[stage], std::back_inserter(merged[stage]));
    }
  }
  std::vector<TaskId> tasks;
  for (Stage& stage : merged) {
    if (!stage.empty()) {
      tasks.push_back(graph.communicate(graph.add_group(graph.add_exchange(), std::move(stage))));
    }
  }
  return graph.series(std::move(tasks));
}

Schedule from_reduce_scatter(CollectiveOp op, Schedule reduce_scatter) {
  if (op == CollectiveOp::ReduceScatter) {
    return reduce_scatter;
  }
  Schedule all_gather(reduce_scatter.rbegin(), reduce_scatter.rend());
  for (Stage& stage : all_gather) {
    for (Transfer& transfer : stage) {
      // In reverse order too, so that each hop of a ring still starts where the one before it ends.
      std::ranges::reverse(transfer.hops);
      for (Hop& hop : transfer.hops) {
        std::swap(hop.from, hop.to);
      }
    }
  }
  if (op == CollectiveOp::AllGather) {
    return all_gather;
  }
  std::ranges::move(all_gather, std::back_inserter(reduce_scatter));
  return reduce_scatter;
}

}  // namespace fleetdrill
