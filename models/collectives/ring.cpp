#include "models/collectives/ring.hpp"

#include <algorithm>
#include <span>

namespace fleetdrill {
namespace {

using Members = std::span<const int>;

std::vector<Members> split_by_node(const std::vector<int>& ranks, const Placement& placement) {
  std::vector<Members> nodes;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto next = std::find_if(
        first, ranks.end(), [&](int rank) { return placement.slot_of(rank) != placement.slot_of(*first); });
    nodes.emplace_back(first, next);
    first = next;
  }
  return nodes;
}

/// In each node the ring goes once around the members and leaves by the NIC it came in on, as NCCL does, so
/// that it stays on its rail.
std::vector<Hop> ring_hops(const std::vector<Members>& nodes, std::size_t nic) {
  std::vector<Hop> hops;
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    const Members members = nodes[node];
    for (std::size_t member = 0; members.size() > 1 && member < members.size(); ++member) {
      hops.push_back({members[member], members[(member + 1) % members.size()]});
    }
    if (nodes.size() > 1) {
      hops.push_back({members[nic], nodes[(node + 1) % nodes.size()][nic]});
    }
  }
  return hops;
}

}  // namespace

double bus_factor(CollectiveOp op, std::size_t ranks) {
  const double passes = op == CollectiveOp::AllReduce ? 2 : 1;
  return passes * static_cast<double>(ranks - 1) / static_cast<double>(ranks);
}

std::vector<Transfer> ring_transfers(CollectiveOp op, const std::vector<int>& ranks, double buffer_bytes,
                                     const Placement& placement) {
  const std::vector<Members> nodes = split_by_node(ranks, placement);
  const std::size_t rings = nodes.size() == 1 ? 1 : std::ranges::min(nodes, {}, &Members::size).size();
  const double factor = bus_factor(op, ranks.size());
  std::vector<Transfer> transfers;
  for (std::size_t nic = 0; nic < rings; ++nic) {
    transfers.push_back({.hops = ring_hops(nodes, nic),
                         .bytes = factor * buffer_bytes / static_cast<double>(rings),
                         .laps = factor});
  }
  return transfers;
}

}  // namespace fleetdrill
