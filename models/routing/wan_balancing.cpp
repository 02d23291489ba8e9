#include <cmath>
#include <cstdint>

#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/successive_shortest_path_nonnegative_weights.hpp>

#include "models/routing/wan_paths.hpp"

namespace fleetdrill {
namespace {

using Traits = boost::adjacency_list_traits<boost::vecS, boost::vecS, boost::directedS>;

/// Whole numbers, since rounding would leave the algorithm chasing slivers of capacity.
struct Arc {
  std::int64_t capacity_bytes_per_s = 0;
  std::int64_t unused_bytes_per_s = 0;
  /// Not an integer type, since Boost adds up the infinite distances of clusters that it cannot reach.
  double cost_ns = 0;
  Traits::edge_descriptor reverse;
};

using FlowGraph = boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Arc>;

Traits::edge_descriptor add_arc(FlowGraph& graph, const WanView& wan, LinkId link) {
  const auto [from, to] = ends_of(wan.topology, link);
  const std::size_t tail = wan.topology[from].cluster.index();
  const std::size_t head = wan.topology[to].cluster.index();
  // Never free, so that the cheapest flow has no cycle.
  const double cost_ns = 1 + std::round(wan.conditions.at(cable_of(link)).delay_s * 1e9);
  const auto capacity = static_cast<std::int64_t>(std::ceil(wan.capacities_bytes_per_s[link.index()]));
  const Traits::edge_descriptor arc = boost::add_edge(tail, head, {capacity, 0, cost_ns}, graph).first;
  graph[arc].reverse = boost::add_edge(head, tail, {0, 0, -cost_ns, arc}, graph).first;
  return arc;
}

}  // namespace

std::optional<Path> balanced_wan_path(const WanView& wan, SwitchId source, SwitchId target) {
  const std::size_t clusters = wan.topology.clusters().size();
  FlowGraph graph(clusters);
  std::map<LinkId, Traits::edge_descriptor> arcs;
  for (const WanLink& link : wan.topology.wan()) {
    for (const Direction direction : {Direction::Up, Direction::Down}) {
      arcs[link_of(link.cable, direction)] = add_arc(graph, wan, link_of(link.cable, direction));
    }
  }
  std::vector<Traits::edge_descriptor> predecessors(clusters);
  std::vector<double> distances(clusters);
  std::vector<double> potentials(clusters);
  boost::successive_shortest_path_nonnegative_weights(
      graph, wan.topology[source].cluster.index(), wan.topology[target].cluster.index(),
      boost::get(&Arc::capacity_bytes_per_s, graph), boost::get(&Arc::unused_bytes_per_s, graph),
      boost::get(&Arc::cost_ns, graph), boost::get(&Arc::reverse, graph),
      boost::get(boost::vertex_index, graph), predecessors.data(), distances.data(), potentials.data());

  const auto flow_on = [&](Traits::edge_descriptor arc) {
    return static_cast<double>(graph[arc].capacity_bytes_per_s - graph[arc].unused_bytes_per_s);
  };
  double total = 0;
  for (const auto& [link, arc] : arcs) {
    total += ends_of(wan.topology, link).first == source ? flow_on(arc) : 0;
  }
  Path path;
  for (const auto& [link, arc] : arcs) {
    if (flow_on(arc) > 0) {
      path.add(link, flow_on(arc) / total);
    }
  }
  return total > 0 ? std::optional(path) : std::nullopt;
}

}  // namespace fleetdrill
