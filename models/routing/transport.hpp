#pragma once

#include <functional>
#include <map>
#include <vector>

#include "models/collectives/step_graph.hpp"
#include "models/network/network.hpp"
#include "models/routing/router.hpp"
#include "models/state/true_state.hpp"

namespace fleetdrill {

/// Ids are reused once a transfer has arrived or been cancelled.
using TransferId = Id<struct TransferTag>;

/// The delay of a lap with one more hop in it.
inline double extend_lap_s(LapDelay rule, double lap_s, double hop_s) {
  return rule == LapDelay::Sum ? lap_s + hop_s : std::max(lap_s, hop_s);
}

/// One route of a shipment. The factors are those of a `Hop`.
struct RouteUse {
  RouteId route;
  double weight = 1;
  double laps = 1;
};

/// Bytes that move over several routes in step, as around a pipelined ring, at the pace of the slowest.
struct Shipment {
  /// They must stay open until it has arrived.
  std::vector<RouteUse> routes;
  /// A resource outside the fabric, such as the checkpoint store. Not valid if there is none.
  LinkId resource;
  /// On each route of weight 1.
  double bytes = 0;
  /// It arrives this many times a lap's delay after its last byte has left.
  double laps = 1;
  LapDelay lap_delay = LapDelay::Sum;
  ClassId traffic_class{0};
};

/// Carries shipments as flows in the network, and keeps those on their routes and the links at their true
/// capacity.
class Transport {
 public:
  Transport(Clock& clock, Network& network, const Router& router, const TrueState& state);

  TransferId send(Shipment shipment, Callback on_arrival);
  void cancel(TransferId id);

  /// Merged by link. Empty once the last byte has left.
  [[nodiscard]] const std::vector<LinkUse>& links_of(TransferId id) const {
    return transfers_[id.index()].links;
  }
  void for_each_flow(const std::function<void(const std::vector<LinkUse>&)>& visit) const;

  /// Replaces the rates that are withheld from flows, for traffic that the network does not see.
  void reserve(std::map<LinkId, double> bytes_per_s);

  /// From now on, adds the bytes that each link carries to `link_bytes`, at the latest on `read_meter`.
  void start_meter(std::vector<double>& link_bytes) { meter_ = &link_bytes; }
  void read_meter();

  /// A flow started, ended or moved.
  [[nodiscard]] const Notifier<>& flows_changed() const { return flows_changed_; }

 private:
  struct Transfer {
    Shipment shipment;
    Callback on_arrival;
    /// Not valid once the last byte has left.
    FlowId flow;
    std::vector<LinkUse> links;
    double unmetered_bytes = 0;
    Ticket arrival;
  };

  std::vector<LinkUse> merged_links(const Shipment& shipment);
  void on_sent(TransferId id);
  [[nodiscard]] double cap_bytes_per_s(const Shipment& shipment) const;
  void on_rerouted(RouteId route, const Route& before);
  void follow_routes(TransferId id);
  void on_legs_moved(const std::vector<LegId>& legs);
  void leave_network(TransferId id, double remaining_bytes);
  void release(TransferId id);
  void meter(Transfer& transfer, double remaining_bytes);
  void update_capacity(LinkId link);

  Clock& clock_;
  Network& network_;
  const Router& router_;
  const TrueState& state_;
  std::vector<Transfer> transfers_;
  std::vector<TransferId> free_ids_;
  std::vector<std::vector<TransferId>> transfers_by_leg_;
  /// A route carries one shipment at a time.
  std::vector<TransferId> transfer_by_route_;
  /// By link: one more than its place in the list being merged, else 0.
  std::vector<std::uint32_t> merge_places_;
  std::map<LinkId, double> reserved_bytes_per_s_;
  std::vector<double>* meter_ = nullptr;
  Notifier<> flows_changed_;
};

}  // namespace fleetdrill
