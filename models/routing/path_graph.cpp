#include "models/routing/path_graph.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace fleetdrill {

std::span<const std::uint32_t> PathGraph::exits(std::uint32_t from) const {
  if (first_exits_.empty()) {
    first_exits_.resize(switches.size() + 1);
    for (const Edge& edge : edges) {
      ++first_exits_[edge.from];
    }
    std::partial_sum(first_exits_.begin(), first_exits_.end(), first_exits_.begin());
    exits_.resize(edges.size());
    for (auto edge = static_cast<std::uint32_t>(edges.size()); edge-- > 0;) {
      exits_[--first_exits_[edges[edge].from]] = edge;
    }
  }
  return std::span(exits_).subspan(first_exits_[from], first_exits_[from + 1] - first_exits_[from]);
}

void PathGraph::prune() {
  first_exits_.clear();
  std::vector<std::uint8_t> from_source(switches.size());
  std::vector<std::uint8_t> to_target(switches.size());
  from_source[source] = 1;
  to_target[target] = 1;
  for (const Edge& edge : edges) {
    from_source[edge.to] |= from_source[edge.from];
  }
  std::for_each(edges.rbegin(), edges.rend(),
                [&](const Edge& edge) { to_target[edge.from] |= to_target[edge.to]; });
  std::erase_if(edges,
                [&](const Edge& edge) { return from_source[edge.from] == 0 || to_target[edge.to] == 0; });
}

Path whole_path(const PathGraph& graph, const std::vector<std::uint32_t>& edges) {
  Path path;
  for (const std::uint32_t edge : edges) {
    path.add(graph.edges[edge].link, 1);
    path.delay_s += graph.edges[edge].delay_s;
  }
  return path;
}

PathSearch::PathSearch(const Topology& topology) : topology_(topology), visits_(topology.switches().size()) {
  for (const Switch& device : topology.switches()) {
    forwards_.push_back(forwards_traffic(device.role) ? 1 : 0);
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
      join_sides();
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
      if (known ? visit.side == side && visit.depth != depth : forwards_[port.peer.index()] == 0) {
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

void PathSearch::join_sides() {
  std::vector<PathGraph::Edge>& edges = graph_.edges;
  edges.swap(sides_[0].edges);
  const Side& backward = sides_[1];
  for (std::size_t layer = backward.layer_ends.size() - 1; layer > 0; --layer) {
    edges.insert(edges.end(),
                 backward.edges.begin() + static_cast<std::ptrdiff_t>(backward.layer_ends[layer - 1]),
                 backward.edges.begin() + static_cast<std::ptrdiff_t>(backward.layer_ends[layer]));
  }
  graph_.prune();
  for (PathGraph::Edge& edge : edges) {
    edge.delay_s = static_cast<float>(topology_[cable_of(edge.link)].delay_s);
  }
}

}  // namespace fleetdrill
