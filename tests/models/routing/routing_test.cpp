#include <algorithm>
#include <cmath>
#include <map>

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "models/core/units.hpp"
#include "models/routing/router.hpp"
#include "models/topology/clos_fabric.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {
namespace {

/// The share of a connection's bytes on each link between switches.
using Shares = std::map<std::size_t, double>;
using Capacities = std::vector<double>;

struct Fabric {
  ClosFabric shape;
  int gpus_in_node = 0;
  Topology topology;
  std::vector<CableId> cables;
  /// Each between two different leaves, and of two different nodes.
  std::vector<std::pair<GpuId, GpuId>> pairs;
};

Fabric random_fabric(CaseDice& dice) {
  Fabric fabric{.gpus_in_node = dice.between(1, 3)};
  fabric.shape = {.nodes = dice.between(4, 9),
                  .rails = dice.chance(0.5) ? 1 : fabric.gpus_in_node,
                  .nodes_per_leaf = dice.between(2, 3),
                  .spines = dice.between(1, 4),
                  .leaves_per_pod = dice.one_of({0, 0, 1, 2, 3}),
                  .uplink_bytes_per_s = 1};
  fabric.shape.cores_per_spine = fabric.shape.leaves_per_pod > 0 ? dice.between(1, 3) : 0;
  Topology& topology = fabric.topology;
  build_clos(topology, topology.add_cluster("c", {.gpus = fabric.gpus_in_node, .nic_bytes_per_s = 1}, ""),
             fabric.shape);
  for (std::size_t cable = 0; cable < topology.cables().size(); ++cable) {
    if (joins_fabric_switches(topology.cables()[cable].tier)) {
      fabric.cables.emplace_back(cable);
    }
  }
  while (fabric.pairs.size() < 10) {
    const GpuId from(dice.between(0, fabric.shape.nodes * fabric.gpus_in_node - 1));
    const GpuId to(dice.between(0, fabric.shape.nodes * fabric.gpus_in_node - 1));
    if (topology.leaf_of(from) != topology.leaf_of(to) && topology.node_of(from) != topology.node_of(to)) {
      fabric.pairs.emplace_back(from, to);
    }
  }
  return fabric;
}

/// The fabric's pairs, connected under one scheme.
class Connections {
 public:
  Connections(const Fabric& fabric, const RoutingScheme& scheme, const Capacities& capacities)
      : topology_(fabric.topology), router_(fabric.topology, {.scheme = &scheme}) {
    learn(capacities);
    for (const auto& [from, to] : fabric.pairs) {
      routes_.push_back(router_.open({from, to, RandomStream(routes_.size())}));
    }
  }

  void learn(const Capacities& capacities) {
    std::vector<LinkChange> changes;
    changes.reserve(capacities.size());
    for (std::size_t link = 0; link < capacities.size(); ++link) {
      changes.push_back({LinkId(link), capacities[link]});
    }
    router_.learn(changes);
  }

  [[nodiscard]] std::vector<Shares> shares() const {
    std::vector<Shares> all;
    for (const RouteId route : routes_) {
      Shares& shares = all.emplace_back();
      router_.for_each_link(route, [&](LinkId link, double share) {
        if (joins_fabric_switches(topology_[cable_of(link)].tier)) {
          shares[link.index()] += share;
        }
      });
    }
    return all;
  }

 private:
  const Topology& topology_;
  Router router_;
  std::vector<RouteId> routes_;
};

/// Kills, degrades or mends a few cables.
Capacities disturbed(Capacities capacities, const Fabric& fabric, CaseDice& dice) {
  for (int change = dice.between(1, 4); change > 0; --change) {
    const CableId cable = dice.one_of(fabric.cables);
    const double up = dice.one_of({0.0, 0.0, 0.25, 0.6, 1.0, 1.0});
    capacities[link_of(cable, Direction::Up).index()] = up;
    capacities[link_of(cable, Direction::Down).index()] = up == 0 ? 0 : dice.one_of({up, 0.5, 1.0});
  }
  return capacities;
}

struct Walk {
  std::vector<SwitchId> switches;
  std::vector<LinkId> links;
  double narrowest = infinity;
};

/// Every shortest live path, by trying all walks one hop longer at a time.
std::vector<Walk> shortest_walks(const Topology& topology, const Capacities& capacities, GpuId from,
                                 GpuId to) {
  std::vector<Walk> walks = {{.switches = {topology.leaf_of(from)}}};
  std::map<SwitchId, std::size_t> hops = {{topology.leaf_of(from), 0}};
  while (!walks.empty() && !hops.contains(topology.leaf_of(to))) {
    for (const Walk& walk : std::exchange(walks, {})) {
      for (const Port& port : topology[walk.switches.back()].ports) {
        const double capacity = capacities[port.link.index()];
        if (capacity > 0 && topology[port.peer].role != SwitchRole::Gateway &&
            hops.try_emplace(port.peer, walk.switches.size()).first->second == walk.switches.size()) {
          Walk& longer = walks.emplace_back(walk);
          longer.switches.push_back(port.peer);
          longer.links.push_back(port.link);
          longer.narrowest = std::min(walk.narrowest, capacity);
        }
      }
    }
  }
  std::erase_if(walks, [&](const Walk& walk) { return walk.switches.back() != topology.leaf_of(to); });
  return walks;
}

Shares split_over(const std::vector<Walk>& walks) {
  double total = 0;
  for (const Walk& walk : walks) {
    total += walk.narrowest;
  }
  Shares shares;
  for (const Walk& walk : walks) {
    for (const LinkId link : walk.links) {
      shares[link.index()] += walk.narrowest / total;
    }
  }
  return shares;
}

bool nearly_equal(const Shares& left, const Shares& right) {
  return std::ranges::equal(left, right, [](const auto& one, const auto& other) {
    return one.first == other.first && std::abs(one.second - other.second) < 1e-12;
  });
}

bool crosses_a_dead_link(const Shares& shares, const Capacities& capacities) {
  return std::ranges::any_of(shares, [&](const auto& share) { return capacities[share.first] == 0; });
}

RC_GTEST_PROP(Routes, AdaptiveSplitsOverShortestLivePathsByTheirNarrowestLinks, ()) {
  CaseDice dice;
  const Fabric fabric = random_fabric(dice);
  const Capacities capacities =
      disturbed(disturbed(fabric.topology.healthy_capacities(), fabric, dice), fabric, dice);
  const std::vector<Shares> shares = Connections(fabric, adaptive_routing(), capacities).shares();
  for (std::size_t pair = 0; pair < shares.size(); ++pair) {
    const auto walks =
        shortest_walks(fabric.topology, capacities, fabric.pairs[pair].first, fabric.pairs[pair].second);
    const bool right = walks.empty() ? crosses_a_dead_link(shares[pair], capacities)
                                     : nearly_equal(shares[pair], split_over(walks));
    RC_ASSERT(right);
  }
}

RC_GTEST_PROP(Routes, AStaticRouteIsOneShortestPathAndMovesOnlyOffADeadLink, ()) {
  CaseDice dice;
  const Fabric fabric = random_fabric(dice);
  const Capacities healthy = fabric.topology.healthy_capacities();
  Connections connections(fabric, dice.chance(0.5) ? ecmp_routing() : dmodk_routing(), healthy);
  const std::vector<Shares> before = connections.shares();
  const Capacities capacities = disturbed(healthy, fabric, dice);
  connections.learn(capacities);
  const std::vector<Shares> after = connections.shares();
  for (std::size_t pair = 0; pair < after.size(); ++pair) {
    const auto walks =
        shortest_walks(fabric.topology, capacities, fabric.pairs[pair].first, fabric.pairs[pair].second);
    const bool on_a_shortest_path =
        std::ranges::any_of(walks, [&](const Walk& walk) { return split_over({walk}) == after[pair]; });
    RC_ASSERT(on_a_shortest_path == !walks.empty());
    const bool must_move = crosses_a_dead_link(before[pair], capacities) && !walks.empty();
    RC_ASSERT(must_move == (after[pair] != before[pair]));
  }
  connections.learn(healthy);
  RC_ASSERT(connections.shares() == before);
}

RC_GTEST_PROP(Routes, KeptUpToDateTheyEqualFreshOnes, ()) {
  CaseDice dice;
  const Fabric fabric = random_fabric(dice);
  const RoutingScheme scheme = dice.one_of({ecmp_routing(), dmodk_routing(), adaptive_routing()});
  Capacities capacities = fabric.topology.healthy_capacities();
  Connections kept(fabric, scheme, capacities);
  for (int round = 0; round < 20; ++round) {
    capacities = disturbed(capacities, fabric, dice);
    kept.learn(capacities);
    RC_ASSERT(
        std::ranges::equal(kept.shares(), Connections(fabric, scheme, capacities).shares(), nearly_equal));
  }
}

RC_GTEST_PROP(Routes, DmodkTakesTheSpineOfTheDestinationsNumberLeafByLeaf, ()) {
  CaseDice dice;
  const Fabric fabric = random_fabric(dice);
  const Topology& topology = fabric.topology;
  const std::vector<Shares> shares =
      Connections(fabric, dmodk_routing(), topology.healthy_capacities()).shares();
  for (std::size_t pair = 0; pair < shares.size(); ++pair) {
    const GpuId to = fabric.pairs[pair].second;
    int number = 0;
    for (std::size_t gpu = 0; gpu < topology.gpus().size(); ++gpu) {
      number +=
          std::pair(topology.leaf_of(GpuId(gpu)), GpuId(gpu)) < std::pair(topology.leaf_of(to), to) ? 1 : 0;
    }
    for (const auto& [link, share] : shares[pair]) {
      if (const Switch& upper = topology[topology[cable_of(LinkId(link))].upper];
          upper.role == SwitchRole::Spine) {
        const int spine = std::stoi(upper.name.substr(std::string_view("spine").size()));
        RC_ASSERT((spine - number) % fabric.shape.spines == 0);
      }
    }
  }
}

}  // namespace
}  // namespace fleetdrill
