#include "cli/commands.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>

#include "sim/files/json_writer.hpp"
#include "sim/record/record.hpp"
#include "sim/record/run_value.hpp"
#include "tests/cli/small_scenario.hpp"
#include "tests/support/guide.hpp"
#include "tests/support/program.hpp"

namespace fleetdrill {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using Words = std::vector<std::string>;

TEST(CommandLine, HelpListsEveryCommandAndOption) {
  const Program program;
  const ProgramResult overview = program.call({"--help"});
  EXPECT_EQ(overview.exit_code, 0);
  for (const Command& command : all_commands()) {
    EXPECT_EQ(overview.out.find(command.summary) != std::string::npos, command.listed) << command.name;
    const ProgramResult help = program.call({std::string(command.name), "--help"});
    EXPECT_EQ(help.exit_code, 0);
    for (const Option& option : command.options) {
      EXPECT_THAT(help.out, HasSubstr(std::string(option.name)));
    }
  }
  EXPECT_THAT(program.call({"--version"}).out,
              testing::MatchesRegex(R"(fleetdrill [0-9.]+ \(commit .+\)\s)"));
}

TEST(CommandLine, ThePageOnInstallingIsRight) { EXPECT_GE(follow_guide("docs/installing.md"), 3); }

TEST(CommandLine, BadInputExitsWithTwoAndNamesTheCause) {
  const Program program(small_scenario);
  program.folder().write("cut.json", small_scenario.substr(0, 60));
  const std::vector<std::pair<Words, std::string>> cases = {
      {{}, "a command is missing"},
      {{"comapre", "scenario.json"}, "Did you mean 'compare'?"},
      {{"--json", "run", "scenario.json"}, "expected a command first"},
      {{"run"}, "SCENARIO is missing"},
      {{"run", "scenario.json", "other.json"}, "found both 'scenario.json' and 'other.json'"},
      {{"run", "absent.json"}, "absent.json: there is no such file"},
      {{"run", "cut.json"}, "cut.json, line 4"},
      {{"run", "--polcy", "static", "scenario.json"}, "Did you mean '--policy'?"},
      {{"run", "scenario.json", "--policy", "statc"}, "Did you mean 'static'?"},
      {{"run", "scenario.json", "--seeds=3"}, "--seeds has no effect on 'run'; it is an option of 'compare'"},
      {{"describe", "scenario.json", "--out", "x"}, "--out has no effect on 'describe'"},
      {{"run", "scenario.json", "--seed"}, "--seed: expected N after it"},
      {{"run", "scenario.json", "--json=false"}, "--json: it takes no value"},
      {{"run", "scenario.json", "--seed", "-1"}, "--seed: '-1' is not a whole number"},
      {{"run", "scenario.json", "--seed", "1", "--seed", "2"}, "more than once"},
      {{"run", "scenario.json", "--out", "--json"}, "--out: expected DIR after it"},
      {{"run", "scenario.json", "--fidelity", "detaild"}, "Did you mean 'detailed'?"},
      {{"run", "scenario.json", "--network", "ns3"}, "Choose from: native, simgrid."},
      {{"run", "scenario.json", "--set", "duration"}, "is not PATH=VALUE"},
      {{"run", "scenario.json", "--set", "duration=5"}, "--set: duration"},
      {{"compare", "scenario.json", "--seeds", "0"}, "--seeds: '0' is not a whole number from 1"},
      {{"compare", "scenario.json", "--jobs", "2x"}, "--jobs: '2x'"},
  };
  for (const auto& [arguments, cause] : cases) {
    const ProgramResult result = program.call(arguments);
    EXPECT_EQ(result.exit_code, 2) << cause;
    EXPECT_THAT(result.err, HasSubstr(cause));
    EXPECT_EQ(result.out, "");
  }
}

TEST(CommandLine, UsersTextCannotSteerTheTerminal) {
  const Program program(small_scenario);
  const std::string escapes = R"(title="\u001b[2J\u009b\r")";
  for (const Words& arguments :
       {Words{"describe", "scenario.json", "--set", escapes}, Words{"run", "scenario.json", "--set", escapes},
        Words{"run", "scenario.json", "--set", escapes, "--json"},
        Words{"compare", "scenario.json", "--set", escapes}, Words{"run", "\x1B[2J.json"}}) {
    const ProgramResult result = program.call(arguments);
    EXPECT_THAT(result.out + result.err, AllOf(HasSubstr("[2J"), Not(HasSubstr("\x1B")),
                                               Not(HasSubstr("\xC2\x9B")), Not(HasSubstr("\r"))));
  }
}

TEST(Describe, ListsTheInventoryAndTheDefaults) {
  const Program program(small_scenario);
  const Value result =
      program.json("describe", {"--set", "clusters.a.nodes=15", "--set=clusters.a.node.gpus=2"});
  EXPECT_EQ(number_at(result, {"inventory", "nodes"}), 15);
  EXPECT_EQ(number_at(result, {"inventory", "gpus"}), 30);
  EXPECT_EQ(number_at(result, {"inventory", "switches"}), 3 + 3);
  EXPECT_EQ(number_at(result, {"clusters", "a", "inventory", "switch_links"}), 3 * 3);

  const std::string text = program.call({"describe", "scenario.json"}).out;
  EXPECT_THAT(text, ContainsRegex("a +10 +2 +10 +5 +6 "));
  const Value described = program.json("describe");
  ASSERT_FALSE(at(described, {"assumptions"}).items().empty());
  for (const Value& assumption : at(described, {"assumptions"}).items()) {
    // A long table of defaults has one row, in which each is named from the table on.
    const std::string& path = at(assumption, {"path"}).as_text();
    EXPECT_THAT(text, testing::AnyOf(HasSubstr(path), HasSubstr(path.substr(path.rfind('.') + 1) + "=")));
  }
}

TEST(Describe, APolicyMayHaveItsOwnInventory) {
  const Program program(small_scenario);
  const Value result = program.json(
      "describe", {"--set", R"(policies.big={"set": {"clusters.a.nodes": 20}})", "--policy", "big"});
  EXPECT_EQ(number_at(result, {"inventory", "nodes"}), 20);
}

TEST(Run, PlaysTheBaselineUnlessTold) {
  const Program program(small_scenario);
  const Value plain = program.json("run");
  EXPECT_EQ(number_at(plain, {"version"}), 1);
  EXPECT_EQ(at(plain, {"policy"}).as_text(), "static");
  const Value chosen = program.json("run", {"--policy", "adaptive", "--seed", "7"});
  EXPECT_EQ(at(chosen, {"policy"}).as_text(), "adaptive");
  EXPECT_EQ(number_at(chosen, {"seed"}), 7);
  EXPECT_THAT(
      program.call({"run", "scenario.json"}).out,
      AllOf(ContainsRegex("w.goodput +[0-9.]+%"), ContainsRegex("total +(48.0 h|2.00 d) +100.00% +384\n")));
}

TEST(Run, UnfinishedWorkIsSaidOnStandardError) {
  const Program program(small_scenario);
  const Words flow = {"--set", R"(workloads={"f": {"kind": "flows",
      "flows": [{"from": "a/node0/gpu0", "to": "a/node1/gpu0", "size": "1TB"}]}})",
                      "--set", "duration=1s"};
  const std::string note = at(program.json("run", flow), {"notes", "0"}).as_text();
  Words arguments = {"run", "scenario.json"};
  arguments.insert(arguments.end(), flow.begin(), flow.end());
  EXPECT_EQ(program.call(arguments).err, "note: " + note + "\n");
  arguments.front() = "compare";
  const ProgramResult compared = program.call(arguments);
  EXPECT_THAT(compared.err, HasSubstr(note));
  EXPECT_LE(std::ranges::count(compared.err, '\n'), 4);
}

TEST(Compare, JsonIsTheSameHoweverManyRunAtOnce) {
  const Program program(small_scenario);
  const auto output = [&](const std::string& jobs) {
    return program.call({"compare", "scenario.json", "--json", "--jobs", jobs}).out;
  };
  EXPECT_THAT(output("1"), HasSubstr(R"("seeds": [1, 2, 3, 4, 5, 6, 7, 8, 9, 10])"));
  EXPECT_EQ(output("1"), output("2"));
  EXPECT_EQ(output("1"), output("64"));
}

TEST(Compare, EachSeedIsTheRunOfThatSeed) {
  const Program program(small_scenario);
  const Value result = program.json("compare", {"--seed", "41", "--seeds", "2"});
  const Value alone = program.json("run", {"--seed", "42", "--policy", "adaptive"});
  EXPECT_EQ(to_json(at(result, {"runs", "adaptive", "1", "metrics"})), to_json(at(alone, {"metrics"})));
  const auto goodput = [&](std::string_view part, std::string_view policy) {
    return number_at(result, {part, policy, "w.goodput", "mean"});
  };
  EXPECT_NEAR(goodput("differences", "adaptive"),
              goodput("policies", "adaptive") - goodput("policies", "static"), 1e-12);
  EXPECT_NEAR(number_at(result, {"lost_gpu_hours", "w", "policies", "static", "total", "mean"}),
              (1 - goodput("policies", "static")) * 8 * 48, 1e-6);
  EXPECT_EQ(number_at(result, {"differences", "adaptive", "fleet.faults", "high"}), 0);
}

TEST(Compare, GpusThatNobodyAskedForAreNotLost) {
  const Program program(R"({"version": 1, "duration": "10h", "clusters": {"a": {"nodes": 2, "node": "h100"}},
    "workloads": {"b": {"kind": "batch", "on": "a", "jobs": [{"gpus": 8, "run_time": "1h"}]}}})");
  const Value result = program.json("compare", {"--seeds", "1"});
  EXPECT_GT(number_at(result, {"policies", "default", "b.time.idle_s", "mean"}), 9 * 3600);
  EXPECT_LT(number_at(result, {"lost_gpu_hours", "b", "policies", "default", "total", "mean"}), 1);
}

TEST(Compare, OneSeedHasNoInterval) {
  const Value result = Program(small_scenario).json("compare", {"--seeds", "1"});
  EXPECT_TRUE(at(result, {"policies", "static", "w.goodput", "low"}).is(Value::Kind::Null));
}

TEST(Compare, PolicyNarrowsTheField) {
  const Value result =
      Program(small_scenario)
          .json("compare", {"--set", "policies.third={}", "--policy", "third", "--seeds", "2"});
  EXPECT_THAT(at(result, {"policies"}).keys(), ElementsAre("static", "third"));
}

TEST(Out, RecordHoldsTheFirstSeedsTimelineAndChangesNoResult) {
  const Program program(small_scenario);
  const Value printed =
      program.json("compare", {"--seeds", "2", "--set", "duration=3d", "--out", "deep/study"});
  EXPECT_EQ(to_json(printed), to_json(program.json("compare", {"--seeds", "2", "--set", "duration=3d"})));

  const Value record = read_record(program.folder().path() / "deep/study");
  EXPECT_EQ(to_json(at(record, {"results"})), to_json(printed));
  EXPECT_EQ(at(record, {"scenario", "given", "duration"}).as_text(), "3d");
  EXPECT_EQ(at(record, {"command", "name"}).as_text(), "compare");
  EXPECT_EQ(at(record, {"policies", "0", "name"}).as_text(), "static");
  for (const Value& policy : at(record, {"policies"}).items()) {
    const RunResult first = run_from_value(at(policy, {"runs", "0"}));
    EXPECT_GT(std::ranges::count(first.events, "gpu_crash", &Event::what), 0);
    EXPECT_GT(std::ranges::count(first.series, "step_time", &Series::quantity), 0);
    EXPECT_TRUE(run_from_value(at(policy, {"runs", "1"})).events.empty());
  }
}

TEST(Out, ResolvedScenarioRepeatsTheRun) {
  const Program program(small_scenario);
  const auto metrics = program.metrics({"--policy", "adaptive", "--seed", "5", "--out", "."});
  const Value record = read_record(program.folder().path());
  EXPECT_EQ(Program(to_json(at(record, {"policies", "0", "resolved"}))).metrics(), metrics);
}

}  // namespace
}  // namespace fleetdrill
