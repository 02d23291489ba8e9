#include "models/routing/wan_paths.hpp"

#include <functional>
#include <map>

namespace fleetdrill {
namespace {

/// Bellman-Ford, since a WAN has few links. Of equal paths, the first found in name order stays.
std::map<SwitchId, Path> paths_from(const Topology& topology, SwitchId source,
                                    const std::function<bool(LinkId)>& is_live) {
  std::map<SwitchId, Path> best = {{source, Path()}};
  for (bool improved = true; std::exchange(improved, false);) {
    for (const WanLink& wan : topology.wan()) {
      const Cable& cable = topology[wan.cable];
      for (const Direction direction : {Direction::Up, Direction::Down}) {
        const auto [from, to] = direction == Direction::Up ? std::pair(cable.lower, cable.upper)
                                                           : std::pair(cable.upper, cable.lower);
        if (!is_live(link_of(wan.cable, direction)) || !best.contains(from) ||
            (best.contains(to) && best[to].delay_s <= best[from].delay_s + cable.delay_s)) {
          continue;
        }
        best[to] = best[from];
        best[to].extend(topology, link_of(wan.cable, direction));
        improved = true;
      }
    }
  }
  return best;
}

}  // namespace

std::optional<Path> shortest_wan_path(const Topology& topology, SwitchId source, SwitchId target,
                                      const std::vector<double>& capacities) {
  auto paths = paths_from(topology, source, [&](LinkId link) { return capacities[link.index()] > 0; });
  return paths.contains(target) ? std::optional(paths[target]) : std::nullopt;
}

bool are_joined(const Topology& topology, ClusterId first, ClusterId second) {
  return first == second || paths_from(topology, topology[first].gateway, [](LinkId) {
                              return true;
                            }).contains(topology[second].gateway);
}

}  // namespace fleetdrill
