#pragma once

#include <cstddef>
#include <vector>

#include "models/topology/graph_fabric.hpp"

namespace fleetdrill {

// What follows from a graph's cabling.

/// For each switch: 0 for a leaf, 1 for a spine, and more for a core.
std::vector<int> switch_heights(const GraphFabric& fabric);

/// For each switch, a label that it shares with exactly those that cables join it to.
std::vector<std::size_t> switch_components(const GraphFabric& fabric);

/// For each host, a number from 0 that it shares with the hosts that it reaches through switches of at most
/// that height, and through other hosts.
std::vector<int> host_groups(const GraphFabric& fabric, const std::vector<int>& heights, int height);

/// Whether most leaves serve NICs of one number, in nodes that have several.
bool follows_rails(const GraphFabric& fabric);

/// Throws InputError, with the cause alone, unless every host can reach every other from each of its NICs.
void assign_islands(GraphFabric& fabric);

}  // namespace fleetdrill
