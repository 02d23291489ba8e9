#include "sim/engine/stock_network.hpp"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <fmt/format.h>

#include "models/core/errors.hpp"
#include "models/network/flow_checks.hpp"

namespace fleetdrill {
namespace {

/// A coefficient is expressed by listing the link that many times.
constexpr double most_crossings = 1e6;

[[noreturn]] void refuse(std::string_view what) {
  throw InputError(fmt::format("--network simgrid cannot express {}. Use --network native.", what));
}

void check_expressible(const std::vector<LinkUse>& links) {
  for (const LinkUse& use : links) {
    if (std::abs(use.coefficient - std::round(use.coefficient)) > 1e-12 * use.coefficient) {
      refuse(
          "a transfer whose links carry unequal parts of it, as with split routing, queue pairs or some "
          "collective algorithms other than the ring");
    }
    if (use.coefficient > most_crossings) {
      refuse("a transfer that crosses one link over a million times");
    }
  }
}

bool is_ordinary(double capacity_bytes_per_s) {
  return capacity_bytes_per_s > 0 && capacity_bytes_per_s < infinity;
}

}  // namespace

StockNetwork::StockNetwork(EventQueue& events, std::vector<double> capacities_bytes_per_s)
    : events_(events), capacities_bytes_per_s_(std::move(capacities_bytes_per_s)), registry_(events) {
  std::ranges::for_each(capacities_bytes_per_s_, check_capacity);
}

FlowId StockNetwork::start(FlowSpec flow, Callback on_sent) {
  check_flow(flow, capacities_bytes_per_s_);
  check_expressible(flow.links);
  if (flow.weight != 1) {
    refuse("flows of unequal weight");
  }
  const FlowId id = registry_.open(std::move(on_sent));
  if (ends_at_once(flow, capacities_bytes_per_s_)) {
    registry_.finish(id, events_.now_s());
  } else {
    flows_.resize(std::max(flows_.size(), id.index() + 1));
    flows_[id.index()] = {.spec = std::move(flow), .start_s = events_.now_s(), .sending = true};
    parked_now_.push_back(id);
  }
  return id;
}

void StockNetwork::cancel(FlowId flow) {
  if (registry_.is_sending(flow)) {
    park(flow);
    flows_[flow.index()] = {};
  }
  registry_.close(flow);
}

void StockNetwork::reroute(FlowId flow, std::vector<LinkUse> links) {
  check_links(links, capacities_bytes_per_s_);
  check_expressible(links);
  if (registry_.is_sending(flow)) {
    park(flow);
    flows_[flow.index()].spec.links = std::move(links);
  }
}

void StockNetwork::set_cap(FlowId flow, double bytes_per_s) {
  if (registry_.is_sending(flow) && flows_[flow.index()].spec.cap_bytes_per_s != bytes_per_s) {
    park(flow);
    flows_[flow.index()].spec.cap_bytes_per_s = bytes_per_s;
  }
}

void StockNetwork::set_capacity(LinkId link, double bytes_per_s) {
  ensure(link.index() < capacities_bytes_per_s_.size(), "a link whose capacity changes exists");
  check_capacity(bytes_per_s);
  const double old_bytes_per_s = std::exchange(capacities_bytes_per_s_[link.index()], bytes_per_s);
  if (bytes_per_s == old_bytes_per_s) {
    return;
  }
  if (!is_ordinary(old_bytes_per_s) || !is_ordinary(bytes_per_s)) {
    for (std::size_t i = 0; i < flows_.size(); ++i) {
      if (std::ranges::count(flows_[i].spec.links, link, &LinkUse::link) > 0) {
        park(FlowId(i));
      }
    }
  }
  if (is_ordinary(bytes_per_s)) {
    platform_.set_bandwidth(link, bytes_per_s);
  }
}

double StockNetwork::remaining_bytes(FlowId flow) const {
  if (!registry_.is_sending(flow)) {
    return 0;
  }
  return platform_.carries(flow) ? platform_.remaining_bytes(flow) : flows_[flow.index()].spec.bytes;
}

void StockNetwork::set_queues(const QueuePlan& /*plan*/) {
  refuse("traffic classes, as under a policy's 'qos'");
}

double StockNetwork::load_bytes_per_s(LinkId /*link*/, QueueIndex /*queue*/) {
  refuse("the queueing delay of latency-sensitive classes");
}

/// By the rates of the span that has just passed.
void StockNetwork::raise_peaks() {
  std::unordered_map<std::size_t, double> loads_bytes_per_s;
  for (std::size_t i = 0; i < flows_.size(); ++i) {
    if (platform_.carries(FlowId(i))) {
      for (const LinkUse& use : flows_[i].spec.links) {
        double& load = loads_bytes_per_s[use.link.index()];
        load += use.coefficient * platform_.rate_bytes_per_s(FlowId(i));
        double& peak = (*peaks_bytes_per_s_)[use.link.index()];
        peak = std::max(peak, load);
      }
    }
  }
}

void StockNetwork::play(double now_s) {
  if (peaks_bytes_per_s_ != nullptr && now_s > events_.now_s()) {
    raise_peaks();
  }
  events_.advance_to(now_s);
  std::vector<FlowId> ended = platform_.take_finished();
  registry_.sort_by_start(ended);
  for (const FlowId id : ended) {
    // A flow too short for the clock to resolve still takes time, or a chain of them would never end.
    finish(id, std::max(now_s, std::nextafter(flows_[id.index()].start_s, infinity)));
  }
  while (events_.next_s() <= now_s || !parked_now_.empty()) {
    events_.run_until(now_s);
    std::vector<FlowId> parked = std::exchange(parked_now_, {});
    registry_.sort_by_start(parked);
    for (const FlowId id : parked) {
      resume(id);
    }
  }
}

void StockNetwork::park_all() {
  for (std::size_t i = 0; i < flows_.size(); ++i) {
    park(FlowId(i));
  }
}

void StockNetwork::park(FlowId id) {
  if (platform_.carries(id)) {
    Flow& flow = flows_[id.index()];
    flow.spec.bytes = platform_.remaining_bytes(id);
    flow.due_s = events_.now_s() + flow.spec.bytes / platform_.rate_bytes_per_s(id);
    platform_.stop(id);
  }
  parked_now_.push_back(id);
}

void StockNetwork::resume(FlowId id) {
  Flow& flow = flows_[id.index()];
  if (!flow.sending || platform_.carries(id)) {
    return;
  }
  std::vector<StockPlatform::Hop> path;
  bool stalled = flow.spec.cap_bytes_per_s == 0;
  for (const LinkUse& use : flow.spec.links) {
    const double capacity_bytes_per_s = capacities_bytes_per_s_[use.link.index()];
    stalled |= capacity_bytes_per_s == 0 && use.coefficient > 0;
    if (is_ordinary(capacity_bytes_per_s)) {
      path.insert(path.end(), std::lround(use.coefficient), {use.link, capacity_bytes_per_s});
    }
  }
  // A flow that ends, on paper, just as its link dies must not sit out the outage over a rounding error.
  const double now_s = events_.now_s();
  const bool at_its_end = std::exchange(flow.due_s, infinity) - now_s <= time_tolerance_s(now_s);
  if (ends_at_once(flow.spec, capacities_bytes_per_s_) || (stalled && at_its_end)) {
    finish(id, now_s);
  } else if (!stalled) {
    platform_.launch(id, path, flow.spec.bytes, flow.spec.cap_bytes_per_s);
  }
}

void StockNetwork::finish(FlowId id, double time_s) {
  flows_[id.index()] = {};
  registry_.finish(id, time_s);
}

}  // namespace fleetdrill
