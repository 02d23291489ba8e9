#pragma once

#include <vector>

#include "models/collectives/rank_layout.hpp"
#include "models/collectives/step_graph.hpp"

namespace fleetdrill {

/// The NVLink part of a pipelined all-reduce. In each domain, each of the first `heads` members collects one
/// slice of the buffer, and hands the result back to the others. A hop of weight `slice_weight` carries one
/// slice. The NVSwitch reduces and multicasts where it can.
std::vector<Hop> domain_reduction_hops(const std::vector<Domain>& domains, std::size_t heads,
                                       double slice_weight, const RankLayout& layout);

}  // namespace fleetdrill
