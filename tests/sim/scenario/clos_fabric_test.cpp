#include <map>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/topology/fabric_capacity.hpp"
#include "tests/sim/scenario/fleet_text.hpp"
#include "tests/support/complaint.hpp"

namespace fleetdrill {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr ClusterId first_cluster(0);

Topology clos(int nodes, const std::string& fabric) {
  return cluster_of(fmt::format(R"("nodes": {}, "fabric": {{{}}})", nodes, fabric));
}

TEST(ClosFabric, NoCableJoinsTheRailsOfARailOnlyFabric) {
  const Topology topology = clos(16, R"("kind": "rail-only", "nodes_per_leaf": 4, "leaves_per_pod": 16)");
  const Inventory parts = count_inventory(topology);
  EXPECT_EQ(parts.spines, 2U * 8 * 4);
  EXPECT_EQ(parts.cores, 8U * 4 * 2);
  // Uplinks are listed from the leaves up, so each switch has its rail before it hands it on.
  std::map<SwitchId, std::uint32_t> rails;
  for (std::size_t gpu = 0; gpu < topology.gpus().size(); ++gpu) {
    ASSERT_EQ(topology.gpus()[gpu].island, gpu % 8);
    rails[topology.gpus()[gpu].edge] = topology.gpus()[gpu].island;
  }
  for (const Cable& cable : topology.cables()) {
    if (joins_fabric_switches(cable.tier)) {
      ASSERT_EQ(rails.try_emplace(cable.upper, rails.at(cable.lower)).first->second, rails.at(cable.lower));
    }
  }
  EXPECT_EQ(rails.size(), parts.switches);
}

TEST(ClosFabric, RatiosGiveTheirOversubscriptionAndBisection) {
  for (const char* kind : {"leaf-spine", "rail-optimized", "rail-only"}) {
    for (int shape = 0; shape < 16; ++shape) {
      const int ports = 1 + shape % 2;
      const int parallel = 1 + shape / 2 % 2;
      const int leaf_ratio = 1 + shape / 4 % 2;
      const int core_ratio = 1 + shape / 8 * 3;
      const int leaves_per_pod = (kind == std::string("leaf-spine") ? 4 : 32) * ports;
      const std::string fabric = fmt::format(
          R"("kind": "{}", "nodes_per_leaf": 8, "nic_ports": {}, "parallel_cables": {}, "leaves_per_pod": {},
             "oversubscription": "{}:1", "core_oversubscription": "{}:1")",
          kind, ports, parallel, leaves_per_pod, leaf_ratio, core_ratio);
      SCOPED_TRACE(fabric);
      const Topology topology = clos(128, fabric);
      const std::vector<TierCapacity> tiers = tier_capacities(topology, first_cluster);
      EXPECT_EQ(tiers.at(0).oversubscription, leaf_ratio);
      EXPECT_EQ(tiers.at(1).oversubscription, core_ratio);
      EXPECT_EQ(bisection_of(topology, first_cluster).value_or(Bisection{}).bytes_per_s,
                512 * 50e9 / leaf_ratio / core_ratio);
    }
  }
}

TEST(ClosFabric, ParallelCablesAndNicPortsHaveNamesOfTheirOwn) {
  const Topology topology =
      clos(4, R"("kind": "leaf-spine", "nodes_per_leaf": 2, "parallel_cables": 2, "nic_ports": 2)");
  const auto cables = [&](const char* pattern) { return names_matching(topology, pattern, PartKind::Cable); };
  EXPECT_THAT(cables("a/leaf0:spine1"), ElementsAre("a/leaf0:spine1:0", "a/leaf0:spine1:1"));
  EXPECT_THAT(cables("a/spine1:leaf0:1"), ElementsAre("a/leaf0:spine1:1"));
  EXPECT_THAT(cables("a/node3/nic5"), ElementsAre("a/node3/nic5:0", "a/node3/nic5:1"));
  EXPECT_THAT(cables("a/node[2-3]/nic0:1"), ElementsAre("a/node2/nic0:1", "a/node3/nic0:1"));
  EXPECT_THAT(complaint_of([&] { cables("a/leaf0:spine1:2"); }), HasSubstr("matches no link"));
  const Inventory parts = count_inventory(topology);
  EXPECT_EQ(parts.switches, 4U + 4);
  EXPECT_EQ(names_matching(topology, "a/*", PartKind::Switch).size(), parts.switches);
  EXPECT_EQ(parts.optics(), 2U * (32 * 2 + 4 * 4 * 2));
}

TEST(ClosFabric, TechnologyBringsItsOverheadsOnlyUnderCalibratedPhysics) {
  const std::string clusters = R"({"a": {"nodes": 1, "node": "a100", "fabric": {"reduces_in_network": true}},
    "b": {"nodes": 1, "node": {"nic": "200Gbps"}, "fabric": {"kind": "leaf-spine", "technology": "roce", "lossless": false}}})";
  const Topology real = fleet_of(clusters, "{}", Physics::Calibrated);
  const Topology ideal = fleet_of(clusters);
  const auto nic = [](const Topology& topology, std::size_t gpu) {
    return topology[topology.gpus()[gpu].nic];
  };
  EXPECT_GT(nic(real, 0).capacity_bytes_per_s, nic(real, 8).capacity_bytes_per_s);
  EXPECT_LT(nic(real, 0).delay_s, nic(real, 8).delay_s);
  EXPECT_EQ(nic(ideal, 8).capacity_bytes_per_s, 25e9);
  const auto flags = [](const Cluster& cluster) {
    return std::vector{cluster.lossless, cluster.reduces_in_network, cluster.has_rails,
                       cluster.profile.reduces_in_nvswitch};
  };
  EXPECT_THAT(flags(real.clusters()[0]), ElementsAre(true, true, true, false));
  EXPECT_THAT(flags(real.clusters()[1]), ElementsAre(false, false, false, true));
}

TEST(ClosFabric, BadInputIsExplained) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {R"("fabric": {"oversubscription": "3:1"})", "The nearest is 2.909:1 with 11, or 3.2:1 with 10"},
      {R"("fabric": {"oversubscription": "2:1", "spines": 8})",
       "takes 16 spines above each leaf, but 'spines' is 8"},
      {R"("fabric": {"oversubscription": 2})", "oversubscription: 2 is not a ratio"},
      {R"("fabric": {"oversubscription": "nan:0"})", "is not a ratio"},
      {R"("fabric": {"oversubscription": "1:1000000"})", "out of range"},
      {R"("fabric": {"core_oversubscription": "2:1"})", "also needs 'leaves_per_pod'"},
      {R"("fabric": {"kind": "rail-only", "leaves_per_pod": 12})", "not a multiple of 8"},
      {R"("fabric": {"kind": "rail-only", "spines": 0})", "0 spines cannot join 2 leaves"},
      {R"("fabric": {"lossless": false})", "InfiniBand is always lossless"},
      {R"("fabric": {"lossless": "no"})", "true or false"},
      {R"("fabric": {"technology": "roce", "reduces_in_network": true})", "only InfiniBand"},
      {R"("node": {"nvlink_domain": 36})", "not a whole number of nodes of 8"},
      {R"("node": {"cross_socket": {"gpus": [8]}})", "gpus.0: 8 is not the number of a GPU"},
  };
  for (const auto& [keys, complaint] : cases) {
    const std::string cluster = R"("nodes": 64, )" + keys;
    EXPECT_THAT(complaint_of([&] { cluster_of(cluster); }), HasSubstr(complaint));
  }
}

}  // namespace
}  // namespace fleetdrill
