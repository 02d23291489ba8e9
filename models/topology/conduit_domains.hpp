#pragma once

#include <vector>

#include "models/topology/topology.hpp"

namespace fleetdrill {

/// What one conduit takes with it when it alone is cut.
struct ConduitLoss {
  /// Its links' share of all the WAN's capacity.
  double wan_share_lost = 0;
  /// Of the pairs that its links join, the one that loses the largest share of what all paths between them
  /// can carry, and that share.
  ClusterId first;
  ClusterId second;
  double pair_share_lost = 0;
  /// The groups that clusters which were joined fall into. Empty if none are parted.
  std::vector<std::vector<ClusterId>> parted;
};

ConduitLoss conduit_loss(const Topology& topology, const Conduit& conduit);

}  // namespace fleetdrill
