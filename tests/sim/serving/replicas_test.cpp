#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/serving/batch_engine.hpp"
#include "models/serving/inference_kind.hpp"
#include "models/serving/latency_sketch.hpp"
#include "sim/scenario/world.hpp"
#include "tests/sim/serving/services.hpp"
#include "tests/support/temp_folder.hpp"

namespace fleetdrill {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;

ReplicaAbility ability_of(const Trial& trial) {
  const Scenario scenario = trial.read();
  return serving_plan_of(scenario.variants.front().world->workloads.front().spec)->pools.front().ability;
}

struct Asked {
  double at_s = 0;
  RequestShape shape;
  double first_token_s = 0;
  double last_token_s = 0;
  double prefilled = 0;
  double tokens = 0;
};

/// One iteration of the seated requests, none of which is done. Gives its time.
double play_iteration(const ReplicaAbility& ability, const std::vector<Asked*>& seated) {
  InferenceBatch batch;
  for (Asked* request : seated) {
    if (request->tokens > 0) {
      ++batch.decoding;
      batch.context_tokens += request->shape.prompt + request->tokens++;
      continue;
    }
    const double before = request->prefilled;
    request->prefilled +=
        std::min(request->shape.prompt - before, ability.prefill_tokens - batch.prompt_tokens);
    batch.prompt_tokens += request->prefilled - before;
    batch.squared_lengths += request->prefilled * request->prefilled - before * before;
    request->tokens = request->prefilled == request->shape.prompt ? 1 : 0;
  }
  return ability.times->iteration_s(batch);
}

/// Continuous batching with a loop over every token.
std::vector<Asked> by_tokens(const ReplicaAbility& ability, std::vector<Asked> requests) {
  std::vector<Asked*> seated;
  double now_s = 0;
  for (auto next = requests.begin(); next != requests.end() || !seated.empty();) {
    now_s = seated.empty() ? std::max(now_s, next->at_s) : now_s;
    double prompt_tokens = 0;
    double cached = 0;
    for (const Asked* request : seated) {
      prompt_tokens += request->shape.prompt - request->prefilled;
      cached += request->shape.prompt + request->shape.output;
    }
    for (; next != requests.end() && next->at_s <= now_s && std::ssize(seated) < ability.batch &&
           prompt_tokens < ability.prefill_tokens &&
           cached + next->shape.prompt + next->shape.output <= ability.kv_tokens;
         ++next) {
      seated.push_back(&*next);
      prompt_tokens += next->shape.prompt;
      cached += next->shape.prompt + next->shape.output;
    }
    now_s += play_iteration(ability, seated);
    for (Asked* request : seated) {
      request->first_token_s = request->tokens == 1 ? now_s : request->first_token_s;
      request->last_token_s = now_s;
    }
    std::erase_if(seated, [](const Asked* request) { return request->tokens == request->shape.output; });
  }
  return requests;
}

/// With the number of its events.
std::pair<std::vector<Asked>, std::size_t> by_spans(const ReplicaAbility& ability,
                                                    std::vector<Asked> requests) {
  BatchEngine engine(ability);
  std::size_t events = 0;
  for (RequestSlot next = 0; next < requests.size() || engine.next_s() != infinity;) {
    if (next < requests.size() && requests[next].at_s < engine.next_s()) {
      engine.add({next, requests[next].shape}, requests[next].at_s);
      ++next;
      continue;
    }
    const double now_s = engine.next_s();
    BatchEngine::News news;
    engine.advance(news);
    ++events;
    std::ranges::for_each(news.prefilled, [&](RequestSlot slot) { requests[slot].first_token_s = now_s; });
    std::ranges::for_each(news.finished, [&](RequestSlot slot) { requests[slot].last_token_s = now_s; });
  }
  return {requests, events};
}

TEST(BatchEngine, GivesTheTimesOfALoopOverEveryTokenInAFewEventsARequest) {
  ReplicaAbility ability = ability_of(small_model_service().with("physics", "calibrated"));
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    const RandomStream draws(seed);
    ability.batch = 1 + static_cast<int>(draws.below(0, 24));
    ability.prefill_tokens = 1024.0 * static_cast<double>(1 + draws.below(1, 4));
    ability.kv_tokens = 4000.0 * static_cast<double>(1 + draws.below(2, 8));
    std::vector<Asked> requests(80);
    double at_s = 0;
    for (std::size_t index = 0; index < requests.size(); ++index) {
      const RandomStream own = draws.fork(index);
      at_s += own.exponential(0, seed % 2 == 0 ? 0.1 : 1);
      requests[index] = {at_s,
                         {static_cast<std::uint32_t>(1 + own.below(1, 3000)),
                          static_cast<std::uint32_t>(1 + own.below(2, 600))}};
    }
    const std::vector<Asked> expected = by_tokens(ability, requests);
    const auto [got, events] = by_spans(ability, requests);
    for (std::size_t index = 0; index < requests.size(); ++index) {
      ASSERT_NEAR(got[index].first_token_s, expected[index].first_token_s, 1e-7) << seed << " " << index;
      ASSERT_NEAR(got[index].last_token_s, expected[index].last_token_s, 1e-7) << seed << " " << index;
    }
    EXPECT_LT(events, 5 * requests.size());
  }
}

TEST(LatencySketch, IsWithinItsBinOfTheExactQuantileAndWeighsWhatItMerges) {
  std::vector<double> times_s;
  LatencySketch sketch;
  LatencySketch slow;
  for (std::uint64_t index = 0; index < 20'000; ++index) {
    times_s.push_back(RandomStream(3).lognormal(index, 0.2, 2));
    sketch.add(times_s.back());
  }
  std::ranges::sort(times_s);
  EXPECT_NEAR(*sketch.quantile_s(0.5), times_s[9999], 0.008 * times_s[9999]);
  EXPECT_NEAR(*sketch.quantile_s(0.99), times_s[19799], 0.008 * times_s[19799]);
  slow.add(1e6);
  sketch.add(slow, 30'000);
  EXPECT_EQ(sketch.quantile_s(0.5), 1e6);
  EXPECT_EQ(LatencySketch().quantile_s(0.5), std::nullopt);
}

TEST(Replicas, OneIsAnMD1Queue) {
  const Outcome got = small_service().with("workloads.w.replicas.a", 1).with("duration", "6h").run();
  EXPECT_NEAR(got["w.latency_mean_s"], 0.1 * (1 + 0.4 / (2 * 0.6)), 0.002);
  EXPECT_NEAR(got["w.latency_p50_s"], 0.1, 1e-4);
  // Erlang's formula for the share that waits no longer than this many service times.
  const double wait = got["w.latency_p99_s"] / 0.1 - 1;
  double share = 0;
  for (int served = 0; served <= wait; ++served) {
    const double load = 0.4 * (served - wait);
    share += 0.6 * std::pow(load, served) * std::exp(-load) / std::tgamma(served + 1);
  }
  EXPECT_NEAR(share, 0.99, 0.002);
  EXPECT_NEAR(got["w.requests"], 4 * 6 * 3600, 1000);
  EXPECT_EQ(got["w.served"] + got["w.in_flight"], got["w.requests"]);
}

TEST(Replicas, AnObjectiveIsMetByThoseThatFindTheQueueEmpty) {
  const Outcome got = small_service()
                          .with("workloads.w.replicas.a", 1)
                          .with("workloads.w.objectives", R"({"latency": "100ms", "target": "80%"})")
                          .run();
  EXPECT_NEAR(got["w.attainment"], 0.6, 0.02);
  EXPECT_EQ(got["w.latency_attainment"], got["w.region.a.attainment"]);
  EXPECT_NEAR(got["w.error_budget_used"], 2, 0.1);
  EXPECT_TRUE(std::isnan(got["w.ttft_attainment"]));
}

TEST(Replicas, ALoneRequestTakesItsPrefillAndItsDecodeStepsAndAnyCacheItsTransfer) {
  const TempFolder folder;
  const std::string file =
      folder.write("one.csv", "time_s,ContextTokens,GeneratedTokens\n5,1000,101\n").string();
  const Trial trial = small_model_service().with("workloads.w.requests.0",
                                                 fmt::format(R"({{"from": "a", "file": "{}"}})", file));
  const auto times = ability_of(trial).times;
  const double prefill_s = times->prefill_s(1000, 1e6);
  const double decode_s = times->decode_steps_s(1, 1001, 100);
  EXPECT_TRUE(trial.run().has({{"w.ttft_p99_s", prefill_s},
                               {"w.tpot_p50_s", decode_s / 100},
                               {"w.latency_mean_s", prefill_s + decode_s},
                               {"w.output_tokens", 101}}));

  // 32 layers keep keys and values 1,024 wide, in two bytes each. The NIC carries 50 GB/s.
  const double transfer_s = 1000 * 32 * 2 * 1024 * 2 / 50e9;
  const Trial split = trial.with("workloads.w.prefill", R"({"a": 1})");
  EXPECT_TRUE(split.run().has({{"w.kv_transfer_p50_s", transfer_s},
                               {"w.ttft_p99_s", prefill_s + transfer_s},
                               {"w.latency_mean_s", prefill_s + transfer_s + decode_s}}));
  EXPECT_TRUE(
      split.with_fault(R"({"kind": "link_degrade", "target": "a/node2/nic0", "at": "0s", "to": "25%"})")
          .run()
          .has({{"w.kv_transfer_p50_s", 4 * transfer_s}}));
  EXPECT_TRUE(trial.with_fault(R"({"kind": "gpu_slow", "target": "a/node*/gpu0", "at": "0s", "to": "50%"})")
                  .run()
                  .has({{"w.latency_mean_s", 2 * (prefill_s + decode_s)}}));
  EXPECT_TRUE(trial.with("workloads.w.kv_tokens", 1100).run().has({{"w.dropped_too_long", 1}}));
}

TEST(Replicas, OneSlowLinkOfItsRingSlowsEveryAllReduce) {
  const Trial trial = small_model_service()
                          .with("workloads.w.replicas", R"({"a": 1})")
                          .with("workloads.w.tp", 2)
                          .with("workloads.w.requests.0.rate", "10/h");
  // 32 layers have two all-reduces each, in which a GPU of two sends 4,096 values of two bytes for a token.
  const double token_bytes = 32 * 2 * 4096 * 2;
  const auto expect_later = [&](const Trial& healthy, std::string_view fault, double more_s_per_byte) {
    const Outcome before = healthy.run();
    const Outcome after = healthy.with_fault(fault).run();
    const double token_s = token_bytes * more_s_per_byte;
    EXPECT_NEAR(after["w.ttft_p50_s"] - before["w.ttft_p50_s"], 1000 * token_s, 1e-8);
    EXPECT_NEAR(after["w.tpot_p50_s"] - before["w.tpot_p50_s"], token_s, 0.01 * token_s + 1e-9);
  };
  const std::string_view slow_nic =
      R"({"kind": "link_degrade", "target": "a/node0/nic0", "at": "0s", "to": "10%"})";
  expect_later(trial, slow_nic, 1 / 5e9 - 1 / 50e9);
  const Trial in_one_node = trial.with("clusters.a.node.gpus", 2);
  expect_later(in_one_node, slow_nic, 0);
  expect_later(in_one_node, R"({"kind": "nvlink_errors", "target": "a/node0/gpu1", "at": "0s", "to": "10%"})",
               1 / 45e9 - 1 / 450e9);
}

TEST(Replicas, ACacheWithRoomForOneRequestIsABatchOfOne) {
  const Trial trial =
      small_model_service().with("duration", "10min").with("workloads.w.requests.0.rate", "3/s");
  const Outcome tight = trial.with("workloads.w.kv_tokens", 2000).run();
  EXPECT_EQ(tight["w.latency_mean_s"], trial.with("workloads.w.batch", 1).run()["w.latency_mean_s"]);
  EXPECT_GT(tight["w.ttft_p99_s"], 5 * trial.run()["w.ttft_p99_s"]);
}

TEST(Replicas, RequestsFollowTheDay) {
  const Trial trial = small_service().with("duration", "1d").with("workloads.w.requests.0.rate", "1/s");
  const Outcome steps =
      trial.with("workloads.w.requests.0.daily", R"([{"at": "6h", "to": "100%"}, {"at": "18h", "to": "0%"}])")
          .run();
  EXPECT_NEAR(steps["w.requests"], 12 * 3600, 800);
  EXPECT_EQ(steps.bins_of("request_rate", "w")[59], 0);
  EXPECT_GT(steps.bins_of("request_rate", "w in a")[60], 0.8);
  const Outcome wave =
      trial.with("workloads.w.requests.0.daily", R"({"peak": "14h", "trough": "20%"})").run();
  EXPECT_NEAR(wave["w.requests"], 0.6 * 86400, 900);
  EXPECT_NEAR(wave.bins_of("request_rate", "w")[140], 1, 0.2);
  EXPECT_NEAR(wave.bins_of("request_rate", "w")[20], 0.2, 0.1);
}

TEST(Replicas, AnOverloadIsABacklogUnlessThePolicyBoundsIt) {
  const Trial trial = small_service().with("workloads.w.requests.0.rate", "25/s").with("duration", "10min");
  const Outcome unbounded = trial.with("workloads.w.objectives.latency", "1s").run();
  EXPECT_NEAR(unbounded["w.served"], 12000, 20);
  EXPECT_EQ(unbounded["w.dropped"], 0);
  EXPECT_LT(unbounded["w.attainment"], 0.02);
  EXPECT_THAT(unbounded.notes, ElementsAre(HasSubstr("ended with a backlog")));
  const Outcome impatient = trial.with("policies.p.serving", R"({"timeout": "2s"})").run();
  EXPECT_NEAR(impatient["w.dropped_timed_out"] / impatient["w.requests"], 0.2, 0.02);
  EXPECT_LE(impatient["w.latency_p99_s"], 2.1);
  const Outcome bounded = trial.with("policies.p.serving", R"({"queue": 10})").run();
  EXPECT_NEAR(bounded["w.dropped_queue_full"] / bounded["w.requests"], 0.2, 0.02);
  EXPECT_LE(bounded["w.latency_p99_s"], 1.0);
}

Trial repaired_service() {
  return small_service().with("policies.p.remediation",
                              R"({"base": "reactive", "diagnose": "40s", "swap": "20s", "repair": "10min"})");
}

TEST(Replicas, ADeadOneIsFoundByAHealthCheckAndItsNodeIsSwappedAndRepaired) {
  const std::string crash = R"({"kind": "gpu_crash", "target": "a/node1/gpu0", "at": "100s"})";
  const Outcome got = repaired_service().with_fault(crash).run();
  EXPECT_THAT(got.times_of("replica_down"), ElementsAre(110));
  EXPECT_THAT(got.times_of("cordon"), ElementsAre(150));
  EXPECT_THAT(got.times_of("uncordon"), ElementsAre(750));
  EXPECT_THAT(got.subjects_of("start_replica"), ElementsAre("a/node2"));
  EXPECT_THAT(got.chain_to("start_replica"), ElementsAre("gpu_crash", "replica_down", "start_replica"));
  EXPECT_TRUE(got.has({{"fleet.mttd_s", 10}, {"fleet.mttr_s", 130}, {"w.replicas_mean", 4 - 120.0 / 3600}}));
  EXPECT_GT(got["w.dropped_failed"], 0);
  EXPECT_LT(got["w.dropped_failed"], 10);
  EXPECT_EQ(repaired_service().with_fault(crash).with("policies.p.serving.retries", 1).run()["w.dropped"], 0);
  EXPECT_TRUE(small_service().with_fault(crash).run().has({{"w.cold_starts", 0}, {"fleet.cordons", 0}}));
}

TEST(Replicas, AProcessThatExitsIsRestartedWhereItWas) {
  const Outcome got =
      repaired_service().with_fault(R"({"kind": "app_fault", "target": "a/node1/gpu0", "at": "100s"})").run();
  EXPECT_THAT(got.subjects_of("start_replica"), ElementsAre("a/node1"));
  EXPECT_TRUE(got.has({{"fleet.cordons", 0}, {"fleet.mttr_s", 70}}));
}

TEST(Replicas, StayDeadUnderARemediationThatRestartsNothing) {
  const Trial trial =
      small_service().with_fault(R"({"kind": "node_down", "target": "a/node1", "at": "100s", "for": "20s"})");
  EXPECT_EQ(trial.run()["w.cold_starts"], 0);
  EXPECT_EQ(trial.with("policies.p.remediation", "reactive").run()["w.cold_starts"], 1);
}

TEST(Replicas, CorruptAnswersAreNotCountedButTheRunTellsOfThem) {
  const auto notes_with = [](std::string_view node) {
    return small_service()
        .with_fault(
            fmt::format(R"({{"kind": "sdc", "target": "a/{}/gpu0", "at": "1min", "per_step": "1%"}})", node))
        .run()
        .notes;
  };
  EXPECT_THAT(notes_with("node1"), ElementsAre(HasSubstr("a GPU that corrupts results")));
  EXPECT_THAT(notes_with("node2"), testing::IsEmpty());
}

TEST(Replicas, ABriefCutOnlyStallsRequests) {
  const Outcome got =
      small_service()
          .with("workloads.w.replicas.a", 1)
          .with_fault(R"({"kind": "link_down", "target": "a/node0/nic0", "at": "100s", "for": "8s"})")
          .run();
  EXPECT_EQ(got["w.dropped"], 0);
  EXPECT_THAT(std::ranges::max(got.bins_of("latency_p99", "w")), DoubleNear(8, 0.7));
}

TEST(Replicas, ALiveOneLeavesACordonedNodeOnlyOnceItsSuccessorServes) {
  const Trial trial =
      repaired_service()
          .with("policies.p.remediation.base", "proactive")
          .with_fault(R"({"kind": "gpu_slow", "target": "a/node0/gpu0", "at": "100s", "to": "50%"})")
          .with("workloads.w.replicas.a", 3);
  const Outcome got = trial.run();
  ASSERT_THAT(got.subjects_of("cordon"), ElementsAre("a/node0"));
  EXPECT_THAT(got.times_of("repair"), ElementsAre(DoubleNear(got.times_of("cordon")[0] + 80.5, 0.51)));
  EXPECT_TRUE(got.has({{"w.dropped", 0}, {"w.replicas_mean", 5}}));
  EXPECT_NEAR(got["fleet.mttr_s"], got.times_of("repair")[0] - 100, 1e-6);

  // With no node to move to, it goes at once, and takes its node back after the repair.
  const Outcome cramped = trial.with("clusters.a.nodes", 3).with("clusters.a.spares", 0).run();
  EXPECT_THAT(cramped.times_of("repair"), ElementsAre(DoubleNear(cramped.times_of("cordon")[0] + 0.5, 0.51)));
  EXPECT_EQ(cramped.times_of("start_replica"), cramped.times_of("uncordon"));
  EXPECT_EQ(cramped["w.dropped"], 0);
}

TEST(Replicas, APoolFollowsItsLoadAfterAColdStart) {
  const Trial trial = small_service()
                          .with("clusters.a.nodes", 12)
                          .with("workloads.w.replicas", R"({"a": 2})")
                          .with("workloads.w.requests.0", R"({"from": "a", "rate": "28/s",
                              "daily": [{"at": "0s", "to": "25%"}, {"at": "10min", "to": "100%"},
                                        {"at": "30min", "to": "25%"}]})")
                          .with("workloads.w.objectives.latency", "1s");
  const Outcome scaled = trial.with("policies.p.serving.autoscale", R"({"most": "400%"})").run();
  const std::vector<double> replicas = scaled.bins_of("replicas", "w");
  EXPECT_EQ(replicas[39], 2);
  EXPECT_EQ(replicas[45], 2);
  EXPECT_GE(replicas[60], 6);
  EXPECT_LE(std::ranges::max(replicas), 8);
  EXPECT_EQ(replicas.back(), 2);
  EXPECT_EQ(scaled["w.dropped"], 0);
  EXPECT_GT(scaled["w.attainment"], 0.8);
  EXPECT_LT(trial.run()["w.attainment"], 0.4);
  EXPECT_LT(scaled["w.gpu_hours"], 6);
  EXPECT_THAT(scaled.notes, testing::IsEmpty());

  const Outcome cramped =
      trial.with("clusters.a.nodes", 5).with("policies.p.serving.autoscale", R"({"most": "400%"})").run();
  EXPECT_EQ(std::ranges::max(cramped.bins_of("replicas", "w")), 4);
  EXPECT_THAT(cramped.notes, ElementsAre(HasSubstr("wanted more replicas in a than it found nodes for")));
}

/// Requests in a large batch slow each other, so their number is far from proportional to the load.
TEST(Replicas, APoolOfLargeBatchesSettlesAtItsTargetShareOfTheThroughput) {
  const Trial trial = small_model_service()
                          .with("physics", "calibrated")
                          .with("clusters.a.nodes", 12)
                          .with("workloads.w.replicas", R"({"a": 6})")
                          .with("workloads.w.requests.0.rate", "45/s");
  const double most_per_s =
      trial.with("workloads.w.replicas.a", 1).with("policies.p.serving.queue", 50).run()["w.served"] / 3600;
  const Outcome got = trial.with("policies.p.serving.autoscale", R"({"target": "60%"})").run();
  EXPECT_NEAR(got.bins_of("replicas", "w").back(), 45 / (0.6 * most_per_s) + 0.5, 1);
  EXPECT_LT(got["w.cold_starts"], 3);
  EXPECT_LT(got["w.ttft_p99_s"], 0.5);
}

TEST(Replicas, BadInputIsRefusedWithItsCause) {
  const Trial model = small_model_service();
  EXPECT_THAT(small_service().with("workloads.w.replicas.a", 4).refusal(), HasSubstr("only 3 fit"));
  EXPECT_THAT(small_service().with("workloads.w.replicas.c", 1).refusal(), HasSubstr("no cluster 'c'"));
  EXPECT_THAT(small_service().with("workloads.w.batch", 8).refusal(), HasSubstr("one request at a time"));
  EXPECT_THAT(model.with("workloads.w.service", "1s").refusal(), HasSubstr("either a 'model'"));
  EXPECT_THAT(model.with("workloads.w.model", "llama3-70b").refusal(), HasSubstr("no room for a KV cache"));
  EXPECT_THAT(model.with("workloads.w.requests.0.file", "x.csv").refusal(), HasSubstr("the 'file' gives"));
  EXPECT_THAT(model.with("workloads.w.objectives.target", "100%").refusal(), HasSubstr("no error budget"));
  EXPECT_THAT(model.with("policies.p.serving", "globl").refusal(), HasSubstr("Did you mean 'global'"));
  EXPECT_THAT(
      model.with("policies.p.serving.error_budget", R"([{"throttle": {"default": "10%"}}])").refusal(),
      HasSubstr("cannot be throttled"));
  EXPECT_THAT(model.with("workloads.w.replicas.a", 0).read().findings.warnings,
              ElementsAre(HasSubstr("all are dropped")));
}

}  // namespace
}  // namespace fleetdrill
