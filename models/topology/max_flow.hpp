#pragma once

#include <cstddef>
#include <vector>

namespace fleetdrill {

/// Carries up to `capacity` in each direction.
struct FlowEdge {
  std::size_t first = 0;
  std::size_t second = 0;
  double capacity = 0;
};

/// Vertices are numbered from 0, and capacities are finite.
double max_flow(const std::vector<FlowEdge>& edges, std::size_t source, std::size_t sink);

}  // namespace fleetdrill
