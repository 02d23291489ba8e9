#include "sim/drill/monitoring/drill_study.hpp"

#include <cmath>
#include <set>

#include <fmt/format.h>

#include "sim/drill/alert_metrics.hpp"
#include "sim/drill/monitoring/alert_score.hpp"
#include "sim/drill/monitoring/drill_observer.hpp"
#include "sim/drill/monitoring/drill_review.hpp"
#include "sim/drill/monitoring/export_file.hpp"
#include "sim/drill/monitoring/fleet_scraper.hpp"
#include "sim/drill/monitoring/prometheus_process.hpp"
#include "sim/files/json_reader.hpp"
#include "sim/files/json_writer.hpp"
#include "sim/files/scratch_folder.hpp"
#include "sim/files/to_value.hpp"
#include "sim/record/run_value.hpp"
#include "sim/scenario/drill_facet.hpp"
#include "sim/scenario/policy.hpp"
#include "sim/scenario/sections.hpp"
#include "sim/studies/child_processes.hpp"
#include "sim/studies/signal_watch.hpp"

namespace fleetdrill {
namespace {

constexpr std::size_t most_warnings_told = 20;

Variant as_dry_run(Variant variant) {
  auto policy = std::make_shared<Policy>(*variant.policy);
  for (std::shared_ptr<const FacetPlan>& facet : policy->facets) {
    if (const auto* drill = dynamic_cast<const DrillFacetPlan*>(facet.get())) {
      facet = std::make_shared<const DrillFacetPlan>(drill->plan(), true);
    }
  }
  variant.policy = std::move(policy);
  return variant;
}

/// Holds all that must go again, in the process that lasts: the run's own may be killed at any moment.
class DrillSession {
 public:
  DrillSession(const RunRequest& request, const DrillOptions& options)
      : request_(request),
        options_(options),
        variant_(options.is_dry_run ? as_dry_run(*request.variant) : *request.variant),
        plan_(drill_plan_of(variant_)),
        keeps_history_(options.export_file || !options.rule_files.empty()) {
    if (!options.rule_files.empty()) {
      read_rules();
    }
    if (options.export_file || options.live) {
      metrics_ = plan_->exported.metrics;
    }
    if (keeps_history_ || options.live) {
      check_export_size(*variant_.topology, plan_->exported, metrics_, variant_.duration_s, keeps_history_);
    }
    if (options.export_file) {
      export_file_.emplace(*options.export_file);
    }
    if (scratch_) {
      // Another than the one that has read the rules, which evaluates them at the present time.
      prometheus_.emplace(scratch_->path() / "store", prometheus_config(plan_->alerts.every_s), signals_);
    }
  }

  PlayedDrill play() {
    Value reply;
    run_in_children({.count = 1,
                     .work = [this](std::size_t) { return play_here(); },
                     .name = [this](std::size_t) { return run_name(request_); },
                     .finish =
                         [&](std::size_t, const TaskOutcome& outcome) {
                           if (outcome.failure) {
                             std::rethrow_exception(outcome.failure);
                           }
                           reply = parse_json(outcome.reply, "a drill's result");
                         }},
                    1);
    if (export_file_) {
      export_file_->publish();
    }
    for (const Value& warning : reply.find("warnings")->items()) {
      warn(warning.as_text());
    }
    if (warnings_.size() > most_warnings_told) {
      options_.tell("warning",
                    fmt::format("{} more; --json lists them all", warnings_.size() - most_warnings_told));
    }
    PlayedDrill played{*request_.variant, run_from_value(*reply.find("run")), warnings_};
    for (const MetricSpec& spec : rules_.empty() ? MetricSpecs() : alert_metrics()) {
      played.variant.metrics.push_back({"alerts", fmt::format("alerts.{}", spec.name), spec});
    }
    return played;
  }

 private:
  void warn(const std::string& warning) {
    warnings_.push_back(warning);
    if (warnings_.size() <= most_warnings_told) {
      options_.tell("warning", warning);
    }
  }

  /// For rules alone, only what they read is exported.
  void read_rules() {
    require_prometheus();
    rules_ = read_rule_files(options_.rule_files, plan_->alerts.every_s, scratch_.emplace().path() / "reader",
                             signals_);
    for (const std::string& warning : warnings_on_rules(rules_, plan_->exported)) {
      warn(warning);
    }
    for (const PromRule& rule : rules_) {
      metrics_ |= rule.is_alert ? rule.reads & plan_->exported.metrics : ExportedSet();
    }
  }

  [[nodiscard]] RunResult simulate_variant(const Variant& variant) const {
    RunOptions recorded = request_.options;
    recorded.record = true;
    return simulate(variant, recorded, [this](std::vector<double> capacities) {
      return make_simgrid_engine(request_.network, std::move(capacities));
    });
  }

  [[nodiscard]] RunResult simulate_live(DrillObserver observer) const {
    LiveMetrics live(*options_.live);
    observer.on_scrape = [&](double time_s) {
      std::string exposition = observer.archive.exposition();
      live.wait_until(time_s);
      live.publish(std::move(exposition));
    };
    observer.on_event = [&](const Event& event) {
      live.wait_until(event.time_s);
      options_.tell(run_clock_text(event.time_s),
                    fmt::format("{} {}{}{}", event.what, event.subject, event.detail.empty() ? "" : ", ",
                                event.detail));
    };
    options_.tell("serving",
                  fmt::format("{} for {}", live.url(),
                              format_quantity(variant_.duration_s / options_.live->speed, Dimension::Time)));
    RunResult result = simulate_variant(observed_by(observer, variant_));
    live.wait_until(variant_.duration_s);
    return result;
  }

  RunResult observe_and_score(std::vector<std::string>& warnings) const {
    const Topology& topology = *variant_.topology;
    const ExportPlan& exported = plan_->exported;
    const ExportNames names(topology, exported);
    TelemetryArchive archive(metrics_, options_.start_s * 1000, std::llround(exported.every_s * 1000),
                             keeps_history_);
    FaultHistory history;
    const DrillObserver observer{exported, names, archive, history};
    RunResult result =
        options_.live ? simulate_live(observer) : simulate_variant(observed_by(observer, variant_));
    if (export_file_) {
      export_file_->write(archive);
    }
    if (prometheus_ && scratch_) {
      PrometheusClient client(prometheus_->port());
      const RuleResults evaluated = evaluate_rules(rules_, archive, variant_.duration_s, client,
                                                   RuleManager(scratch_->path() / "manager"));
      const PageMatcher matcher(topology, exported, plan_->alerts, names, rules_, history);
      score_alerts({topology, exported, rules_, history, matcher, matcher.judge(evaluated.alerts)}, result);
      warnings = evaluated.warnings;
      // Otherwise a misspelt severity would look like rules that miss everything.
      if (const std::set<std::string> silent = matcher.silent_alerts(evaluated.alerts); !silent.empty()) {
        result.notes.push_back(fmt::format(
            "These alerts fired without the labels in drill.alerts.pages, and are not scored: {}.",
            fmt::join(silent, ", ")));
      }
    }
    return result;
  }

  [[nodiscard]] std::string play_here() const {
    std::vector<std::string> warnings;
    RunResult result =
        keeps_history_ || options_.live ? observe_and_score(warnings) : simulate_variant(variant_);
    if (!options_.is_dry_run) {
      result.tables.push_back(drill_timeline(result));
    }
    return to_json(
        MapBuilder().add("run", run_to_value(request_.options.seed, result)).add("warnings", warnings).take(),
        JsonLayout::OneLine);
  }

  /// First, so that Ctrl-C waits until all the rest has gone.
  SignalWatch signals_;
  const RunRequest& request_;
  const DrillOptions& options_;
  Variant variant_;
  std::shared_ptr<const DrillPlan> plan_;
  bool keeps_history_;
  ExportedSet metrics_;
  std::vector<PromRule> rules_;
  std::vector<std::string> warnings_;
  std::optional<ExportFile> export_file_;
  std::optional<ScratchFolder> scratch_;
  std::optional<PrometheusProcess> prometheus_;
};

}  // namespace

std::shared_ptr<const DrillPlan> drill_plan_of(const Variant& variant) {
  for (const auto& facet : variant.policy->facets) {
    if (const auto* drill = dynamic_cast<const DrillFacetPlan*>(facet.get())) {
      return drill->plan();
    }
  }
  Findings unheard;
  const Value nothing = Value::map();
  return std::make_shared<const DrillPlan>(
      read_drill_plan(Fields(Input(nothing, "", unheard), scenario_section()), *variant.world,
                      PartFinder(*variant.topology)));
}

PlayedDrill play_drill(const RunRequest& request, const DrillOptions& options) {
  return DrillSession(request, options).play();
}

}  // namespace fleetdrill
