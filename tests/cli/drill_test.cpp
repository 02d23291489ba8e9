#include <chrono>
#include <csignal>
#include <fstream>

#include <fcntl.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sim/drill/monitoring/prometheus_client.hpp"
#include "sim/drill/monitoring/prometheus_process.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/record/record.hpp"
#include "sim/studies/signal_watch.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/guide.hpp"
#include "tests/support/places.hpp"
#include "tests/support/program.hpp"

namespace fleetdrill {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr std::string_view idle_fleet = R"({
  "version": 1, "duration": "1h", "physics": "ideal",
  "clusters": {"a": {"nodes": 4, "node": {"gpus": 2}, "fabric": {"kind": "leaf-spine", "nodes_per_leaf": 2, "spines": 2}}},
  "workloads": {"w": {"kind": "training", "gpus": 4, "step": {"compute": "10s", "all_reduce": "1GB"}}},
  "faults": [{"kind": "gpu_crash", "target": "a/node2/gpu1", "at": "10min"}],
  "policies": {"p": {"remediation": "none"}}
})";

const std::string starter_rules = in_source("scenarios/rules/starter.yml");

std::string alert(std::string_view name, std::string_view expression, std::string_view more = "") {
  return fmt::format("  - {{alert: {}, expr: '{}', {}}}\n", name, expression, more);
}

std::vector<std::string> column_of(const Value& result, std::string_view table, std::size_t column) {
  std::vector<std::string> cells;
  for (const Value& one : at(result, {"tables"}).items()) {
    for (const Value& row : at(one, {"rows"}).items()) {
      if (const Value& cell = row.items().at(std::min(column, row.items().size() - 1));
          at(one, {"name"}).as_text() == table) {
        cells.push_back(cell.is(Value::Kind::Text) ? cell.as_text() : cell.describe());
      }
    }
  }
  return cells;
}

/// Paged, missed and false.
std::vector<double> score_in(const Value& result) {
  return {number_at(result, {"metrics", "alerts.faults_paged"}),
          number_at(result, {"metrics", "alerts.faults_missed"}),
          number_at(result, {"metrics", "alerts.false_pages"})};
}

/// A drill that serves on a free port, and makes its scratch folders where a test can see them.
class ServedDrill {
 public:
  ServedDrill(const Program& program, std::vector<std::string> options) : program_(program) {
    const Descriptor said(open(notes_.write("said", "").c_str(), O_WRONLY | O_CLOEXEC));
    options.insert(options.begin(), {"drill", "scenario.json", "--serve", "--listen", "0"});
    const std::string usual = std::filesystem::temp_directory_path().string();
    setenv("TMPDIR", scratch_.path().c_str(), 1);
    process_ = program.start(options, {.err = said.number()});
    setenv("TMPDIR", usual.c_str(), 1);
    EXPECT_TRUE(eventually([&] { return notes_.read("said").find("/metrics") != std::string::npos; }));
  }

  [[nodiscard]] std::string address() const {
    const std::string said = notes_.read("said");
    const std::size_t start = said.find("//") + 2;
    return said.substr(start, said.find("/metrics") - start);
  }
  [[nodiscard]] std::vector<pid_t> children() const {
    std::ifstream listed(fmt::format("/proc/{0}/task/{0}/children", process_));
    return {std::istream_iterator<pid_t>(listed), {}};
  }
  [[nodiscard]] std::vector<std::string> scratch() const { return scratch_.list(); }
  [[nodiscard]] int end_with(int signal) const {
    kill(process_, signal);
    return program_.wait_for(process_).exit_code;
  }

 private:
  const Program& program_;
  TempFolder notes_;
  TempFolder scratch_;
  pid_t process_ = 0;
};

class DrillCommand : public testing::Test {
 protected:
  Program program{idle_fleet};
};

class DrillWithPrometheus : public DrillCommand {
 protected:
  void SetUp() override {
    if (const std::string why = complaint_of<EnvironmentError>(require_prometheus);
        why.starts_with("--rules")) {
      GTEST_SKIP() << why;
    }
  }

  [[nodiscard]] Value scored(const std::string& rules, std::vector<std::string> options = {}) const {
    program.folder().write("rules.yml", "groups:\n- name: g\n  rules:\n" + rules);
    options.insert(options.end(), {"--rules", "rules.yml"});
    return program.json("drill", options);
  }
};

TEST_F(DrillCommand, AFailedDrillExitsWithZeroAndCheckJudgesIt) {
  const std::vector<std::string> failing = {
      "scenario.json", "--set",
      R"(drill={"stages": [{"faults": [{"kind": "node_down", "target": "a/node0"}]}]})", "--set",
      R"(expect=[{"metric": "drill.passed", "at_least": 1}])"};
  const auto call = [&](std::vector<std::string> words) {
    words.insert(words.end(), failing.begin(), failing.end());
    return program.call(words);
  };
  const ProgramResult result = call({"drill", "--out", "review"});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.out, HasSubstr("0:10:00  node_down"));
  EXPECT_EQ(at(read_record(program.folder().path() / "review"), {"results", "answer"}).as_text(),
            "The drill failed: at the end 'default' wants goodput of w at least 90%, and read 0%.");
  EXPECT_EQ(call({"check"}).exit_code, 1);
}

TEST_F(DrillCommand, MistakesAreRefusedAndNothingIsOverwritten) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"", "there is nothing to drill"},
      {"--dry-run", "there are none"},
      {"--speed 2", "no effect without --serve"},
      {"--serve --speed nan", "not a number from"},
      {"--serve --listen localhost", "is not PORT or HOST:PORT"},
      {"--export x.om --start 1735689600000", "--start"},
      {"--export scenario.json", "is not an export"},
      {"--export x.om --set duration=300d", "the limit is 20,000,000 samples"},
      {"--rules .", "has no file that ends in .yml"}};
  for (const auto& [options, complaint] : mistakes) {
    const ProgramResult result = program.shell("fleetdrill drill scenario.json " + options);
    EXPECT_EQ(result.exit_code, 2) << options;
    EXPECT_THAT(result.err, HasSubstr(complaint));
  }
  EXPECT_EQ(
      program.call({"drill", "scenario.json", "--export", "x.om"}, {.largest_file_bytes = 9999}).exit_code,
      4);
  EXPECT_THAT(program.folder().list(), ElementsAre("scenario.json"));
  EXPECT_EQ(program.folder().read("scenario.json"), idle_fleet);
}

TEST_F(DrillCommand, WithoutPrometheusItSaysWhatToInstall) {
  const ProgramResult result = program.shell(fmt::format(
      "program=$(command -v fleetdrill); PATH=$PWD $program drill scenario.json --rules {}", starter_rules));
  EXPECT_EQ(result.exit_code, 4);
  EXPECT_THAT(result.err, HasSubstr("apt-get install prometheus"));
}

TEST_F(DrillCommand, ServingKeepsToTheWallClockAndChangesNoResult) {
  const auto began = std::chrono::steady_clock::now();
  const Value served = program.json("drill", {"--serve", "--listen", "0", "--speed", "3600"});
  EXPECT_GE(std::chrono::steady_clock::now() - began, std::chrono::seconds(1));
  for (const auto& [name, value] : program.metrics()) {
    EXPECT_EQ(number_at(served, {"metrics", name}), value) << name;
  }
}

TEST_F(DrillCommand, ItServesOnLoopbackAndSharesItsPortWithNobody) {
  const ServedDrill first(program, {});
  EXPECT_THAT(first.address(), testing::StartsWith("127.0.0.1:"));
  const ProgramResult second =
      Program(idle_fleet)
          .call({"drill", "scenario.json", "--serve", "--listen", first.address(), "--speed", "1e6"});
  EXPECT_EQ(second.exit_code, 4);
  EXPECT_THAT(second.err, HasSubstr("Address already in use"));
  EXPECT_EQ(first.end_with(SIGTERM), 128 + SIGTERM);
}

TEST_F(DrillWithPrometheus, ScoresPagesMissesAndFalsePages) {
  const std::vector<std::string> options = {
      "--set", R"(faults.1={"kind": "sdc", "target": "a/node2/gpu1", "at": "9min", "per_step": 1})",
      "--set", R"(faults.2={"kind": "gpu_crash", "target": "a/node2/gpu1", "at": "40min", "xid": 48})",
      "--set", R"(faults.3={"kind": "link_down", "target": "a/node3/nic0", "at": "12min"})"};
  // The second rule begins to hold just after the crash, but on another node.
  const std::string rules =
      alert("Xid", "DCGM_FI_DEV_XID_ERRORS > 0", "for: 5m, labels: {severity: page}") +
      alert("Elsewhere", R"(DCGM_FI_DEV_XID_ERRORS{Hostname="node0",gpu="0"} and on () minute() == 11)");
  const Value result = scored(rules, options);
  EXPECT_THAT(score_in(result), ElementsAre(1, 3, 1));
  EXPECT_EQ(number_at(result, {"metrics", "alerts.delay_mean_s"}), 300);
  EXPECT_THAT(column_of(result, "alerts_missed", 3),
              ElementsAre("no exporter shows it", "no rule reads node_infiniband_state_id",
                          "Xid was active already"));
  EXPECT_THAT(column_of(result, "alerts_false", 3), ElementsAre("a/node0/gpu0"));
  EXPECT_THAT(column_of(result, "drill_timeline", 2), testing::IsSupersetOf({"page", "false_page"}));

  std::vector<std::string> narrowed = options;
  narrowed.insert(narrowed.end(),
                  {"--set", "drill.alerts.pages.severity=page", "--set", "drill.export.only=a/node[0-2]"});
  const Value fewer = scored(rules, narrowed);
  EXPECT_THAT(score_in(fewer), ElementsAre(1, 2, 0));
  EXPECT_EQ(number_at(fewer, {"metrics", "alerts.faults_unwatched"}), 1);
  EXPECT_THAT(at(fewer, {"notes", "0"}).as_text(), HasSubstr("are not scored: Elsewhere."));
}

TEST_F(DrillWithPrometheus, DeltaMissesXid48AfterXid79AndTheStarterRulesDoNot) {
  const std::vector<std::string> twice = {
      "--set", "faults.0.for=1min", "--set",
      R"(faults.1={"kind": "gpu_crash", "target": "a/node2/gpu1", "at": "40min", "xid": 48})"};
  const Value by_delta = scored(alert("Xid", "delta(DCGM_FI_DEV_XID_ERRORS[5m]) > 0"), twice);
  EXPECT_THAT(column_of(by_delta, "alerts_paged", 1), ElementsAre("gpu_crash, Xid 79"));
  EXPECT_THAT(column_of(by_delta, "alerts_missed", 1), ElementsAre("gpu_crash, Xid 48"));
  for (const char* labelled : {"drill.export.err_code=false", "drill.export.err_code=true"}) {
    std::vector<std::string> options = twice;
    options.insert(options.end(), {"--set", labelled, "--rules", starter_rules});
    const Value by_starter = program.json("drill", options);
    EXPECT_THAT(score_in(by_starter), ElementsAre(2, 0, 0));
    EXPECT_THAT(column_of(by_starter, "alerts_paged", 4), ElementsAre("GpuFatalXid", "GpuFatalXid"));
    EXPECT_THAT(at(by_starter, {"rule_warnings"}).items(), IsEmpty());
  }
}

TEST_F(DrillWithPrometheus, EachStarterRulePagesForItsFaultAndNoneForNothing) {
  const Value result =
      program.json("drill", {"--rules", starter_rules, "--set", "physics=calibrated", "--set", "duration=2h",
                             "--set", "clusters.a.nodes=10", "--set", R"(faults=[
      {"kind": "gpu_lost", "target": "a/node2/gpu0", "at": "10min"},
      {"kind": "row_remap_failure", "target": "a/node3/gpu0", "at": "12min"},
      {"kind": "overheat", "target": "a/node0/gpu1", "at": "14min", "builds_over": "5min"},
      {"kind": "pcie_narrow", "target": "a/node4/gpu0", "at": "16min", "rate": "1/s"},
      {"kind": "node_down", "target": "a/node5", "at": "18min"},
      {"kind": "link_down", "target": "a/node6/nic0", "at": "20min"},
      {"kind": "link_flap", "target": "a/node7/nic0", "at": "22min", "down": "5s", "every": "100s"},
      {"kind": "link_degrade", "target": "a/leaf4:spine0", "at": "24min", "to": "50%"},
      {"kind": "link_wear", "target": "a/leaf3:spine0", "at": "26min", "rate": "1/s"},
      {"kind": "switch_down", "target": "a/spine1", "at": "40min"},
      {"kind": "app_fault", "target": "a/node1", "at": "60min", "process": "hangs"}])"});
  EXPECT_THAT(score_in(result), ElementsAre(11, 0, 0));
  EXPECT_THAT(column_of(result, "alerts_rules", 0),
              testing::UnorderedElementsAre("GpuMissing", "GpuRowRemapped", "GpuHot", "GpuThrottled",
                                            "GpuPcieReplays", "HostDown", "NicDown", "NicFlapping", "JobHung",
                                            "SwitchMissing", "FabricLinksMissing", "LinkSlow", "LinkFlapping",
                                            "LinkSymbolErrors"));
}

TEST_F(DrillWithPrometheus, WarnsOfRulesThatCannotWork) {
  const Value result = scored(
      alert("Off", "DCGM_FI_DEV_ECC_SBE_VOL_TOTAL > 0") + alert("Typo", "DCGM_FI_DEV_GPU_TMP > 0") +
      alert("Value", "up > 1", "labels: {now: '{{ $value }}'}") + alert("Job", R"(up{job="node"} == 0)") +
      alert("Join", "(DCGM_FI_DEV_XID_ERRORS > 0) * on (cluster) up"));
  const auto warning = [](const char* text) { return testing::Property(&Value::as_text, HasSubstr(text)); };
  EXPECT_THAT(
      at(result, {"rule_warnings"}).items(),
      ElementsAre(warning("drill.export.enable"), warning("Did you mean 'DCGM_FI_DEV_GPU_TEMP'"),
                  warning("starts 'for' again"), warning(R"(up{job="node"}, which matches no series)"),
                  warning("'Join' failed in 51 of its 61 evaluations")));
}

TEST_F(DrillWithPrometheus, ABadRuleFileIsRefusedByItsLine) {
  EXPECT_THAT(complaint_of<std::runtime_error>([&] { return scored(alert("Open", "up >")); }),
              testing::AllOf(HasSubstr("exit 2"), HasSubstr("rules.yml: Prometheus refuses it: 4:")));
  EXPECT_THAT(complaint_of<std::runtime_error>([&] { return scored("  - {record: a, expr: up}\n"); }),
              HasSubstr("there is no alerting rule"));
}

TEST_F(DrillWithPrometheus, TheExportCanBeBackfilled) {
  const ProgramResult result = program.shell(
      "fleetdrill drill scenario.json --export t.om --start 1700000000 --set 'drill.export.enable=*' >&2 &&"
      "promtool tsdb create-blocks-from openmetrics t.om data >&2 && mkdir data/wal && promtool tsdb dump "
      "data > all &&"
      "test $(wc -l < all) = $(grep -vc '^#' t.om) && grep XID_ERRORS all | grep -m1 '} 79 '");
  ASSERT_EQ(result.exit_code, 0) << result.err;
  EXPECT_THAT(result.out, testing::AllOf(HasSubstr(R"(Hostname="node2")"), HasSubstr(" 79 1700000600000")));
}

TEST_F(DrillWithPrometheus, PrometheusScrapesALiveDrill) {
  const ServedDrill drill(program, {"--speed", "600", "--set", "duration=2d"});
  {
    const TempFolder folder;
    const SignalWatch signals;
    const PrometheusProcess prometheus(
        folder.path(),
        fmt::format("scrape_configs:\n- {{job_name: drill, scrape_interval: 1s, honor_labels: true, "
                    "static_configs: [{{targets: ['{}']}}]}}\n",
                    drill.address()),
        signals);
    PrometheusClient client(prometheus.port());
    EXPECT_TRUE(eventually([&] {
      const auto now = std::chrono::system_clock::now().time_since_epoch();
      const RangeAnswer answer = client.query_range(
          R"(DCGM_FI_DEV_XID_ERRORS{job="dcgm-exporter",instance="node2:9400",gpu="1"} == 79)",
          {std::chrono::duration_cast<std::chrono::milliseconds>(now).count(), 1000, 1});
      return answer.series.size() == 1;
    }));
  }
  EXPECT_EQ(drill.end_with(SIGINT), 128 + SIGINT);
}

TEST_F(DrillWithPrometheus, NoProcessOutlivesItHoweverItEnds) {
  for (const int signal : {SIGINT, SIGKILL}) {
    const ServedDrill drill(program, {"--rules", starter_rules});
    const std::vector<pid_t> children = drill.children();
    ASSERT_EQ(children.size(), 2U);
    EXPECT_EQ(drill.scratch().size(), 1U);
    EXPECT_EQ(drill.end_with(signal), 128 + signal);
    EXPECT_TRUE(signal == SIGKILL || drill.scratch().empty());
    for (const pid_t child : children) {
      // One that nobody has reaped yet has no command line.
      EXPECT_TRUE(
          eventually([&] { return std::ifstream(fmt::format("/proc/{}/cmdline", child)).get() < 0; }));
    }
  }
}

TEST_F(DrillWithPrometheus, ThePageOnAlertsIsRight) { EXPECT_GE(follow_guide("docs/alerts.md"), 2U); }

TEST_F(DrillWithPrometheus, TheGuideGoesFromADumpToAVerdictInFiveCommands) {
  EXPECT_THAT(follow_guide("docs/first-drill.md"), testing::AllOf(testing::Ge(3U), testing::Le(5U)));
}

TEST_F(DrillCommand, ThePageOnDrillsIsRight) { EXPECT_GE(follow_guide("docs/drills.md"), 2U); }

}  // namespace
}  // namespace fleetdrill
