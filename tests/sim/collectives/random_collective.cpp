#include "tests/sim/collectives/random_collective.hpp"

#include <cmath>
#include <vector>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

std::string random_fabric(CaseDice& dice, int nodes) {
  const int kind = dice.between(0, 2);
  if (kind == 0) {
    return fmt::format(R"({{"kind": "rail-only", "nodes_per_leaf": {}}})", nodes);
  }
  const int nodes_per_leaf = dice.between(1, 4);
  const int spines = dice.between(1, 4);
  return fmt::format(R"({{"kind": "{}", "nodes_per_leaf": {}, "spines": {}, "reduces_in_network": {}}})",
                     kind == 1 ? "leaf-spine" : "rail-optimized", nodes_per_leaf, spines, dice.chance(0.5));
}

}  // namespace

Trial collective_on(int nodes, int gpus_in_node) {
  return Trial(R"({
    "version": 1, "duration": "10d", "physics": "ideal",
    "clusters": {"a": {"node": {"nic": "1GB/s", "nvlink": "10GB/s"}, "fabric": {"kind": "rail-optimized"}}},
    "workloads": {"w": {"kind": "collective", "on": "a", "op": "all_reduce", "size": "8GB"}},
    "policies": {"p": {"routing": "adaptive"}}})")
      .with("clusters.a.nodes", nodes)
      .with("clusters.a.node.gpus", gpus_in_node)
      .with("workloads.w.gpus", nodes * gpus_in_node);
}

RandomCollective random_collective(CaseDice& dice, CollectiveOp op) {
  Trial trial = collective_on(1, 1).with("clusters.a", "null");
  std::vector<std::string> names;
  int gpus = 0;
  int spare_gpus = 0;
  const int clusters = dice.one_of({1, 1, 2, 3});
  for (int cluster = 0; cluster < clusters; ++cluster) {
    const std::string name = fmt::format("c{}", cluster);
    const int nodes = dice.between(2, 6);
    const int gpus_in_node = dice.between(1, 4);
    const int domain = gpus_in_node * (nodes % 2 == 0 && dice.chance(0.3) ? 2 : 1);
    trial = trial.with("clusters." + name,
                       fmt::format(R"({{"nodes": {}, "fabric": {}, "node": {{"gpus": {}, "nvlink_domain": {},
                                       "nic": "1GB/s", "nvlink": "10GB/s"}}}})",
                                   nodes, random_fabric(dice, nodes), gpus_in_node, domain));
    if (!names.empty()) {
      trial = trial.with("wan." + name,
                         fmt::format(R"({{"between": ["{}", "{}"], "bandwidth": "3GB/s", "rtt": "{}ms"}})",
                                     names.back(), name, dice.between(1, 50)));
    }
    names.push_back(name);
    gpus += nodes * gpus_in_node;
    spare_gpus = gpus_in_node - 1;
  }
  const int ranks = gpus - dice.between(0, spare_gpus);
  const double bytes = std::round(std::pow(10, dice.uniform(2, 11)));
  return {trial.with("physics", dice.chance(0.5) ? "ideal" : "calibrated")
              .with("workloads.w.on", fmt::format(R"(["{}"])", fmt::join(names, R"(", ")")))
              .with("workloads.w.gpus", ranks)
              .with("workloads.w.op", op_name(op))
              .with("workloads.w.size", fmt::format("{:.0f}B", bytes)),
          ranks, bytes};
}

}  // namespace fleetdrill
