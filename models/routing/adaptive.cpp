#include <algorithm>

#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

double capacity_of(const PathChoice& choice, const PathGraph::Edge& edge) {
  return choice.capacities_bytes_per_s[edge.link.index()];
}

/// The distinct capacities among the edges, rising. Unlimited links never set a path's capacity.
std::vector<double> capacity_levels(const PathChoice& choice) {
  std::vector<double> levels;
  for (const PathGraph::Edge& edge : choice.graph.edges) {
    const double capacity = capacity_of(choice, edge);
    if (capacity != infinity && std::ranges::find(levels, capacity) == levels.end()) {
      levels.push_back(capacity);
    }
  }
  std::ranges::sort(levels);
  return levels.empty() ? std::vector<double>{1} : levels;
}

/// Adds `height` to each edge for every path through it that has at least `level` throughout. Returns what
/// all those paths come to.
double add_paths_reaching(const PathChoice& choice, double level, double height,
                          std::vector<double>& weights) {
  const std::vector<PathGraph::Edge>& edges = choice.graph.edges;
  std::vector<double> paths_from_source(choice.graph.switches.size());
  std::vector<double> paths_to_target(choice.graph.switches.size());
  paths_from_source[PathGraph::source] = 1;
  paths_to_target[PathGraph::target] = 1;
  for (const PathGraph::Edge& edge : edges) {
    if (capacity_of(choice, edge) >= level) {
      paths_from_source[edge.to] += paths_from_source[edge.from];
    }
  }
  for (std::size_t index = edges.size(); index-- > 0;) {
    const PathGraph::Edge& edge = edges[index];
    if (capacity_of(choice, edge) >= level) {
      paths_to_target[edge.from] += paths_to_target[edge.to];
      weights[index] += height * paths_from_source[edge.from] * paths_to_target[edge.to];
    }
  }
  return height * paths_from_source[PathGraph::target];
}

/// A path's weight is its narrowest link. That is the sum of the steps between the capacity levels which the
/// path reaches, so counting paths level by level weighs them all without listing any.
Path split_by_capacity(const PathChoice& choice) {
  std::vector<double> weights(choice.graph.edges.size());
  double total = 0;
  double below = 0;
  for (const double level : capacity_levels(choice)) {
    total += add_paths_reaching(choice, level, level - below, weights);
    below = level;
  }
  for (double& weight : weights) {
    weight /= total;
  }
  return path_from_shares(choice, weights);
}

}  // namespace

/// The best case for smart switches: they know each path's capacity end to end. The delay is assumed.
const RoutingScheme& adaptive_routing() {
  static constexpr RoutingScheme scheme{
      .name = "adaptive", .default_reconverge = "10ms", .sees_capacity = true, .choose = split_by_capacity};
  return scheme;
}

}  // namespace fleetdrill
