#include <numeric>

#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::DoubleNear;
using testing::Each;

class Recording : public InBothFidelities {};
INSTANTIATE_TEST_SUITE_P(, Recording, Recording::fidelities(), Recording::name_of);

/// Each bin holds ten steps, and in each step every rank sends for 3 s out of 10.
Trial steady_job() {
  return small_job()
      .with("duration", "24000s")
      .with("workloads.job.step", R"({"compute": "7s", "all_reduce": "2GB"})")
      .with("workloads.job.checkpoint", "null");
}

auto all_bins_are(double value) {
  return testing::AllOf(testing::SizeIs(240), Each(DoubleNear(value, 1e-6)));
}

TEST_P(Recording, ASteadyJobGivesLevelSeries) {
  const Outcome outcome = run(steady_job());
  EXPECT_EQ(outcome.bin_s, 100);
  EXPECT_THAT(outcome.bins_of("step_time", "job"), all_bins_are(10));
  EXPECT_THAT(outcome.bins_of("throughput", "job"), all_bins_are(360));
  EXPECT_THAT(outcome.bins_of("tier_utilisation_peak", "nic"), all_bins_are(0.3));
  // Four of six NICs work. Two hops cross the spines, and so load four of twelve links.
  EXPECT_THAT(outcome.bins_of("tier_utilisation_mean", "nic"), all_bins_are(0.3 * 4 / 6));
  EXPECT_THAT(outcome.bins_of("tier_utilisation_mean", "leaf_spine"), all_bins_are(0.3 * 4 / 12));
  EXPECT_THAT(outcome.bins_of("tier_utilisation_mean", "nvlink"), testing::IsEmpty());
}

TEST_P(Recording, AdaptiveRoutingHalvesThePeak) {
  EXPECT_THAT(
      run(steady_job().with("policies.p.routing", "adaptive")).bins_of("tier_utilisation_peak", "leaf_spine"),
      all_bins_are(0.15));
}

TEST_P(Recording, AFlowsBytesAreAllAccountedFor) {
  const Trial trial = small_cluster()
                          .with("workloads.f", R"({"kind": "flows", "flows": [
                              {"from": "c/node0/gpu0", "to": "c/node2/gpu0", "size": "100GB", "at": "3s"}]})")
                          .with_fault(R"({"kind": "switch_down", "target": "c/spine0", "at": "41s"})");
  const Outcome outcome = run(trial);
  const std::vector<double> shares = outcome.bins_of("tier_utilisation_mean", "leaf_spine");
  EXPECT_NEAR(std::accumulate(shares.begin(), shares.end(), 0.0) * outcome.bin_s * 12, 2 * 100, 1e-6);
}

TEST_P(Recording, BytesStayWithTheLinksThatCarriedThem) {
  // The ring keeps both spines full until one dies, 10 s before the first bin ends.
  const Trial trial = steady_job()
                          .with("policies.p", R"({"routing": "adaptive", "reconverge": "0s"})")
                          .with("clusters.c.fabric.uplink", "0.5GB/s")
                          .with("workloads.job.step.compute", "0s")
                          .with_fault(R"({"kind": "switch_down", "target": "c/spine0", "at": "90s"})");
  EXPECT_THAT(run(trial).bins_of("tier_utilisation_peak", "leaf_spine"), all_bins_are(1));
}

TEST_P(Recording, AReplacementIsNotChargedWithEarlierBytes) {
  // The job steps for the first half of a bin of 1000 s, and on another node for its last 370 s.
  const Outcome outcome =
      run(steady_job()
              .with("duration", "240000s")
              .with_fault(R"({"kind": "node_down", "target": "c/node[0-1]", "at": "500s"})")
              .with("workloads.job.gpus", 2)
              .with("workloads.job.step.all_reduce", "3GB"));
  EXPECT_NEAR(outcome.bins_of("tier_utilisation_peak", "nic").at(0), 0.3 * 0.5, 1e-6);
}

TEST_P(Recording, ARunThatIsNotRecordedKeepsNothing) {
  const Outcome outcome = steady_job().run({.fidelity = GetParam()});
  EXPECT_TRUE(outcome.events.empty());
  EXPECT_TRUE(outcome.series.empty());
}

}  // namespace
}  // namespace fleetdrill
