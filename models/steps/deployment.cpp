#include "models/steps/deployment.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "models/core/sorted.hpp"

namespace fleetdrill {

Deployment::Deployment(const StepGraph& graph, Placement placement, Router& router, RandomStream stream,
                       JobId workload, RingOrder order)
    : graph_(graph),
      placement_(std::move(placement)),
      router_(router),
      stream_(stream),
      workload_(workload),
      connections_of_slot_(placement_.nodes().size()),
      rings_of_slot_(placement_.nodes().size()) {
  const bool orders_rings = order == RingOrder::ByTopology || router.policy().scheme->paths == PathsBy::Plan;
  for (const Group& group : graph.groups()) {
    const GroupId id(first_of_group_.size());
    first_of_group_.push_back(connections_.size());
    for (std::uint32_t transfer = 0; transfer < group.transfers.size(); ++transfer) {
      const std::size_t first = connections_.size();
      for (const Hop& hop : group.transfers[transfer].hops) {
        connections_.push_back({hop, id, transfer});
      }
      if (orders_rings && group.transfers[transfer].is_ring) {
        add_ring(first, connections_.size());
      }
    }
  }
  open_routes();
  router.rerouted().subscribe(lifetime_, [this](RouteId route, const Route& before) {
    const std::size_t offset = route.index() - first_route_;
    if (offset < positions_.size() && connections_[positions_[offset]].route == route) {
      reconnected_.notify(positions_[offset], before);
    }
  });
}

void Deployment::open_routes() {
  for (std::uint32_t position = 0; position < connections_.size(); ++position) {
    Connection& connection = connections_[position];
    connection.route = router_.open(request_for(connection));
    connections_of_slot_[placement_.slot_of(connection.hop.from)].push_back(position);
    if (placement_.slot_of(connection.hop.to) != placement_.slot_of(connection.hop.from)) {
      connections_of_slot_[placement_.slot_of(connection.hop.to)].push_back(position);
    }
  }
  if (connections_.empty()) {
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax_element(connections_, {}, &Connection::route);
  first_route_ = lowest->route.index();
  positions_.resize(highest->route.index() - first_route_ + 1);
  for (std::uint32_t position = 0; position < connections_.size(); ++position) {
    positions_[connections_[position].route.index() - first_route_] = position;
  }
}

RouteRequest Deployment::request_for(const Connection& connection) const {
  const GpuId from = placement_.gpu_of(connection.hop.from);
  const GpuId to = placement_.gpu_of(connection.hop.to);
  const auto phase = static_cast<std::uint32_t>(graph_.groups()[connection.group.index()].exchange.index());
  return {from,
          to,
          stream_.fork(from.index()).fork(to.index()),
          {workload_, phase},
          connection.hop.connections,
          graph_.pxn()};
}

void Deployment::add_ring(std::size_t first, std::size_t end) {
  const auto domain_of = [this](int rank) {
    return router_.topology()[placement_.gpu_of(rank)].nvlink_domain;
  };
  Ring ring;
  for (auto position = static_cast<std::uint32_t>(first); position < end; ++position) {
    const Hop& hop = connections_[position].hop;
    if (domain_of(hop.from) != domain_of(hop.to)) {
      ring.push_back(position);
      rings_of_slot_[placement_.slot_of(hop.from)].push_back(static_cast<std::uint32_t>(rings_.size()));
    }
  }
  std::vector<std::uint32_t> changed;
  order_by_topology(ring, changed);
  if (!ring.empty()) {
    rings_.push_back(std::move(ring));
  }
}

void Deployment::order_by_topology(const Ring& ring, std::vector<std::uint32_t>& changed) {
  const auto place_of = [this](std::uint32_t position) {
    const GpuId gpu = placement_.gpu_of(connections_[position].hop.from);
    const Node& node = router_.topology()[router_.topology().node_of(gpu)];
    return std::tuple(node.cluster, node.pod, node.leaf_group, gpu);
  };
  Ring ordered = ring;
  std::ranges::sort(ordered, {}, place_of);
  for (std::size_t stop = 0; stop < ordered.size(); ++stop) {
    const int next = connections_[ordered[(stop + 1) % ordered.size()]].hop.from;
    if (std::exchange(connections_[ordered[stop]].hop.to, next) != next) {
      changed.push_back(ordered[stop]);
    }
  }
}

void Deployment::fill(int slot, NodeId node) {
  placement_.fill(slot, node);
  std::vector<std::uint32_t> changed = connections_of_slot_[slot];
  for (const std::uint32_t ring : rings_of_slot_[slot]) {
    order_by_topology(rings_[ring], changed);
    // Reordering outdates the index of who sends to this slot.
    std::ranges::copy_if(rings_[ring], std::back_inserter(changed), [&](std::uint32_t position) {
      return placement_.slot_of(connections_[position].hop.to) == slot;
    });
  }
  sort_unique(changed);
  // All let go of their paths first, or a planner would route the early ones around the late ones' old paths.
  for (const std::uint32_t position : changed) {
    router_.withdraw(connections_[position].route);
  }
  for (const std::uint32_t position : changed) {
    router_.move(connections_[position].route, request_for(connections_[position]));
  }
  slot_filled_.notify(slot);
}

bool Deployment::crosses(CableId cable) const {
  const std::optional<int> slot = placement_.slot_of(node_of(router_.topology(), Part(cable)));
  bool found = false;
  for (std::size_t index = 0; slot && !found && index < connections_of_slot_[*slot].size(); ++index) {
    router_.for_each_link(connections_[connections_of_slot_[*slot][index]].route,
                          [&](LinkId link, double /*share*/) { found = found || cable_of(link) == cable; });
  }
  return found;
}

void Deployment::close_routes() {
  for (Connection& connection : connections_) {
    router_.close(std::exchange(connection.route, {}));
  }
}

}  // namespace fleetdrill
