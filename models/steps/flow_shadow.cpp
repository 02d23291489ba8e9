#include "models/steps/flow_shadow.hpp"

#include <algorithm>

#include "models/network/queue_solver.hpp"

namespace fleetdrill {
namespace {

void add_traffic(FlowShadow::Traffic& total, const FlowShadow::Traffic& more, double factor) {
  for (const auto& [place, bytes_per_s] : more) {
    total[place] = std::max(0.0, total[place] + factor * bytes_per_s);
  }
}

}  // namespace

FlowShadow::FlowShadow(const TrueState& state, Transport& transport) : state_(state), transport_(transport) {
  state.links_changed().subscribe([this](const std::vector<LinkId>& links, EventId /*cause*/) {
    for (std::size_t index = 0; solver_ && index < links.size(); ++index) {
      solver_->set_capacity(links[index], state_.capacities_bytes_per_s()[links[index].index()]);
    }
  });
}

FlowShadow::~FlowShadow() = default;

void FlowShadow::copy_flows(const std::function<void(const LinkUse&, double)>& visit) {
  transport_.for_each_flow([&](TransferId id, double cap_bytes_per_s) {
    if (!solver_) {
      const Qos* qos = transport_.services().qos;
      solver_ = std::make_unique<QueueSolver>(state_.capacities_bytes_per_s(),
                                              qos != nullptr ? &qos->plan() : nullptr);
    }
    if (cap_bytes_per_s > 0) {
      solver_->add(FlowId(transfers_.size()), transport_.links_of(id), 1, cap_bytes_per_s);
      transfers_.push_back(id);
    }
  });
  const std::vector<double> rates = rates_beside({});
  for (std::size_t flow = 0; flow < transfers_.size(); ++flow) {
    for (const LinkUse& use : transport_.links_of(transfers_[flow])) {
      visit(use, rates[flow]);
    }
  }
}

void FlowShadow::pace_flows(const std::vector<std::vector<Burst>>& jobs) {
  Traffic all_at_mean;
  for (const std::vector<Burst>& bursts : jobs) {
    std::ranges::for_each(bursts, [&](const Burst& burst) { add_traffic(all_at_mean, burst.mean_rates, 1); });
  }
  // Each job corrects the rates beside everyone's mean by what its own bursts and pauses make of them.
  const std::vector<double> at_mean = rates_beside(all_at_mean);
  std::vector<double> paces = at_mean;
  const auto correct = [&](const Traffic& traffic, double duty) {
    const std::vector<double> rates = rates_beside(traffic);
    for (std::size_t flow = 0; flow < paces.size(); ++flow) {
      paces[flow] += rates[flow] != infinity ? duty * (rates[flow] - at_mean[flow]) : 0;
    }
  };
  for (const std::vector<Burst>& bursts : jobs) {
    Traffic others = all_at_mean;
    std::ranges::for_each(bursts, [&](const Burst& burst) { add_traffic(others, burst.mean_rates, -1); });
    double pausing = 1;
    for (const Burst& burst : bursts) {
      Traffic during = others;
      add_traffic(during, burst.mean_rates, 1 / burst.duty);
      correct(during, std::min(burst.duty, pausing));
      pausing -= std::min(burst.duty, pausing);
    }
    correct(others, pausing);
  }
  std::map<TransferId, double> paced;
  for (std::size_t flow = 0; flow < transfers_.size(); ++flow) {
    if (!jobs.empty()) {
      paced[transfers_[flow]] = std::max(0.0, paces[flow]);
    }
    solver_->remove(FlowId(flow));
  }
  transfers_.clear();
  transport_.set_paces(std::move(paced));
}

std::vector<double> FlowShadow::rates_beside(const Traffic& traffic) {
  std::vector<double> rates(transfers_.size());
  if (rates.empty()) {
    return rates;
  }
  withhold(traffic, 1);
  solver_->solve();
  for (std::size_t flow = 0; flow < rates.size(); ++flow) {
    rates[flow] = solver_->rate_bytes_per_s(FlowId(flow));
  }
  withhold(traffic, 0);
  return rates;
}

/// With one queue to a link, withholding is only a lower capacity.
void FlowShadow::withhold(const Traffic& traffic, double share) {
  for (const auto& [place, bytes_per_s] : traffic) {
    const auto [link, queue] = place;
    const double capacity = state_.capacities_bytes_per_s()[link.index()];
    const double withheld = std::min(capacity, share * bytes_per_s);
    if (transport_.services().qos != nullptr) {
      solver_->withhold(link, queue, withheld);
    } else {
      solver_->set_capacity(link, capacity - withheld);
    }
  }
}

}  // namespace fleetdrill
