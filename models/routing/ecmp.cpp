#include "models/core/random.hpp"
#include "models/routing/routing_scheme.hpp"

namespace fleetdrill {
namespace {

void walk_stream(const PathChoice& choice, std::uint32_t stream, std::vector<std::uint32_t>& taken) {
  const RandomStream hash = RandomStream(choice.key).fork(stream);
  const auto by_own_hash = [&](const PathGraph::Edge& edge) { return hash.bits(edge.link.index()); };
  if (!choice.shared_hash) {
    walk_lowest_scores(choice.graph, by_own_hash, taken);
    return;
  }
  // Every switch takes the same number modulo its ports, and only a dead port's streams are hashed anew.
  const std::uint64_t number = hash.fork("shared").bits(0);
  const auto by_shared_hash = [&](const PathGraph::Edge& edge) -> std::uint64_t {
    const PortPlace place = choice.places[edge.link.index()];
    return by_own_hash(edge) >> 1U | (number % place.count == place.position ? 0 : std::uint64_t{1} << 63U);
  };
  walk_lowest_scores(choice.graph, by_shared_hash, taken);
}

Path choose_by_hash(const PathChoice& choice) {
  std::vector<std::uint32_t> taken;
  for (std::uint32_t stream = 0; stream < choice.streams; ++stream) {
    walk_stream(choice, stream, taken);
  }
  if (choice.streams == 1) {
    return whole_path(choice.graph, taken);
  }
  std::vector<double> shares(choice.graph.edges.size());
  for (const std::uint32_t edge : taken) {
    ++shares[edge];
  }
  for (double& share : shares) {
    share /= choice.streams;
  }
  return path_from_shares(choice, shares);
}

}  // namespace

/// Each switch hashes a stream onto one next hop. BFD finds a dead link in 0.9 s.
const RoutingScheme& ecmp_routing() {
  static constexpr RoutingScheme scheme{
      .name = "ecmp", .default_reconverge = "1s", .paths = PathsBy::Hash, .choose = choose_by_hash};
  return scheme;
}

}  // namespace fleetdrill
