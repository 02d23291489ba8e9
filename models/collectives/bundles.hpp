#pragma once

#include <cstdint>
#include <vector>

#include "models/collectives/step_graph.hpp"

namespace fleetdrill {

/// A NIC at one end of many equal connections.
struct BundleEnd {
  int rank = 0;
  std::int64_t nvlink_domain = 0;
  /// How many ranks it speaks for.
  int ranks = 1;
};

/// Adds hops that stand for a connection from every sender to every receiver outside its NVLink domain. The
/// senders are on one leaf and the receivers on one, each in the order of their domains. Every NIC gets
/// exactly its number of connections, from at most two hops for each end instead of one for each pair.
void add_bundles(const std::vector<BundleEnd>& senders, const std::vector<BundleEnd>& receivers,
                 std::vector<Hop>& hops);

}  // namespace fleetdrill
