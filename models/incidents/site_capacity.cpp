#include "models/incidents/site_capacity.hpp"

#include <algorithm>
#include <utility>

namespace fleetdrill {

SiteCapacity::SiteCapacity(const Fleet& fleet, std::set<JobId> services)
    : fleet_(fleet),
      services_(std::move(services)),
      nodes_(fleet.topology.nodes().size()),
      sites_(fleet.topology.clusters().size()) {
  for (std::size_t index = 0; index < nodes_.size(); ++index) {
    const Node& node = fleet.topology.nodes()[index];
    sites_[node.cluster.index()].installed_gpus += node.gpus;
    update(NodeId(index));
  }
  const auto on_change = [this](ImpairmentId id) {
    if (const Impairment& fault = fleet_.state[id]; fault.is_outage() || slows_gpu(fault.effect)) {
      std::ranges::for_each(nodes_behind(fleet_.topology, fault.part), [this](NodeId node) { update(node); });
    }
  };
  fleet.state.began().subscribe(on_change);
  fleet.state.ended().subscribe(on_change);
  fleet.state.amount_changed().subscribe(on_change);
  fleet.allocator.changed().subscribe([this](NodeId node) { update(node); });
}

void SiteCapacity::update(NodeId node) {
  const Node& machine = fleet_.topology[node];
  const JobId holder = fleet_.allocator.holder_of(node);
  NodeState& last = nodes_[node.index()];
  NodeState next{.served_last = holder.valid() ? services_.contains(holder) : last.served_last};
  if (!fleet_.allocator.is_cordoned(node) && fleet_.state.outages_of(node).empty()) {
    next.available_gpus = machine.gpus;
    for (int local = 0; local < machine.gpus; ++local) {
      next.usable_gpus += fleet_.state.speed(machine.gpu(local), 0);
    }
  }
  next.serving_gpus = services_.contains(holder) ? next.usable_gpus : 0;

  const double now_s = fleet_.clock.now_s();
  Totals& site = sites_[machine.cluster.index()];
  site.available_gpus.set(site.available_gpus.value + next.available_gpus - last.available_gpus, now_s);
  site.usable_gpus.set(site.usable_gpus.value + next.usable_gpus - last.usable_gpus, now_s);
  site.serving_gpus += next.serving_gpus - last.serving_gpus;
  site.most_serving_gpus = std::max(site.most_serving_gpus, site.serving_gpus);
  last = next;
  changed_.notify(node);
}

}  // namespace fleetdrill
