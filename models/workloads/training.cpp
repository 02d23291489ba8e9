#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "models/steps/detailed_limit.hpp"
#include "models/topology/storage.hpp"
#include "models/workloads/job_timeouts.hpp"
#include "models/workloads/training_job.hpp"
#include "models/workloads/workload_kind.hpp"

namespace fleetdrill {
namespace {

/// Each step with jitter is a draw.
constexpr double most_steps = 1e9;

const Section& dataset_section() {
  static const Section section{
      "workloads.NAME.dataset",
      "The job reads a batch during each step, and waits if that takes longer than the step.",
      {
          {"per_step", ParamType::Size, "The bytes of all ranks together", "", positive},
          {"from",
           ParamType::Choice,
           "A tier of the cluster's `storage`",
           "parallel",
           {},
           storage_tier_names()},
      }};
  return section;
}

const Section& timeouts_section() {
  static const Section section{
      "workloads.NAME.timeouts",
      "The defaults are NCCL's and PyTorch's.",
      {
          transport_timeout_param(),
          watchdog_timeout_param(),
          {"storage", ParamType::Time,
           "A job dies once it has waited this long for a store or a peer that is down. Default: `watchdog`"},
      }};
  return section;
}

DatasetPlan read_dataset(const Fields& fields, const Topology& topology, const StepPlan& step) {
  const DatasetPlan dataset{fields.number("per_step"), storage_tiers.at(fields.choice("from"))};
  require_storage(fields, fields.has("from") ? "from" : "per_step", topology, step.placement, dataset.tier);
  for (const LinkUse& use : storage_uses(topology, step.placement, dataset.tier, StorageAccess::Read)) {
    const CableId store = cable_of(use.link);
    const double read_s = dataset.bytes_per_step * use.coefficient / topology[store].capacity_bytes_per_s;
    if (read_s > step.ideal_step_s) {
      fields.input("per_step")
          .warn(fmt::format("{} needs {} for it, and a step takes {}, so the job will always wait for data",
                            topology.name_of(store), format_quantity(read_s, Dimension::Time),
                            format_quantity(step.ideal_step_s, Dimension::Time)));
      break;
    }
  }
  return dataset;
}

void read_recovery(const Fields& fields, const WorkloadSetting& setting, TrainingPlan& plan) {
  const Fields timeouts(fields.object("timeouts"), timeouts_section());
  plan.transport_timeout_s = timeouts.number("transport");
  plan.watchdog_s = timeouts.number("watchdog");
  plan.storage_timeout_s = timeouts.optional_number("storage").value_or(plan.watchdog_s);
  plan.restart_s = fields.number("restart");
  if (fields.has("checkpoint")) {
    plan.checkpoints = read_checkpoints(fields.input("checkpoint"), setting, plan);
  }
  if (fields.has("elastic")) {
    plan.elastic = read_elastic(fields.input("elastic"), plan);
  }
  const bool writes =
      std::ranges::any_of(plan.checkpoints, [](const auto& level) { return level.bytes > 0; });
  if (timeouts.has("storage") && !writes && !plan.dataset) {
    timeouts.input("storage").warn(
        "it has no effect, since the job has no 'dataset' and no checkpoint 'size'");
  }
}

std::string describe_job(const Topology& topology, const TrainingPlan& plan) {
  std::string text =
      fmt::format("{} on {}, ideal step {}", plan.description, describe_placement(topology, plan.placement),
                  format_quantity(plan.ideal_step_s, Dimension::Time));
  if (!plan.remark.empty()) {
    text += "; " + plan.remark;
  }
  if (!plan.checkpoints.empty()) {
    text += "; " + describe_checkpoints(plan.checkpoints);
  }
  if (plan.elastic) {
    text += fmt::format("; elastic in {} groups, down to {} of {} replicas", plan.elastic->groups.size(),
                        plan.elastic->min_replicas, plan.replicas.size);
  }
  return text;
}

WorkloadSpec read_training(const Fields& fields, WorkloadSetting& setting) {
  const Topology& topology = setting.topology();
  TrainingPlan plan{read_step(fields, setting)};
  const std::string ideal_step = format_quantity(plan.ideal_step_s, Dimension::Time);
  if (setting.duration_s() / plan.ideal_step_s > most_steps) {
    fields.self().reject(fmt::format("its step takes {}, so the run would have more than {:.0f} steps",
                                     ideal_step, most_steps));
  }
  for (const NodeId node : plan.placement.nodes()) {
    plan.jitter = std::max(plan.jitter, topology[topology[node].cluster].profile.jitter);
  }
  if (fields.has("dataset")) {
    plan.dataset = read_dataset(Fields(fields.input("dataset"), dataset_section()), topology, plan);
  }
  read_recovery(fields, setting, plan);
  return {.gpus = plan.placement.ranks(),
          .description = describe_job(topology, plan),
          .create = [plan = std::move(plan)](const WorkloadSpec& spec, const Fleet& fleet) {
            if (fleet.fidelity == Fidelity::Detailed) {
              refuse_long_detailed_run(spec.name, plan.graph, plan.ideal_step_s, fleet.duration_s);
            }
            return std::make_unique<TrainingJob>(spec, fleet, plan);
          }};
}

Section training_section() {
  std::vector<Param> params = step_params();
  params.insert(
      params.end(),
      {
          {"checkpoint", ParamType::Nested,
           "One level, or a list of them. Without it, a restart begins from step 0"},
          {"dataset", ParamType::Nested, "What it reads for each step"},
          {"elastic", ParamType::Nested, "With it, even as `{}`, the job goes on without replicas that fail"},
          {"timeouts", ParamType::Nested, "When a stalled job hangs, and a hung one dies"},
          {"restart", ParamType::Time, "From having healthy nodes to stepping again, but for any `restore`",
           "5min"},
      });
  return workload_section(
      "training",
      "A synchronous job that steps from time 0. Its step is either measured (`step`) or modelled (`model`).",
      params);
}

}  // namespace

const WorkloadKind& training_kind() {
  static const Section section = training_section();
  static const WorkloadKind kind = [] {
    std::vector<const Section*> sections = {&section};
    std::ranges::copy(step_sections(), std::back_inserter(sections));
    sections.insert(sections.end(),
                    {&checkpoint_section(), &dataset_section(), &elastic_section(), &timeouts_section()});
    return WorkloadKind{"training", sections, training_metrics(), read_training};
  }();
  return kind;
}

}  // namespace fleetdrill
