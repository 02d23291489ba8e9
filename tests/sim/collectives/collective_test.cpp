#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "models/collectives/algorithm.hpp"
#include "models/core/errors.hpp"
#include "tests/sim/collectives/random_collective.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;

Trial by(std::string_view algorithm, const Trial& trial) {
  return trial.with("workloads.w.algorithm", algorithm);
}

/// Four nodes of one GPU in each of `a` and `b`, joined by 0.1 GB/s and 1 s each way.
Trial two_regions() {
  return collective_on(4, 1)
      .with("clusters.b", R"({"nodes": 4, "node": {"gpus": 1, "nic": "1GB/s"}})")
      .with("wan.ab", R"({"between": ["a", "b"], "bandwidth": "0.1GB/s", "rtt": "2s"})")
      .with("workloads.w.on", R"(["a", "b"])")
      .with("workloads.w.gpus", 8);
}

TEST(Collectives, AllReducesTakeTheirClosedForms) {
  const Trial trial = collective_on(8, 4).with("clusters.a.fabric.reduces_in_network", "true");
  // Each of four rails has 2 GB.
  const double nvlink_stages_s = 2 * 0.75 * 8 / 10;
  EXPECT_NEAR(time_s(by("ring", trial)), 2 * 2 * 31.0 / 32, 1e-6);
  EXPECT_NEAR(time_s(by("tree", trial)), 2 * 2, 1e-6);
  EXPECT_NEAR(time_s(by("nvls", trial)), 2 * 2, 1e-6);
  EXPECT_NEAR(time_s(by("hierarchical", trial)), nvlink_stages_s + 2 * 2 * 7.0 / 8, 1e-6);
  EXPECT_NEAR(time_s(by("halving-doubling", trial)), nvlink_stages_s + 2 * (1 + 0.5 + 0.25), 1e-6);
  EXPECT_NEAR(time_s(by("sharp", trial)), 2, 1e-6);
}

TEST(Collectives, NvlsShowsMoreThanTheNvlinksRate) {
  EXPECT_TRUE(by("nvls", collective_on(1, 8)).run().has({{"w.time_s", 0.9}, {"w.busbw_gb_per_s", 14 / 0.9}}));
  EXPECT_TRUE(by("ring", collective_on(1, 8)).run().has({{"w.busbw_gb_per_s", 10}}));
}

TEST(Collectives, SharpLoadsAnUplinkOnceHoweverManyNodesAreUnderIt) {
  const Trial trial = collective_on(12, 1).with(
      "clusters.a.fabric",
      R"({"kind": "leaf-spine", "nodes_per_leaf": 4, "spines": 1, "uplink": "0.5GB/s", "reduces_in_network": true})");
  const std::string shuffled = R"(["a/node[0,4,8]", "a/node[1,5,9]", "a"])";
  EXPECT_NEAR(time_s(by("sharp", trial).with("workloads.w.on", shuffled)), 16, 1e-6);
}

TEST(Collectives, BroadcastAndSendReceiveReportSizeOverTime) {
  const Trial trial = collective_on(3, 2);
  EXPECT_TRUE(
      trial.with("workloads.w.op", "broadcast").run().has({{"w.time_s", 4}, {"w.busbw_gb_per_s", 2}}));
  EXPECT_TRUE(
      trial.with("workloads.w.op", "send_receive").run().has({{"w.time_s", 8}, {"w.busbw_gb_per_s", 1}}));
}

TEST(Collectives, ARingUsesEveryNicOfAnNvlinkDomain) {
  const Trial trial = by("ring", collective_on(4, 2).with("clusters.a.node.nvlink_domain", 4));
  EXPECT_TRUE(trial.run().has({{"w.busbw_gb_per_s", 4}}));
  EXPECT_TRUE(trial.with("workloads.w.gpus", 4).run().has({{"w.busbw_gb_per_s", 10}}));
}

TEST(Collectives, LatencyGrowsWithTheRanksInARingAndWithTheirLogarithmOtherwise) {
  const Trial tiny = collective_on(64, 1)
                         .with("clusters.a.fabric.nodes_per_leaf", 64)
                         .with("physics", "calibrated")
                         .with("workloads.w.size", "1B");
  // Two ranks take two hops, and three ranks four.
  const auto ring_s = [&](int ranks) { return time_s(by("ring", tiny).with("workloads.w.gpus", ranks)); };
  const double hop_s = (ring_s(3) - ring_s(2)) / 2;
  const auto hops = [&](std::string_view algorithm) {
    return 2 + (time_s(by(algorithm, tiny)) - ring_s(2)) / hop_s;
  };
  EXPECT_NEAR(hops("ring"), 2 * 63, 0.3);
  EXPECT_NEAR(hops("tree"), 2 * 6, 0.3);
  EXPECT_NEAR(hops("halving-doubling"), 2 * 6, 0.3);
}

TEST(Collectives, HierarchicalCrossesTheWanOnce) {
  EXPECT_NEAR(time_s(by("hierarchical", two_regions())), 6 + 80 + 1 + 6, 1e-6);
  EXPECT_NEAR(time_s(by("ring", two_regions())), 1.75 * (80 + 2), 1e-6);
}

TEST(Collectives, AutoGoesBySizeAndTopologyAndSaysWhatItChose) {
  const Trial a100 = collective_on(24, 8).with("physics", "calibrated").with("clusters.a.node", "a100");
  EXPECT_THAT(description_of(a100.with("workloads.w.size", "80GB")),
              StartsWith("ring (chosen by auto) all_reduce"));
  EXPECT_THAT(description_of(a100.with("workloads.w.size", "1MB")), testing::Not(StartsWith("ring")));
  EXPECT_THAT(description_of(a100.with("clusters.a.fabric.reduces_in_network", "true")), StartsWith("sharp"));
  EXPECT_THAT(description_of(collective_on(1, 8)), StartsWith("nvls"));
  EXPECT_THAT(description_of(two_regions()), StartsWith("hierarchical"));
}

TEST(Collectives, AnAlgorithmThatCannotRunIsRefusedWithTheCause) {
  const Trial trial = collective_on(2, 2);
  EXPECT_THAT(by("tree", trial).with("workloads.w.op", "all_gather").refusal(),
              AllOf(HasSubstr("workloads.w.algorithm"), HasSubstr("no all_gather"), HasSubstr("ring")));
  EXPECT_THAT(by("sharp", trial).refusal(), HasSubstr("the switches of a cannot reduce"));
  EXPECT_THAT(by("sharp", two_regions()).refusal(), HasSubstr("only within a cluster"));
  EXPECT_THAT(by("nvls", trial).with("clusters.a.node.base", "a100").refusal(),
              HasSubstr("(a100) cannot reduce"));
  EXPECT_THAT(by("nvls", collective_on(2, 1)).refusal(), HasSubstr("no two of the ranks"));
  const Trial huge = collective_on(3000, 1).with("clusters.a.fabric.nodes_per_leaf", 1);
  EXPECT_THAT(huge.with("workloads.w.op", "all_to_all").refusal(), HasSubstr("too many to simulate"));
}

/// All-reduce needs 2(n-1) buffers sent among n parties, and the others n-1. That holds for ranks, which have
/// an NVLink and a NIC, and for NVLink domains, which have only NICs.
double bandwidth_floor_s(const RandomCollective& made, CollectiveOp op) {
  const Scenario scenario = made.trial.with("workloads", "{}").read();
  std::set<std::uint32_t> domains;
  const std::vector<Gpu>& gpus = scenario.variants.front().topology->gpus();
  for (const Gpu& gpu : gpus) {
    domains.insert(gpu.nvlink_domain);
  }
  const double bytes = made.bytes * (op == CollectiveOp::AllReduce ? 2 : 1);
  const auto count = static_cast<double>(gpus.size());
  return bytes *
         std::max((made.ranks - 1) / (count * 11e9), static_cast<double>(domains.size() - 1) / (count * 1e9));
}

RC_GTEST_PROP(Collectives, OnlyInNetworkReductionBeatsTheFloorAndNothingBeatsAuto, ()) {
  CaseDice dice;
  const CollectiveOp op =
      dice.one_of({CollectiveOp::AllReduce, CollectiveOp::AllReduce, CollectiveOp::AllGather,
                   CollectiveOp::ReduceScatter, CollectiveOp::Broadcast});
  const RandomCollective made = random_collective(dice, op);
  RC_LOG() << made.trial.json();
  const double floor_s = bandwidth_floor_s(made, op);
  const double auto_s = time_s(made.trial);
  const Scenario scenario = made.trial.read();
  const std::vector<Cluster>& clusters = scenario.variants.front().topology->clusters();
  const bool keeps_to_nccl = clusters.size() == 1 && clusters.front().profile.physics == Physics::Calibrated;
  const bool one_domain = scenario.variants.front().topology->gpus().back().nvlink_domain == 0;
  for (const Algorithm& algorithm : algorithms()) {
    const bool in_network = algorithm.name == "sharp" || algorithm.name == "nvls";
    double named_s = infinity;
    try {
      named_s = time_s(by(algorithm.name, made.trial));
    } catch (const InputError&) {
      RC_ASSERT(in_network || !algorithm.does(op));
    }
    RC_LOG() << algorithm.name << ' ';
    RC_ASSERT(in_network || named_s >= floor_s * (1 - 1e-9));
    const bool is_passed_over =
        keeps_to_nccl && (!algorithm.is_in_nccl || (one_domain && algorithm.name == "tree"));
    RC_ASSERT(is_passed_over || auto_s <= named_s * (1 + 1e-6));
  }
}

/// The pairs of `w` as separate flows.
Trial as_plain_flows(const RandomCollective& made) {
  const Scenario scenario = made.trial.read();
  const Topology& topology = *scenario.variants.front().topology;
  std::vector<std::string> flows;
  for (int from = 0; from < made.ranks; ++from) {
    for (int to = 0; to < made.ranks; ++to) {
      if (from != to) {
        flows.push_back(fmt::format(R"({{"from": "{}", "to": "{}", "size": "1GB"}})",
                                    topology.name_of(GpuId(from)), topology.name_of(GpuId(to))));
      }
    }
  }
  return made.trial.with("workloads.w",
                         fmt::format(R"({{"kind": "flows", "flows": [{}]}})", fmt::join(flows, ",")));
}

RC_GTEST_PROP(AllToAll, EndsWhenItsPairsWouldAsPlainFlows, ()) {
  CaseDice dice;
  RandomCollective made = random_collective(dice, CollectiveOp::AllToAll);
  made.trial = made.trial.with("workloads.w.size", fmt::format("{}GB", made.ranks))
                   .with("physics", "ideal")
                   .with("workloads.w.pxn", "false")
                   .with("policies.p.routing", dice.chance(0.5) ? "adaptive" : "dmodk");
  const std::string_view part = dice.one_of({"nic", "nvlink"});
  if (part == "nic") {
    made.trial = made.trial.with_fault(
        R"({"kind": "link_degrade", "target": "c0/node1/nic0", "at": "0s", "to": "30%"})");
  } else {
    made.trial = made.trial.with("clusters.c0.node.nvlink", "0.2GB/s");
  }
  RC_LOG() << made.trial.json();
  const double flows_s = as_plain_flows(made).run()["w.completion_max_s"];
  // The aggregate pays its longest delay after its slowest flow, though that may not be the same flow.
  const double aggregate_s = time_s(made.trial);
  RC_ASSERT(aggregate_s >= flows_s - 1e-4);
  RC_ASSERT(aggregate_s <= flows_s + 0.051);
}

TEST(AllToAll, PxnKeepsItOffTheSpines) {
  const Trial trial =
      collective_on(4, 4)
          .with("clusters.a.fabric", R"({"kind": "rail-optimized", "nodes_per_leaf": 4, "spines": 1})")
          .with("workloads.w.op", "all_to_all");
  // Messages of 0.5 GB. Each NIC sends 12, and without PXN 4 * 9 leave each leaf.
  EXPECT_NEAR(time_s(trial), 6, 1e-6);
  EXPECT_NEAR(time_s(trial.with("workloads.w.pxn", "false")), 18, 1e-6);
  // An NVLink has 3 messages for its own node, and 9 for other rails.
  EXPECT_NEAR(time_s(trial.with("clusters.a.node.nvlink", "0.1GB/s")), 60, 1e-6);
  // With two ranks on the last node, those two still get 12 messages each.
  EXPECT_NEAR(time_s(trial.with("workloads.w.gpus", 14).with("workloads.w.size", "7GB")), 6, 1e-6);
}

TEST(AllToAll, EcmpHashesEveryPair) {
  RandomCollective made{
      collective_on(16, 1)
          .with("clusters.a.fabric", R"({"kind": "leaf-spine", "nodes_per_leaf": 8, "spines": 4})")
          .with("workloads.w.op", "all_to_all")
          .with("workloads.w.size", "16GB")
          .with("policies.p.routing", "ecmp"),
      16};
  const Trial flows = as_plain_flows(made);
  constexpr int seeds = 60;
  double aggregate_s = 0;
  double flows_s = 0;
  for (int seed = 1; seed <= seeds; ++seed) {
    aggregate_s += made.trial.run(Fidelity::Fast, seed)["w.time_s"] / seeds;
    flows_s += flows.run(Fidelity::Fast, seed)["w.completion_max_s"] / seeds;
  }
  // An even spread would take 16 s, and one hash for each bundle about 32 s.
  EXPECT_GT(flows_s, 20);
  EXPECT_NEAR(aggregate_s, flows_s, 1.5);
}

}  // namespace
}  // namespace fleetdrill
