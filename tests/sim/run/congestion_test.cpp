#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::HasSubstr;

/// Over one fast spine, node 0 sends to node 2 and the bystander, node 1, to node 5 on another leaf.
Trial storm() {
  return small_cluster()
      .with("clusters.c.fabric.spines", 1)
      .with("clusters.c.fabric.uplink", "2GB/s")
      .with(
          "workloads.victim",
          R"({"kind": "flows", "flows": [{"from": "c/node0/gpu0", "to": "c/node2/gpu0", "size": "100GB"}]})")
      .with("workloads.bystander",
            R"({"kind": "flows", "flows": [{"from": "c/node1/gpu0", "to": "c/node5/gpu0", "size": "10GB"}]})")
      .with_fault(
          R"({"kind": "pause_storm", "target": "c/node2/nic0", "to": "10%", "at": "1s", "for": "20s"})");
}

TEST(PauseStorm, SpreadsToBystandersOnlyInALosslessFabric) {
  EXPECT_TRUE(storm().run().has({{"victim.completion_max_s", 118}, {"bystander.completion_max_s", 28}}));
  const Trial lossy =
      storm().with("clusters.c.fabric.technology", "roce").with("clusters.c.fabric.lossless", "false");
  EXPECT_TRUE(lossy.run().has({{"victim.completion_max_s", 118}, {"bystander.completion_max_s", 10}}));
}

TEST(PauseStorm, SpreadsOnlyWhileTrafficGoesToTheVictim) {
  EXPECT_TRUE(
      storm().with("workloads.victim.flows.0.at", "500s").run().has({{"bystander.completion_max_s", 10}}));
  EXPECT_TRUE(storm()
                  .with("workloads.victim.flows.0.at", "11s")
                  .with("workloads.bystander.flows.0.size", "20GB")
                  .run()
                  .has({{"bystander.completion_max_s", 29}}));
  // The victim's last 0.5 GB take until 6 s.
  EXPECT_TRUE(storm()
                  .with("workloads.victim.flows.0.size", "1.5GB")
                  .run()
                  .has({{"bystander.completion_max_s", 14.5}}));
}

TEST(PauseStorm, ComesFromANic) {
  EXPECT_THAT(storm().with("faults.0.target", "c/leaf0:spine0").refusal(), HasSubstr("NIC"));
}

/// Four nodes on two leaves. The all-reduce takes 3 s of a 13 s step.
Trial ring_job() {
  return small_job()
      .with("workloads.job.step.all_reduce", "2GB")
      .with("workloads.job.checkpoint", "null")
      .with("duration", "260s");
}

TEST(Bottleneck, NothingHoldsBackAJobOnAHealthyNonBlockingFabric) {
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome outcome = ring_job().run(fidelity);
    EXPECT_TRUE(outcome.bottlenecks.empty());
    EXPECT_TRUE(outcome.has({{"job.bottleneck_s", 0}}));
  }
}

TEST(Bottleneck, IsTheLinkThatCostTheMostTime) {
  // Five steps lose 3 s each to the NIC; then three lose 9 s each to the uplink.
  const Trial trial =
      ring_job()
          .with_fault(
              R"({"kind": "link_degrade", "target": "c/node0/nic0", "direction": "up", "to": "50%", "at": "0s", "for": "80s"})")
          .with_fault(
              R"({"kind": "link_degrade", "target": "c/leaf1:spine*", "direction": "down", "to": "25%", "at": "106s", "for": "66s"})");
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome outcome = trial.run(fidelity);
    EXPECT_EQ(outcome.bottlenecks.at("job"), "c/leaf1:spine0 down");
    EXPECT_NEAR(outcome["job.bottleneck_s"], 27, 1e-3);
  }
}

TEST(Bottleneck, CountsTheWaitForADeadLink) {
  const Trial trial =
      ring_job().with_fault(R"({"kind": "link_down", "target": "c/node3/nic0", "at": "11s", "for": "20s"})");
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome outcome = trial.run(fidelity);
    EXPECT_THAT(outcome.bottlenecks.at("job"), HasSubstr("c/node3/nic0"));
    EXPECT_NEAR(outcome["job.bottleneck_s"], 20, 1e-3);
  }
}

}  // namespace
}  // namespace fleetdrill
