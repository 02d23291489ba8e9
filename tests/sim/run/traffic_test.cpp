#include <cmath>
#include <set>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Adds a workload of one flow of 10 GB, between the first GPUs of two nodes.
Trial with_flow(const Trial& trial, const std::string& name, const char* from, const char* to) {
  return trial.with("workloads." + name, fmt::format(R"({{"kind": "flows", "flows": [
      {{"from": "{}/gpu0", "to": "{}/gpu0", "size": "10GB"}}]}})",
                                                     from, to));
}

/// Under dmodk it crosses spine 0.
Trial one_flow() { return with_flow(small_cluster(), "f", "c/node0", "c/node2"); }

testing::AssertionResult takes(const Trial& trial, double time_s) {
  return trial.run().has({{"f.completion_max_s", time_s}});
}

TEST(Flows, ShareALinkAndAreTimedFromTheirOwnStarts) {
  // The first has sent 4 GB when the second starts. They share the NIC until 16 s, and the second ends at 20.
  const Trial trial = one_flow().with(
      "workloads.f.flows.1", R"({"from": "c/node0/gpu0", "to": "c/node1/gpu0", "size": "10GB", "at": "4s"})");
  EXPECT_TRUE(trial.run().has({{"f.completed", 2}, {"f.completion_mean_s", 16}, {"f.completion_max_s", 16}}));
  EXPECT_TRUE(takes(with_flow(one_flow(), "back", "c/node2", "c/node0"), 10));
}

TEST(Flows, TakeNvLinkInsideANodeAndPcieOutOfIt) {
  const Trial trial =
      one_flow().with("clusters.c.node", R"({"gpus": 2, "nvlink": "100GB/s", "pcie": "2GB/s"})");
  EXPECT_TRUE(takes(trial, 5));
  EXPECT_TRUE(takes(trial.with("workloads.f.flows.0.to", "c/node0/gpu1"), 0.1));
}

TEST(Flows, NeverTimeOutAndAreReportedIfUnfinished) {
  const Trial cut = one_flow().with_fault(R"({"kind": "link_down", "target": "c/node2/nic0", "at": "2s"})");
  EXPECT_TRUE(takes(cut.with("faults.0.for", "900s"), 910));
  const Outcome stuck = cut.run();
  EXPECT_EQ(stuck["f.completed"], 0);
  EXPECT_TRUE(std::isnan(stuck["f.completion_mean_s"]));
  EXPECT_THAT(stuck.notes, ElementsAre(HasSubstr("1 of 1 flows")));
}

TEST(Flows, ViaOverridesTheRoutingAndNeverMoves) {
  const Trial trial =
      one_flow()
          .with("workloads.f.flows.0.via", R"(["c/leaf0", "c/spine1", "c/leaf1"])")
          .with_fault(R"({"kind": "switch_down", "target": "c/spine1", "at": "2s", "for": "50s"})");
  EXPECT_TRUE(takes(trial, 60));
  EXPECT_TRUE(takes(trial.with("policies.p.routing", "adaptive"), 60));
  EXPECT_TRUE(takes(trial.with("faults.0.target", "c/spine0"), 10));
}

TEST(Routing, TrafficOnADeadLinkWaitsForReconvergence) {
  const Trial trial = one_flow()
                          .with("policies.p.reconverge", "3s")
                          .with_fault(R"({"kind": "link_down", "target": "c/leaf1:spine0", "at": "2s"})");
  EXPECT_TRUE(takes(trial, 13));
  EXPECT_TRUE(takes(trial.with("policies.p.routing", "adaptive"), 13));
  EXPECT_TRUE(takes(trial.with("faults.0.for", "1s"), 11));
  EXPECT_TRUE(takes(trial.with("faults.0.at", "0s"), 10));
  EXPECT_TRUE(trial.run().has({{"fleet.mttd_s", 3}, {"fleet.mttr_s", 3}}));
}

TEST(Routing, AMovedRouteReturnsAfterTheRepair) {
  // Both flows share spine 1 until the routes learn, at 4 + 2 s, that spine 0 is back.
  const Trial trial =
      with_flow(one_flow(), "g", "c/node1", "c/node3")
          .with("policies.p.reconverge", "2s")
          .with_fault(R"({"kind": "switch_down", "target": "c/spine0", "at": "0s", "for": "4s"})");
  EXPECT_TRUE(takes(trial, 6 + 7));
}

TEST(Routing, OnlyAdaptiveAvoidsADegradedLink) {
  const Trial trial =
      with_flow(one_flow(), "g", "c/node1", "c/node3")
          .with_fault(R"({"kind": "link_degrade", "target": "c/leaf1:spine0", "at": "0s", "to": 0.25})");
  EXPECT_TRUE(trial.run().has({{"f.completion_max_s", 40}, {"g.completion_max_s", 10}}));
  EXPECT_TRUE(takes(trial.with("policies.p.routing", "adaptive"), 20 / 1.25));
}

TEST(Routing, EcmpCollidesAsOftenAsChanceSays) {
  const Trial trial = with_flow(one_flow(), "g", "c/node1", "c/node3")
                          .with("clusters.c.fabric.spines", 4)
                          .with("policies.p.routing", "ecmp");
  std::multiset<double> times_s;
  for (std::uint64_t seed = 1; seed <= 800; ++seed) {
    times_s.insert(std::round(trial.run({.seed = seed})["f.completion_max_s"]));
  }
  EXPECT_EQ(times_s.count(10) + times_s.count(20), 800);
  // Binomial, with a deviation of 12.
  EXPECT_NEAR(static_cast<double>(times_s.count(20)), 200, 48);
}

TEST(LinkFaults, DegradeOneDirectionOrBoth) {
  const Trial trial = with_flow(one_flow(), "back", "c/node2", "c/node0")
                          .with_fault(R"({"kind": "link_degrade", "at": "0s", "to": "50%"})");
  for (const char* target : {"c/node0/nic0", "c/leaf0:spine0", "c/spine0:leaf0"}) {
    const Trial aimed = trial.with("faults.0.target", target);
    EXPECT_TRUE(aimed.run().has({{"f.completion_max_s", 20}, {"back.completion_max_s", 20}}));
    EXPECT_TRUE(aimed.with("faults.0.direction", "up")
                    .run()
                    .has({{"f.completion_max_s", 20}, {"back.completion_max_s", 10}}));
    EXPECT_TRUE(aimed.with("faults.0.direction", "down")
                    .run()
                    .has({{"f.completion_max_s", 10}, {"back.completion_max_s", 20}}));
  }
}

TEST(LinkFaults, EachKeepsItsEndAndTheWorstApplies) {
  // By the second: 1, 0.5, 0.25, 0, 0.25, 0.5 and 0.5 GB, which leaves 7 GB at 7 s.
  const Trial trial = one_flow().with("faults", R"([
      {"kind": "link_degrade", "target": "c/node0/nic0", "at": "1s", "for": "6s", "to": "50%"},
      {"kind": "link_degrade", "target": "c/node0/nic0", "at": "2s", "for": "3s", "to": "25%"},
      {"kind": "switch_down", "target": "c/leaf0", "at": "3s", "for": "1s"}])");
  EXPECT_TRUE(takes(trial.with("policies.p.reconverge", "1h"), 14));
}

TEST(LinkFaults, AFlapStartsDownAndEndsOnTime) {
  const Trial trial = one_flow().with_fault(
      R"({"kind": "link_flap", "target": "c/node0/nic0", "at": "1s", "down": "3s", "every": "5s"})");
  // One GB before it, and two in each of four periods. The last one leaves after the fifth outage.
  EXPECT_TRUE(takes(trial, 1 + 4 * 5 + 3 + 1));
  EXPECT_TRUE(takes(trial.with("faults.0.for", "6s"), 10 + 3 + 1));
  EXPECT_TRUE(trial.run().has({{"fleet.faults", 1}}));
}

/// The direct link is the quickest; the way through b is narrower and has 40 ms more.
Trial three_sites() {
  Trial trial = small_cluster().with("policies.p.reconverge", "3s").with("wan", R"({
      "direct": {"between": ["a", "c"], "bandwidth": "0.5GB/s", "rtt": "60ms"},
      "first": {"between": ["b", "a"], "bandwidth": "9GB/s", "rtt": "30ms"},
      "second": {"between": ["b", "c"], "bandwidth": "0.25GB/s", "rtt": "70ms"}})");
  for (const char* name : {"clusters.a", "clusters.b"}) {
    trial = trial.with(name, R"({"nodes": 2, "node": {"gpus": 1, "nic": "1GB/s"}})");
  }
  return with_flow(trial, "f", "a/node0", "c/node2");
}

TEST(Wan, ATransferEndsHalfARoundTripAfterItsLastByte) {
  EXPECT_TRUE(takes(three_sites(), 20 + 0.03));
  EXPECT_TRUE(takes(three_sites().with("wan.direct.rtt", "101ms"), 40 + 0.05));
}

TEST(Wan, ACutSendsTrafficThroughAThirdSiteUntilItIsMended) {
  for (const char* routing : {"ecmp", "dmodk", "adaptive"}) {
    const Trial cut = three_sites()
                          .with("policies.p.routing", routing)
                          .with_fault(R"({"kind": "link_down", "target": "wan/direct", "at": "4s"})");
    EXPECT_TRUE(takes(cut, 4 + 3 + 8 / 0.25 + 0.05));
    // The detour carries 2 GB from 7 s to 15 s.
    EXPECT_TRUE(takes(cut.with("faults.0.for", "8s"), 15 + 6 / 0.5 + 0.03));
    EXPECT_TRUE(takes(cut.with("faults.0.target", "wan/*").with("faults.0.for", "100s"), 120 + 0.03));
  }
}

TEST(Wan, ViaCanTakeTheLongWay) {
  EXPECT_TRUE(takes(three_sites().with("workloads.f.flows.0.via", R"(["a/leaf0", "a/gateway", "b/gateway",
                                                              "c/gateway", "c/spine1", "c/leaf1"])"),
                    40 + 0.05));
}

Trial collective(int gpus) {
  return Trial(R"({"version": 1, "duration": "1h", "physics": "ideal", "clusters": {"c": {"nodes": 4}},
                   "workloads": {"ring": {"kind": "collective", "op": "all_reduce", "size": "64GB",
                                          "algorithm": "ring"}}})")
      .with("workloads.ring.gpus", gpus);
}

TEST(Collectives, ReachTheBusBandwidthOfNvLinkOrOfAllNics) {
  for (const auto& [op, passes] : {std::pair("all_reduce", 2), {"all_gather", 1}, {"reduce_scatter", 1}}) {
    for (const auto& [gpus, bus_gb_per_s] : {std::pair(2, 450.0), {8, 450.0}, {32, 8 * 50.0}}) {
      EXPECT_TRUE(collective(gpus)
                      .with("workloads.ring.op", op)
                      .run()
                      .has({{"ring.time_s", passes * 64.0 * (gpus - 1) / gpus / bus_gb_per_s},
                            {"ring.busbw_gb_per_s", bus_gb_per_s}}));
    }
  }
}

TEST(Collectives, GoAtThePaceOfTheSlowestNic) {
  const Trial trial = collective(32).with_fault(
      R"({"kind": "link_degrade", "target": "c/node2/nic5", "at": "0s", "to": "25%"})");
  EXPECT_TRUE(trial.run().has({{"ring.busbw_gb_per_s", 100}}));
}

TEST(Collectives, NeverFinishWithoutOneOfTheirGpus) {
  const Outcome outcome =
      collective(32)
          .with_fault(R"({"kind": "gpu_crash", "target": "c/node2/gpu5", "at": "1ms", "for": "1s"})")
          .run();
  EXPECT_TRUE(std::isnan(outcome["ring.time_s"]));
  EXPECT_THAT(outcome.notes, ElementsAre(HasSubstr("c/node2/gpu5")));
}

}  // namespace
}  // namespace fleetdrill
