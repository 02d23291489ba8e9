#include "models/core/random.hpp"
#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

/// By position in the graph: the part of the address that each switch goes by. Each tier on the way up uses
/// up one digit, and the way down uses the same digits again, to take the parallel cable that matches.
std::vector<std::uint64_t> digits_at_switches(const PathChoice& choice) {
  const PathGraph& graph = choice.graph;
  std::vector<std::size_t> heights(graph.switches.size());
  std::vector<std::uint64_t> digits_by_height = {choice.key};
  std::vector<std::uint64_t> digits(graph.switches.size(), choice.key);
  for (const PathGraph::Edge& edge : graph.edges) {
    const std::size_t from = heights[edge.from];
    const bool up = direction_of(edge.link) == Direction::Up;
    heights[edge.to] = up ? from + 1 : from - (from > 0 ? 1 : 0);
    if (heights[edge.to] == digits_by_height.size()) {
      digits_by_height.push_back(digits_by_height.back() / choice.places[edge.link.index()].count);
    }
    digits[edge.from] = digits_by_height[up ? from : heights[edge.to]];
  }
  return digits;
}

/// A dead port's routes all go to the next live one.
Path choose_by_address(const PathChoice& choice) {
  const std::vector<std::uint64_t> digits = digits_at_switches(choice);
  const RandomStream tie_break(choice.key);
  const auto score = [&](const PathGraph::Edge& edge) {
    const PortPlace place = choice.places[edge.link.index()];
    const std::uint64_t ports_past =
        (place.position + place.count - digits[edge.from] % place.count) % place.count;
    return ports_past << 32U | tie_break.bits(edge.link.index()) >> 32U;
  };
  std::vector<std::uint32_t> taken;
  walk_lowest_scores(choice.graph, score, taken);
  return whole_path(choice.graph, taken);
}

}  // namespace

/// InfiniBand's static routes, by destination. OpenSM sweeps every 10 s.
const RoutingScheme& dmodk_routing() {
  static constexpr RoutingScheme scheme{.name = "dmodk",
                                        .default_reconverge = "10s",
                                        .paths = PathsBy::Destination,
                                        .choose = choose_by_address};
  return scheme;
}

}  // namespace fleetdrill
