#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "models/core/errors.hpp"
#include "models/topology/name_pattern.hpp"
#include "models/topology/part_finder.hpp"
#include "tests/sim/scenario/fleet_text.hpp"
#include "tests/sim/support/trial.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;

std::shared_ptr<const Topology> topology_of(const Trial& trial) {
  return trial.read().variants.front().topology;
}

RC_GTEST_PROP(Fleets, HaveTheSwitchesAndCablesOfTheirFormulas, ()) {
  CaseDice dice;
  const int nodes = dice.between(1, 20);
  const int gpus = dice.between(1, 4);
  const int nodes_per_leaf = dice.between(1, 6);
  const int spines = dice.between(1, 3);
  const bool by_rail = dice.chance(0.5);
  const int leaves_per_pod = dice.between(0, 4);
  const int cores_per_spine = leaves_per_pod > 0 ? dice.between(1, 3) : 0;
  Trial trial = small_cluster()
                    .with("clusters.c.nodes", nodes)
                    .with("clusters.c.node.gpus", gpus)
                    .with("clusters.c.fabric.kind", by_rail ? "rail-optimized" : "leaf-spine")
                    .with("clusters.c.fabric.nodes_per_leaf", nodes_per_leaf)
                    .with("clusters.c.fabric.spines", spines);
  if (leaves_per_pod > 0) {
    trial = trial.with("clusters.c.fabric.leaves_per_pod", leaves_per_pod)
                .with("clusters.c.fabric.cores_per_spine", cores_per_spine);
  }
  RC_LOG() << trial.json();
  const auto topology = topology_of(trial);

  int leaves = 0;
  for (int gpu = 0; gpu < nodes * gpus; ++gpu) {
    const int group = gpu / gpus / nodes_per_leaf;
    const int leaf = by_rail ? group * gpus + gpu % gpus : group;
    RC_ASSERT(topology->name_of(topology->leaf_of(GpuId(gpu))) == fmt::format("c/leaf{}", leaf));
    leaves = std::max(leaves, leaf + 1);
  }
  const auto pod_of = [&](int leaf) { return leaves_per_pod > 0 ? leaf / leaves_per_pod : 0; };
  const int all_spines = (pod_of(leaves - 1) + 1) * spines;
  std::vector<std::string> cables;
  cables.reserve(leaves * spines + all_spines * cores_per_spine);
  for (int cable = 0; cable < leaves * spines; ++cable) {
    cables.push_back(
        fmt::format("c/leaf{}:spine{}", cable / spines, pod_of(cable / spines) * spines + cable % spines));
  }
  for (int cable = 0; cable < all_spines * cores_per_spine; ++cable) {
    cables.push_back(
        fmt::format("c/spine{}:core{}", cable / cores_per_spine, cable % (spines * cores_per_spine)));
  }
  RC_ASSERT(names_matching(*topology, "c/*:*", PartKind::Cable) == cables);

  const Inventory inventory = count_inventory(*topology);
  RC_ASSERT(static_cast<int>(inventory.nodes) == nodes);
  RC_ASSERT(static_cast<int>(inventory.gpus) == nodes * gpus);
  RC_ASSERT(static_cast<int>(inventory.switches) == leaves + all_spines + spines * cores_per_spine);
  RC_ASSERT(inventory.switch_links == cables.size());
}

TEST(Fleets, AreNonBlockingByDefault) {
  const auto spines = [](const char* fabric) {
    return count_inventory(
               *topology_of(
                   small_cluster().with("clusters.c", R"({"nodes": 10})").with("clusters.c.fabric", fabric)))
        .spines;
  };
  EXPECT_EQ(spines(R"({"kind": "leaf-spine", "nodes_per_leaf": 3})"), 3 * 8);
  EXPECT_EQ(spines(R"({"kind": "rail-optimized", "nodes_per_leaf": 3})"), 3);
  EXPECT_EQ(spines(R"({"kind": "rail-optimized", "nodes_per_leaf": 3, "uplink": "800Gbps"})"), 2);
  EXPECT_EQ(spines(R"({"kind": "leaf-spine", "nodes_per_leaf": 10})"), 0);
}

TEST(NamePatterns, MatchWholeNames) {
  const NamePattern ranges("node[0-3,7,10-11]");
  for (int number = 0; number < 120; ++number) {
    EXPECT_EQ(ranges.matches(fmt::format("node{}", number)),
              number <= 3 || number == 7 || number == 10 || number == 11);
  }
  EXPECT_TRUE(NamePattern("*").matches("leaf0"));
  EXPECT_TRUE(NamePattern("node1*").matches("node1"));
  EXPECT_TRUE(NamePattern("n*e[1-2]*").matches("node25"));
  EXPECT_FALSE(NamePattern("node1").matches("node10"));
  EXPECT_FALSE(NamePattern("ode*").matches("node1"));
}

TEST(NamePatterns, RefuseBrokenRanges) {
  for (const char* pattern : {"node[1", "node[]", "node[3-1]", "node[a]", "node[1,]", "node[-1]"}) {
    EXPECT_THROW(static_cast<void>(NamePattern(pattern)), InputError) << pattern;
  }
}

TEST(PartNames, FindEachKindOfPart) {
  const auto topology =
      topology_of(small_cluster()
                      .with("clusters.d", R"({"nodes": 1, "node": {"gpus": 2}})")
                      .with("wan.sea", R"({"between": ["c", "d"], "bandwidth": "1Tbps", "rtt": "1ms"})"));
  EXPECT_THAT(names_matching(*topology, "*/node0", PartKind::Node), ElementsAre("c/node0", "d/node0"));
  EXPECT_THAT(names_matching(*topology, "d/*/gpu*", PartKind::Gpu),
              ElementsAre("d/node0/gpu0", "d/node0/gpu1"));
  EXPECT_THAT(names_matching(*topology, "*/node*/nic1", PartKind::Cable), ElementsAre("d/node0/nic1"));
  EXPECT_THAT(names_matching(*topology, "c/*1", PartKind::Switch), ElementsAre("c/leaf1", "c/spine1"));
  EXPECT_THAT(names_matching(*topology, "c/spine1:leaf2", PartKind::Cable), ElementsAre("c/leaf2:spine1"));
  EXPECT_THAT(names_matching(*topology, "wan/*", PartKind::Cable), ElementsAre("wan/sea"));
  // A star stays within one part of a name.
  EXPECT_THROW(names_matching(*topology, "c/*", PartKind::Gpu), InputError);
}

}  // namespace
}  // namespace fleetdrill
