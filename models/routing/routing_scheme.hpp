#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "models/core/random.hpp"
#include "models/routing/path.hpp"
#include "models/routing/path_graph.hpp"

namespace fleetdrill {

/// What a scheme may choose from.
struct PathChoice {
  const Topology& topology;
  const PathGraph& graph;
  /// By link, as the routing believes them to be.
  const std::vector<double>& capacities_bytes_per_s;
  std::uint64_t key;
};

/// A way to pick paths inside a cluster. A new one is one file and one line in `routing_schemes`.
struct RoutingScheme {
  std::string_view name;
  std::string_view default_reconverge;
  /// If not, it only knows live links from dead ones.
  bool sees_capacity = false;
  /// Connections between the same switches with equal keys share a path. None if all of them do.
  std::uint64_t (*key_of)(const Gpu& destination, RandomStream connection) = nullptr;
  Path (*choose)(const PathChoice& choice) = nullptr;
};

const RoutingScheme& ecmp_routing();
const RoutingScheme& dmodk_routing();
const RoutingScheme& adaptive_routing();

const std::vector<RoutingScheme>& routing_schemes();

/// One whole path, which takes the edge of the lowest score at each switch. If a score does not depend on
/// what else is alive, then only the paths that crossed a dead link move, and they return with it.
Path lowest_scoring_path(const PathChoice& choice,
                         const std::function<std::uint64_t(const PathGraph::Edge&)>& score,
                         const std::function<void(const PathGraph::Edge&)>& on_taken = {});

}  // namespace fleetdrill
