#include "models/topology/conduit_domains.hpp"

#include <algorithm>
#include <set>

#include <boost/pending/disjoint_sets.hpp>

#include "models/topology/max_flow.hpp"

namespace fleetdrill {
namespace {

/// Its vertices are clusters.
FlowEdge edge_of(const Topology& topology, CableId id) {
  const Cable& cable = topology[id];
  return {topology[cable.lower].cluster.index(), topology[cable.upper].cluster.index(),
          cable.nominal_bytes_per_s};
}

std::vector<std::vector<ClusterId>> parted_groups(const Topology& topology, const Conduit& conduit,
                                                  const std::vector<FlowEdge>& left) {
  boost::disjoint_sets_with_storage<> sets(topology.clusters().size());
  for (const FlowEdge& edge : left) {
    sets.union_set(edge.first, edge.second);
  }
  std::set<std::size_t> parted;
  for (const CableId cable : conduit.cables) {
    const FlowEdge cut = edge_of(topology, cable);
    if (sets.find_set(cut.first) != sets.find_set(cut.second)) {
      parted.insert({sets.find_set(cut.first), sets.find_set(cut.second)});
    }
  }
  std::vector<std::vector<ClusterId>> groups;
  for (const std::size_t set : parted) {
    groups.emplace_back();
    for (std::size_t cluster = 0; cluster < topology.clusters().size(); ++cluster) {
      if (sets.find_set(cluster) == set) {
        groups.back().emplace_back(cluster);
      }
    }
  }
  std::ranges::sort(groups);
  return groups;
}

}  // namespace

ConduitLoss conduit_loss(const Topology& topology, const Conduit& conduit) {
  std::vector<FlowEdge> all;
  std::vector<FlowEdge> left;
  double all_bytes_per_s = 0;
  for (const WanLink& link : topology.wan()) {
    all.push_back(edge_of(topology, link.cable));
    all_bytes_per_s += all.back().capacity;
    if (std::ranges::count(conduit.cables, link.cable) == 0) {
      left.push_back(all.back());
    }
  }
  ConduitLoss loss{.parted = parted_groups(topology, conduit, left)};
  for (const CableId cable : conduit.cables) {
    const FlowEdge cut = edge_of(topology, cable);
    loss.wan_share_lost += cut.capacity / all_bytes_per_s;
    const double share = 1 - max_flow(left, cut.first, cut.second) / max_flow(all, cut.first, cut.second);
    if (!loss.first.valid() || share > loss.pair_share_lost) {
      loss.first = ClusterId(cut.first);
      loss.second = ClusterId(cut.second);
      loss.pair_share_lost = share;
    }
  }
  return loss;
}

}  // namespace fleetdrill
