#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "models/core/fields.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

// What the readers of every kind of fabric have in common.

constexpr double most_gpus = 2'097'152;
constexpr int most_ports = 65'536;
constexpr int most_parallel_cables = 1024;
constexpr Range link_rates{.low = 1, .high = 1e18};

/// In the order of the choices of `kind`.
enum class FabricKind : std::uint8_t { LeafSpine, RailOptimized, RailOnly, Graph };

/// The keys that every kind has.
const Section& fabric_section();

std::string_view technology_name(Technology technology);

/// Such as "rail-only, 2 tiers".
std::string describe_fabric(FabricKind kind, int tiers);

double read_uplink_bytes_per_s(const Fields& fabric, const NodeProfile& profile);

/// Checks `spares` against the cluster's `nodes`, and those against the fleet's limit.
int read_spares(const Fields& cluster, int nodes, const NodeProfile& profile, const Topology& topology);

/// Refuses a fabric whose cables would take the fleet over its limit.
void check_cable_count(const Fields& fabric, double cables, const Topology& topology);

/// The name of a switch, a host or a conduit. Unlike other names it may have dots.
const std::string& read_part_name(const Input& name);

}  // namespace fleetdrill
