#pragma once

#include <cstdint>
#include <span>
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
  Route route;
};

/// A step graph on its nodes, with an open route for every hop.
class Deployment {
 public:
  /// `stream` decides the connections' ECMP hashes.
  Deployment(const StepGraph& graph, Placement placement, Router& router, RandomStream stream);

  [[nodiscard]] const StepGraph& graph() const { return graph_; }
  [[nodiscard]] const Placement& placement() const { return placement_; }
  /// Group by group, and within a group transfer by transfer.
  [[nodiscard]] const std::vector<Connection>& connections() const { return connections_; }
  [[nodiscard]] std::size_t first_connection(GroupId group) const { return first_of_group_[group.index()]; }

  void vacate(int slot) { placement_.vacate(slot); }
  void fill(int slot, NodeId node);
  /// For a workload that has ended. Nothing may use the routes afterwards.
  void close_routes();

  /// With the connection's position and its old route, which is still open during the call.
  [[nodiscard]] const Notifier<std::size_t, const Route&>& reconnected() const { return reconnected_; }
  [[nodiscard]] const Notifier<int>& slot_filled() const { return slot_filled_; }

 private:
  Route open(Hop hop);

  const StepGraph& graph_;
  Placement placement_;
  Router& router_;
  RandomStream stream_;
  std::vector<Connection> connections_;
  std::vector<std::size_t> first_of_group_;
  std::vector<std::vector<std::uint32_t>> connections_of_slot_;
  Notifier<std::size_t, const Route&> reconnected_;
  Notifier<int> slot_filled_;
};

}  // namespace fleetdrill
