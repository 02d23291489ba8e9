#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "models/topology/topology.hpp"

namespace fleetdrill {

// All rates here are nominal, and for one direction.

/// The cables of one switch or NIC toward lower and higher roles. Cables between equals count as neither.
struct SwitchRates {
  double down_bytes_per_s = 0;
  double up_bytes_per_s = 0;
  std::size_t ports = 0;
};

SwitchRates rates_of(const Topology& topology, SwitchId device);

/// The switches of one role in one cluster.
struct TierCapacity {
  SwitchRole role = SwitchRole::Leaf;
  std::size_t switches = 0;
  /// The most that any of them has cabled.
  std::size_t ports = 0;
  double down_bytes_per_s = 0;
  double up_bytes_per_s = 0;
  /// Down over up, at the switch where that is highest. No value for a tier without uplinks.
  std::optional<double> oversubscription;
};

/// From the leaves up.
std::vector<TierCapacity> tier_capacities(const Topology& topology, ClusterId cluster);

/// The most that the first half of a cluster's nodes can send to the rest over NIC and switch cables. Nodes
/// are taken pod by pod and leaf by leaf, so that the cut is where a tree is narrowest.
struct Bisection {
  double bytes_per_s = 0;
  /// What the NICs alone would allow.
  double full_bytes_per_s = 0;
};

/// No value for a single node.
std::optional<Bisection> bisection_of(const Topology& topology, ClusterId cluster);

}  // namespace fleetdrill
