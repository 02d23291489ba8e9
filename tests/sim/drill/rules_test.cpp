#include <fmt/format.h>
#include <gmock/gmock.h>

#include "models/core/random.hpp"
#include "sim/drill/monitoring/prometheus_process.hpp"
#include "sim/drill/monitoring/rule_evaluation.hpp"
#include "sim/studies/outside_program.hpp"
#include "sim/studies/signal_watch.hpp"
#include "tests/support/complaint.hpp"
#include "tests/support/temp_folder.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t scrapes = 160;
constexpr std::size_t gpus = 3;

/// No range is a multiple of the interval, since promtool evaluates at the very moment of a scrape.
constexpr std::string_view tangled_rules = R"yaml(groups:
- name: all
  rules:
  - {alert: Early, expr: "chain:b > 150", for: 1m}
  - {record: "chain:a", expr: "avg_over_time(DCGM_FI_DEV_GPU_TEMP[75s]) and DCGM_FI_DEV_GPU_TEMP"}
  - {record: "chain:b", expr: "2 * chain:a", labels: {tier: second}}
  - {alert: Chained, expr: 'chain:b{tier="second"} > 150', for: 1m}
  - {alert: AtOnce, expr: "DCGM_FI_DEV_GPU_TEMP > 90"}
  - {alert: Held, expr: "DCGM_FI_DEV_GPU_TEMP > 60", for: 70s}
  - {alert: Kept, expr: "DCGM_FI_DEV_GPU_TEMP > 80", for: 30s, keep_firing_for: 70s}
  - {alert: Gone, expr: "max_over_time(DCGM_FI_DEV_GPU_TEMP[135s]) unless DCGM_FI_DEV_GPU_TEMP"}
  - {record: latch, expr: "DCGM_FI_DEV_GPU_TEMP > 90 or (latch and DCGM_FI_DEV_GPU_TEMP > 55)"}
  - {alert: Latched, expr: latch, for: 1m}
  - {alert: Inhibited, expr: 'DCGM_FI_DEV_GPU_TEMP > 70 unless on (gpu) ALERTS{alertname="Held",alertstate="firing"}'}
  - {alert: Sticky, expr: 'DCGM_FI_DEV_GPU_TEMP > 85 or (DCGM_FI_DEV_GPU_TEMP > 65 and on (gpu) ALERTS{alertname="Sticky"})', for: 30s}
  - alert: Graded
    expr: DCGM_FI_DEV_GPU_TEMP > 60
    for: 30s
    labels:
      gpu: '{{ $labels.gpu | printf "no. %s" }}, {{ if gt $value 80.0 }}hot{{ else }}warm{{ end }}'
)yaml";

/// Random temperatures with gaps, both into the archive and as promtool's input.
std::string fill(TelemetryArchive& archive) {
  std::vector<std::string> lines;
  for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
    archive.add_labels({{"gpu", std::to_string(gpu)}});
    lines.push_back(fmt::format("  - series: 'DCGM_FI_DEV_GPU_TEMP{{gpu=\"{}\"}}'\n    values:", gpu));
  }
  for (std::size_t scrape = 0; scrape < scrapes; ++scrape) {
    archive.begin_scrape();
    for (std::size_t gpu = 0; gpu < gpus; ++gpu) {
      const auto celsius = static_cast<double>(45 + RandomStream(gpu).below(scrape, 55));
      const bool is_there = celsius >= 50;
      lines[gpu] += is_there ? fmt::format(" {}", celsius) : " stale";
      if (is_there) {
        archive.add(Exported::GpuTemperature, LabelSetId(gpu), celsius);
      }
    }
  }
  return fmt::format("{}\n", fmt::join(lines, "\n"));
}

std::string expectations_of(const std::vector<PromRule>& rules, const std::vector<FiredAlert>& alerts) {
  std::string text;
  for (std::size_t scrape = 0; scrape < scrapes; ++scrape) {
    const auto time_s = static_cast<double>(30 * scrape);
    std::vector<std::string> samples;
    for (const FiredAlert& alert : alerts) {
      if (alert.fired_s <= time_s && time_s < alert.resolved_s) {
        samples.push_back(fmt::format(R"({{labels: '{{alertname="{}",gpu="{}"}}', value: 1}})",
                                      rules[alert.rule].name, alert.labels.at("gpu")));
      }
    }
    text += fmt::format(
        "  - expr: 'count by (alertname, gpu) (ALERTS{{alertstate=\"firing\"}})'\n"
        "    eval_time: {}s\n    exp_samples: [{}]\n",
        time_s, fmt::join(samples, ", "));
  }
  return text;
}

class AlertRules : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string why = complaint_of<EnvironmentError>(require_prometheus);
        why.starts_with("--rules")) {
      GTEST_SKIP() << why;
    }
  }

  RuleResults evaluate(std::string_view text) {
    rules = read_rule_files({folder.write("rules.yml", text)}, 30, folder.path() / "a [reader]", signals);
    const PrometheusProcess prometheus(folder.path() / "store", prometheus_config(30), signals);
    PrometheusClient client(prometheus.port());
    return evaluate_rules(rules, archive, 30 * static_cast<double>(archive.scrapes() - 1), client,
                          RuleManager(folder.path() / "a [folder]"));
  }

  /// A row for each GPU, with a digit for each scrape.
  void scrape(const std::vector<std::string>& rows) {
    for (std::size_t gpu = 0; gpu < rows.size(); ++gpu) {
      archive.add_labels({{"gpu", std::to_string(gpu)}});
    }
    for (std::size_t time = 0; time < rows.front().size(); ++time) {
      archive.begin_scrape();
      for (std::size_t gpu = 0; gpu < rows.size(); ++gpu) {
        archive.add(Exported::GpuTemperature, LabelSetId(gpu), rows[gpu][time] - '0');
      }
    }
  }

  TempFolder folder;
  SignalWatch signals;
  TelemetryArchive archive{ExportedSet().set(), 1'700'000'000'000, 30'000, true};
  std::vector<PromRule> rules;
};

auto is_alert(double pending_s, double fired_s, double resolved_s) {
  return testing::FieldsAre(0, testing::_, pending_s, fired_s, resolved_s);
}

TEST_F(AlertRules, FireAndResolveAsWhenPromtoolPlaysTheWholeFile) {
  const std::string input = fill(archive);
  const RuleResults results = evaluate(tangled_rules);

  EXPECT_THAT(results.warnings, testing::IsEmpty());
  for (std::size_t rule = 0; rule < rules.size(); ++rule) {
    EXPECT_EQ(std::ranges::count(results.alerts, rule, &FiredAlert::rule) > 3, rules[rule].is_alert)
        << rules[rule].name;
  }
  const std::filesystem::path test =
      folder.write("test.yml", fmt::format("rule_files: [rules.yml]\nevaluation_interval: 30s\ntests:\n"
                                           "- interval: 30s\n  input_series:\n{}  promql_expr_test:\n{}",
                                           input, expectations_of(rules, results.alerts)));
  const OutsideReply reply = call_outside_program({"promtool", "test", "rules", test.string()}, {});
  EXPECT_TRUE(reply.succeeded) << reply.out << reply.err.substr(0, 2000);
}

TEST_F(AlertRules, StepASubqueryThatNamesNoStepByTheirInterval) {
  scrape({"55555555"});
  // Prometheus's own default of a minute would never give four points in two minutes.
  const RuleResults results = evaluate(
      "groups: [{name: g, rules: [{alert: A, expr: 'count_over_time(DCGM_FI_DEV_GPU_TEMP[2m:]) == 4'}]}]");
  ASSERT_EQ(results.alerts.size(), 1);
  EXPECT_EQ(results.alerts[0].fired_s, 120);
}

/// GPU 0 decides. Where GPU 1 is hot too, the evaluation fails, since both results get the same labels.
std::string failing_rule(std::string_view timers) {
  return fmt::format(R"(groups: [{{name: g, rules: [{{alert: Hot, labels: {{gpu: any}}, {},
      expr: 'DCGM_FI_DEV_GPU_TEMP > 5 or (DCGM_FI_DEV_GPU_TEMP and on () DCGM_FI_DEV_GPU_TEMP{{gpu="1"}} > 5)'}}]}}])",
                     timers);
}

TEST_F(AlertRules, ChangeNothingInAnEvaluationThatFails) {
  scrape({"0999999900099900", "0009900990000900"});
  const RuleResults results = evaluate(failing_rule("for: 1m"));
  EXPECT_THAT(results.alerts, testing::ElementsAre(is_alert(30, 150, 270)));
  EXPECT_THAT(results.warnings,
              testing::ElementsAre(testing::HasSubstr("failed in 5 of its 16 evaluations")));
}

TEST_F(AlertRules, AreKeptFiringThroughFailuresAndNeverFireInOne) {
  // Pending, then gone. Firing, absent, then back. Firing, and first missed after the failures.
  scrape(
      {"90000"
       "00"
       "9900000"
       "9"
       "000"
       "0000",
       "09990"
       "00"
       "0009999"
       "0"
       "999"
       "0000"});
  EXPECT_THAT(evaluate(failing_rule("for: 30s, keep_firing_for: 1m")).alerts,
              testing::ElementsAre(is_alert(7 * 30, 8 * 30, 20 * 30)));
}

TEST_F(AlertRules, AllEndWhenMoreAreActiveThanTheirGroupAllows) {
  // First two results at once, and later one beside an alert that is kept firing.
  scrape({"999999900000", "000900009990"});
  const RuleResults results = evaluate(R"(groups: [{name: g, limit: 1, rules: [{alert: Hot,
      expr: DCGM_FI_DEV_GPU_TEMP > 5, for: 30s, keep_firing_for: 2m}]}])");
  EXPECT_THAT(results.alerts, testing::ElementsAre(is_alert(0, 30, 90), is_alert(120, 150, 240),
                                                   is_alert(270, 300, infinity)));
  EXPECT_THAT(results.warnings,
              testing::ElementsAre(testing::HasSubstr("failed in 2 of its 12 evaluations")));
}

TEST_F(AlertRules, SeeNoLaterTimeThanTheirOwn) {
  scrape({"0009900"});
  EXPECT_THAT(
      evaluate("groups: [{name: g, rules: [{alert: Hot, expr: DCGM_FI_DEV_GPU_TEMP @ end() > 5}]}]").alerts,
      testing::ElementsAre(is_alert(90, 90, 150)));
}

TEST_F(AlertRules, GiveTemplatesTheLabelsOfTheResultAndNoOthers) {
  scrape({"09"});
  const RuleResults results = evaluate(R"yaml(groups: [{name: g, rules: [
      {alert: A, expr: DCGM_FI_DEV_GPU_TEMP > 5, labels: {price: $1}},
      {alert: B, expr: 'ALERTS{alertname="A"}', labels: {from: "{{ $labels.alertname }}",
        seen: "{{ len $labels }}", none: '{{ if eq $labels.gpu "7" }}yes{{ end }}'}}]}])yaml");
  ASSERT_THAT(results.alerts, testing::SizeIs(2));
  EXPECT_EQ(labels_text(results.alerts.back().labels),
            R"(alertname="B",alertstate="firing",from="A",gpu="0",price="$1",seen="5")");
}

TEST_F(AlertRules, TimeMoreAlertsThanOneTrialHolds) {
  constexpr std::size_t bits = 11;
  std::vector<std::string> rows;
  for (std::size_t gpu = 0; gpu < (1U << bits); ++gpu) {
    rows.push_back(fmt::format("11{:0{}b}1{}", gpu, bits, std::string(20, '0')));
  }
  scrape(rows);
  const RuleResults results =
      evaluate(R"(groups: [{name: g, rules: [{alert: Hot, expr: DCGM_FI_DEV_GPU_TEMP > 0,
      for: 30s, keep_firing_for: 6m, labels: {where: "GPU\t\"{{ $labels.gpu }}\"\u00a0\\"}}]}])");
  ASSERT_THAT(results.alerts, testing::SizeIs(rows.size()));
  for (const FiredAlert& alert : results.alerts) {
    EXPECT_THAT(alert, is_alert(0, 30, 30 * (bits + 3) + 360));
    EXPECT_EQ(alert.labels.at("where"), "GPU\t\"" + alert.labels.at("gpu") + "\"\u00a0\\");
  }
}

TEST_F(AlertRules, GiveTemplatesEveryKindOfValue) {
  scrape({"0", "1", "2", "3"});
  const RuleResults results =
      evaluate(R"(groups: [{name: g, rules: [{alert: Odd, labels: {value: "{{ $value }}"},
      expr: (DCGM_FI_DEV_GPU_TEMP - 1) / (DCGM_FI_DEV_GPU_TEMP > bool 2) / 8e6}]}])");
  std::vector<std::string> values;
  values.reserve(results.alerts.size());
  for (const FiredAlert& alert : results.alerts) {
    values.push_back(alert.labels.at("value"));
  }
  EXPECT_THAT(values, testing::ElementsAre("-Inf", "NaN", "+Inf", "2.5e-07"));
}

TEST(PromtoolReport, IsRefusedUnlessWhollyUnderstood) {
  for (const char* report : {R"(got: {a="1"})", R"(got: {a="1} 1E+00)", R"(got: {a="\q"} 1E+00)",
                             "got: {} 1E+00 more", R"(expr: "x", time: 0s, err: too many samples)"}) {
    EXPECT_THROW(samples_reported_in(report), EnvironmentError) << report;
  }
}

}  // namespace
}  // namespace fleetdrill
