#pragma once

#include <cstdint>
#include <vector>

#include "models/core/ids.hpp"

namespace fleetdrill {

class Topology;

/// Consecutive cables that mostly carry the same load, because traffic is split evenly over them.
struct CableBundle {
  CableId first;
  std::uint32_t count = 0;

  [[nodiscard]] std::size_t end() const { return first.index() + count; }
};

/// The uplinks of each spine, in the order of their cables.
std::vector<CableBundle> spine_uplink_bundles(const Topology& topology);

}  // namespace fleetdrill
