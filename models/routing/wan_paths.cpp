#include "models/routing/wan_paths.hpp"

#include <algorithm>
#include <functional>
#include <utility>

namespace fleetdrill {
namespace {

/// Bellman-Ford, since a WAN has few links. Of equal paths, the first found in name order stays.
std::map<SwitchId, Path> paths_from(const Topology& topology, SwitchId source,
                                    const std::function<double(LinkId)>& delay_s) {
  std::map<SwitchId, Path> best = {{source, Path()}};
  for (bool improved = true; std::exchange(improved, false);) {
    for (const WanLink& wan : topology.wan()) {
      for (const LinkId link : {link_of(wan.cable, Direction::Up), link_of(wan.cable, Direction::Down)}) {
        const auto [from, to] = ends_of(topology, link);
        const double via_link_s = best.contains(from) ? best[from].delay_s + delay_s(link) : infinity;
        if (via_link_s < (best.contains(to) ? best[to].delay_s : infinity)) {
          best[to] = best[from];
          best[to].add(link, 1);
          best[to].delay_s = via_link_s;
          improved = true;
        }
      }
    }
  }
  return best;
}

}  // namespace

WanConditions healthy_wan(const Topology& topology) {
  WanConditions conditions;
  for (const WanLink& wan : topology.wan()) {
    conditions[wan.cable] = {topology[wan.cable].delay_s, topology[wan.cable].loss};
  }
  return conditions;
}

std::pair<SwitchId, SwitchId> ends_of(const Topology& topology, LinkId link) {
  const Cable& cable = topology[cable_of(link)];
  return direction_of(link) == Direction::Up ? std::pair(cable.lower, cable.upper)
                                             : std::pair(cable.upper, cable.lower);
}

std::optional<Path> shortest_wan_path(const WanView& wan, SwitchId source, SwitchId target) {
  auto paths = paths_from(wan.topology, source, [&](LinkId link) {
    return wan.capacities_bytes_per_s[link.index()] > 0 ? wan.conditions.at(cable_of(link)).delay_s
                                                        : infinity;
  });
  return paths.contains(target) ? std::optional(paths[target]) : std::nullopt;
}

void measure_wan_path(const Topology& topology, const WanConditions& conditions, SwitchId source,
                      Path& path) {
  std::map<SwitchId, double> latest_s = {{source, 0}};
  // A split has no cycle, so no branch is longer than the number of clusters.
  for (std::size_t round = 0; round < topology.clusters().size(); ++round) {
    path.for_each_link([&](LinkId link, double /*share*/) {
      if (const auto [from, to] = ends_of(topology, link); latest_s.contains(from)) {
        latest_s[to] = std::max(latest_s[to], latest_s[from] + conditions.at(cable_of(link)).delay_s);
      }
    });
  }
  path.delay_s =
      std::ranges::max_element(latest_s, {}, [](const auto& entry) { return entry.second; })->second;
  path.loss = 0;
  path.for_each_link([&](LinkId link, double share) {
    path.loss += (1 - path.loss) * share * conditions.at(cable_of(link)).loss;
  });
}

std::vector<WanBranch> branches_of(const Topology& topology, const WanConditions& conditions,
                                   const Path& path) {
  const auto joined = [](WanCondition first, WanCondition second) {
    return WanCondition{first.delay_s + second.delay_s, first.loss + (1 - first.loss) * second.loss};
  };
  const auto worsen = [](WanCondition& worst, WanCondition other) {
    worst = {std::max(worst.delay_s, other.delay_s), std::max(worst.loss, other.loss)};
  };
  std::map<SwitchId, WanCondition> before;
  std::map<SwitchId, WanCondition> after;
  for (std::size_t round = 0; round < topology.clusters().size(); ++round) {
    path.for_each_link([&](LinkId link, double /*share*/) {
      const auto [from, to] = ends_of(topology, link);
      worsen(before[to], joined(before[from], conditions.at(cable_of(link))));
      worsen(after[from], joined(after[to], conditions.at(cable_of(link))));
    });
  }
  std::vector<WanBranch> branches;
  path.for_each_link([&](LinkId link, double share) {
    const auto [from, to] = ends_of(topology, link);
    branches.push_back({share, joined(joined(before[from], conditions.at(cable_of(link))), after[to])});
  });
  return branches;
}

void measure_whole_path(const Topology& topology, const WanConditions& conditions, Path& path) {
  path.delay_s = 0;
  path.loss = 0;
  path.for_each_link([&](LinkId link, double /*share*/) {
    const auto found = conditions.find(cable_of(link));
    const WanCondition condition =
        found != conditions.end() ? found->second : WanCondition{topology[cable_of(link)].delay_s};
    path.delay_s += condition.delay_s;
    path.loss += (1 - path.loss) * condition.loss;
  });
}

bool are_joined(const Topology& topology, ClusterId first, ClusterId second) {
  return first == second || paths_from(topology, topology[first].gateway, [](LinkId /*link*/) {
                              return 0.0;
                            }).contains(topology[second].gateway);
}

}  // namespace fleetdrill
