#pragma once

#include <algorithm>
#include <span>

#include "models/network/network.hpp"

namespace fleetdrill {

// What every Network requires of its callers. A breach is a bug, since users' input was checked earlier.

void check_capacity(double bytes_per_s);
void check_links(std::span<const LinkUse> links, std::span<const double> capacities_bytes_per_s);
void check_flow(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s);

/// True if the flow has no bytes, or nothing limits its rate.
bool ends_at_once(const FlowSpec& flow, std::span<const double> capacities_bytes_per_s);

/// For how many flows, or busy links, to make room at once in a network of so many links. Room that stays
/// unused costs no memory, whereas a table that has to grow touches all of its pages twice.
constexpr std::size_t first_room(std::size_t links) { return std::min<std::size_t>(links, 1U << 16U); }

}  // namespace fleetdrill
