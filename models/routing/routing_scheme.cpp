#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {

const std::vector<RoutingScheme>& routing_schemes() {
  static const std::vector<RoutingScheme> schemes = {ecmp_routing(), dmodk_routing(), adaptive_routing()};
  return schemes;
}

Path lowest_scoring_path(const PathChoice& choice,
                         const std::function<std::uint64_t(const PathGraph::Edge&)>& score,
                         const std::function<void(const PathGraph::Edge&)>& on_taken) {
  Path path;
  for (std::uint32_t at = PathGraph::source; at != PathGraph::target;) {
    PathGraph::Edge best;
    std::uint64_t best_score = 0;
    for (const PathGraph::Edge& edge : choice.graph.edges) {
      if (edge.from != at) {
        continue;
      }
      const std::uint64_t edge_score = score(edge);
      if (!best.link.valid() || edge_score < best_score) {
        best = edge;
        best_score = edge_score;
      }
    }
    path.extend(choice.topology, best.link);
    if (on_taken) {
      on_taken(best);
    }
    at = best.to;
  }
  return path;
}

}  // namespace fleetdrill
