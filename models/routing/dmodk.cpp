#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

std::uint64_t destination_address(const Gpu& destination, RandomStream /*connection*/) {
  return destination.address;
}

/// Where an edge stands among its switch's ports of the same tier and direction, dead ones included.
struct PortPlace {
  std::uint64_t position = 0;
  std::uint64_t count = 0;
};

PortPlace place_of(const PathChoice& choice, const PathGraph::Edge& edge) {
  const Topology& topology = choice.topology;
  PortPlace place;
  for (const Port& port : topology[choice.graph.switches[edge.from]].ports) {
    if (port.link == edge.link) {
      place.position = place.count;
    }
    if (direction_of(port.link) == direction_of(edge.link) &&
        topology[cable_of(port.link)].tier == topology[cable_of(edge.link)].tier) {
      ++place.count;
    }
  }
  return place;
}

/// Each tier uses the next digit of the address. A dead port's routes all go to the next live one.
Path choose_by_address(const PathChoice& choice) {
  std::uint64_t digits = choice.key;
  return lowest_scoring_path(
      choice,
      [&](const PathGraph::Edge& edge) {
        const PortPlace place = place_of(choice, edge);
        return (place.position + place.count - digits % place.count) % place.count;
      },
      [&](const PathGraph::Edge& taken) { digits /= place_of(choice, taken).count; });
}

}  // namespace

/// InfiniBand's static routes, by destination. OpenSM sweeps every 10 s.
const RoutingScheme& dmodk_routing() {
  static constexpr RoutingScheme scheme{.name = "dmodk",
                                        .default_reconverge = "10s",
                                        .key_of = destination_address,
                                        .choose = choose_by_address};
  return scheme;
}

}  // namespace fleetdrill
