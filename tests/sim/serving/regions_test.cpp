#include <filesystem>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/core/random.hpp"
#include "sim/files/json_reader.hpp"
#include "tests/sim/serving/services.hpp"
#include "tests/support/places.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view outage =
    R"({"kind": "node_down", "target": "a/node*", "at": "10min", "for": "20min"})";

Trial global_service() { return restarting_service().with("policies.p.serving", "global"); }

/// Every request crosses the WAN, and none waits for another.
Trial remote_service() {
  return global_service()
      .with("workloads.w.replicas", R"({"b": 3})")
      .with("workloads.w.requests.0.rate", "0.5/s")
      .with("workloads.w.class", "serve")
      .with("queueing.latency_sensitive", "serve");
}

TEST(Regions, FailOverAfterTheHealthCheckAndReturnAfterTheColdStartAndTheWait) {
  const Outcome got = global_service().with_fault(outage).run();
  EXPECT_THAT(got.times_of("failover"), ElementsAre(610));
  EXPECT_THAT(got.subjects_of("failover"), ElementsAre("a"));
  EXPECT_THAT(got.chain_to("failover"), ElementsAre("node_down", "replica_down", "region_down", "failover"));
  EXPECT_THAT(got.times_of("failback"), ElementsAre(1800 + 60 + 60));
  EXPECT_NEAR(got["w.remote_share"], (1920 - 600) / 3600.0, 0.03);
  EXPECT_NEAR(got["w.region.b.served_here"], got["w.remote_share"] * got["w.served"], 1e-6);
  EXPECT_GE(got.bins_of("latency_p99", "w in a")[80], 0.18 - 1e-9);
  EXPECT_LT(got["w.dropped"], 10);

  const Outcome local = restarting_service().with_fault(outage).run();
  EXPECT_EQ(local["w.requests"], got["w.requests"]);
  EXPECT_NEAR(local["w.availability"], 1 - 1260 / 3600.0, 0.02);
  EXPECT_THAT(local.subjects_of("error_budget_burn"), ElementsAre("a"));
  EXPECT_THAT(local.times_of("failover"), IsEmpty());
}

TEST(Regions, ResidencyHoldsThoughItCostsRequests) {
  const Outcome got = global_service().with_fault(outage).with("workloads.w.requests.0.residency", "a").run();
  EXPECT_EQ(got["w.region.b.served_here"], 0);
  EXPECT_NEAR(got["w.availability"], 1 - 1260 / 3600.0, 0.02);
}

TEST(Regions, OnlyTheExcessSpillsAndToTheNearestCluster) {
  const Trial trial = global_service()
                          .with("duration", "10min")
                          .with("clusters.c", R"({"nodes": 3, "node": {"gpus": 1}})")
                          .with("wan.ac", R"({"between": ["a", "c"], "bandwidth": "100Gbps", "rtt": "2s"})")
                          .with("workloads.w.replicas.c", 3);
  EXPECT_LT(trial.run()["w.remote_share"], 0.02);
  const Outcome loaded = trial.with("workloads.w.requests.0.rate", "28/s").run();
  EXPECT_NEAR(loaded["w.remote_share"], 0.35, 0.07);
  EXPECT_EQ(loaded["w.region.c.served_here"], 0);
  EXPECT_LT(loaded["w.latency_p99_s"], 0.7);
}

TEST(Regions, LowPriorityIsShedSoThatHighIsServedInTime) {
  const Trial trial = small_service()
                          .with("duration", "10min")
                          .with("workloads.w.objectives.latency", "1s")
                          .with("workloads.w.requests", R"([{"from": "a", "rate": "10/s", "priority": "high"},
                                  {"from": "a", "rate": "20/s", "priority": "low"}])");
  EXPECT_LT(trial.run()["w.priority.high.attainment"], 0.02);
  const Outcome got = trial.with("policies.p.serving.shed.low", "200ms").run();
  EXPECT_GT(got["w.priority.high.attainment"], 0.999);
  EXPECT_EQ(got["w.priority.high.dropped"], 0);
  EXPECT_NEAR(got["w.priority.low.availability"], 0.5, 0.03);

  const Outcome by_rule =
      trial.with("policies.p.serving.error_budget", R"([{"burn": 2, "window": "1min", "shed": "low"}])")
          .run();
  EXPECT_THAT(by_rule.chain_to("shed"), ElementsAre("error_budget_burn", "shed"));
  EXPECT_GT(by_rule["w.priority.high.attainment"], 0.95);
}

TEST(Regions, ACutPathStallsRequestsUntilItIsReroutedOrGivenUp) {
  const Trial trial =
      remote_service().with_fault(R"({"kind": "link_down", "target": "wan/ab", "at": "30min"})");
  const Outcome cut = trial.run();
  EXPECT_THAT(cut.times_of("region_unreachable"), ElementsAre(1810));
  EXPECT_NEAR(cut["w.availability"], 0.5, 0.04);
  EXPECT_EQ(cut["w.in_flight"], 0);
  const Outcome rerouted =
      trial.with("wan.spare", R"({"between": ["a", "b"], "bandwidth": "100Gbps", "rtt": "200ms"})")
          .with("policies.p.reconverge", "8s")
          .run();
  EXPECT_EQ(rerouted["w.dropped"], 0);
  EXPECT_NEAR(rerouted.bins_of("latency_p99", "w")[10], 0.18, 1e-6);
  EXPECT_NEAR(rerouted.bins_of("latency_p99", "w")[200], 0.3, 1e-6);
  EXPECT_GT(rerouted.bins_of("latency_p99", "w")[120], 1);
}

TEST(Regions, RequestsPayForALongerPathWhileItLasts) {
  const Outcome got =
      remote_service()
          .with_fault(
              R"({"kind": "link_delay", "target": "wan/ab", "at": "10min", "for": "20min", "extra_rtt": "50ms"})")
          .run();
  EXPECT_NEAR(got.bins_of("latency_p99", "w")[80], 0.23, 1e-6);
  EXPECT_NEAR(got.bins_of("latency_p99", "w")[200], 0.18, 1e-6);
}

TEST(Regions, BulkTrafficFillsTheWansBufferUntilQosOrTheErrorBudgetStopsIt) {
  const Trial trial =
      remote_service()
          .with("workloads.w.objectives.latency", "190ms")
          .with("workloads.x",
                R"({"kind": "background", "class": "bulk", "from": "a", "to": "b", "rate": "200Gbps"})");
  EXPECT_TRUE(trial.run().has({{"w.attainment", 0}, {"x.carried_share", 0.5}}));
  EXPECT_NEAR(trial.run()["w.latency_p50_s"], 0.18 + 0.02, 1e-6);
  EXPECT_NEAR(trial.with("policies.p.qos.strict", R"(["serve"])").run()["w.latency_p99_s"], 0.18, 1e-6);

  const Outcome got = trial
                          .with("policies.p.serving.error_budget",
                                R"([{"window": "2min", "hold": "50min", "throttle": {"bulk": "40%"}}])")
                          .run();
  ASSERT_EQ(got.times_of("unthrottle").size(), 1);
  const std::vector<double> began_s = got.times_of("throttle");
  ASSERT_EQ(began_s.size(), 2);
  const double throttled_s = got.times_of("unthrottle")[0] - began_s[0] + 3600 - began_s[1];
  EXPECT_NEAR(got["x.carried_share"], 0.5 - 0.3 * throttled_s / 3600, 1e-6);
  EXPECT_NEAR(got["w.attainment"], throttled_s / 3600, 0.02);
}

TEST(Regions, AJobsBurstsOnTheWanReachTheTailInBothFidelities) {
  const Trial trial =
      remote_service()
          .with("clusters.b.nodes", 6)
          .with("workloads.w.objectives.latency", "190ms")
          .with("workloads.x", R"({"kind": "training", "on": ["a/node0", "b/node4"], "gpus": 2,
                                                   "step": {"compute": "7s", "all_reduce": "37.5GB"}})");
  for (const Fidelity fidelity : {Fidelity::Fast, Fidelity::Detailed}) {
    const Outcome got = trial.run(fidelity);
    EXPECT_NEAR(got["w.latency_p50_s"], 0.18, 1e-3);
    EXPECT_NEAR(got["w.latency_p99_s"], 0.22, 1e-3);
    // It sends for 3 s of 10.
    EXPECT_NEAR(got["w.attainment"], 0.69, 0.04);
  }
}

/// The pipeline and the report check their own invariants: residency, every request's fate, and every cache.
TEST(Regions, RandomFaultsAndPoliciesLoseNoRequestAndTheServiceRecovers) {
  const std::vector<std::string> faults = {R"("kind": "node_down", "target": "a/node*")",
                                           R"("kind": "gpu_crash", "target": "*/node[0-2]/gpu0")",
                                           R"("kind": "link_down", "target": "wan/ab")",
                                           R"("kind": "link_down", "target": "*/node2/nic0")",
                                           R"("kind": "switch_down", "target": "b/leaf0")",
                                           R"("kind": "node_down", "target": "a/node2")",
                                           R"("kind": "gpu_slow", "target": "*/node0/gpu0", "to": "30%")"};
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const RandomStream draws(seed);
    Trial trial =
        small_model_service()
            .with("duration", "20min")
            .with("clusters.a.nodes", 5)
            .with("workloads.w.kv_tokens", 17000)
            .with("workloads.w.prefill", seed % 2 == 0 ? R"({"a": 1, "b": 1})" : "null")
            .with("workloads.w.requests", R"([{"from": "a", "rate": "0.3/s", "residency": "a"},
                          {"from": "a", "rate": "0.5/s", "priority": "low"}, {"from": "b", "rate": "0.5/s"}])")
            .with("policies.p.remediation", R"({"diagnose": "5s", "swap": "5s", "repair": "30s"})")
            .with("policies.p.serving", R"({"base": "global", "timeout": "20s"})")
            .with("policies.p.serving.retries", static_cast<double>(draws.below(0, 3)))
            .with("policies.p.serving.health_check", fmt::format("{}s", 20 * draws.below(1, 3)))
            .with("policies.p.serving.autoscale", seed % 3 == 0 ? R"({"down_after": "1min"})" : "null");
    for (std::uint64_t fault = 0; fault < 6; ++fault) {
      const RandomStream own = draws.fork(fault);
      trial = trial.with_fault(fmt::format(R"({{{}, "at": "{}s", "for": "{}s"}})",
                                           faults[own.below(0, faults.size())], own.below(1, 400),
                                           1 + own.below(2, 120)));
    }
    SCOPED_TRACE(seed);
    const Outcome got = trial.run(Fidelity::Fast, seed);
    EXPECT_EQ(got["w.served"] + got["w.dropped"] + got["w.in_flight"], got["w.requests"]);
    EXPECT_LT(got["w.in_flight"], 15);
    const std::vector<double> attainment = got.bins_of("attainment", "w");
    EXPECT_THAT(std::vector(attainment.end() - 20, attainment.end()),
                testing::Each(testing::Not(testing::Lt(1))));
  }
}

Outcome run_example(std::string_view name, std::string_view policy, Fidelity fidelity = Fidelity::Fast) {
  return Trial(read_json_file(std::filesystem::path(in_source("scenarios")) / name))
      .with("baseline", policy)
      .run(fidelity);
}

TEST(ServingExamples, FailoverKeepsRequestsAndOnlySheddingKeepsThemInTime) {
  const Outcome local = run_example("region-outage.json", "local");
  const Outcome failover = run_example("region-outage.json", "failover");
  const Outcome shed = run_example("region-outage.json", "shedding");
  EXPECT_LT(local["chat.region.us-east.availability"], 0.65);
  EXPECT_EQ(local["chat.region.us-west.dropped"], 0);
  EXPECT_EQ(failover["chat.dropped"], 0);
  EXPECT_THAT(failover.times_of("failover"), ElementsAre(15 * 60 + 10));
  EXPECT_THAT(failover.subjects_of("failback"), ElementsAre("us-east"));
  EXPECT_LT(failover["chat.region.us-west.attainment"], 0.9);
  EXPECT_EQ(shed["chat.priority.high.dropped"], 0);
  EXPECT_GT(shed["chat.priority.high.attainment"], 0.99);
  EXPECT_EQ(shed["chat.dropped"], shed["chat.dropped_shed"]);
  EXPECT_EQ(failover["chat.region.europe.served_here"], failover["chat.region.europe.served"]);
}

TEST(ServingExamples, TrainingAndCheckpointsMakeTheTailAndEachPolicyCutsIt) {
  constexpr std::string_view name = "inference-beside-training.json";
  const Trial example(read_json_file(std::filesystem::path(in_source("scenarios")) / name));
  const Outcome shared = example.run();
  const Outcome no_copies =
      example.with("workloads.offsite", "null").with("policies.throttled", "null").run();
  const Outcome alone = example.with("workloads.offsite", "null")
                            .with("workloads.llm", "null")
                            .with("policies.throttled", "null")
                            .run();
  EXPECT_GT(shared["offsite.copies"], 1);
  EXPECT_GT(shared["chat.ttft_p99_s"], 1.3 * no_copies["chat.ttft_p99_s"]);
  EXPECT_GT(no_copies["chat.ttft_p99_s"], 1.2 * alone["chat.ttft_p99_s"]);
  EXPECT_NEAR(run_example(name, "qos")["chat.ttft_p99_s"], alone["chat.ttft_p99_s"], 0.005);
  EXPECT_LT(run_example(name, "rerouted")["chat.ttft_p99_s"], 0.7 * shared["chat.ttft_p99_s"]);
  const Outcome throttled = run_example(name, "throttled");
  EXPECT_LT(throttled["chat.ttft_p99_s"], 0.8 * shared["chat.ttft_p99_s"]);
  EXPECT_GT(throttled["offsite.time_mean_s"], 2 * shared["offsite.time_mean_s"]);

  const Outcome detailed = example.run(Fidelity::Detailed);
  for (const char* metric : {"chat.ttft_p50_s", "chat.ttft_p99_s", "chat.attainment"}) {
    EXPECT_NEAR(shared[metric], detailed[metric], 0.15 * detailed[metric]) << metric;
  }
  EXPECT_THAT(example.with("workloads.offsite.of", "lm").refusal(), HasSubstr("no training job"));
}

}  // namespace
}  // namespace fleetdrill
