#pragma once

#include <cstdint>
#include <vector>

#include "models/collectives/placement.hpp"
#include "models/collectives/step_graph.hpp"
#include "models/routing/router.hpp"

namespace fleetdrill {

/// One hop of the step on real hardware.
struct Connection {
  Hop hop;
  GroupId group;
  /// Its place among the group's transfers.
  std::uint32_t transfer = 0;
  RouteId route;
};

/// A step graph on its nodes, with an open route for every hop.
class Deployment {
 public:
  enum class RingOrder : std::uint8_t { AsRouted, ByTopology };

  /// `stream` decides the connections' ECMP hashes. Rings go by rank, unless they are to go by the topology
  /// or the routing is `planned`.
  Deployment(const StepGraph& graph, Placement placement, Router& router, RandomStream stream,
             JobId workload = {}, RingOrder order = RingOrder::AsRouted);
  Deployment(const Deployment&) = delete;
  Deployment& operator=(const Deployment&) = delete;

  [[nodiscard]] const StepGraph& graph() const { return graph_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  /// Group by group, and within a group transfer by transfer.
  [[nodiscard]] const std::vector<Connection>& connections() const { return connections_; }
  [[nodiscard]] std::size_t first_connection(GroupId group) const { return first_of_group_[group.index()]; }

  /// For a cable of a node: whether any connection of that node crosses it.
  [[nodiscard]] bool crosses(CableId cable) const;

  void vacate(int slot) { placement_.vacate(slot); }
  void fill(int slot, NodeId node);
  /// For a workload that has ended. Nothing may use the routes afterwards.
  void close_routes();

  /// With the connection's position and its old route, whose legs last until the call is over.
  [[nodiscard]] const Notifier<std::size_t, const Route&>& reconnected() const { return reconnected_; }
  [[nodiscard]] const Notifier<int>& slot_filled() const { return slot_filled_; }

 private:
  /// The positions of a ring's connections between NVLink domains.
  using Ring = std::vector<std::uint32_t>;

  void open_routes();
  void add_ring(std::size_t first, std::size_t end);
  /// Appends the connections that it gave another receiver.
  void order_by_topology(const Ring& ring, std::vector<std::uint32_t>& changed);
  [[nodiscard]] RouteRequest request_for(const Connection& connection) const;

  const StepGraph& graph_;
  Placement placement_;
  Router& router_;
  RandomStream stream_;
  JobId workload_;
  std::vector<Connection> connections_;
  /// By route, from the first that is ours: its connection's position. Other workloads' routes may be among
  /// them.
  std::vector<std::uint32_t> positions_;
  std::size_t first_route_ = 0;
  std::vector<std::size_t> first_of_group_;
  std::vector<std::vector<std::uint32_t>> connections_of_slot_;
  /// Only the rings that are kept in order.
  std::vector<Ring> rings_;
  std::vector<std::vector<std::uint32_t>> rings_of_slot_;
  Notifier<std::size_t, const Route&> reconnected_;
  Notifier<int> slot_filled_;
  Lifetime lifetime_;
};

}  // namespace fleetdrill
