#include <cmath>
#include <set>

#include <gmock/gmock.h>

#include "tests/sim/support/trial.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Trial untended_cluster() { return small_cluster().with("policies.p.remediation", "none"); }

Trial random_outages() {
  return untended_cluster().with_fault(
      R"({"kind": "node_down", "target": "c/node*", "mtbf": "100s", "for": "50s"})");
}

TEST(FaultArrivals, AScriptedFaultStrikesEveryMatchOnce) {
  const Outcome outcome =
      untended_cluster()
          .with_fault(R"({"kind": "link_down", "target": "c/leaf[0,2]:spine*", "at": "5s"})")
          .run();
  EXPECT_THAT(outcome.subjects_of("link_down"),
              ElementsAre("c/leaf0:spine0", "c/leaf0:spine1", "c/leaf2:spine0", "c/leaf2:spine1"));
  EXPECT_TRUE(outcome.has({{"fleet.faults", 4}}));
}

TEST(FaultArrivals, EmptyAndOverlappingFaultsCountButDowntimeDoesNotDouble) {
  const Trial trial = untended_cluster().with("clusters.c.node.gpus", 2).with("faults", R"([
      {"kind": "node_down", "target": "c/node0", "at": "100s", "for": "100s"},
      {"kind": "gpu_crash", "target": "c/node0/gpu*", "at": "150s", "for": "100s"},
      {"kind": "node_down", "target": "c/node1", "at": "500s", "for": "0s"},
      {"kind": "node_down", "target": "c/node2", "at": "2000s"}])");
  EXPECT_TRUE(trial.run().has({{"fleet.faults", 4}, {"fleet.node_down_s", 150}}));
  EXPECT_THAT(trial.read().findings.warnings, ElementsAre(HasSubstr("never happens")));
}

TEST(FaultArrivals, RandomFaultsArePoissonOnEachMatch) {
  constexpr int seeds = 400;
  double sum = 0;
  double squares = 0;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    const double faults = random_outages().run({.seed = seed})["fleet.faults"];
    sum += faults;
    squares += faults * faults;
  }
  // Mean and variance are both 6 * 1000 / 100, here to within four standard errors.
  EXPECT_NEAR(sum / seeds, 60, 1.6);
  EXPECT_NEAR(squares / seeds - std::pow(sum / seeds, 2), 60, 17);
}

TEST(FaultArrivals, DowntimeIsThatOfOverlappingOutages) {
  // A node is up when no outage began in the last 50 s.
  const double down_s = random_outages().with("duration", "200000s").run()["fleet.node_down_s"];
  EXPECT_NEAR(down_s / (6 * 200000), 1 - std::exp(-0.5), 0.012);
}

TEST(FaultArrivals, NothingButTheSeedMovesADraw) {
  const Trial trial = random_outages();
  const std::vector<double> times_s = trial.run().times_of("node_down");
  ASSERT_FALSE(times_s.empty());
  EXPECT_NE(trial.run(Fidelity::Fast, 2).times_of("node_down"), times_s);

  const Trial another_entry_first = trial.with("faults", R"([
      {"kind": "gpu_slow", "target": "c/node*/gpu0", "mtbf": "100s", "to": "50%"},
      {"kind": "node_down", "target": "c/node*", "mtbf": "100s", "for": "50s"}])");
  for (const Trial& changed :
       {another_entry_first,
        trial.with("policies.p", R"({"routing": "adaptive", "remediation": "proactive"})"),
        trial.with("workloads.job", R"({"kind": "training", "gpus": 2, "step": {"compute": "1s"}})"),
        trial.with("clusters.a", R"({"nodes": 3})"), trial.with("faults.0.for", "1s")}) {
    EXPECT_EQ(changed.run().times_of("node_down"), times_s);
  }
  EXPECT_THAT(trial.with("clusters.c.nodes", 9).run().faults(), testing::IsSupersetOf(trial.run().faults()));
}

TEST(FaultArrivals, TwoEqualEntriesDrawApart) {
  const Trial twice = random_outages().with_fault(
      R"({"kind": "node_down", "target": "c/node*", "mtbf": "100s", "for": "50s"})");
  const std::vector<std::string> faults = twice.run().faults();
  EXPECT_EQ(std::set(faults.begin(), faults.end()).size(), faults.size());
  EXPECT_THAT(faults, testing::IsSupersetOf(random_outages().run().faults()));
}

TEST(FaultArrivals, AnotherJobMovesNeitherHashesNorJitter) {
  const Trial trial = small_job()
                          .with("physics", "calibrated")
                          .with("policies.p.routing", "ecmp")
                          .with("clusters.c.node.gpus", 2)
                          .with("workloads.job.on", "c/node[0-3]")
                          .with("workloads.job.gpus", 8)
                          .with("workloads.job.step.all_reduce", "2GB");
  const Trial joined = trial.with("clusters.c.spares", 0)
                           .with("workloads.earlier", R"({"kind": "training", "on": "c/node[4-5]", "gpus": 4,
                                                          "step": {"compute": "1s", "all_reduce": "1GB"}})");
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    EXPECT_TRUE(joined.run({.seed = seed})
                    .has({{"job.step_time_mean_s", trial.run({.seed = seed})["job.step_time_mean_s"]}}));
  }
}

Trial replaying(const char* file) {
  return untended_cluster().with_fault(R"({"kind": "trace", "target": "c"})").with("faults.0.file", file);
}

TEST(Traces, KeepTheNamesThatTheClusterHas) {
  const Outcome outcome = replaying("named_nodes.csv").run();
  EXPECT_THAT(outcome.faults(), ElementsAre("100 node_down c/node1", "200 node_down c/node1",
                                            "500 node_down c/node2", "600 gpu_crash c/node3/gpu0",
                                            "700 link_down c/node0/nic0", "900 node_down c/node5"));
  EXPECT_TRUE(outcome.has({{"fleet.faults", 6}, {"fleet.node_down_s", 300 + 50 + 100}}));
}

TEST(Traces, MapOtherNamesOneToOneBySeed) {
  std::set<std::string> homes_of_alpha;
  for (std::uint64_t seed = 1; seed <= 60; ++seed) {
    const std::vector<std::string> nodes =
        replaying("strangers.csv").run(Fidelity::Fast, seed).subjects_of("node_down");
    ASSERT_EQ(nodes.size(), 4);
    EXPECT_EQ(nodes[0], nodes[2]);
    EXPECT_EQ(std::set(nodes.begin(), nodes.end()).size(), 3);
    homes_of_alpha.insert(nodes[0]);
  }
  EXPECT_EQ(homes_of_alpha.size(), 6);
}

TEST(Traces, NeedANodeForEachName) {
  EXPECT_THAT(replaying("strangers.csv").with("clusters.c.nodes", 2).refusal(), HasSubstr("3 node names"));
  EXPECT_THAT(replaying("absent.csv").refusal(), AllOf(HasSubstr("faults.0.file"), HasSubstr("absent.csv")));
}

}  // namespace
}  // namespace fleetdrill
