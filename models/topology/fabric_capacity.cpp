#include "models/topology/fabric_capacity.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "models/topology/max_flow.hpp"

namespace fleetdrill {

SwitchRates rates_of(const Topology& topology, SwitchId device) {
  const Switch& own = topology[device];
  SwitchRates rates{.ports = own.nic_cables.size()};
  for (const CableId cable : own.nic_cables) {
    rates.down_bytes_per_s += topology[cable].nominal_bytes_per_s;
  }
  for (const Port& port : own.ports) {
    const SwitchRole peer = topology[port.peer].role;
    if (!forwards_traffic(peer)) {
      continue;
    }
    const double bytes_per_s = topology[cable_of(port.link)].nominal_bytes_per_s;
    const bool from_nic = own.role == SwitchRole::Nic;
    ++rates.ports;
    rates.up_bytes_per_s += from_nic || peer > own.role ? bytes_per_s : 0;
    rates.down_bytes_per_s += !from_nic && peer < own.role ? bytes_per_s : 0;
  }
  return rates;
}

std::vector<TierCapacity> tier_capacities(const Topology& topology, ClusterId cluster) {
  std::vector<TierCapacity> tiers = {{SwitchRole::Leaf}, {SwitchRole::Spine}, {SwitchRole::Core}};
  for (const SwitchId device : topology[cluster].switches) {
    const SwitchRates rates = rates_of(topology, device);
    TierCapacity& tier = tiers.at(static_cast<std::size_t>(topology[device].role));
    ++tier.switches;
    tier.ports = std::max(tier.ports, rates.ports);
    tier.down_bytes_per_s += rates.down_bytes_per_s;
    tier.up_bytes_per_s += rates.up_bytes_per_s;
    if (rates.up_bytes_per_s > 0) {
      tier.oversubscription =
          std::max(tier.oversubscription.value_or(0), rates.down_bytes_per_s / rates.up_bytes_per_s);
    }
  }
  std::erase_if(tiers, [](const TierCapacity& tier) { return tier.switches == 0; });
  return tiers;
}

std::optional<Bisection> bisection_of(const Topology& topology, ClusterId cluster) {
  std::vector<NodeId> nodes = topology[cluster].nodes;
  if (nodes.size() < 2) {
    return std::nullopt;
  }
  std::ranges::stable_sort(
      nodes, {}, [&](NodeId node) { return std::pair(topology[node].pod, topology[node].leaf_group); });
  std::vector<std::size_t> halves(topology.nodes().size());
  for (std::size_t position = nodes.size() / 2; position < nodes.size(); ++position) {
    halves[nodes[position].index()] = 1;
  }
  // The halves are the vertices 0 and 1. A cluster's switches have consecutive ids.
  const std::vector<SwitchId>& switches = topology[cluster].switches;
  const auto vertex_of = [&](SwitchId device) { return device.index() - switches.front().index() + 2; };
  std::vector<FlowEdge> edges;
  std::array<double, 2> nic_bytes_per_s = {};
  for (const Cable& cable : topology.cables()) {
    if (cable.cluster == cluster && cable.tier == Tier::Nic) {
      const std::size_t half = halves[topology.node_of(cable.gpu).index()];
      edges.push_back({half, vertex_of(cable.upper), cable.nominal_bytes_per_s});
      nic_bytes_per_s.at(half) += cable.nominal_bytes_per_s;
    } else if (cable.cluster == cluster && joins_fabric_switches(cable.tier)) {
      edges.push_back({vertex_of(cable.lower), vertex_of(cable.upper), cable.nominal_bytes_per_s});
    }
  }
  return Bisection{max_flow(edges, 0, 1), std::ranges::min(nic_bytes_per_s)};
}

}  // namespace fleetdrill
