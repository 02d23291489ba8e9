#include "models/change/rollout_report.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "models/core/table_cells.hpp"

namespace fleetdrill {
namespace {

constexpr std::array<std::string_view, 7> stage_names = {
    "not begun", "updating", "soaking", "completed", "halted", "rolling back", "rolled back"};

std::string_view stage_name(RolloutStage stage) { return stage_names.at(static_cast<std::size_t>(stage)); }

double as_figure(std::size_t count) { return static_cast<double>(count); }

std::optional<double> time_since(std::optional<double> time_s, double start_s) {
  return time_s ? std::optional(*time_s - start_s) : std::nullopt;
}

}  // namespace

const MetricSpecs& rollout_metrics() {
  using enum MetricUnit;
  using enum Better;
  using enum Prominence;
  static const MetricSpecs specs = {
      {"completed", Share, Higher, Detail, "1 if every wave passed its gates, else 0"},
      {"stopped", Share, Neither, Detail, "1 if a gate failed, else 0"},
      {"false_stop", Share, Lower, Detail,
       "1 if a gate failed though no defect had shown on any node that it blamed"},
      {"duration_s", Seconds, Lower, Detail, "From its `at` to its completion"},
      {"stopped_after_s", Seconds, Lower, Detail, "From its `at` to the failure of a gate"},
      {"rollback_s", Seconds, Lower, Detail, "From that failure to the end of the rollback"},
      {"updated_nodes", Count, Neither, Detail, "Nodes that were ever given the version"},
      {"final_nodes", Count, Neither, Detail, "Nodes that have it at the end"},
      {"maintenance_gpu_hours", GpuHours, Lower, Detail,
       "GPU time for which updates and rollbacks kept nodes cordoned"},
      {"blast_nodes", Count, Lower, Headline, "Nodes on which a defect of the version showed"},
      {"blast_gpus", Count, Lower, Detail, "Their GPUs"},
      {"blast_sites", Count, Lower, Detail, "Their clusters"},
      {"blast_workloads", Count, Lower, Detail, "Workloads that held such a node while it showed"},
      {"exposed_s", Seconds, Lower, Detail, "Time in which a defect showed on any node"},
      {"exposed_gpu_hours", GpuHours, Lower, Detail, "GPU time under a defect, idle or not"},
      {"failures", Count, Lower, Headline, "Crashes that the version caused"},
      {"interruptions", Count, Lower, Detail,
       "Times that a defect took a training or batch job, or a part of one, down. The rollout's own drains "
       "are not among them"},
  };
  return specs;
}

std::string rollout_prefix(const Release& release) { return "fleet.rollout." + release.name; }

std::string describe_wave(const WavePlan& wave, const Topology& topology) {
  std::vector<std::string> parts;
  parts.reserve(wave.nodes.size());
  for (const auto& [cluster, nodes] : wave.nodes) {
    parts.push_back(fmt::format("{} {}", topology[cluster].name, nodes));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

RolloutReport::RolloutReport(const Fleet& fleet, const NodeVersions& versions)
    : fleet_(fleet),
      versions_(versions),
      outcomes_{"rollouts",
                "Rollouts",
                {{"rollout", "rollout"},
                 {"version", "version"},
                 {"outcome", "outcome"},
                 {"ended_s", "at", MetricUnit::Seconds},
                 {"updated_nodes", "updated", MetricUnit::Count},
                 {"final_nodes", "have it now", MetricUnit::Count},
                 {"maintenance_gpu_hours", "cordoned", MetricUnit::GpuHours}}},
      waves_{"waves",
             "Their waves",
             {{"rollout", "rollout"},
              {"wave", "wave", MetricUnit::Count},
              {"nodes", "nodes"},
              {"began_s", "began", MetricUnit::Seconds},
              {"updated_s", "in place", MetricUnit::Seconds},
              {"ended_s", "ended", MetricUnit::Seconds},
              {"updated_nodes", "updated", MetricUnit::Count},
              {"held_nodes", "in use", MetricUnit::Count},
              {"alerting_nodes", "alerted", MetricUnit::Count},
              {"verdict", "verdict"}}},
      sites_{"blast_radius",
             "The blast radius of their defects",
             {{"rollout", "rollout"},
              {"site", "site"},
              {"platform", "platform"},
              {"updated_nodes", "updated", MetricUnit::Count},
              {"blast_nodes", "harmed", MetricUnit::Count},
              {"blast_gpus", "GPUs", MetricUnit::Count},
              {"exposed_gpu_hours", "exposed", MetricUnit::GpuHours},
              {"failures", "crashes", MetricUnit::Count}}} {}

void RolloutReport::add(const Rollout& rollout, const BlastRadius& blast, Metrics& metrics,
                        std::vector<std::string>& notes) {
  const Release& release = rollout.release();
  const bool is_complete = rollout.stage() == RolloutStage::Completed;
  const std::optional<double> stopped_s = rollout.stopped_s();
  const bool is_false_stop = stopped_s && std::ranges::none_of(rollout.blamed(), [&](NodeId node) {
                               return blast.first_shown_s(node) <= *stopped_s;
                             });
  std::size_t final_nodes = 0;
  for (std::size_t node = 0; node < fleet_.topology.nodes().size(); ++node) {
    final_nodes += versions_.installed_on(NodeId(node), release.setting) == &release ? 1U : 0U;
  }
  MetricWriter writer(metrics, rollout_prefix(release), rollout_metrics());
  writer.set("completed", is_complete ? 1 : 0);
  writer.set("stopped", stopped_s ? 1 : 0);
  writer.set("false_stop", is_false_stop ? 1 : 0);
  if (is_complete) {
    writer.set("duration_s", time_since(rollout.ended_s(), release.start_s));
  }
  writer.set("stopped_after_s", time_since(stopped_s, release.start_s));
  if (rollout.stage() == RolloutStage::RolledBack) {
    writer.set("rollback_s", time_since(rollout.ended_s(), *stopped_s));
  }
  writer.set("updated_nodes", as_figure(rollout.updated().size()));
  writer.set("final_nodes", as_figure(final_nodes));
  writer.set("maintenance_gpu_hours", rollout.maintenance_gpu_hours());
  write_blast(blast, writer);

  outcomes_.rows.push_back(
      {text_cell(release.name),
       text_cell(fmt::format("{} {}", setting_name(release.setting), release.version)),
       text_cell(fmt::format("{}{}", stage_name(rollout.stage()), is_false_stop ? ", by a false alarm" : "")),
       figure_cell(rollout.ended_s()), count_cell(rollout.updated().size()), count_cell(final_nodes),
       figure_cell(rollout.maintenance_gpu_hours())});
  add_waves(rollout);
  add_sites(rollout, blast);
  std::size_t left_out = 0;
  for (const ClusterId cluster : release.clusters) {
    left_out += fleet_.topology[cluster].nodes.size();
  }
  left_out -= rollout.updated().size();
  if (is_complete && left_out > 0) {
    notes.push_back(fmt::format(
        "The rollout {} completed, but never reached {} of its nodes, which were down, held or excused.",
        release.name, left_out));
  }
  if (!rollout.is_over() && !rollout.waves().empty()) {
    notes.push_back(
        fmt::format("The rollout {} was still {} when the run ended, so its figures are not final.",
                    release.name, stage_name(rollout.stage())));
  }
}

void RolloutReport::write_blast(const BlastRadius& blast, MetricWriter& metrics) const {
  double nodes = 0;
  double gpus = 0;
  double gpu_s = 0;
  double failures = 0;
  for (const auto& [cluster, reached] : blast.clusters()) {
    nodes += as_figure(reached.nodes.size());
    gpus += reached.gpus_reached;
    gpu_s += reached.gpus.area_until(fleet_.duration_s);
    failures += as_figure(reached.failures);
  }
  metrics.set("blast_nodes", nodes);
  metrics.set("blast_gpus", gpus);
  metrics.set("blast_sites", as_figure(blast.clusters().size()));
  metrics.set("blast_workloads", as_figure(blast.workloads().size()));
  metrics.set("exposed_s", blast.any_harmed().area_until(fleet_.duration_s));
  metrics.set("exposed_gpu_hours", gpu_s / hour_s);
  metrics.set("failures", failures);
  metrics.set("interruptions", as_figure(blast.interruptions()));
}

void RolloutReport::add_waves(const Rollout& rollout) {
  for (std::size_t number = 0; number < rollout.plan().size(); ++number) {
    const bool has_begun = number < rollout.waves().size();
    const WaveRecord wave = has_begun ? rollout.waves()[number] : WaveRecord{.began_s = infinity};
    std::string verdict(stage_name(has_begun ? rollout.stage() : RolloutStage::Waiting));
    if (wave.ended_s) {
      verdict = wave.failed_gate.empty() ? "passed" : "failed " + wave.failed_gate;
    }
    waves_.rows.push_back({text_cell(rollout.release().name), count_cell(number + 1),
                           text_cell(describe_wave(rollout.plan()[number], fleet_.topology)),
                           figure_cell(wave.began_s), figure_cell(wave.updated_s), figure_cell(wave.ended_s),
                           count_cell(wave.updated), figure_cell(wave.held), count_cell(wave.suspects),
                           text_cell(verdict)});
  }
}

void RolloutReport::add_sites(const Rollout& rollout, const BlastRadius& blast) {
  const Topology& topology = fleet_.topology;
  if (rollout.release().defects.empty()) {
    return;
  }
  for (const ClusterId cluster : rollout.release().clusters) {
    const auto found = blast.clusters().find(cluster);
    const BlastRadius::InCluster reached =
        found != blast.clusters().end() ? found->second : BlastRadius::InCluster();
    const auto updated =
        std::ranges::count(rollout.updated(), cluster, [&](NodeId node) { return topology[node].cluster; });
    sites_.rows.push_back(
        {text_cell(rollout.release().name), text_cell(topology[cluster].name),
         text_cell(topology[cluster].profile.preset), count_cell(static_cast<std::size_t>(updated)),
         count_cell(reached.nodes.size()), figure_cell(reached.gpus_reached),
         figure_cell(reached.gpus.area_until(fleet_.duration_s) / hour_s), count_cell(reached.failures)});
  }
}

}  // namespace fleetdrill
