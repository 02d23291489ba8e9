#include <algorithm>

#include <gmock/gmock.h>

#include "models/network/standalone_engine.hpp"
#include "sim/scenario/drill_facet.hpp"
#include "sim/scenario/policy.hpp"
#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* crash = R"([{"kind": "gpu_crash", "target": "c/node1/gpu0"}])";

/// Its checkpoints are from 100 to 105 s, from 205 to 210 s, and so on.
Trial drilled() {
  return small_job()
      .with("drill", R"({"window": "100s", "every": "5s", "stages": [{"name": "one"}]})")
      .with("drill.stages.0.faults", crash);
}

Trial with_stages(std::string_view stages) { return drilled().with("drill.stages", stages); }

const std::vector<Value>& row_of(const RunResult& result, std::string_view table, std::size_t row = 0) {
  const auto found = std::ranges::find(result.tables, table, &ResultTable::name);
  if (found == result.tables.end()) {
    throw std::runtime_error("there is no such table");
  }
  return found->rows.at(row);
}

std::string verdict_in(const RunResult& result) {
  const std::vector<Value>& row = row_of(result, "drill_verdict");
  return row[0].as_text() + ": " + row[1].as_text();
}

Outcome dry_run(const Trial& trial) {
  Variant variant = trial.read().variants.front();
  auto policy = std::make_shared<Policy>(*variant.policy);
  const auto& drill = dynamic_cast<const DrillFacetPlan&>(*policy->facets.back());
  policy->facets.back() = std::make_shared<const DrillFacetPlan>(drill.plan(), true);
  variant.policy = policy;
  return {simulate(variant, {.record = true}, make_standalone_engine)};
}

class Drills : public InBothFidelities {};
INSTANTIATE_TEST_SUITE_P(, Drills, InBothFidelities::fidelities(), InBothFidelities::name_of);

TEST_P(Drills, AStageAtATimeCostsWhatTheSameFaultCostsInTheScenario) {
  const Outcome staged = run(drilled().with("drill.stages.0.at", "253s"));
  const Outcome scripted =
      run(small_job().with_fault(R"({"kind": "gpu_crash", "target": "c/node1/gpu0", "at": "253s"})"));
  for (const auto& [name, value] : scripted.metrics) {
    ASSERT_EQ(staged.metrics.at(name).has_value(), value.has_value()) << name;
    EXPECT_NEAR(staged.metrics.at(name).value_or(0), value.value_or(0), 1e-6) << name;
  }
  // It steps again 130 s later, and the next reading is at 385 s.
  EXPECT_THAT(staged.times_of("running"), ElementsAre(0, 383));
  EXPECT_TRUE(
      staged.has({{"drill.passed", 1}, {"drill.stages_started", 1}, {"drill.recovery_s", 385 - 253}}));
}

TEST_P(Drills, AFaultDuringTheNextCheckpointLosesThatCheckpoint) {
  const Trial trial =
      drilled().with("drill.stages.0.at", "220s").with("drill.stages.0.when", R"({"event": "checkpoint"})");
  const Outcome during = run(trial.with("drill.stages.0.delay", "2s"));
  EXPECT_THAT(during.times_of("gpu_crash"), ElementsAre(312));
  EXPECT_NEAR(during["job.time.redone_s"], 100, 1e-6);

  const Outcome after = run(trial.with("drill.stages.0.when.event", "checkpoint_written"));
  EXPECT_THAT(after.times_of("gpu_crash"), ElementsAre(315));
  EXPECT_NEAR(after["job.time.redone_s"], 0, 1e-6);
}

TEST_P(Drills, StagesFollowEachOtherAndWhatTheyBringAbout) {
  const Outcome outcome = run(with_stages(R"([
      {"after": "20s", "faults": [{"kind": "gpu_crash", "target": "c/node1/gpu0"}]},
      {"when": {"event": "hung"}, "faults": [{"kind": "link_down", "target": "c/leaf0:spine0", "for": "7s"}]},
      {"when": {"event": "running", "of": "job"}, "delay": "30s",
       "faults": [{"kind": "gpu_slow", "target": "c/node0/gpu0", "to": "10%", "for": "100s"}]},
      {"when": {"measure": "step_time", "above": "22s", "for": "10s"},
       "faults": [{"kind": "switch_down", "target": "c/spine1", "for": "1s"}]}])"));
  // The slow step begins at 280 s, and the reading at 305 s is the first above 22 s.
  EXPECT_THAT(outcome.times_of("stage"), ElementsAre(120, 120, 280, 315));
  EXPECT_THAT(outcome.times_of("switch_down"), ElementsAre(315));
  EXPECT_EQ(row_of(outcome, "drill_stages", 1)[3].as_number(), 127);
  EXPECT_TRUE(outcome.has({{"drill.passed", 1}, {"fleet.faults", 4}}));
}

TEST(Drill, GoodputAgreesWithTheMeterOfAWindow) {
  const std::vector<std::string> faults = {
      R"({"kind": "gpu_slow", "target": "c/node0/gpu0", "at": "300s", "to": "40%"})",
      R"({"kind": "gpu_crash", "target": "c/node0/gpu0", "at": "700s"})",
      R"({"kind": "sdc", "target": "c/node0/gpu0", "at": "800s", "per_step": 1})"};
  for (const std::string& fault : faults) {
    const Outcome outcome = small_job()
                                .with("drill", R"({"window": "250s", "steady_state":
                                                   {"pace": {"measure": "goodput", "at_least": "90%"}}})")
                                .with("windows.last.from", "750s")
                                .with_fault(fault)
                                .run();
    // The meter leaves out the last, unfinished step.
    EXPECT_NEAR(std::stod(row_of(outcome, "drill_checks")[3].as_text()) / 100,
                outcome["job.window.last.goodput"] + 0.02, 0.021)
        << fault;
    EXPECT_TRUE(outcome.has({{"drill.steady_before", 1}, {"drill.passed", 0}})) << fault;
  }
}

TEST(Drill, AServiceIsSteadyWhileItsRequestsAreServedInTime) {
  const Trial service =
      small_cluster()
          .with("workloads.chat", R"({"kind": "inference", "replicas": {"c": 1}, "service": "10ms",
                                                        "requests": [{"from": "c", "rate": "20/s"}]})")
          .with("policies.p.remediation", R"({"base": "reactive", "diagnose": "1d"})")
          .with("drill", R"({"window": "100s", "stages": [{"at": "200s", "faults":
                                               [{"kind": "node_down", "target": "c/node*", "for": "100s"}]}]})");
  const Outcome back = service.run();
  EXPECT_TRUE(back.has({{"drill.passed", 1}}));
  EXPECT_GE(back["drill.recovery_s"], 95);
  const Trial lasting = service.with("drill.stages.0.faults.0.for", "null");
  EXPECT_THAT(verdict_in(lasting.run()), HasSubstr("wants attainment of chat at least 90%, and read 0%"));
  EXPECT_THAT(
      verdict_in(
          lasting.with("drill.steady_state.fast", R"({"measure": "latency_p99", "at_most": "1s"})").run()),
      HasSubstr("failed: at the end 'fast' wants latency_p99 of chat at most 1 s, and had nothing"));
  EXPECT_THAT(service.with("drill.window", "5s").refusal(), HasSubstr("give at least 9s"));
}

TEST(Drill, FailsIfAnyCheckDoesNotHoldAtTheEnd) {
  EXPECT_EQ(verdict_in(drilled().with("policies.p.remediation", "none").run()),
            "failed: at the end 'default' wants goodput of job at least 90%, and read 0%");
  const Trial trial = drilled()
                          .with("drill.steady_state", R"({
      "a": {"measure": "free_nodes", "of": "c", "at_least": 2}, "b": {"measure": "cordoned_nodes", "at_most": 0},
      "c": {"measure": "down_nodes", "at_most": 0}, "d": {"measure": "down_links", "at_most": 0}})")
                          .with("drill.stages.0.faults", R"([{"kind": "gpu_crash", "target": "c/node1/gpu0"},
                                         {"kind": "switch_down", "target": "c/spine0"}])");
  const Outcome outcome = trial.run();
  std::vector<std::string> readings;
  readings.reserve(4);
  for (std::size_t check = 0; check < 4; ++check) {
    const std::vector<Value>& row = row_of(outcome, "drill_checks", check);
    readings.push_back(row[1].as_text() + " " + row[3].as_text() + " " + row[4].as_text());
  }
  EXPECT_THAT(readings, ElementsAre("2 1 no", "0 1 no", "0 1 no", "0 3 no"));
  EXPECT_TRUE(outcome.has({{"drill.steady_before", 1}, {"drill.steady_after", 0}, {"drill.passed", 0}}));
  EXPECT_FALSE(outcome.metrics.at("drill.recovery_s").has_value());
}

TEST(Drill, InjectsNothingIntoAFleetThatIsNotSteady) {
  const Outcome outcome =
      drilled()
          .with_fault(
              R"({"kind": "gpu_slow", "target": "c/node0/gpu0", "at": "0s", "for": "100s", "to": "50%"})")
          .run();
  EXPECT_THAT(verdict_in(outcome), testing::AllOf(HasSubstr("not steady"), HasSubstr("read 50%")));
  EXPECT_THAT(outcome.times_of("gpu_crash"), IsEmpty());
  EXPECT_TRUE(outcome.has({{"drill.passed", 0}, {"drill.steady_before", 0}, {"drill.steady_after", 1}}));
}

TEST(Drill, DoesNotPassIfAStageNeverStarted) {
  const Outcome outcome = drilled().with("drill.stages.0.when", R"({"event": "cordon"})").run();
  EXPECT_THAT(verdict_in(outcome), HasSubstr("incomplete: 'one' is due on cordon"));
  EXPECT_TRUE(outcome.has({{"drill.passed", 0}, {"drill.steady_after", 1}, {"fleet.faults", 0}}));
}

TEST_P(Drills, AnAbortStopsTheStagesAndUndoesOnlyTheirFaults) {
  const Trial trial =
      with_stages(
          R"([{"faults": [{"kind": "link_flap", "target": "c/leaf0:spine0", "down": "50s", "every": "60s"},
                                  {"kind": "ecc_errors", "target": "c/node0/gpu0", "rate": "1/h", "fails_after": "300s"}]},
                      {"at": "500s", "faults": [{"kind": "node_down", "target": "c/node5"}]}])")
          .with_fault(R"({"kind": "link_down", "target": "c/leaf2:spine1", "at": "100s"})")
          .with("drill.abort.links", R"({"measure": "down_links", "above": 1, "for": "20s"})");
  // The stage follows the reading at 100 s, so the first to see it is at 105 s.
  const Outcome undone = run(trial);
  EXPECT_EQ(verdict_in(undone),
            "aborted: at 2.08 min, 'links' was met: down_links above 1 for 20 s (read 2)");
  EXPECT_THAT(undone.subjects_of("cleared"), ElementsAre("c/leaf0:spine0", "c/node0/gpu0"));
  EXPECT_THAT(undone.times_of("cleared"), ElementsAre(125, 125));
  EXPECT_TRUE(
      undone.has({{"drill.passed", 0}, {"drill.aborted", 1}, {"fleet.faults", 3}, {"job.interruptions", 0}}));

  const Outcome left = run(trial.with("drill.on_abort", "leave"));
  EXPECT_THAT(left.times_of("gpu_crash"), ElementsAre(400));
  EXPECT_THAT(left.times_of("node_down"), IsEmpty());
  EXPECT_THAT(run(drilled().with("drill.abort.death.event", "died")).chain_to("abort"),
              ElementsAre("gpu_crash", "hung", "died", "abort"));
}

TEST(Drill, ADryRunInjectsNothingAndNamesThePartsThatTheRealRunStrikes) {
  const Trial trial = with_stages(R"([
      {"when": {"event": "checkpoint"}, "at": "150s",
       "faults": [{"kind": "gpu_slow", "target": "c/node[0-3]/gpu0", "pick": 2, "to": "90%", "for": "9s"}]},
      {"when": {"event": "checkpoint"}, "faults": [{"kind": "node_down", "target": "c/node5"}]}])");
  const Outcome dry = dry_run(trial);
  const Outcome real = trial.run();
  EXPECT_TRUE(dry.has({{"fleet.faults", 0}, {"job.steps", small_job().run()["job.steps"]}}));
  EXPECT_FALSE(dry.metrics.at("drill.passed").has_value());
  EXPECT_THAT(real.subjects_of("gpu_slow"), ElementsAre(row_of(dry, "drill_targets", 0)[2].as_text(),
                                                        row_of(dry, "drill_targets", 1)[2].as_text()));
  EXPECT_EQ(row_of(dry, "drill_stages")[1].as_number(), real.times_of("stage").front());
}

TEST(Drill, TheBlastRadiusFollowsNodesCablesAndRoutes) {
  const Outcome dry = dry_run(with_stages(R"([
      {"faults": [{"kind": "node_down", "target": "c/node5"}]},
      {"faults": [{"kind": "switch_down", "target": "c/leaf0"}]},
      {"faults": [{"kind": "link_degrade", "target": "c/leaf1:spine*", "to": "25%"}]},
      {"when": {"event": "died"},
       "faults": [{"kind": "link_wear", "target": "c/leaf2:spine0", "flaps_after": "1min", "dies_after": "2min"}]}])")
                                  .with("workloads.job.step.all_reduce", "1MB"));
  const auto radius = [&](std::size_t row) {
    std::vector<double> numbers;
    numbers.reserve(5);
    for (std::size_t column = 1; column <= 5; ++column) {
      numbers.push_back(row_of(dry, "drill_blast_radius", row)[column].as_number());
    }
    return numbers;
  };
  // Nodes, cables, the loss of uplinks, free nodes and GPUs at risk.
  EXPECT_THAT(radius(1), ElementsAre(1, 0, 0, 1, 0));
  EXPECT_THAT(radius(2), ElementsAre(2, 4, 0, 2, 4));
  EXPECT_THAT(radius(3), ElementsAre(0, 2, 0.75, 2, 4));
  EXPECT_THAT(radius(4), ElementsAre(0, 1, 0.5, 2, 0));
  EXPECT_THAT(radius(0), ElementsAre(3, 7, 0.75, 1, 4));
  EXPECT_TRUE(row_of(dry, "drill_stages", 3)[1].is(Value::Kind::Null));
}

TEST(Drill, TheResolvedScenarioGivesTheSameResult) {
  const Trial trial = drilled().with("drill.window", "null").with("drill.every", "null");
  EXPECT_EQ(Trial(trial.read().variants.front().resolved).run().metrics, trial.run().metrics);
}

TEST(Drill, MistakesAreRefusedByTheirKeys) {
  const std::vector<std::array<std::string, 3>> mistakes = {
      {"drill.stages.0.at", "50s", "drill.stages.0.at: 50 s is too early"},
      {"drill.stages.0.at", "950s", "Make 'duration' longer"},
      {"drill.stages.0.delay", "5s", "it counts from 'when'"},
      {"drill.stages.0.faults.0.at", "5s",
       "drill.stages.0.faults.0.at: a stage's faults strike when it starts"},
      {"drill.stages.0.faults.0.target", "c/node9/gpu0", "matches no GPU"},
      {"drill.stages.0.faults", R"([{"kind": "mix"}])", "has times of its own"},
      {"drill.stages.0.faults", "[]", "the list is empty"},
      {"drill.stages.0.when", "checkpoint", R"({"event": "checkpoint"})"},
      {"drill.stages.0.when", R"({"event": "checkpont"})", "Did you mean 'checkpoint'"},
      {"drill.stages.0.when", R"({"event": "hung", "of": "jb"})", "Did you mean 'job'"},
      {"drill.stages.0.when", R"({"event": "hung", "below": 1})", "either an 'event', or a 'measure'"},
      {"drill.abort.x", R"({"measure": "goodput"})", "give 'below' or 'above'"},
      {"drill.abort.x", R"({"measure": "step_time", "above": 12})", "drill.abort.x.above"},
      {"drill.steady_state.x", R"({"measure": "goodput", "at_least": 90})", "drill.steady_state.x.at_least"},
      {"drill.steady_state.x", R"({"measure": "down_nodes", "at_least": 2, "at_most": 1})", "no value is"},
      {"drill.steady_state", "{}", "at least one check"},
      {"drill.window", "600s", "do not fit"},
      {"drill.every", "1us", "the limit is"},
      {"drill.export.only", "c/nod1", "matches no node, rack or switch"},
      {"drill.export.enable", "DCGM_FI_DEV_GPU_TMP", "Did you mean 'DCGM_FI_DEV_GPU_TEMP'"},
      {"drill.export.every", "1.5s", "whole number of seconds"},
  };
  for (const auto& [path, value, complaint] : mistakes) {
    EXPECT_THAT(drilled().with(path, value).refusal(), HasSubstr(complaint)) << path;
  }
}

}  // namespace
}  // namespace fleetdrill
