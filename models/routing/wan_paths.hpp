#pragma once

#include <optional>
#include <vector>

#include "models/routing/path.hpp"

namespace fleetdrill {

/// The path of lowest round-trip time between two gateways, over links that have capacity.
std::optional<Path> shortest_wan_path(const Topology& topology, SwitchId source, SwitchId target,
                                      const std::vector<double>& capacities);

/// Whether traffic can pass between two clusters when nothing is broken.
bool are_joined(const Topology& topology, ClusterId first, ClusterId second);

}  // namespace fleetdrill
