#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {

/// A stretch of a route between two switches: through one cluster's fabric, or from gateway to gateway.
struct LegKey {
  SwitchId from;
  SwitchId to;
  /// The routing scheme's key for the connection.
  std::uint64_t key = 0;

  auto operator<=>(const LegKey&) const = default;
};

struct FoundPath {
  Path path;
  /// Dead cables whose return could change the path.
  std::vector<CableId> dead_ends;
};

/// What the routing believes about the links, and the paths that follow from it.
class PathFinder {
 public:
  PathFinder(const Topology& topology, const RoutingScheme& scheme);

  /// False if the news makes no difference to this scheme.
  bool learn(LinkId link, double capacity_bytes_per_s);

  /// With no live path it gives the healthy one, on which traffic waits for a repair.
  FoundPath find(const LegKey& leg);

 private:
  FoundPath find_in_wan(const LegKey& leg) const;
  FoundPath find_in_fabric(const LegKey& leg);
  const PathGraph& live_graph(const LegKey& leg);

  const Topology& topology_;
  const RoutingScheme& scheme_;
  std::vector<double> healthy_;
  std::vector<double> believed_;
  PathSearch search_;
  /// Connections between the same switches tend to be routed one after the other.
  std::map<std::pair<SwitchId, SwitchId>, PathGraph> recent_graphs_;
};

}  // namespace fleetdrill
