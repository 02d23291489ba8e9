#pragma once

#include <vector>

#include "models/core/fields.hpp"
#include "models/topology/topology.hpp"

namespace fleetdrill {

/// The fabric's own section comes first.
std::vector<const Section*> graph_sections();

/// Builds a fabric of kind `graph` and its nodes, in a cluster that has none yet.
void read_graph(const Fields& cluster_fields, const Fields& fields, ClusterId cluster, Topology& topology);

}  // namespace fleetdrill
