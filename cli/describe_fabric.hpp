#pragma once

#include <string>

#include "models/core/value.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

// What `describe` says of the fleet's hardware, as JSON and for people.

Value inventory_to_value(const Inventory& inventory);

/// By name: each one's inventory, tiers, bisection and failure domains.
Value clusters_to_value(const Topology& topology);

/// By name: what each takes with it.
Value conduit_losses_to_value(const Topology& topology);

/// The inventory, and then each cluster's fabric.
std::string clusters_text(const Topology& topology);

/// The links and the conduits. Empty without a WAN.
std::string wan_text(const Topology& topology);

}  // namespace fleetdrill
