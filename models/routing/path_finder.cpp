#include "models/routing/path_finder.hpp"

#include "models/core/errors.hpp"
#include "models/routing/wan_paths.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_recent_graphs = 256;

}  // namespace

PathFinder::PathFinder(const Topology& topology, const RoutingScheme& scheme)
    : topology_(topology),
      scheme_(scheme),
      healthy_(topology.healthy_capacities()),
      believed_(healthy_),
      search_(topology) {}

bool PathFinder::learn(LinkId link, double capacity_bytes_per_s) {
  const Cable& cable = topology_[cable_of(link)];
  if (!cable.lower.valid()) {
    return false;
  }
  const bool sees_capacity = scheme_.sees_capacity && cable.tier != Tier::Wan;
  const double seen =
      sees_capacity || capacity_bytes_per_s == 0 ? capacity_bytes_per_s : cable.capacity_bytes_per_s;
  if (std::exchange(believed_[link.index()], seen) == seen) {
    return false;
  }
  recent_graphs_.clear();
  return true;
}

FoundPath PathFinder::find(const LegKey& leg) {
  if (topology_[leg.from].cluster != topology_[leg.to].cluster) {
    return find_in_wan(leg);
  }
  if (scheme_.key_of == nullptr || topology_[leg.from].role != SwitchRole::Gateway) {
    return find_in_fabric(leg);
  }
  // A single path down from the gateway mirrors the one up, since it is on the way up that tiers choose.
  FoundPath found = find_in_fabric({leg.to, leg.from, leg.key});
  for (LinkSpan& span : found.path.spans) {
    span.first = reverse_of(span.first);
  }
  return found;
}

FoundPath PathFinder::find_in_wan(const LegKey& leg) const {
  std::optional<Path> path = shortest_wan_path(topology_, leg.from, leg.to, believed_);
  if (!path) {
    path = shortest_wan_path(topology_, leg.from, leg.to, healthy_);
  }
  ensure(path.has_value(), "clusters that exchange traffic are joined");
  FoundPath found{.path = std::move(*path)};
  for (const WanLink& wan : topology_.wan()) {
    if (believed_[link_of(wan.cable, Direction::Up).index()] == 0) {
      found.dead_ends.push_back(wan.cable);
    }
  }
  return found;
}

FoundPath PathFinder::find_in_fabric(const LegKey& leg) {
  const PathGraph& live = live_graph(leg);
  FoundPath found{.dead_ends = live.dead_ends};
  if (!live.edges.empty()) {
    found.path = scheme_.choose({topology_, live, believed_, leg.key});
    return found;
  }
  const PathGraph& healthy = search_.between(leg.from, leg.to, healthy_);
  ensure(!healthy.edges.empty(), "a healthy fabric joins all its leaves");
  found.path = scheme_.choose({topology_, healthy, healthy_, leg.key});
  return found;
}

const PathGraph& PathFinder::live_graph(const LegKey& leg) {
  if (scheme_.key_of == nullptr) {
    return search_.between(leg.from, leg.to, believed_);
  }
  if (recent_graphs_.size() >= most_recent_graphs) {
    recent_graphs_.clear();
  }
  const auto [entry, is_new] = recent_graphs_.try_emplace({leg.from, leg.to});
  if (is_new) {
    entry->second = search_.between(leg.from, leg.to, believed_);
  }
  return entry->second;
}

}  // namespace fleetdrill
