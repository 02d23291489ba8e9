#include "models/network/fluid_network.hpp"

#include <algorithm>
#include <utility>

#include "models/core/units.hpp"
#include "models/network/flow_checks.hpp"

namespace fleetdrill {

FluidNetwork::FluidNetwork(EventQueue& events, std::vector<double> capacities_bytes_per_s,
                           RateChangeBudget budget)
    : events_(events), registry_(events), solver_(std::move(capacities_bytes_per_s)), budget_(budget) {
  registry_.reserve(first_room(solver_.capacities_bytes_per_s().size()));
  progress_.reserve(first_room(solver_.capacities_bytes_per_s().size()));
}

FlowId FluidNetwork::start(FlowSpec flow, Callback on_sent) {
  check_flow(flow, solver_.capacities_bytes_per_s());
  const FlowId id = registry_.open(std::move(on_sent));
  if (ends_at_once(flow, solver_.capacities_bytes_per_s())) {
    registry_.finish(id, events_.now_s());
  } else {
    solver_.add(id, flow.links, flow.weight, flow.cap_bytes_per_s);
    progress_.add(id, flow.bytes, events_.now_s());
  }
  return id;
}

void FluidNetwork::cancel(FlowId flow) {
  if (registry_.is_sending(flow)) {
    solver_.remove(flow);
    progress_.remove(flow);
  }
  registry_.close(flow);
}

void FluidNetwork::reroute(FlowId flow, std::vector<LinkUse> links) {
  check_links(links, solver_.capacities_bytes_per_s());
  if (registry_.is_sending(flow)) {
    solver_.reroute(flow, links);
  }
}

void FluidNetwork::set_cap(FlowId flow, double bytes_per_s) {
  if (registry_.is_sending(flow)) {
    solver_.set_cap(flow, bytes_per_s);
  }
}

void FluidNetwork::set_capacity(LinkId link, double bytes_per_s) { solver_.set_capacity(link, bytes_per_s); }

double FluidNetwork::remaining_bytes(FlowId flow) const {
  return registry_.is_sending(flow) ? progress_.remaining_bytes(flow, events_.now_s()) : 0;
}

void FluidNetwork::set_queues(const QueuePlan& plan) {
  const std::span<const double> capacities = solver_.capacities_bytes_per_s();
  solver_ = QueueSolver({capacities.begin(), capacities.end()}, &plan);
}

double FluidNetwork::load_bytes_per_s(LinkId link, QueueIndex queue) {
  update_rates();
  return solver_.load_bytes_per_s(link, queue);
}

void FluidNetwork::run_until(double end_s) {
  while (true) {
    events_.run_until(events_.now_s());
    update_rates();
    const double next_s = std::min(events_.next_s(), progress_.next_end_s());
    if (next_s > end_s || next_s == infinity) {
      break;
    }
    events_.advance_to(next_s);
    // Only a flow's own end gathers its near ties: an event that merely observes must move none of them.
    if (progress_.next_end_s() == next_s) {
      finish_ended_flows();
    }
  }
  events_.run_until(end_s);
}

void FluidNetwork::update_rates() {
  if (solver_.needs_solve()) {
    ++solves_;
    const std::span<const FlowId> changed = solver_.solve();
    for (const FlowId flow : changed) {
      progress_.set_rate(flow, solver_.rate_bytes_per_s(flow), events_.now_s());
    }
    budget_.spend(changed, progress_, events_.now_s(), events_.run_s());
  }
}

void FluidNetwork::finish_ended_flows() {
  ended_.clear();
  progress_.take_ended(events_.now_s(), ended_);
  registry_.sort_by_start(ended_);
  for (const FlowId flow : ended_) {
    solver_.remove(flow);
    registry_.finish(flow, events_.now_s());
  }
  // Flows end in no order of memory. The next one's records can arrive while these call back.
  if (const FlowId next = progress_.next_to_end(); next.valid()) {
    registry_.prefetch(next);
    solver_.prefetch(next);
  }
}

}  // namespace fleetdrill
