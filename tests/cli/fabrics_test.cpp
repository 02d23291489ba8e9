#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/files/json_writer.hpp"
#include "tests/support/program.hpp"

namespace fleetdrill {
namespace {

using ::testing::HasSubstr;

std::string scenario(const std::string& cluster, const std::string& workload,
                     const std::string& faults = "") {
  return fmt::format(R"({{"version": 1, "duration": "2h", "physics": "ideal", "clusters": {{"a": {{{}}}}},
    "workloads": {{"w": {{{}}}}}, "faults": [{}], "policies": {{"p": {{"routing": "adaptive", "reconverge": "1s"}}}}}})",
                     cluster, workload, faults);
}

/// The time of the slowest of some flows of 50 GB, which is a NIC's second. Each is "node0/gpu0" to another.
double flows_s(const std::string& cluster, const std::vector<std::pair<std::string, std::string>>& ends,
               const std::string& faults = "", const std::string& more = "") {
  std::vector<std::string> flows;
  flows.reserve(ends.size());
  for (const auto& [from, to] : ends) {
    flows.push_back(fmt::format(R"({{"from": "a/{}", "to": "a/{}", "size": "50GB"{}}})", from, to, more));
  }
  const std::string workload = fmt::format(R"("kind": "flows", "flows": [{}])", fmt::join(flows, ","));
  return Program(scenario(cluster, workload, faults)).metrics().at("w.completion_max_s");
}

std::string fault(const std::string& kind, const std::string& target, const std::string& at = "0s") {
  return fmt::format(R"({{"kind": "{}", "target": "{}", "at": "{}"}})", kind, target, at);
}

constexpr const char* dual_homed =
    R"("nodes": 4, "spares": 1, "node": {"gpus": 1}, "fabric": {"nodes_per_leaf": 2, "nic_ports": 2, "uplink": "200Gbps"})";

TEST(Fabrics, RailOnlyCrossesRailsByNvLink) {
  const std::string cluster =
      R"("nodes": 4, "node": {"nvlink": "10GB/s"}, "fabric": {"nodes_per_leaf": 2, "kind": )";
  EXPECT_NEAR(flows_s(cluster + R"("rail-only"})", {{"node0/gpu0", "node3/gpu5"}}), 5, 1e-6);
  EXPECT_NEAR(flows_s(cluster + R"("rail-only"})", {{"node0/gpu5", "node3/gpu5"}}), 1, 1e-6);
}

TEST(Fabrics, ADualHomedNicKeepsHalfItsRate) {
  const std::vector<std::pair<std::string, std::string>> ends = {{"node0/gpu0", "node2/gpu0"}};
  EXPECT_NEAR(flows_s(dual_homed, ends), 1, 1e-6);
  EXPECT_NEAR(flows_s(dual_homed, ends, fault("link_down", "a/node0/nic0:1")), 2, 1e-6);
  EXPECT_NEAR(flows_s(dual_homed, ends, fault("switch_down", "a/leaf2")), 2, 1e-6);
  EXPECT_NEAR(flows_s(dual_homed, ends, "", R"(, "via": ["a/leaf1", "a/spine0", "a/leaf2"])"), 2, 1e-6);
}

TEST(Fabrics, ADualHomedNodeIsRemovedOnlyOnceBothPortsAreDead) {
  const auto cordons = [](const std::string& faults) {
    return Program(
               scenario(dual_homed,
                        R"("kind": "training", "gpus": 3, "step": {"compute": "1s", "all_reduce": "1GB"})",
                        faults))
        .metrics()
        .at("fleet.cordons");
  };
  const std::string port = fault("link_down", "a/node0/nic0:0", "1min");
  EXPECT_EQ(cordons(port), 0);
  // The diagnosis of another node's crash leaves it alone too.
  EXPECT_EQ(cordons(port + "," + fault("gpu_crash", "a/node1/gpu0", "2min")), 1);
  EXPECT_EQ(cordons(port + "," + fault("link_down", "a/node0/nic0:1", "2min")), 1);
}

TEST(Fabrics, ParallelCablesFailOneByOne) {
  const std::string cluster =
      R"("nodes": 2, "node": {"gpus": 1}, "fabric": {"nodes_per_leaf": 1, "uplink": "100Gbps", "parallel_cables": 2})";
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu0", "node1/gpu0"}}, fault("link_down", "a/leaf0:spine1:0")),
              4.0 / 3, 1e-6);
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu0", "node1/gpu0"}}, fault("link_down", "a/leaf0:spine1")), 2,
              1e-6);
}

TEST(Fabrics, AFarOrNarrowWayToTheNicSlowsItsGpu) {
  const std::string cluster =
      R"("nodes": 2, "node": {"cross_socket": {"gpus": [4, 5], "bandwidth": "20GB/s"}, "narrow_pcie": {"gpus": [1], "lanes": 4}})";
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu0", "node1/gpu0"}}), 1, 1e-6);
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu1", "node1/gpu1"}}), 50.0 / 16, 1e-6);
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu4", "node1/gpu4"}, {"node0/gpu5", "node1/gpu5"}}), 5, 1e-6);
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu4", "node1/gpu4"}, {"node1/gpu5", "node0/gpu5"}}), 2.5, 1e-6);
}

TEST(Fabrics, NvLinkJoins72GpusOfARack) {
  const std::string cluster = R"("nodes": 36, "node": "gb200")";
  EXPECT_NEAR(flows_s(cluster, {{"node0/gpu0", "node17/gpu3"}}), 50.0 / 900, 1e-6);
  EXPECT_NEAR(flows_s(cluster, {{"node17/gpu3", "node18/gpu3"}}), 1, 1e-6);
}

TEST(Fabrics, AReplacementComesFromTheSameNvLinkDomain) {
  const std::string workload =
      R"("kind": "training", "on": "a/node[3-4]", "gpus": 2, "step": {"compute": "0s", "all_reduce": "450GB"})";
  const Program program(scenario(R"("nodes": 6, "node": {"gpus": 1, "nvlink_domain": 3})", workload,
                                 fault("node_down", "a/node3", "1min")));
  // On node0, which is free and comes first, a step would take 9 s.
  EXPECT_NEAR(program.metrics().at("w.step_time_mean_s"), 1, 1e-6);
  EXPECT_GT(program.metrics().at("w.steps"), 1000);
}

constexpr const char* three_regions = R"({"version": 1, "duration": "1h", "physics": "ideal",
  "clusters": {"a": {"nodes": 1, "node": "a100"}, "b": {"nodes": 1, "fabric": {"technology": "roce"}}, "c": {"nodes": 1, "node": "gb200"}},
  "wan": {"ab1": {"between": ["a", "b"], "bandwidth": "10GB/s", "rtt": "2ms", "conduit": "bridge"},
          "ab2": {"between": ["a", "b"], "bandwidth": "10GB/s", "rtt": "4ms", "conduit": ["bridge", "exit"]},
          "ac": {"between": ["a", "c"], "bandwidth": "5GB/s", "rtt": "10ms", "conduit": "harbour"},
          "bc": {"between": ["b", "c"], "bandwidth": "15GB/s", "rtt": "10ms", "conduit": ["harbour", "exit"]}},
  "workloads": {"w": {"kind": "flows", "flows": [{"from": "a/node0/gpu0", "to": "b/node0/gpu0", "size": "100GB"}]}},
  "faults": [{"kind": "link_down", "target": "conduit/bridge", "at": "2s", "for": "1min"}],
  "policies": {"p": {"reconverge": "1s"}}})";

TEST(Conduits, OneCutTakesAllItsLinks) {
  const Program program(three_regions);
  const auto cut = program.metrics();
  EXPECT_EQ(cut.at("fleet.faults"), 1);
  EXPECT_NEAR(cut.at("w.completion_max_s"), 2 + 1 + 80.0 / 5 + 0.010, 1e-6);
  EXPECT_NEAR(program.metrics({"--set", "faults.0.target=wan/ab1"}).at("w.completion_max_s"), 11.002, 1e-6);
  EXPECT_NEAR(program.metrics({"--set", "faults.0.for=5s"}).at("w.completion_max_s"), 8 + 55.0 / 10 + 0.001,
              1e-6);
  EXPECT_THAT(program.call({"run", "scenario.json", "--set", "faults.0.target=conduit/brige"}).err,
              HasSubstr("Did you mean 'bridge'?"));
}

TEST(Conduits, DescribeSaysWhatEachTakes) {
  const Program program(three_regions);
  const Value conduits = at(program.json("describe"), {"conduits"});
  EXPECT_DOUBLE_EQ(number_at(conduits, {"bridge", "wan_share_lost"}), 0.5);
  EXPECT_DOUBLE_EQ(number_at(conduits, {"bridge", "pair_share_lost"}), 0.8);
  EXPECT_TRUE(at(conduits, {"bridge", "parted"}).items().empty());
  EXPECT_EQ(to_json(at(conduits, {"harbour", "parted"}), JsonLayout::OneLine), R"([["a", "b"], ["c"]])");
  EXPECT_THAT(program.call({"describe", "scenario.json"}).out, HasSubstr("parts a, b from c"));
}

TEST(Fabrics, DescribeGroupsLikeSwitches) {
  const Program program(
      R"({"version": 1, "duration": "1h", "clusters": {"a": {"nodes": 64, "fabric": {"oversubscription": "2:1"}}}})");
  const Value cluster = at(program.json("describe"), {"clusters", "a"});
  EXPECT_EQ(number_at(cluster, {"tiers", "leaf", "oversubscription"}), 2);
  EXPECT_EQ(number_at(cluster, {"bisection", "share_of_full"}), 0.5);
  ASSERT_EQ(at(cluster, {"failure_domains"}).items().size(), 2U);
  EXPECT_EQ(number_at(cluster, {"failure_domains", "0", "nodes_affected"}), 32);
  EXPECT_EQ(number_at(cluster, {"failure_domains", "1", "uplink_share_lost"}), 1.0 / 16);
  const Value dual = program.json("describe", {"--set", "clusters.a.fabric.nic_ports=2"});
  EXPECT_EQ(number_at(dual, {"clusters", "a", "failure_domains", "0", "gpus_cut_off"}), 0);
  EXPECT_EQ(number_at(dual, {"clusters", "a", "failure_domains", "0", "uplink_share_lost"}), 0.5);
  EXPECT_THAT(program.call({"describe", "scenario.json"}).out, HasSubstr("losing leaf0 or 15 like it"));
}

}  // namespace
}  // namespace fleetdrill
