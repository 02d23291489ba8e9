#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "tests/sim/support/trial.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {
namespace {

using testing::HasSubstr;

Trial with_link(const Trial& trial, std::string_view name, std::string_view ends, double gb_per_s,
                double rtt_ms) {
  return trial.with(fmt::format("wan.{}", name),
                    fmt::format(R"({{"between": ["{}", "{}"], "bandwidth": "{}GB/s", "rtt": "{}ms"}})",
                                ends[0], ends[1], gb_per_s, rtt_ms));
}

/// Four regions of one node with a NIC of 100 GB/s, and no links yet. 10 GB go from a to b.
Trial regions() {
  Trial trial = small_cluster().with("clusters", "{}").with("policies.p.reconverge", "1s");
  for (const std::string_view name : {"a", "b", "c", "d"}) {
    trial = trial.with(fmt::format("clusters.{}", name),
                       R"({"nodes": 1, "node": {"gpus": 1, "nic": "100GB/s"}})");
  }
  return trial.with(
      "workloads.w",
      R"({"kind": "flows", "flows": [{"from": "a/node0/gpu0", "to": "b/node0/gpu0", "size": "10GB"}]})");
}

Trial direct() { return with_link(regions(), "ab", "ab", 1, 100); }
Trial triangle() { return with_link(with_link(direct(), "ac", "ac", 3, 80), "cb", "cb", 4, 120); }

double time_s(const Trial& trial) { return trial.run()["w.completion_max_s"]; }

TEST(WanRouting, BalancedUsesEveryPathAndPaysTheLongestDelay) {
  const Trial balanced = triangle().with("policies.p.wan_routing", "balanced");
  EXPECT_NEAR(time_s(triangle()), 10.05, 1e-6);
  EXPECT_NEAR(time_s(balanced), 10.0 / 4 + 0.1, 1e-6);
  EXPECT_NEAR(
      time_s(balanced.with_fault(R"({"kind": "link_degrade", "target": "wan/cb", "to": "25%", "at": "0s"})")),
      10.0 / 2 + 0.1, 1e-6);
  // The whole transfer waits for the new split.
  EXPECT_NEAR(time_s(balanced.with_fault(R"({"kind": "link_down", "target": "wan/ac", "at": "1s"})")),
              1 + 1 + 6 + 0.05, 1e-6);
}

RC_GTEST_PROP(WanRouting, BalancedReachesTheSmallestCut, ()) {
  CaseDice dice;
  Trial trial = regions().with("policies.p.wan_routing", "balanced");
  std::map<std::string, double> capacities;
  for (const std::string ends : {"ab", "ac", "ad", "bc", "bd", "cd"}) {
    capacities[ends] = dice.between(1, 9);
    trial = with_link(trial, ends, ends, capacities[ends], 1e-3 * dice.between(0, 5));
  }
  double smallest_cut = infinity;
  for (const std::string side : {"a", "ac", "ad", "acd"}) {
    double cut = 0;
    for (const auto& [ends, capacity] : capacities) {
      cut += (side.find(ends[0]) == std::string::npos) != (side.find(ends[1]) == std::string::npos) ? capacity
                                                                                                    : 0;
    }
    smallest_cut = std::min(smallest_cut, cut);
  }
  RC_ASSERT(std::abs(time_s(trial) - 10 / smallest_cut) < 1e-4);
}

TEST(WanTransport, AWindowIsSentOnceARoundTrip) {
  const Trial windowed = direct().with("policies.p.wan_transport", R"({"base": "window", "window": "10MB"})");
  EXPECT_NEAR(time_s(windowed), 100.05, 1e-6);
  EXPECT_NEAR(time_s(windowed.with("policies.p.queue_pairs", 4)), 25.05, 1e-6);
  EXPECT_NEAR(time_s(windowed.with("policies.p.queue_pairs", 64)), 10.05, 1e-6);
}

TEST(WanTransport, EachBranchOfASplitHasItsOwnWindow) {
  // A tenth of the bytes go the long way, where 10 MB a round trip are 0.1 GB/s. The short way is no limit.
  const Trial trial = with_link(direct(), "near", "ab", 9, 1)
                          .with("policies.p.wan_routing", "balanced")
                          .with("policies.p.wan_transport", R"({"base": "window", "window": "10MB"})");
  EXPECT_NEAR(time_s(trial), 10.05, 1e-6);
}

TEST(WanTransport, AutoChoosesForThePolicysWan) {
  const Trial trial =
      triangle()
          .with("clusters.a.nodes", 4)
          .with("clusters.b.nodes", 4)
          .with(
              "workloads.w",
              R"({"kind": "collective", "on": ["a", "b", "c"], "gpus": 9, "op": "all_reduce", "size": "4GB"})");
  for (const auto& [key, value] : {std::pair("wan_routing", "shortest"),
                                   {"wan_routing", "balanced"},
                                   {"wan_transport", R"({"base": "window", "window": "10MB"})"}}) {
    const Trial policy =
        trial.with("policies.p.routing", "adaptive").with(std::string("policies.p.") + key, value);
    for (const char* algorithm : {"ring", "tree", "hierarchical", "halving-doubling"}) {
      EXPECT_LE(policy.run()["w.time_s"],
                1.02 * policy.with("workloads.w.algorithm", algorithm).run()["w.time_s"])
          << value << ", " << algorithm;
    }
  }
}

TEST(WanTransport, LossCostsAWindowItsSquareRootAndARateOnlyTheResends) {
  const Trial lossy = direct().with("wan.ab.loss", "0.015%").with("duration", "1d");
  const Trial faulted =
      direct()
          .with("duration", "1d")
          .with_fault(R"({"kind": "link_loss", "target": "wan/ab", "loss": "0.015%", "at": "0s"})");
  for (const Trial& trial : {lossy, faulted}) {
    EXPECT_NEAR(time_s(trial), 10 / (1 - 0.00015) + 0.05, 1e-6);
    // sqrt(1.5 / 0.00015) = 100 packets in each round trip.
    EXPECT_NEAR(time_s(trial.with("policies.p.wan_transport", R"({"base": "window", "packet": "10kB"})")),
                1000.05, 1e-4);
  }
}

TEST(WanTransport, AJobIsLimitedAlikeInBothFidelitiesAndBlamesTheWanLink) {
  const Trial trial =
      direct()
          .with("policies.p.wan_transport", R"({"base": "window", "window": "10MB"})")
          .with(
              "workloads.w",
              R"({"kind": "training", "on": ["a", "b"], "gpus": 2, "step": {"compute": "1s", "all_reduce": "1GB"}})");
  const Trial further =
      trial.with_fault(R"({"kind": "link_delay", "target": "wan/ab", "extra_rtt": "100ms", "at": "0.5s"})");
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome outcome = trial.run(fidelity);
    EXPECT_TRUE(outcome.has({{"w.step_time_mean_s", 11.1}, {"w.step_time_ideal_s", 2.1}}));
    EXPECT_THAT(outcome.bottlenecks.at("w"), HasSubstr("wan/ab"));
    EXPECT_TRUE(further.run(fidelity).has({{"w.step_time_mean_s", 21.2}}));
  }
}

TEST(WanDelay, AFlowFeelsItAtOnceAndTheShortestPathMovesLater) {
  const std::string fault = R"({"kind": "link_delay", "target": "wan/ab", "extra_rtt": "300ms", "at": "4s"})";
  EXPECT_NEAR(time_s(direct().with_fault(fault)), 10.2, 1e-6);
  // After 5 s it takes the detour of 3 GB/s and 200 ms.
  EXPECT_NEAR(time_s(triangle().with_fault(fault)), 5 + 5.0 / 3 + 0.1, 1e-6);
  // A window of 10 MB lets 0.4 GB through in the first 4 s, and a quarter of that rate from then on.
  EXPECT_NEAR(time_s(direct().with_fault(fault).with("policies.p.wan_transport",
                                                     R"({"base": "window", "window": "10MB"})")),
              4 + 9.6 / 0.025 + 0.2, 1e-6);
}

TEST(WanFaults, LossAndDelayAreForWanLinksAndTheirConduits) {
  EXPECT_THAT(
      small_cluster()
          .with_fault(R"({"kind": "link_loss", "target": "c/leaf0:spine0", "loss": "1%", "at": "0s"})")
          .refusal(),
      HasSubstr("WAN"));
  const Trial shared =
      direct()
          .with("wan.ab.conduit", "north")
          .with_fault(
              R"({"kind": "link_delay", "target": "conduit/north", "extra_rtt": "1s", "at": "1s", "for": "20s"})");
  EXPECT_NEAR(time_s(shared), 10.55, 1e-6);
  EXPECT_NEAR(time_s(shared.with("faults.0.for", "2s")), 10.05, 1e-6);
}

}  // namespace
}  // namespace fleetdrill
