#include <gmock/gmock.h>

#include "sim/files/json_writer.hpp"
#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::HasSubstr;

TEST(Scenarios, KeyOrderChangesNothing) {
  const Trial forward(R"({"version": 1, "duration": "1h", "clusters": {"a": {"nodes": 2}, "b": {"nodes": 2}},
    "workloads": {"x": {"kind": "training", "on": "*", "gpus": 16, "step": {"compute": "3s"}},
                  "y": {"kind": "training", "on": "*", "gpus": 8, "step": {"compute": "5s"}}},
    "faults": [{"kind": "node_down", "target": "a/node*", "mtbf": "20min"}]})");
  const Trial backward(R"({"faults": [{"mtbf": "20min", "target": "a/node*", "kind": "node_down"}],
    "workloads": {"y": {"step": {"compute": "5s"}, "gpus": 8, "on": "*", "kind": "training"},
                  "x": {"step": {"compute": "3s"}, "gpus": 16, "on": "*", "kind": "training"}},
    "clusters": {"b": {"nodes": 2}, "a": {"nodes": 2}}, "duration": "1h", "version": 1})");
  EXPECT_EQ(forward.run().metrics, backward.run().metrics);
  // Placed in name order, x has the cluster that fails.
  EXPECT_GT(backward.run()["x.interruptions"], 0);
  EXPECT_EQ(backward.run()["y.interruptions"], 0);
}

TEST(Scenarios, TheBaselineIsTheFirstPolicyByName) {
  const Trial trial = small_cluster().with("policies", R"({"zeta": {}, "alpha": {}})");
  EXPECT_EQ(trial.read().baseline, "alpha");
  EXPECT_EQ(trial.with("baseline", "zeta").read().baseline, "zeta");
  EXPECT_EQ(trial.with("policies", "null").read().variants.at(0).policy_description,
            "ecmp routing, reactive remediation");
}

TEST(Scenarios, APolicysSetChangesItsOwnRunAlone) {
  const Trial trial = small_job().with(
      "policies.lean", R"({"set": {"workloads.job.checkpoint": null, "workloads.job.step.compute": "4s"}})");
  EXPECT_TRUE(trial.with("baseline", "lean").run().has({{"job.steps", 250}}));
  EXPECT_TRUE(trial.with("baseline", "p").run().has({{"job.steps", 95}}));
  EXPECT_TRUE(Trial(trial.read().variant("lean").resolved).run().has({{"job.steps", 250}}));
}

TEST(Scenarios, AResolvedScenarioAssumesNothingAndNeedsNoFolder) {
  const Trial trial(R"({"version": 1, "duration": "1h", "clusters": {"c": {"nodes": 40, "node": "a100"}},
    "workloads": {"job": {"kind": "training", "model": "llama3-8b", "batch": {"global": 8}, "parallel": {"dp": 8}}},
    "faults": [{"kind": "trace", "target": "c", "file": "strangers.csv"}],
    "policies": {"p": {"remediation": "proactive"}}})");
  const Scenario scenario = trial.read();
  EXPECT_FALSE(scenario.findings.assumptions.empty());
  const Value& resolved = scenario.variants.front().resolved;
  for (const Assumption& assumption : read_scenario(resolved, "elsewhere").findings.assumptions) {
    ADD_FAILURE() << assumption.path << " is still assumed";
  }
  EXPECT_EQ(Trial(to_json(resolved)).run().metrics, trial.run().metrics);
}

TEST(Scenarios, AMistakeIsRefusedWithItsPlaceAndCause) {
  struct Mistake {
    const char* path;
    const char* value;
    const char* place;
    const char* cause;
  };
  const std::vector<Mistake> mistakes = {
      {"version", "2", "version", "later"},
      {"duration", "null", "duration", "missing"},
      {"duration", "3600", "duration", "no unit"},
      {"duration", "-1h", "duration", "out of range"},
      {"seed", "1.5", "seed", "whole number"},
      {"clusters", "{}", "clusters", "at least one"},
      {"clusters.c.sparse", "1", "clusters.c", "Did you mean 'spares'?"},
      {"clusters.c.spares", "7", "clusters.c.spares", "6 nodes"},
      {"clusters.c.node", "h10", "clusters.c.node", "Did you mean 'h100'?"},
      {"clusters.c.node.nic", "400GBps", "clusters.c.node.nic", "Gbps"},
      {"clusters.c.fabric.spines", "0", "fabric.spines", "3 leaves"},
      {"clusters.c.fabric.cores_per_spine", "2", "cores_per_spine", "leaves_per_pod"},
      {"clusters.c.nodes", "1e12", "clusters.c.nodes", "out of range"},
      {"wan.w", R"({"between": ["c", "d"], "bandwidth": "1Tbps", "rtt": "1ms"})", "wan.w.between", "'d'"},
      {"workloads.job.kind", "trainig", "workloads.job.kind", "Did you mean 'training'?"},
      {"workloads.job.gpus", "5", "workloads.job.gpus", "only 4"},
      {"workloads.job.step.compute", "0s", "step.compute", "no time"},
      {"workloads.job.model", "llama3-8b", "workloads.job.model", "measured"},
      {"workloads.job.checkpoint.size", "1GB", "workloads.job.checkpoint", "either"},
      {"workloads.job.checkpoint", R"({"every": "1h", "size": "1GB"})", "checkpoint.size", "storage"},
      {"workloads.f", R"({"kind": "flows", "flows": [{"from": "c/node0/gpu0", "to": "c/node2/gpu0",
                          "size": "1GB", "via": ["c/leaf0", "c/leaf1"]}]})",
       "flows.0.via.1", "no cable"},
      {"faults.0.target", "c/node9/gpu0", "faults.0.target", "node0 to node5"},
      {"faults.0.target", "c/node1", "faults.0.target", "It names a node"},
      {"faults.0.target", "c/node[3-1]/gpu0", "faults.0.target", "rising range"},
      {"faults.0.mtbf", "1h", "faults.0", "either"},
      {"faults.0.to", "150%", "faults.0.to", "out of range"},
      {"faults.0", R"({"kind": "node_down", "target": "c/node*", "mtbf": "1us"})", "faults.0.mtbf", "limit"},
      {"faults.0",
       R"({"kind": "link_flap", "target": "c/node0/nic0", "at": "0s", "down": "2s", "every": "2s"})",
       "faults.0.down", "shorter"},
      {"policies.p.routing", "adaptve", "policies.p.routing", "Did you mean 'adaptive'?"},
      {"policies.p.set", R"({"seed": 2})", "policies.p.set", "in common"},
      {"baseline", "q", "baseline", "no policy 'q'"},
      {"expect", R"([{"metric": "job.godput", "at_least": 1}])", "expect.0.metric", "'job.goodput'"},
  };
  const Trial trial =
      small_job().with_fault(R"({"kind": "gpu_slow", "target": "c/node0/gpu0", "at": "1s", "to": "50%"})");
  for (const Mistake& mistake : mistakes) {
    EXPECT_THAT(trial.with(mistake.path, mistake.value).refusal(),
                AllOf(HasSubstr(mistake.place), HasSubstr(mistake.cause)))
        << mistake.path << '=' << mistake.value;
  }
}

TEST(Scenarios, ARefusalNamesTheFileAndLine) {
  EXPECT_THAT(Trial("{\"version\": 1,\n\"clusters\": {},\n\"duration\": \"1 fortnight\"}").refusal(),
              AllOf(HasSubstr("trial.json, line 3: duration"), HasSubstr("'1 fortnight'")));
}

TEST(Scenarios, TrafficNeedsAWanBetweenItsClusters) {
  const Trial trial =
      small_job().with("clusters.d", R"({"nodes": 1})").with("workloads.job.on", R"(["c", "d"])");
  EXPECT_THAT(trial.with("workloads.job.gpus", 5).refusal(), HasSubstr("no 'wan' link"));
}

}  // namespace
}  // namespace fleetdrill
