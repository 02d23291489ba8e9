#include <algorithm>

#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

/// Each switch splits what reaches it over its next hops, by `weight(edge)`, knowing nothing of what lies
/// beyond them.
template <typename Weight>
Path split_at_each_switch(const PathChoice& choice, Weight weight) {
  const PathGraph& graph = choice.graph;
  std::vector<double> total_weights(graph.switches.size());
  for (const PathGraph::Edge& edge : graph.edges) {
    total_weights[edge.from] += weight(edge);
  }
  std::vector<double> arriving(graph.switches.size());
  arriving[PathGraph::source] = 1;
  std::vector<double> shares;
  shares.reserve(graph.edges.size());
  for (const PathGraph::Edge& edge : graph.edges) {
    arriving[edge.to] += shares.emplace_back(arriving[edge.from] * weight(edge) / total_weights[edge.from]);
  }
  return path_from_shares(choice, shares);
}

Path split_evenly(const PathChoice& choice) {
  return split_at_each_switch(choice, [](const PathGraph::Edge& /*edge*/) { return 1.0; });
}

Path split_by_own_ports(const PathChoice& choice) {
  return split_at_each_switch(choice, [&](const PathGraph::Edge& edge) {
    // A gateway's ports are unlimited, and so all alike.
    const double capacity = choice.capacities_bytes_per_s[edge.link.index()];
    return capacity == infinity ? 1 : capacity;
  });
}

}  // namespace

// Both learn of a dead link further on from the routing protocol, as ECMP does.

const RoutingScheme& spray_routing() {
  static constexpr RoutingScheme scheme{.name = "spray", .default_reconverge = "1s", .choose = split_evenly};
  return scheme;
}

const RoutingScheme& adaptive_local_routing() {
  static constexpr RoutingScheme scheme{.name = "adaptive-local",
                                        .default_reconverge = "1s",
                                        .sees_capacity = true,
                                        .choose = split_by_own_ports};
  return scheme;
}

}  // namespace fleetdrill
