#include "models/routing/path_graph.hpp"

#include <algorithm>
#include <utility>

namespace fleetdrill {

PathSearch::PathSearch(const Topology& topology) : topology_(topology), visits_(topology.switches().size()) {
  for (const Switch& device : topology.switches()) {
    is_gateway_.push_back(device.role == SwitchRole::Gateway ? 1 : 0);
  }
}

const PathGraph& PathSearch::between(SwitchId source, SwitchId target,
                                     const std::vector<double>& capacities) {
  ++search_;
  graph_.switches.clear();
  graph_.edges.clear();
  graph_.dead_ends.clear();
  for (Side& side : sides_) {
    side.frontier.clear();
    side.edges.clear();
    side.layer_ends.assign(1, 0);
  }
  enter(source, 0, 0);
  enter(target, 1, 0);
  while (!sides_[0].frontier.empty() && !sides_[1].frontier.empty()) {
    if (expand(sides_[0].frontier.size() <= sides_[1].frontier.size() ? 0 : 1, capacities)) {
      keep_useful_edges();
      break;
    }
  }
  return graph_;
}

void PathSearch::enter(SwitchId device, std::size_t side, std::uint32_t depth) {
  const auto position = static_cast<std::uint32_t>(graph_.switches.size());
  visits_[device.index()] = {search_, position, depth, side};
  graph_.switches.push_back(device);
  sides_.at(side).frontier.push_back(position);
}

bool PathSearch::expand(std::size_t side, const std::vector<double>& capacities) {
  Side& explored = sides_.at(side);
  const auto depth = static_cast<std::uint32_t>(explored.layer_ends.size());
  bool met = false;
  for (const std::uint32_t position : std::exchange(explored.frontier, {})) {
    for (const Port& port : topology_[graph_.switches[position]].ports) {
      const Visit& visit = visits_[port.peer.index()];
      const bool known = visit.search == search_;
      // A gateway can be an end, but is no short cut between the switches below it.
      if (known ? visit.side == side && visit.depth != depth : is_gateway_[port.peer.index()] != 0) {
        continue;
      }
      const LinkId link = side == 0 ? port.link : reverse_of(port.link);
      if (capacities[link.index()] == 0) {
        graph_.dead_ends.push_back(cable_of(link));
        continue;
      }
      if (!known) {
        enter(port.peer, side, depth);
      }
      met = met || visit.side != side;
      explored.edges.push_back(side == 0 ? PathGraph::Edge{position, visit.position, link}
                                         : PathGraph::Edge{visit.position, position, link});
    }
  }
  explored.layer_ends.push_back(explored.edges.size());
  return met;
}

void PathSearch::keep_useful_edges() {
  std::vector<PathGraph::Edge>& edges = graph_.edges;
  edges.swap(sides_[0].edges);
  const Side& backward = sides_[1];
  for (std::size_t layer = backward.layer_ends.size() - 1; layer > 0; --layer) {
    edges.insert(edges.end(),
                 backward.edges.begin() + static_cast<std::ptrdiff_t>(backward.layer_ends[layer - 1]),
                 backward.edges.begin() + static_cast<std::ptrdiff_t>(backward.layer_ends[layer]));
  }
  std::vector<std::uint8_t> from_source(graph_.switches.size());
  std::vector<std::uint8_t> to_target(graph_.switches.size());
  from_source[PathGraph::source] = 1;
  to_target[PathGraph::target] = 1;
  for (const PathGraph::Edge& edge : edges) {
    from_source[edge.to] |= from_source[edge.from];
  }
  std::for_each(edges.rbegin(), edges.rend(),
                [&](const PathGraph::Edge& edge) { to_target[edge.from] |= to_target[edge.to]; });
  std::erase_if(edges, [&](const PathGraph::Edge& edge) {
    return from_source[edge.from] == 0 || to_target[edge.to] == 0;
  });
}

}  // namespace fleetdrill
