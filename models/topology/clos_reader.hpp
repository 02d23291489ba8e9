#pragma once

#include "models/core/fields.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

const Section& clos_section();

/// Builds a leaf-spine, rail-optimized or rail-only fabric and its nodes, in a cluster that has none yet.
void read_clos(const Fields& cluster_fields, const Fields& fields, ClusterId cluster, Topology& topology);

}  // namespace fleetdrill
