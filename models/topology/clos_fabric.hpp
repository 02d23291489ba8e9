#pragma once

#include <string>

#include "models/topology/topology.hpp"

namespace fleetdrill {

/// A leaf-spine or rail-optimized fabric of one to three tiers. The last leaves and pod may be partly filled.
struct ClosFabric {
  int nodes = 0;
  int spares = 0;
  /// 1 if all NICs of a node go to one leaf, else the NICs in a node.
  int rails = 1;
  int nodes_per_leaf = 0;
  /// In each pod.
  int spines = 0;
  /// Both 0 without a third tier.
  int leaves_per_pod = 0;
  int cores_per_spine = 0;
  double uplink_bytes_per_s = 0;

  [[nodiscard]] int leaves() const { return (nodes + nodes_per_leaf - 1) / nodes_per_leaf * rails; }
  [[nodiscard]] int pod_of(int leaf) const { return leaves_per_pod > 0 ? leaf / leaves_per_pod : 0; }
  [[nodiscard]] int pods() const { return pod_of(leaves() - 1) + 1; }
  /// A double, so that absurd requests can be measured before they are refused.
  [[nodiscard]] double switch_cables() const {
    return static_cast<double>(spines) * (leaves() + static_cast<double>(pods()) * cores_per_spine);
  }
};

/// Adds the switches, nodes and cables of a cluster that has none yet.
void build_clos(Topology& topology, ClusterId cluster, const ClosFabric& fabric);

}  // namespace fleetdrill
