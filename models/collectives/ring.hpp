#pragma once

#include <cstdint>
#include <vector>

#include "models/collectives/placement.hpp"
#include "models/collectives/step_graph.hpp"

namespace fleetdrill {

enum class CollectiveOp : std::uint8_t { AllReduce, AllGather, ReduceScatter };

/// The share of the buffer that each rank must send. It is nccl-tests' factor for bus bandwidth.
double bus_factor(CollectiveOp op, std::size_t ranks);

/// The rings of a collective among `ranks`, which must rise. Across nodes there is one ring for each NIC that
/// the group has on every node, each with an equal share of the bytes.
std::vector<Transfer> ring_transfers(CollectiveOp op, const std::vector<int>& ranks, double buffer_bytes,
                                     const Placement& placement);

}  // namespace fleetdrill
