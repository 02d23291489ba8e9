#include <gmock/gmock.h>

#include "tests/sim/serving/services.hpp"

namespace fleetdrill {
namespace {

using testing::Contains;
using testing::HasSubstr;

/// A sampled run and the whole one, which must have met the same requests.
struct SampledPair {
  SampledPair(const Trial& trial, double sample_above)
      : sampled(trial.with("workloads.w.sample_above", sample_above).run()),
        whole(trial.with("workloads.w.sample_above", 1e9).run()) {
    EXPECT_EQ(whole["w.played_share"], 1);
    EXPECT_EQ(sampled["w.requests"], whole["w.requests"]);
    EXPECT_EQ(sampled["w.served"] + sampled["w.dropped"] + sampled["w.in_flight"], sampled["w.requests"]);
  }

  void expect_alike(std::initializer_list<const char*> metrics, double share) const {
    for (const char* metric : metrics) {
      EXPECT_NEAR(sampled[metric], whole[metric], share * whole[metric]) << metric;
    }
  }

  Outcome sampled;
  Outcome whole;
};

TEST(Sampling, KeepsTheQueueOfMonthsAtItsFullLoad) {
  const Trial trial = restarting_service()
                          .with("duration", "60d")
                          .with("workloads.w.replicas.a", 1)
                          .with("workloads.w.requests.0.rate", "7/s")
                          .with("workloads.w.sample_above", 300'000);
  const Outcome got = trial.run();
  EXPECT_NEAR(got["w.latency_mean_s"], 0.1 * (1 + 0.7 / (2 * 0.3)), 0.007);
  EXPECT_NEAR(got["w.requests"], 7 * 60 * 86400.0, 30'000);
  EXPECT_LT(got["w.played_share"], 0.01);
  EXPECT_THAT(got.notes, Contains(HasSubstr("was sampled")));
  EXPECT_EQ(trial.with("duration", "13h").run(Fidelity::Detailed)["w.played_share"], 1);
}

TEST(Sampling, MatchesTheWholeRunThroughDaysAndFaults) {
  const SampledPair runs(
      small_model_service()
          .with("duration", "2d")
          .with("workloads.w.batch", 4)
          .with("workloads.w.objectives.ttft", "100ms")
          .with("workloads.w.requests.0", R"({"from": "a", "rate": "5/s",
                                 "daily": [{"at": "8h", "to": "100%"}, {"at": "18h", "to": "30%"}]})")
          .with("policies.p.serving", "global")
          .with_fault(R"({"kind": "node_down", "target": "a/node*", "at": "33h", "for": "2h"})"),
      60'000);
  EXPECT_LT(runs.sampled["w.played_share"], 0.2);
  runs.expect_alike({"w.latency_mean_s", "w.ttft_p50_s", "w.tpot_p99_s", "w.attainment"}, 0.02);
  runs.expect_alike({"w.latency_p99_s", "w.ttft_p99_s", "w.remote_share"}, 0.08);
  EXPECT_NEAR(runs.sampled["w.dropped"], runs.whole["w.dropped"], 3);
  EXPECT_EQ(runs.sampled.times_of("failback"), runs.whole.times_of("failback"));
}

TEST(Sampling, PlaysABacklogWholeWhileItGrowsAndDrains) {
  const SampledPair runs(
      restarting_service()
          .with("duration", "8h")
          .with("workloads.w.requests.0.rate", "11/s")
          .with_fault(R"({"kind": "node_down", "target": "a/node0", "at": "3h", "for": "1h"})"),
      20'000);
  EXPECT_LT(runs.sampled["w.played_share"], 0.3);
  EXPECT_GT(runs.whole["w.latency_p99_s"], 200);
  runs.expect_alike({"w.latency_mean_s", "w.latency_p99_s"}, 0.02);
}

TEST(Sampling, SkipsAnOverloadOnlyIfItsQueueIsBounded) {
  const Trial trial = small_service().with("duration", "4h").with("workloads.w.requests.0.rate", "20.4/s");
  const SampledPair growing(trial, 50'000);
  growing.expect_alike({"w.latency_mean_s", "w.in_flight"}, 0.02);
  const SampledPair bounded(
      trial.with("workloads.w.requests.0.rate", "25/s").with("policies.p.serving.queue", 5), 50'000);
  EXPECT_LT(bounded.sampled["w.played_share"], 0.3);
  bounded.expect_alike({"w.latency_mean_s", "w.dropped"}, 0.05);
}

TEST(Sampling, AnAutoscalerGrowsAndShrinksAsInTheWholeRun) {
  const SampledPair runs(small_service()
                             .with("duration", "2d")
                             .with("clusters.a.nodes", 24)
                             .with("workloads.w.service", "2s")
                             .with("workloads.w.replicas", R"({"a": 8})")
                             .with("workloads.w.requests.0", R"({"from": "a", "rate": "3/s",
                                 "daily": [{"at": "8h", "to": "100%"}, {"at": "18h", "to": "30%"}]})")
                             .with("policies.p.serving.autoscale", R"({"every": "2min"})"),
                         40'000);
  EXPECT_LT(runs.sampled["w.played_share"], 0.6);
  runs.expect_alike({"w.gpu_hours", "w.latency_mean_s"}, 0.08);
}

TEST(Sampling, PlaysEveryRequestWhileChanceCanSetOffARule) {
  // About 4% are late, and spells of queueing take that over the rule's 10% now and then.
  const Trial trial =
      small_service()
          .with("duration", "12h")
          .with("workloads.w.replicas.a", 1)
          .with("workloads.w.objectives.latency", "600ms")
          .with("workloads.w.requests",
                R"([{"from": "a", "rate": "4/s"}, {"from": "a", "rate": "3.5/s", "priority": "low"}])")
          .with("policies.p.serving.error_budget",
                R"({"burn": 10, "window": "2min", "hold": "5min", "shed": "low"})");
  const SampledPair near(trial, 50'000);
  EXPECT_GT(near.whole["w.burn_alerts"], 20);
  near.expect_alike({"w.burn_alerts", "w.dropped"}, 0.15);
  const SampledPair far(trial.with("policies.p.serving.error_budget.burn", 90), 50'000);
  EXPECT_EQ(far.whole["w.burn_alerts"], 0);
  EXPECT_LT(far.sampled["w.played_share"], 0.25);
}

TEST(Sampling, SkippedCachesStillLoadTheNetwork) {
  const SampledPair runs(
      small_model_service().with("duration", "3h").with("workloads.w.prefill", R"({"a": 1})"), 10'000);
  EXPECT_LT(runs.sampled["w.played_share"], 0.4);
  runs.expect_alike({"network.class.default.throughput_gb_per_s", "w.latency_mean_s", "w.kv_transfer_p50_s"},
                    0.03);
}

}  // namespace
}  // namespace fleetdrill
