#pragma once

#include <functional>

#include "models/topology/topology.hpp"

namespace fleetdrill {

/// The GPUs by whose NICs a connection leaves and arrives. Where those are not its own ends, it reaches them
/// over NVLink.
struct NicChoice {
  GpuId exit;
  GpuId entry;

  bool operator==(const NicChoice&) const = default;
};

/// Each end uses its own NIC, unless `pxn` or a fabric of islands keeps the connection on the receiver's
/// rail, or that NIC is not `usable`. Then the next one of the node stands in. An empty `usable` allows all.
NicChoice choose_nics(const Topology& topology, GpuId from, GpuId to, bool pxn,
                      const std::function<bool(GpuId)>& usable);

}  // namespace fleetdrill
