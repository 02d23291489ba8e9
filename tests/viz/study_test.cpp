#include <set>

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "models/core/errors.hpp"
#include "sim/record/record.hpp"
#include "tests/support/dice.hpp"
#include "tests/viz/recording_canvas.hpp"
#include "tests/viz/small_study.hpp"
#include "viz/map/fleet_map.hpp"
#include "viz/study/study_charts.hpp"
#include "viz/study/study_words.hpp"

namespace fleetdrill {
namespace {

using testing::Contains;
using testing::HasSubstr;

double ledger_s(const StudyPolicy& policy, std::initializer_list<std::string> entries) {
  double sum_s = 0;
  for (const std::string& entry : entries) {
    sum_s += *policy.first.metrics.at("job.time." + entry + "_s");
  }
  return sum_s;
}

/// By the subject of the fault.
std::map<std::string, double> slowed_times_s(const StudyRun& run) {
  std::map<std::string, double> slowed_s;
  for (const FaultChain& chain : run.chains.chains) {
    slowed_s[run.events[chain.events[0]].subject] += chain.costs.empty() ? 0 : chain.costs[0].slowed_s;
  }
  return slowed_s;
}

TEST(Studies, ACrashIsOneChainThatCostsWhatTheTimesAddUpTo) {
  const Study study = stored_study(Program(viewed_scenario), "compare", {"--seeds", "2"});
  const StudyRun& mended = study.policies[0].first;
  ASSERT_EQ(mended.chains.chains.size(), 1);
  const FaultChain& chain = mended.chains.chains[0];
  EXPECT_EQ(mended.events[chain.events[0]].subject, "c/node1/gpu1");
  EXPECT_EQ(mended.events[chain.signal.value()].time_s, 590);
  EXPECT_EQ(mended.events[chain.resumed.value()].time_s, 660);
  EXPECT_EQ(mended.events[chain.cleared.value()].time_s, 1230);
  EXPECT_NEAR(chain.costs.at(0).stopped_s, 130, 1e-6);
  EXPECT_NEAR(chain.costs.at(0).redone_s, 30, 1e-6);
  EXPECT_NEAR(chain.gpu_hours, 160 * 8 / 3600.0, 1e-6);

  const FaultChain& neglected = study.policies[1].first.chains.chains.at(0);
  EXPECT_NEAR(neglected.costs.at(0).total_s(), 2400 - 500, 1e-6);
  EXPECT_FALSE(neglected.resumed || neglected.cleared || neglected.decision);
  EXPECT_NEAR(*metric_difference(study.policies[1], study.policies[0], "job.goodput").mean,
              number_at(study.results, {"differences", "neglect", "job.goodput", "mean"}), 1e-12);
}

TEST(Studies, TheChainsOfManyFaultsAddUpToTheLedger) {
  const Study study =
      stored_study(Program(viewed_scenario), "run", {"--set", "duration=2d", "--set", R"(faults=[
      {"kind": "gpu_crash", "target": "c/node*/gpu*", "mtbf": "8h"},
      {"kind": "sdc", "target": "c/node*/gpu*", "mtbf": "40h", "per_step": "20%"}])"});
  const StudyPolicy& policy = study.policies[0];
  double total_s = 0;
  double corrupt_s = 0;
  for (const FaultChain& chain : policy.first.chains.chains) {
    total_s += chain.costs.empty() ? 0 : chain.costs[0].total_s();
    corrupt_s += chain.costs.empty() ? 0 : chain.costs[0].corrupt_s;
  }
  // No chain is charged with the part of a step that a stop cuts short.
  const double partial_steps_s = 10 * (*policy.first.metrics.at("job.interruptions") + 1);
  const double lost_s = policy.duration_s - ledger_s(policy, {"productive"});
  ASSERT_GT(lost_s, 10 * partial_steps_s);
  EXPECT_NEAR(total_s, lost_s - partial_steps_s / 2, partial_steps_s / 2);
  ASSERT_GT(corrupt_s, 1000);
  EXPECT_NEAR(corrupt_s, ledger_s(policy, {"corrupt"}), 0.05 * corrupt_s);
}

TEST(Studies, ASlowdownIsChargedToItsFaultAndNotToABystander) {
  const Study study =
      stored_study(Program(viewed_scenario), "run", {"--set", "duration=1d", "--set", R"(faults=[
      {"kind": "gpu_slow", "target": "c/node0/gpu0", "at": "2.03h", "for": "5h", "to": "80%"},
      {"kind": "gpu_slow", "target": "c/node5/gpu0", "at": "2.04h", "for": "5h", "to": "10%"},
      {"kind": "link_down", "target": "c/leaf0:spine0", "at": "4h", "for": "1h"}])"});
  const std::map<std::string, double> slowed_s = slowed_times_s(study.policies[0].first);
  EXPECT_NEAR(slowed_s.at("c/node0/gpu0"), 0.2 * 5 * 3600, 10);
  EXPECT_EQ(slowed_s.at("c/node5/gpu0"), 0);
  EXPECT_EQ(slowed_s.at("c/leaf0:spine0"), 0);
}

TEST(Studies, AHarmlessFaultThatBeginsWithAHarmfulOneGetsNoneOfTheBlame) {
  const Study study =
      stored_study(Program(viewed_scenario), "run", {"--set", "duration=1d", "--set", R"(faults=[
      {"kind": "link_down", "target": "c/leaf0:spine0", "at": "2.02h", "for": "3h"},
      {"kind": "gpu_slow", "target": "c/node0/gpu0", "at": "2.03h", "for": "5h", "to": "80%"}])"});
  const std::map<std::string, double> slowed_s = slowed_times_s(study.policies[0].first);
  EXPECT_NEAR(slowed_s.at("c/node0/gpu0"), 0.2 * 5 * 3600, 40);
  EXPECT_EQ(slowed_s.at("c/leaf0:spine0"), 0);
}

TEST(Studies, AFaultFromStartToEndIsChargedAndSoIsOneOnANodeThatJoinsLater) {
  const auto slowed_s = [](const std::string& target) {
    const Study study =
        stored_study(Program(viewed_scenario), "run", {"--set", "duration=24000s", "--set", R"(faults=[
      {"kind": "gpu_crash", "target": "c/node1/gpu1", "at": "12000s"},
      {"kind": "gpu_slow", "at": "0s", "for": "1d", "to": "50%", "target": ")" + target + "\"}]"});
    return std::pair(slowed_times_s(study.policies[0].first).at(target),
                     ledger_s(study.policies[0], {"slowed"}));
  };
  for (const auto& [target, about_s] : {std::pair("c/node0/gpu0", 12000), std::pair("c/node4/gpu0", 6000)}) {
    const auto [charged_s, true_s] = slowed_s(target);
    ASSERT_NEAR(true_s, about_s, 200);
    EXPECT_NEAR(charged_s, true_s, 0.03 * true_s) << target;
  }
}

TEST(Studies, ASlowdownThatBuildsUpIsChargedInFull) {
  const Study study = stored_study(Program(R"({"version": 1, "duration": "12h",
      "clusters": {"c": {"nodes": 8, "power": {"cooling": {"loops": 2, "capacity": "70kW"}}}},
      "workloads": {"job": {"kind": "training", "gpus": 64, "step": {"compute": "8s"}}},
      "faults": [{"kind": "cooling_down", "target": "c", "loop": 0, "at": "3h", "for": "6h"}],
      "policies": {"p": {"power": "hardware"}}})"),
                                   "run");
  const double true_s = ledger_s(study.policies[0], {"slowed"});
  ASSERT_GT(true_s, 2000);
  EXPECT_NEAR(slowed_times_s(study.policies[0].first).at("c"), true_s, 0.05 * true_s);
}

TEST(Studies, DroppedReplicasAreChargedUntilTheyRejoin) {
  const Study study = stored_study(
      Program(viewed_scenario), "run",
      {"--set", "workloads.job.elastic={}", "--set", "clusters.c.nodes=4", "--set", "clusters.c.spares=0"});
  const StudyPolicy& policy = study.policies[0];
  const double true_s = ledger_s(policy, {"dropped"});
  ASSERT_GT(true_s, 100);
  // The pause in which they rejoin counts too.
  EXPECT_NEAR(policy.first.chains.chains.at(0).costs.at(0).dropped_s, true_s, 0.15 * true_s);
  EXPECT_NEAR(lost_training_gpu_hours(policy), (2400 - ledger_s(policy, {"productive"})) * 8 / 3600, 1e-6);
}

// Chains' costs come from these words, so another wording would change what stored records say.
TEST(Studies, TheDetailsThatCostsAreReadFromKeepTheirForm) {
  const std::map<std::string, std::string> forms = {{"died", "[0-9]+ good steps lost"},
                                                    {"stopped", "[0-9]+ good steps lost"},
                                                    {"rolled_back", "[0-9]+ more good steps lost"},
                                                    {"replicas_dropped", ".*; [0-9]+ of [0-9]+ are left"},
                                                    {"replicas_joined", "[0-9]+ of [0-9]+ take part"},
                                                    {"job_died", "[^ ]+ on [0-9]+ GPUs?(, .*)?"}};
  std::set<std::string> seen;
  for (const std::string change :
       {"workloads.job.elastic={}",
        R"(workloads.job={"kind": "batch", "jobs": [{"rate": "1/min", "gpus": 2, "run_time": "10h"}]})",
        R"(faults=[{"kind": "gpu_crash", "target": "c/node1/gpu1", "at": "530s"},
                   {"kind": "sdc", "target": "c/node0/gpu0", "at": "1200s", "per_step": "100%"}])"}) {
    const Study study = stored_study(Program(viewed_scenario), "run", {"--set", change});
    for (const Event& event : study.policies[0].first.events) {
      if (const auto form = forms.find(event.what);
          event.kind == EventKind::JobState && form != forms.end()) {
        EXPECT_THAT(event.detail, testing::MatchesRegex(form->second));
        seen.insert(event.what);
      }
    }
  }
  EXPECT_EQ(seen.size(), forms.size()) << testing::PrintToString(seen);
}

TEST(Studies, NoTwoEntriesOfALedgerShareAColour) {
  for (const std::string workload :
       {R"({"kind": "training", "gpus": 2, "step": {"compute": "1s"}})",
        R"({"kind": "batch", "jobs": [{"rate": "1/min", "gpus": 1, "run_time": "1min"}]})"}) {
    Study study = stored_study(Program(viewed_scenario), "run", {"--set", "workloads.job=" + workload});
    std::vector<StudyLedgerEntry>& ledger = study.policies[0].workloads[0].ledger;
    ASSERT_GT(ledger.size(), 10);
    std::ranges::for_each(ledger, [](StudyLedgerEntry& entry) { entry.mean_s = 1; });
    const std::vector<LegendEntry> parts =
        ledger_chart({study.policies.data()}, "job", dark_theme(), true).parts;
    for (const LegendEntry& part : parts) {
      EXPECT_EQ(std::ranges::count(parts, part.colour, &LegendEntry::colour), 1) << part.label;
    }
  }
}

TEST(Studies, HarmToBatchJobsAndToServicesIsNotCalledNothing) {
  const Study batch =
      stored_study(Program(R"({"version": 1, "duration": "2h", "clusters": {"c": {"nodes": 1}},
      "workloads": {"lab": {"kind": "batch", "jobs": [{"rate": "1/min", "gpus": 4, "run_time": "10h"}]}},
      "faults": [{"kind": "node_down", "target": "c/node0", "at": "1h"}]})"),
                   "run");
  EXPECT_EQ(chain_cost_text(batch.policies[0].first.chains.chains.at(0)), "2 jobs hit");

  const Study service =
      stored_study(Program(R"({"version": 1, "duration": "1h", "clusters": {"c": {"nodes": 1}},
      "workloads": {"chat": {"kind": "inference", "service": "10ms", "replicas": {"c": 1},
                             "requests": [{"from": "c", "rate": "5/s"}]}},
      "faults": [{"kind": "node_down", "target": "c/node0", "at": "30min"}],
      "policies": {"p": {"remediation": "none"}}})"),
                   "run");
  const StudyRun& run = service.policies[0].first;
  const FaultChain& outage = run.chains.chains.at(0);
  EXPECT_NEAR(outage.unserved_requests, *run.metrics.at("chat.requests") - *run.metrics.at("chat.served"), 5);
  EXPECT_THAT(chain_cost_text(outage), testing::EndsWith(" requests late or lost"));
}

TEST(Studies, TheFaultsOfOnePatternAreOneIncident) {
  const Study study = stored_study(Program(viewed_scenario), "run",
                                   {"--set", R"(faults=[
      {"kind": "gpu_slow", "target": "c/node[0-2]/gpu0", "at": "200s", "for": "1000s", "to": "50%"}])",
                                    "--set", "duration=24000s"});
  const StudyRun& run = study.policies[0].first;
  ASSERT_EQ(run.chains.chains.size(), 1);
  EXPECT_EQ(chain_subject(run, run.chains.chains[0]), "c/node0/gpu0 and 2 more");
  EXPECT_NEAR(run.chains.chains[0].costs.at(0).slowed_s, 500, 10);
}

TEST(Studies, TheHistoryHasEachPartsHealthHolderAndLoad) {
  // In each step of 10.5 s, a ring of eight ranks sends 2 * 7/8 * 4 GB over two NICs of 1 GB/s, for 3.5 s.
  const Study study = stored_study(
      Program(viewed_scenario), "run",
      {"--set", "duration=24000s", "--set", R"(workloads.job.step={"compute": "7s", "all_reduce": "4GB"})",
       "--set", "policies.mend.routing=adaptive", "--set", "clusters.c.node.nvlink=1000TB/s"});
  const FleetTree tree(*study.policies[0].fleet);
  FleetMoment moment(study.policies[0], tree);
  const auto part = [&](std::string_view name) { return moment.fleet().find(name).value(); };
  moment.move_to(300);
  EXPECT_NEAR(moment.load(part("c/node1/nic0")).value(), 1.0 / 3, 0.012);
  EXPECT_NEAR(moment.load(part("c/leaf0")).value(), 1.0 / 3, 0.012);
  EXPECT_EQ(moment.load(part("c/node4")), 0);
  EXPECT_EQ(moment.load(part("c/leaf2:spine0")), 0);
  EXPECT_EQ(moment.condition(part("c/node1")), PartCondition::Healthy);
  EXPECT_FALSE(moment.tenure(4).holder);
  moment.move_to(700);
  EXPECT_EQ(moment.condition(part("c/node1")), PartCondition::Down);
  EXPECT_EQ(moment.condition(part("c/node1/gpu0")), PartCondition::Healthy);
  EXPECT_TRUE(moment.is_withdrawn(part("c/node1")));
  EXPECT_EQ(moment.tenure(4).holder, 0);
  EXPECT_THAT(describe_part(moment, part("c/node1")), Contains(HasSubstr("Down at gpu1: gpu crash")));
  moment.move_to(2000);
  EXPECT_EQ(moment.condition(part("c/node1")), PartCondition::Healthy);
  EXPECT_FALSE(moment.is_withdrawn(part("c/node1")));
}

TEST(Studies, DamageIsNamedWithItsLine) {
  const Program program(viewed_scenario);
  EXPECT_THAT([&] { read_study(program.folder().path()); },
              testing::ThrowsMessage<InputError>(HasSubstr("there is no record.json")));
  stored_study(program, "run");
  std::string text = program.folder().read("study/record.json");
  const std::size_t place = text.find("\"down\"");
  program.folder().write("study/record.json", text.replace(place, 6, "\"gone\""));
  const std::string line = std::to_string(1 + std::count(text.data(), text.data() + place, '\n'));
  EXPECT_THAT([&] { read_study(program.folder().path() / "study"); },
              testing::ThrowsMessage<InputError>(
                  HasSubstr("record.json, line " + line + ": the record is damaged: 'gone'")));
}

RC_GTEST_PROP(Studies, AnyDamageIsRefusedOrCanBeDrawn, ()) {
  static const Value whole = [] {
    const Program program(viewed_scenario);
    stored_study(program, "run");
    return read_record(program.folder().path() / "study");
  }();
  CaseDice dice;
  Value record = whole;
  Value* place =
      dice.chance(0.5) ? record.find("topologies") : record.find("policies")->items()[0].find("runs");
  place = dice.chance(0.2) ? &record : place;
  while (!place->items().empty() && dice.chance(0.93)) {
    place = &place->items()[dice.between(0, static_cast<int>(place->items().size()) - 1)];
  }
  *place = dice.one_of({Value::null(), Value::list(), Value::text("x"), Value::number(-1), Value::number(0),
                        Value::number(1), Value::number(2.5), Value::number(1e6), Value::number(1e300)});
  try {
    const Study study = study_of_record(record);
    for (const StudyPolicy& policy : study.policies) {
      RecordingCanvas canvas;
      const FleetTree tree(*policy.fleet);
      const Rect area{0, 0, 700, 400};
      draw_fleet_map(canvas, area, FleetMoment(policy, tree), {});
      draw_lanes(canvas, area, timeline_lanes(policy, canvas.theme()), {{0, policy.duration_s}});
      draw_line_chart(canvas, area, series_chart({&policy}, "step_time", canvas.theme(), 3));
    }
  } catch (const InputError& error) {
    RC_ASSERT(std::string(error.what()).find("the record is damaged") != std::string::npos);
  }
}

}  // namespace
}  // namespace fleetdrill
