#include <cmath>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Training : public InBothFidelities {};
INSTANTIATE_TEST_SUITE_P(, Training, Training::fidelities(), Training::name_of);

/// It computes for 7 s, and then each of four ranks sends 1.5 times 2 GB, which takes 3 s.
Trial talking_job() {
  return small_job()
      .with("workloads.job.step", R"({"compute": "7s", "all_reduce": "2GB"})")
      .with("workloads.job.checkpoint", "null");
}

std::string outage(int node, double at_s, double for_s) {
  return fmt::format(R"({{"kind": "link_down", "target": "c/node{}/nic0", "at": "{}s", "for": "{}s"}})", node,
                     at_s, for_s);
}

TEST_P(Training, AStepIsComputeAndThenARing) {
  EXPECT_TRUE(run(talking_job())
                  .has({{"job.step_time_ideal_s", 10},
                        {"job.steps", 100},
                        {"job.goodput", 1},
                        {"job.step_time_std_s", 0}}));
  EXPECT_TRUE(run(talking_job().with("workloads.job.step.compute", "0s"))
                  .has({{"job.steps", 333}, {"job.time.unfinished_s", 1}}));
}

TEST_P(Training, StepStatisticsCoverEveryStep) {
  // Two steps of 20 s and 96 of 10 s.
  const Trial trial =
      small_job()
          .with("workloads.job.checkpoint", "null")
          .with_fault(
              R"({"kind": "gpu_slow", "target": "c/node1/gpu0", "at": "100s", "for": "40s", "to": "50%"})");
  EXPECT_TRUE(run(trial).has({{"job.steps", 98},
                              {"job.step_time_mean_s", 1000.0 / 98},
                              {"job.step_time_p99_s", 20},
                              {"job.step_time_std_s", 10 * std::sqrt(2.0 * 96) / 98},
                              {"job.time.slowed_s", 20}}));
  EXPECT_TRUE(run(trial.with("duration", "3000s")).has({{"job.step_time_p99_s", 10}}));
}

TEST_P(Training, JitterDelaysStepsByHalfAPercentOnAverage) {
  const Outcome outcome = run(small_job().with("physics", "calibrated").with("duration", "30h"));
  // The mean of 10,000 exponential draws has a standard error of 1%.
  EXPECT_NEAR(outcome["job.step_time_mean_s"], 10.05, 0.002);
  EXPECT_TRUE(outcome.has({{"job.step_time_ideal_s", 10}}));
}

TEST_P(Training, ACheckpointFollowsTheFirstStepThatEndsOnceItIsDue) {
  // Nine rounds of 105 s, then five steps and a half.
  for (const char* every : {"100s", "90.001s"}) {
    EXPECT_TRUE(run(small_job().with("workloads.job.checkpoint.every", every))
                    .has({{"job.steps", 95},
                          {"job.goodput", 0.95},
                          {"job.time.checkpoint_s", 45},
                          {"job.time.unfinished_s", 5}}));
  }
  // Eight rounds of 115 s, then eight steps.
  EXPECT_TRUE(run(small_job().with("workloads.job.checkpoint.every", "100.001s"))
                  .has({{"job.steps", 96}, {"job.time.checkpoint_s", 40}}));
}

TEST_P(Training, JobsShareTheCheckpointStore) {
  const Trial alone = small_job()
                          .with("clusters.c.spares", 0)
                          .with("clusters.c.storage.bandwidth", "2GB/s")
                          .with("workloads.job.checkpoint", R"({"every": "100s", "size": "20GB"})");
  EXPECT_TRUE(run(alone).has({{"job.time.checkpoint_s", 9 * 10}}));
  const Trial both = alone.with("workloads.other", R"({"kind": "training", "gpus": 2,
      "step": {"compute": "10s"}, "checkpoint": {"every": "100s", "size": "20GB"}})");
  EXPECT_TRUE(run(both).has({{"job.time.checkpoint_s", 8 * 20}, {"other.time.checkpoint_s", 8 * 20}}));
}

TEST_P(Training, AnOutageInsideComputeIsFree) {
  EXPECT_TRUE(run(talking_job().with_fault(outage(1, 11, 5.5))).has({{"job.steps", 100}}));
}

TEST_P(Training, AShortOutageStallsTheRing) {
  EXPECT_TRUE(run(talking_job().with_fault(outage(1, 8, 20)))
                  .has({{"job.steps", 98}, {"job.time.stalled_s", 20}, {"job.interruptions", 0}}));
}

TEST_P(Training, TheTimeOutCountsFromTheFirstWait) {
  EXPECT_TRUE(run(talking_job().with_fault(outage(1, 1, 35)))
                  .has({{"job.time.stalled_s", 29}, {"job.interruptions", 0}}));

  const Outcome hung = run(talking_job().with_fault(outage(1, 1, 37)));
  EXPECT_THAT(hung.times_of("hung"), ElementsAre(7 + 30));
  EXPECT_THAT(hung.times_of("died"), ElementsAre(7 + 60));
  // The link is back by the diagnosis, so no node is swapped.
  EXPECT_THAT(hung.times_of("running"), ElementsAre(0, 67 + 40 + 20));
  EXPECT_TRUE(hung.has({{"job.time.stalled_s", 60}, {"job.time.redone_s", 7}, {"fleet.cordons", 0}}));
}

TEST_P(Training, OverlappingOutagesAddUpOnlyOnOneConnection) {
  const Trial first = talking_job().with_fault(outage(0, 8, 20));
  EXPECT_TRUE(
      run(first.with_fault(outage(2, 25, 20))).has({{"job.time.stalled_s", 37}, {"job.interruptions", 0}}));
  EXPECT_THAT(run(first.with_fault(outage(1, 25, 20))).times_of("hung"), ElementsAre(8 + 30));
}

TEST_P(Training, AFlapCostsOnlyWhereItMeetsTheRing) {
  // The first outage delays the job by just so much that all later ones fall into its compute.
  EXPECT_TRUE(
      run(talking_job().with_fault(
              R"({"kind": "link_flap", "target": "c/node1/nic0", "at": "7s", "down": "2s", "every": "10s"})"))
          .has({{"job.time.stalled_s", 2}, {"job.steps", 99}}));
}

TEST_P(Training, EachFlapStartsTheTimeOutAnew) {
  const Trial trial =
      talking_job()
          .with("workloads.job.step.compute", "0s")
          .with_fault(
              R"({"kind": "link_flap", "target": "c/node1/nic0", "at": "0s", "down": "24s", "every": "25s"})");
  EXPECT_TRUE(run(trial).has({{"job.steps", 13}, {"job.time.stalled_s", 960}, {"job.interruptions", 0}}));
}

TEST_P(Training, ReroutingSavesTheJobOnlyIfItBeatsTheTimeOut) {
  const Trial trial =
      talking_job().with_fault(R"({"kind": "switch_down", "target": "c/spine0", "at": "8s"})");
  EXPECT_TRUE(run(trial.with("policies.p.reconverge", "29s"))
                  .has({{"job.time.stalled_s", 29}, {"job.interruptions", 0}}));
  EXPECT_THAT(run(trial.with("policies.p.reconverge", "31s")).times_of("hung"), ElementsAre(38));
}

TEST_P(Training, ACheckpointCountsOnlyOnceItIsWhole) {
  const auto steps_left = [](const char* at) {
    return run(small_job()
                   .with("policies.p.remediation", "none")
                   .with_fault(R"({"kind": "node_down", "target": "c/node0"})")
                   .with("faults.0.at", at))["job.steps"];
  };
  EXPECT_EQ(steps_left("209s"), 10);
  EXPECT_EQ(steps_left("210s"), 20);
}

TEST_P(Training, WithoutCheckpointsARestartBeginsFromStepZero) {
  EXPECT_TRUE(run(talking_job().with_fault(R"({"kind": "node_down", "target": "c/node0", "at": "503s"})"))
                  .has({{"job.time.redone_s", 503}, {"job.steps", (1000 - 633) / 10}}));
}

TEST_P(Training, ACrashOfAGpuWithoutARankHarmsNoJob) {
  const Trial trial = small_job()
                          .with("clusters.c.node.gpus", 3)
                          .with_fault(R"({"kind": "gpu_crash", "target": "c/node1/gpu2", "at": "50s"})");
  EXPECT_TRUE(run(trial).has({{"job.steps", 95}, {"job.interruptions", 0}}));
}

TEST_P(Training, UnfinishedWorkIsSaid) {
  EXPECT_THAT(run(small_job()).notes, IsEmpty());
  const Trial crash = small_job().with_fault(R"({"kind": "node_down", "target": "c/node0", "at": "500s"})");
  const std::vector<std::pair<Trial, std::string>> cases = {
      {crash.with("duration", "550s"), "hung"},
      {crash.with("duration", "580s"), "recovering"},
      {crash.with("policies.p.remediation", "none"), "dead"},
      {crash.with("faults.0.target", "c/node[0-2]"), "waiting for a replacement"},
      {talking_job().with_fault(outage(1, 990, 20)), "waiting for a dead link"},
      {small_job().with("duration", "9s"), "finished no step"},
      {small_job().with_fault(R"({"kind": "sdc", "target": "c/node0/gpu0", "at": "900s", "per_step": 1})"),
       "still corrupt"},
  };
  for (const auto& [trial, words] : cases) {
    EXPECT_THAT(run(trial).notes, ElementsAre(HasSubstr(words)));
  }
}

}  // namespace
}  // namespace fleetdrill
