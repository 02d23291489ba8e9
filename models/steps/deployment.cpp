#include "models/steps/deployment.hpp"

#include <utility>

namespace fleetdrill {

Deployment::Deployment(const StepGraph& graph, Placement placement, Router& router, RandomStream stream)
    : graph_(graph),
      placement_(std::move(placement)),
      router_(router),
      stream_(stream),
      connections_of_slot_(placement_.nodes().size()) {
  for (const Group& group : graph.groups()) {
    const GroupId id(first_of_group_.size());
    first_of_group_.push_back(connections_.size());
    for (std::uint32_t transfer = 0; transfer < group.transfers.size(); ++transfer) {
      for (const Hop hop : group.transfers[transfer].hops) {
        const auto position = static_cast<std::uint32_t>(connections_.size());
        connections_of_slot_[placement_.slot_of(hop.from)].push_back(position);
        if (placement_.slot_of(hop.to) != placement_.slot_of(hop.from)) {
          connections_of_slot_[placement_.slot_of(hop.to)].push_back(position);
        }
        connections_.push_back({hop, id, transfer, open(hop)});
      }
    }
  }
}

Route Deployment::open(Hop hop) {
  const GpuId from = placement_.gpu_of(hop.from);
  const GpuId to = placement_.gpu_of(hop.to);
  return router_.open(from, to, stream_.fork(from.index()).fork(to.index()));
}

void Deployment::fill(int slot, NodeId node) {
  placement_.fill(slot, node);
  for (const std::uint32_t position : connections_of_slot_[slot]) {
    Connection& connection = connections_[position];
    const Route before = std::exchange(connection.route, open(connection.hop));
    reconnected_.notify(position, before);
    router_.close(before);
  }
  slot_filled_.notify(slot);
}

void Deployment::close_routes() {
  for (Connection& connection : connections_) {
    router_.close(std::exchange(connection.route, {}));
  }
}

}  // namespace fleetdrill
