#include "sim/record/record.hpp"

#include <memory>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "models/topology/topology.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/record/column.hpp"
#include "sim/record/run_value.hpp"
#include "sim/record/topology_value.hpp"
#include "sim/scenario/scenario.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/program.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Rail-optimized: 32 nodes of 8 GPUs under each 8 leaves, and each leaf cabled to 32 spines.
std::shared_ptr<const Topology> make_topology(int nodes) {
  constexpr int gpus = 8;
  constexpr int width = 32;
  Topology topology;
  const ClusterId cluster =
      topology.add_cluster("east", {.preset = "h100", .gpus = gpus, .nic_bytes_per_s = 50e9}, "rails");
  std::vector<SwitchId> spines(width);
  for (int spine = 0; spine < width; ++spine) {
    spines[spine] = topology.add_switch(cluster, "spine" + std::to_string(spine), SwitchRole::Spine);
  }
  std::vector<NicPlan> nics(gpus);
  for (int node = 0; node < nodes; ++node) {
    for (int rail = 0; rail < gpus && node % width == 0; ++rail) {
      const SwitchId leaf =
          topology.add_switch(cluster, "leaf" + std::to_string(node / width * gpus + rail), SwitchRole::Leaf);
      nics[rail].leaves = {leaf};
      for (const SwitchId spine : spines) {
        topology.connect(leaf, spine, Tier::LeafSpine, 50e9);
      }
    }
    topology.add_node({.name = "node" + std::to_string(node), .cluster = cluster, .gpus = gpus}, nics);
  }
  return std::make_shared<const Topology>(std::move(topology));
}

std::vector<Value> column(const Value& topology, std::string_view table, std::string_view name) {
  return expand_column(at(topology, {table, name}),
                       static_cast<std::size_t>(number_at(topology, {table, "rows"})));
}

RunResult recorded_run() {
  return {.metrics = {{"w.goodput", 0.1 + 0.2}, {"fleet.mttd_s", std::nullopt}},
          .notes = {"A flow did not finish."},
          .events = {{EventKind::Fault, "gpu_crash", "east/node1/gpu0", {}, "Xid 79", EventId(0), 1.0 / 3},
                     {EventKind::JobState, "hung", "w", EventId(0), "", EventId(1), 2}},
          .events_dropped = 5,
          .bin_s = 7.2,
          .series = {{"step_time", "w", "s", {1.5, std::nullopt}}}};
}

/// Of three policies on seeds 7 and 8; the last has another topology.
Value sample_record() {
  Scenario scenario{.title = "Zürich <b>"};
  for (const int nodes : {2, 2, 3}) {
    scenario.variants.push_back(
        {.policy_name = "p" + std::to_string(scenario.variants.size()),
         .topology = make_topology(nodes),
         .metrics = {{"w", "w.goodput", {"goodput", MetricUnit::Share, Better::Higher}}}});
  }
  std::vector<PolicyRuns> policies;
  policies.reserve(scenario.variants.size());
  for (const Variant& variant : scenario.variants) {
    policies.push_back({&variant, 7, {recorded_run(), RunResult{}}});
  }
  return make_record({.command = "compare"}, scenario, policies, Value::map());
}

TEST(Column, StoresRunsAndGivesEveryValueBack) {
  const std::vector<double> numbers = {5, 5, 5, 9, 8, 7, 0.1, 0.2, 0.2, 3};
  ColumnWriter writer;
  for (const double number : numbers) {
    writer.add(number);
  }
  for (const char* text : {"leaf", "leaf", "core"}) {
    writer.add(text);
  }
  writer.add(infinity);
  writer.add(infinity);
  const Value stored = writer.take();
  EXPECT_EQ(to_json(stored, JsonLayout::OneLine),
            R"([[5, 3], [9, 3, -1], 0.1, [0.2, 2], 3, ["leaf", 2], "core", [null, 2]])");
  Value expanded = Value::list();
  expanded.items() = expand_column(stored, 15);
  EXPECT_EQ(to_json(expanded), R"([5, 5, 5, 9, 8, 7, 0.1, 0.2, 0.2, 3, "leaf", "leaf", "core", null, null])");
}

TEST(Column, DamageIsRefused) {
  for (const char* damaged : {"[1, 2]", "[1, 2, 3, 4]", "[[1, 1e18]]", "[[1]]", "[[1, -3]]"}) {
    EXPECT_THAT(complaint_of([&] { expand_column(parse_json(damaged, "r"), 3); }), HasSubstr("damaged"))
        << damaged;
  }
}

TEST(TopologyValue, ALargeFleetIsSmallAndReadsBackWhole) {
  const auto topology = make_topology(131'072 / 8);
  const std::string json = to_json(topology_to_value(*topology));
  EXPECT_LT(json.size(), 2'000'000U);

  const Value stored = parse_json(json, "record");
  const std::vector<Value> leaves = column(stored, "gpus", "edge");
  ASSERT_EQ(leaves.size(), 131'072U);
  for (std::size_t gpu = 0; gpu < leaves.size(); ++gpu) {
    ASSERT_EQ(leaves[gpu].as_number(), topology->gpus()[gpu].edge.index());
  }
  const std::vector<Value> names = column(stored, "switches", "name");
  const auto last_end = [&](std::string_view end) {
    return names.at(static_cast<std::size_t>(column(stored, "cables", end).back().as_number())).as_text();
  };
  EXPECT_EQ(number_at(stored, {"cables", "rows"}), count_inventory(*topology).switch_links);
  EXPECT_EQ(last_end("lower") + ":" + last_end("upper"), "leaf4095:spine31");
}

TEST(RunValue, ReadsBackExactly) {
  const std::string json = to_json(run_to_value(7, recorded_run()));
  const RunResult read = run_from_value(parse_json(json, "record"));
  EXPECT_EQ(read.metrics, recorded_run().metrics);
  ASSERT_EQ(read.events.size(), 2U);
  EXPECT_EQ(read.events[0].time_s, 1.0 / 3);
  EXPECT_FALSE(read.events[0].cause.valid());
  EXPECT_EQ(read.events[1].cause, read.events[0].id);
  EXPECT_EQ(read.events[1].kind, EventKind::JobState);
  EXPECT_EQ(read.events_dropped, 5U);
  EXPECT_EQ(read.series.at(0).values, recorded_run().series[0].values);
  EXPECT_EQ(to_json(run_to_value(7, read)), json);
}

TEST(RunValue, DamageIsRefused) {
  EXPECT_THAT(
      complaint_of([] { run_from_value(parse_json(R"({"metrics": {"a": "1"}, "notes": []})", "r")); }),
      HasSubstr("r, line 1: the record is damaged: '1'"));
  EXPECT_THAT(complaint_of([] { run_from_value(parse_json(R"({"metrics": {}})", "r")); }),
              HasSubstr("the key 'notes' is missing"));
}

TEST(Record, ReadsBackWithEachTopologyOnce) {
  const TempFolder folder;
  write_record(folder.path() / "study", sample_record());
  const Value record = read_record(folder.path() / "study");
  EXPECT_EQ(at(record, {"scenario", "title"}).as_text(), "Zürich <b>");
  EXPECT_EQ(at(record, {"topologies"}).items().size(), 2U);
  EXPECT_EQ(number_at(record, {"policies", "1", "topology"}), 0);
  EXPECT_EQ(number_at(record, {"policies", "2", "topology"}), 1);
  EXPECT_EQ(at(record, {"policies", "0", "metrics", "0", "better"}).as_text(), "higher");
  EXPECT_EQ(run_from_value(at(record, {"policies", "0", "runs", "0"})).events.size(), 2U);
  EXPECT_THAT(at(record, {"policies", "0", "runs", "1"}).keys(),
              ElementsAre("bottlenecks", "metrics", "notes", "seed", "tables"));
  EXPECT_EQ(number_at(record, {"policies", "0", "runs", "1", "seed"}), 8);
}

TEST(Record, ReplacesOnlyARecord) {
  const TempFolder folder;
  folder.write("notes.txt", "mine");
  write_record(folder.path(), sample_record());
  folder.write("record.json", folder.read("record.json").substr(0, 200));
  write_record(folder.path(), sample_record());
  EXPECT_THAT(folder.list(), ElementsAre("notes.txt", "record.json"));
  EXPECT_NO_THROW(read_record(folder.path()));

  folder.write("record.json", R"({"mine": true})");
  EXPECT_THAT(complaint_of<EnvironmentError>([&] { write_record(folder.path(), sample_record()); }),
              HasSubstr("is not a Fleetdrill record"));
  EXPECT_EQ(folder.read("record.json"), R"({"mine": true})");
}

TEST(Record, ReaderRefusesWhatItCannotRead) {
  const TempFolder folder;
  const auto refusal = [&] { return complaint_of([&] { read_record(folder.path()); }); };
  EXPECT_THAT(refusal(), HasSubstr("record.json: there is no such file"));
  folder.write("record.json", "[]");
  EXPECT_THAT(refusal(), HasSubstr("not a Fleetdrill record"));
  folder.write("record.json", R"({"about": {"format": "fleetdrill-record", "version": 2}})");
  EXPECT_THAT(refusal(), HasSubstr("has version 2, but this program reads version 1"));
}

}  // namespace
}  // namespace fleetdrill
