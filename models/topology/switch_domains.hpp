#pragma once

#include <cstddef>
#include <vector>

#include "models/topology/topology.hpp"

namespace fleetdrill {

/// What one switch takes with it when it alone is dead. Shares are of nominal rates.
struct SwitchLoss {
  SwitchRole role = SwitchRole::Leaf;
  /// Those whose NIC is no longer cabled to the largest part that is left of its island.
  std::size_t gpus_cut_off = 0;
  /// Nodes with at least one such GPU, and nodes with no other.
  std::size_t nodes_affected = 0;
  std::size_t nodes_cut_off = 0;
  /// The NICs and switches right below it, and the largest share of its way up that any of them loses.
  std::size_t below = 0;
  double uplink_share_lost = 0;
  /// Its share of all that the switches of its role carry down.
  double tier_share_lost = 0;
  /// It is the cluster's only way to its WAN links.
  bool parts_from_wan = false;

  auto operator<=>(const SwitchLoss&) const = default;
};

/// Switches that each take the same with them.
struct SwitchDomain {
  SwitchLoss loss;
  std::vector<SwitchId> switches;
};

/// The worst first.
std::vector<SwitchDomain> switch_domains(const Topology& topology, ClusterId cluster);

}  // namespace fleetdrill
