#include <cmath>
#include <string>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "models/topology/topology.hpp"
#include "sim/calibration/stage.hpp"
#include "sim/scenario/policy.hpp"
#include "sim/studies/tuning.hpp"
#include "tests/sim/collectives/random_collective.hpp"

namespace fleetdrill {
namespace {

using testing::Contains;
using testing::EndsWith;
using testing::HasSubstr;

/// An all-reduce of 8 GB among all GPUs, on calibrated nodes of the preset.
Trial calibrated(int nodes, int gpus_in_node, std::string_view preset = "h100") {
  return collective_on(nodes, gpus_in_node)
      .with("physics", "calibrated")
      .with("clusters.a.node", fmt::format(R"({{"base": "{}", "gpus": {}}})", preset, gpus_in_node))
      .with("clusters.a.fabric.nodes_per_leaf", 32);
}

Trial asking(const Trial& trial, CollectiveOp op, double bytes) {
  return trial.with("workloads.w.op", op_name(op)).with("workloads.w.size", fmt::format("{:.0f}B", bytes));
}

NodeProfile node_of(const Trial& trial) {
  return trial.read().variants.front().topology->clusters().front().profile;
}
double bus_bytes_per_s(const Trial& trial) { return 1e9 * trial.run()["w.busbw_gb_per_s"]; }

CollectiveOp any_op(CaseDice& dice) {
  return static_cast<CollectiveOp>(dice.between(0, static_cast<int>(op_spellings.size()) - 1));
}

TEST(CollectiveLibrary, FlagsTakeTheirRoomOnTheWire) {
  const Trial ring = calibrated(4, 1).with("workloads.w.size", "800GB").with("workloads.w.algorithm", "ring");
  const double simple_s = time_s(ring.with("workloads.w.protocol", "simple"));
  EXPECT_NEAR(time_s(ring.with("workloads.w.protocol", "ll")) / simple_s, 2, 0.005);
  EXPECT_NEAR(time_s(ring.with("workloads.w.protocol", "ll128")) / simple_s, 128.0 / 120, 0.005);
}

TEST(CollectiveLibrary, TheProtocolGoesBySize) {
  const Trial ring = calibrated(1, 8).with("workloads.w.algorithm", "ring");
  EXPECT_THAT(description_of(ring.with("workloads.w.size", "1KiB")), EndsWith("protocol ll"));
  EXPECT_THAT(description_of(ring), EndsWith("protocol simple"));
}

TEST(CollectiveLibrary, AProtocolThatCannotApplyIsToldOf) {
  const Trial nvls = calibrated(1, 8).with("workloads.w.algorithm", "nvls");
  EXPECT_THAT(nvls.with("workloads.w.protocol", "ll").refusal(), HasSubstr("it has no protocol ll"));
  EXPECT_THAT(collective_on(1, 8).with("workloads.w.protocol", "ll").read().findings.warnings,
              Contains(HasSubstr("ideal physics has no protocols")));
}

TEST(CollectiveLibrary, NicsLimitARingOfOneGpuANodeAndChannelsOneOfEight) {
  const auto all_gather = [](int gpus) { return asking(calibrated(8, gpus), CollectiveOp::AllGather, 1e12); };
  const NodeProfile node = node_of(all_gather(1));
  const CollectiveModel& model = node.collectives;
  const double nic_bytes_per_s = 50e9 * model.fabric_efficiency * model.fabric.efficiency[1];
  EXPECT_NEAR(bus_bytes_per_s(all_gather(1)) / nic_bytes_per_s, 1, 0.002);
  EXPECT_NEAR(bus_bytes_per_s(all_gather(2)) / nic_bytes_per_s, 2, 0.005);
  // Faster NVLink is no help. A rank copies its own part too.
  const Trial eight = all_gather(8).with("clusters.a.node.nvlink", "900GB/s");
  EXPECT_NEAR(bus_bytes_per_s(eight) / (model.fabric_channels * model.channel_bytes_per_s), 63.0 / 64, 0.005);
}

TEST(CollectiveLibrary, ASendAcrossTheFabricHasTwoChannelsAmongFewRanksAndOneAmongMany) {
  const auto sends = [](int nodes) { return asking(calibrated(nodes, 1), CollectiveOp::SendReceive, 1e11); };
  const double channel_bytes_per_s = node_of(sends(2)).collectives.send_channel_bytes_per_s;
  EXPECT_GT(bus_bytes_per_s(sends(8)), 1.8 * channel_bytes_per_s);
  EXPECT_NEAR(bus_bytes_per_s(sends(9)) / channel_bytes_per_s, 1, 0.01);
}

RC_GTEST_PROP(CollectiveLibrary, NothingBeatsIdealPhysicsAndMoreBytesTakeLonger, ()) {
  CaseDice dice;
  const CollectiveOp op = any_op(dice);
  const Trial cluster = calibrated(dice.between(2, 9), dice.between(1, 8), dice.one_of({"a100", "h100"}));
  const double bytes = std::round(std::exp2(dice.uniform(3, 34)));
  const Trial trial = asking(cluster, op, bytes);
  RC_LOG() << trial.json();
  RC_ASSERT(time_s(trial) > time_s(trial.with("physics", "ideal")));
  RC_ASSERT(time_s(asking(cluster, op, 1.5 * bytes)) >= time_s(trial));
}

class CollectiveLibraryInSteps : public InBothFidelities {
 protected:
  /// Steps that are nothing but the all-reduce.
  static Trial steps_of(std::string_view size) {
    return calibrated(4, 8)
        .with("duration", "2s")
        .with("workloads.w",
              fmt::format(
                  R"({{"kind": "training", "gpus": 32, "step": {{"compute": "0s", "all_reduce": "{}"}}}})",
                  size));
  }
};

TEST_P(CollectiveLibraryInSteps, AStepPaysWhatTheCollectiveAloneDoesAndBlamesNoLink) {
  for (const std::string_view size : {"16MiB", "8GB"}) {
    const double alone_s =
        time_s(calibrated(4, 8).with("workloads.w.size", size).with("workloads.w.algorithm", "ring"));
    const Outcome outcome = run(steps_of(size).with("duration", fmt::format("{}s", 50 * alone_s)));
    EXPECT_NEAR(outcome["w.step_time_ideal_s"] / alone_s, 1, 1e-6);
    EXPECT_NEAR(outcome["w.step_time_mean_s"] / alone_s, 1, 0.02);
    EXPECT_TRUE(outcome.bottlenecks.empty());
  }
}

TEST_P(CollectiveLibraryInSteps, ASlowCableHoldsALargeAllReduceToItsRate) {
  const Trial trial = steps_of("8GB").with_fault(
      R"({"kind": "link_degrade", "target": "a/node1/nic3", "at": "0s", "to": "25%"})");
  const double cable_bytes_per_s = 0.25 * 50e9 * node_of(trial).collectives.fabric_efficiency;
  // One of eight rings crosses it. Only the protocol's flags, and the overheads, come on top.
  const double cable_s = 2 * 31.0 / 32 * 1e9 / cable_bytes_per_s;
  EXPECT_THAT(run(trial)["w.step_time_mean_s"],
              testing::AllOf(testing::Gt(cable_s), testing::Lt(1.09 * cable_s)));
}

INSTANTIATE_TEST_SUITE_P(, CollectiveLibraryInSteps, InBothFidelities::fidelities(),
                         InBothFidelities::name_of);

RC_GTEST_PROP(CollectiveStage, PredictsWhatARunGives, ()) {
  CaseDice dice;
  const int gpus = dice.between(1, 8);
  const int nodes = dice.chance(0.1) ? 40 : dice.between(gpus == 1 ? 2 : 1, 10);
  const CollectivePoint point{{}, any_op(dice), std::round(std::exp2(dice.uniform(3, 34))), nodes, gpus, 1};
  const Trial trial = asking(calibrated(nodes, gpus, dice.one_of({"a100", "h100"})), point.op, point.bytes);
  RC_LOG() << trial.json();
  const NodeProfile node = node_of(trial);
  const StagePlan plan = collective_stage({.collectives = {point}}, node);
  RC_ASSERT(std::abs(plan.observations.at(0).predict(node) / time_s(trial) - 1) < 1e-3);
}

TEST(CollectiveStage, LeavesTheChannelsRateAloneWithoutDataFromWithinANode) {
  const NodeProfile node = node_of(calibrated(1, 8));
  const auto params_for = [&](int nodes) {
    return collective_stage({.collectives = {{{}, CollectiveOp::AllReduce, 1e9, nodes, 8, 1}}}, node).params;
  };
  const auto has_rate = Contains(testing::Field(&ProfileParam::name, "collectives.channel_bytes_per_s"));
  EXPECT_THAT(params_for(1), has_rate);
  EXPECT_THAT(params_for(2), testing::Not(has_rate));
}

TEST(CollectiveStage, ACopySettlesItsLinkUnlessItIsFasterThanThat) {
  NodeProfile node = node_of(calibrated(1, 8));
  node.collectives.nvlink_efficiency = 0.5;
  const StagePlan plan = collective_stage(
      {.bandwidths = {{{}, CopyPath::PeerToPeer, 225e9}, {{}, CopyPath::HostToDevice, 400e9}}}, node);
  ASSERT_EQ(plan.observations.size(), 1U);
  EXPECT_DOUBLE_EQ(plan.observations[0].predict(node), plan.observations[0].measured);
  ASSERT_EQ(plan.skipped.size(), 1U);
  EXPECT_THAT(plan.skipped[0].reason, HasSubstr("host to GPU is faster than that link"));
}

RC_GTEST_PROP(Tuning, AnEntryIsWhatARunOfItsAlgorithmGives, ()) {
  CaseDice dice;
  const Trial cluster =
      calibrated(dice.between(2, 7), dice.between(1, 4))
          .with("physics", dice.chance(0.3) ? "ideal" : "calibrated")
          .with("policies.p.routing", dice.one_of({"adaptive", "dmodk"}))
          .with("clusters.a.fabric",
                fmt::format(R"({{"kind": "{}", "nodes_per_leaf": 2, "spines": {}}})",
                            dice.one_of({"leaf-spine", "rail-optimized"}), dice.between(1, 3)));
  const Variant variant = cluster.read().variants.front();
  const std::vector<TuningRow> rows =
      tuning_table(*variant.topology, ClusterId(0), variant.policy->routing, 1);
  const TuningRow& row = rows[dice.between(0, static_cast<int>(rows.size()) - 1)];
  const int size = dice.between(0, static_cast<int>(row.results.size()) - 1);
  double faster_s = 0;
  for (const TuningResult& result : row.results[size]) {
    const Trial trial = asking(cluster, row.op, tuning_sizes_bytes()[size])
                            .with("workloads.w.gpus", row.gpus)
                            .with("workloads.w.algorithm", result.algorithm->name);
    RC_LOG() << trial.json();
    RC_ASSERT(std::abs(result.time_s - time_s(trial)) <= 1e-3 * result.time_s + 2e-8);
    RC_ASSERT(result.time_s >= faster_s - 1e-9);
    faster_s = result.time_s;
  }
}

}  // namespace
}  // namespace fleetdrill
