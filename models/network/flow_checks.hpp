#pragma once

#include <span>

#include "models/network/network.hpp"

namespace fleetdrill {

// What every Network requires of its callers. A breach is a bug, since users' input was checked earlier.

void check_capacity(double bytes_per_s);
void check_links(std::span<const LinkUse> links, std::span<const double> capacities_bytes_per_s);
void check_flow(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s);

/// True if the flow has no bytes, or nothing limits its rate.
bool ends_at_once(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s);

}  // namespace fleetdrill
