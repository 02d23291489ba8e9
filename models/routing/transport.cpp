#include "models/routing/transport.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "models/core/sorted.hpp"

namespace fleetdrill {
namespace {

template <typename Visit>
void for_each_leg(const Route& route, Visit visit) {
  for (const LegId leg : route.legs) {
    if (leg.valid()) {
      visit(leg);
    }
  }
}

template <typename Item>
Item& grown_to(std::vector<Item>& items, std::size_t index) {
  items.resize(std::max(items.size(), index + 1));
  return items[index];
}

}  // namespace

Transport::Transport(Clock& clock, Network& network, const Router& router, const TrueState& state)
    : clock_(clock),
      network_(network),
      router_(router),
      state_(state),
      merge_places_(state.capacities_bytes_per_s().size()) {
  router.legs_moved().subscribe([this](const std::vector<LegId>& legs) { on_legs_moved(legs); });
  router.rerouted().subscribe([this](RouteId route, const Route& before) { on_rerouted(route, before); });
  state.links_changed().subscribe([this](const std::vector<LinkId>& links, EventId /*cause*/) {
    for (const LinkId link : links) {
      update_capacity(link);
    }
  });
}

std::vector<LinkUse> Transport::merged_links(const Shipment& shipment) {
  std::vector<LinkUse> links;
  const auto add = [&](LinkId link, double share) {
    std::uint32_t& place = merge_places_[link.index()];
    if (place == 0) {
      links.push_back({link, 0});
      place = static_cast<std::uint32_t>(links.size());
    }
    links[place - 1].coefficient += share;
  };
  for (const RouteUse& use : shipment.routes) {
    router_.for_each_link(use.route, [&](LinkId link, double share) { add(link, share * use.weight); });
  }
  if (shipment.resource.valid()) {
    add(shipment.resource, 1);
  }
  for (LinkUse& use : links) {
    merge_places_[use.link.index()] = 0;
    // Shares of a bundle add up to whole connections, and the stock network takes only whole ones.
    const double whole = std::round(use.coefficient);
    use.coefficient = std::abs(use.coefficient - whole) < 1e-12 * whole ? whole : use.coefficient;
  }
  return links;
}

double Transport::cap_bytes_per_s(const Shipment& shipment) const {
  double cap = infinity;
  for (const RouteUse& use : shipment.routes) {
    cap = std::min(cap, router_.cap_bytes_per_s(use.route) / use.weight);
  }
  return cap;
}

TransferId Transport::send(Shipment shipment, Callback on_arrival) {
  if (free_ids_.empty()) {
    free_ids_.emplace_back(transfers_.size());
    transfers_.emplace_back();
  }
  const TransferId id = free_ids_.back();
  free_ids_.pop_back();
  for (const RouteUse& use : shipment.routes) {
    grown_to(transfer_by_route_, use.route.index()) = id;
    for_each_leg(router_[use.route],
                 [&](LegId leg) { grown_to(transfers_by_leg_, leg.index()).push_back(id); });
  }
  Transfer& transfer = transfers_[id.index()];
  transfer.links = merged_links(shipment);
  transfer.unmetered_bytes = shipment.bytes;
  transfer.flow =
      network_.start({transfer.links, shipment.bytes, shipment.traffic_class, 1, cap_bytes_per_s(shipment)},
                     [this, id] { on_sent(id); });
  transfer.shipment = std::move(shipment);
  transfer.on_arrival = std::move(on_arrival);
  flows_changed_.notify();
  return id;
}

void Transport::on_sent(TransferId id) {
  leave_network(id, 0);
  Transfer& transfer = transfers_[id.index()];
  double lap_s = 0;
  for (const RouteUse& use : transfer.shipment.routes) {
    lap_s = extend_lap_s(transfer.shipment.lap_delay, lap_s, use.laps * router_.delay_s(use.route));
  }
  transfer.arrival = clock_.at(clock_.now_s() + transfer.shipment.laps * lap_s, Rank::Completion, [this, id] {
    const Callback on_arrival = std::move(transfers_[id.index()].on_arrival);
    release(id);
    on_arrival();
  });
}

void Transport::cancel(TransferId id) {
  const Transfer& transfer = transfers_[id.index()];
  if (const FlowId flow = transfer.flow; flow.valid()) {
    leave_network(id, network_.remaining_bytes(flow));
    network_.cancel(flow);
  }
  clock_.cancel(transfer.arrival);
  release(id);
}

void Transport::leave_network(TransferId id, double remaining_bytes) {
  Transfer& transfer = transfers_[id.index()];
  meter(transfer, remaining_bytes);
  for (const RouteUse& use : transfer.shipment.routes) {
    transfer_by_route_[use.route.index()] = {};
    for_each_leg(router_[use.route], [&](LegId leg) { std::erase(transfers_by_leg_[leg.index()], id); });
  }
  transfer.flow = {};
  transfer.links = {};
  flows_changed_.notify();
}

void Transport::release(TransferId id) {
  transfers_[id.index()] = {};
  free_ids_.push_back(id);
}

void Transport::on_legs_moved(const std::vector<LegId>& legs) {
  std::vector<TransferId> moved;
  for (const LegId leg : legs) {
    if (leg.index() < transfers_by_leg_.size()) {
      moved.insert(moved.end(), transfers_by_leg_[leg.index()].begin(), transfers_by_leg_[leg.index()].end());
    }
  }
  sort_unique(moved);
  for (const TransferId id : moved) {
    follow_routes(id);
  }
}

void Transport::on_rerouted(RouteId route, const Route& before) {
  const TransferId id = grown_to(transfer_by_route_, route.index());
  if (!id.valid()) {
    return;
  }
  // Only one entry goes, since other routes of the shipment may have the same leg.
  for_each_leg(before, [&](LegId leg) {
    std::vector<TransferId>& listed = transfers_by_leg_[leg.index()];
    listed.erase(std::ranges::find(listed, id));
  });
  for_each_leg(router_[route], [&](LegId leg) { grown_to(transfers_by_leg_, leg.index()).push_back(id); });
  follow_routes(id);
}

void Transport::follow_routes(TransferId id) {
  Transfer& transfer = transfers_[id.index()];
  meter(transfer, network_.remaining_bytes(transfer.flow));
  transfer.links = merged_links(transfer.shipment);
  network_.reroute(transfer.flow, transfer.links);
  flows_changed_.notify();
}

void Transport::for_each_flow(const std::function<void(const std::vector<LinkUse>&)>& visit) const {
  for (const Transfer& transfer : transfers_) {
    if (transfer.flow.valid()) {
      visit(transfer.links);
    }
  }
}

void Transport::reserve(std::map<LinkId, double> bytes_per_s) {
  const std::map<LinkId, double> before = std::exchange(reserved_bytes_per_s_, std::move(bytes_per_s));
  for (const auto* reservations : {&before, &std::as_const(reserved_bytes_per_s_)}) {
    for (const auto& [link, rate] : *reservations) {
      update_capacity(link);
    }
  }
}

void Transport::update_capacity(LinkId link) {
  const auto reserved = reserved_bytes_per_s_.find(link);
  const double withheld = reserved != reserved_bytes_per_s_.end() ? reserved->second : 0;
  network_.set_capacity(link, std::max(0.0, state_.capacities_bytes_per_s()[link.index()] - withheld));
}

void Transport::meter(Transfer& transfer, double remaining_bytes) {
  const double sent_bytes = std::exchange(transfer.unmetered_bytes, remaining_bytes) - remaining_bytes;
  if (meter_ != nullptr) {
    for (const LinkUse& use : transfer.links) {
      (*meter_)[use.link.index()] += sent_bytes * use.coefficient;
    }
  }
}

void Transport::read_meter() {
  for (Transfer& transfer : transfers_) {
    if (transfer.flow.valid()) {
      meter(transfer, network_.remaining_bytes(transfer.flow));
    }
  }
}

}  // namespace fleetdrill
