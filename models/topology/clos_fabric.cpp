#include "models/topology/clos_fabric.hpp"

#include <vector>

#include <fmt/format.h>

namespace fleetdrill {
namespace {

std::vector<SwitchId> add_tier(Topology& topology, ClusterId cluster, SwitchRole role, int count) {
  std::vector<SwitchId> tier;
  tier.reserve(count);
  for (int number = 0; number < count; ++number) {
    tier.push_back(topology.add_switch(cluster, fmt::format("{}{}", role_name(role), number), role));
  }
  return tier;
}

void add_nodes(Topology& topology, ClusterId cluster, const ClosFabric& fabric,
               const std::vector<SwitchId>& leaves) {
  std::vector<SwitchId> attached(topology[cluster].profile.gpus);
  for (int number = 0; number < fabric.nodes; ++number) {
    const int group = number / fabric.nodes_per_leaf;
    const int first_leaf = group * fabric.rails;
    for (std::size_t nic = 0; nic < attached.size(); ++nic) {
      attached[nic] = leaves[first_leaf + nic % fabric.rails];
    }
    topology.add_node({.name = fmt::format("node{}", number),
                       .cluster = cluster,
                       .spare = number >= fabric.nodes - fabric.spares,
                       .leaf_group = group,
                       .pod = fabric.pod_of(first_leaf)},
                      attached);
  }
  topology.assign_addresses(cluster);
}

}  // namespace

void build_clos(Topology& topology, ClusterId cluster, const ClosFabric& fabric) {
  const auto leaves = add_tier(topology, cluster, SwitchRole::Leaf, fabric.leaves());
  const auto spines = add_tier(topology, cluster, SwitchRole::Spine, fabric.pods() * fabric.spines);
  const auto cores = add_tier(topology, cluster, SwitchRole::Core, fabric.spines * fabric.cores_per_spine);
  add_nodes(topology, cluster, fabric, leaves);

  // A switch's uplinks get consecutive numbers, which keeps split paths short to write down.
  for (int leaf = 0; leaf < fabric.leaves(); ++leaf) {
    const int first_spine = fabric.pod_of(leaf) * fabric.spines;
    for (int spine = first_spine; spine < first_spine + fabric.spines; ++spine) {
      topology.connect(leaves[leaf], spines[spine], Tier::LeafSpine, fabric.uplink_bytes_per_s);
    }
  }
  for (int spine = 0; spine < fabric.pods() * fabric.spines; ++spine) {
    const int first_core = spine % fabric.spines * fabric.cores_per_spine;
    for (int core = first_core; core < first_core + fabric.cores_per_spine; ++core) {
      topology.connect(spines[spine], cores[core], Tier::SpineCore, fabric.uplink_bytes_per_s);
    }
  }

  const std::vector<SwitchId>& below_cores = spines.empty() ? leaves : spines;
  for (const SwitchId top : cores.empty() ? below_cores : cores) {
    topology.connect(top, topology[cluster].gateway, Tier::Gateway, infinity);
  }
}

}  // namespace fleetdrill
