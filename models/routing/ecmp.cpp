#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

std::uint64_t connection_hash(const Gpu& /*destination*/, RandomStream connection) {
  return connection.bits(0);
}

Path choose_by_hash(const PathChoice& choice) {
  const RandomStream hash(choice.key);
  return lowest_scoring_path(choice,
                             [&](const PathGraph::Edge& edge) { return hash.bits(edge.link.index()); });
}

}  // namespace

/// Each switch hashes the connection onto one next hop. BFD finds a dead link in 0.9 s.
const RoutingScheme& ecmp_routing() {
  static constexpr RoutingScheme scheme{
      .name = "ecmp", .default_reconverge = "1s", .key_of = connection_hash, .choose = choose_by_hash};
  return scheme;
}

}  // namespace fleetdrill
