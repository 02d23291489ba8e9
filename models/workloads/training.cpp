#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "models/steps/step_times.hpp"
#include "models/workloads/algorithm_choice.hpp"
#include "models/workloads/roofline.hpp"
#include "models/workloads/training_job.hpp"
#include "models/workloads/training_steps.hpp"
#include "models/workloads/workload_kind.hpp"

namespace fleetdrill {
namespace {

/// Each step with jitter is a draw, and each checkpoint a few events.
constexpr double most_steps = 1e9;
constexpr double most_checkpoints = 1e7;

const Section& step_section() {
  static const Section section{
      "workloads.NAME.step",
      "A measured step: every GPU computes, then all join an all-reduce.",
      {
          {"compute", ParamType::Time, "On a healthy GPU. It may be 0s if there is an all-reduce"},
          {"all_reduce", ParamType::Size, "The buffer's size", "0B"},
      }};
  return section;
}

const Section& checkpoint_section() {
  static const Section section{
      "workloads.NAME.checkpoint",
      "A checkpoint counts once it is wholly written. Give `stall` or `size`.",
      {
          {"every", ParamType::Time,
           "One starts after the first step that ends this long after the last checkpoint or restart", "",
           positive},
          {"stall", ParamType::Time, "A fixed pause"},
          {"size", ParamType::Size, "Bytes that go to the cluster's `storage` while the job waits", "",
           positive},
      }};
  return section;
}

const Section& timeouts_section() {
  static const Section section{
      "workloads.NAME.timeouts",
      "The defaults are NCCL's and PyTorch's.",
      {
          {"transport", ParamType::Time,
           "A connection cut for less than this stalls the job; cut for longer, the job hangs", "30s"},
          {"watchdog", ParamType::Time, "A hung job dies this long after its progress stopped", "10min"},
      }};
  return section;
}

std::map<ClusterId, int> ranks_by_cluster(const Topology& topology, const Placement& placement) {
  std::map<ClusterId, int> ranks;
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    ++ranks[topology.cluster_of(placement.gpu_of(rank))];
  }
  return ranks;
}

/// A placed step, and the words for it.
struct Step {
  /// Its keys for the step are filled in.
  TrainingPlan plan;
  std::string description;
};

Placement place_job(const Fields& fields, WorkloadSetting& setting, std::string_view size_key, int gpus,
                    Axis dp, Axis pp) {
  if (!fields.has("across_regions")) {
    return setting.place(fields, size_key, gpus);
  }
  const bool splits_dp = fields.choice("across_regions") == 0;
  const Axis axis = splits_dp ? dp : pp;
  const int regions = setting.count_regions(fields);
  if (regions < 2) {
    fields.reject("across_regions", "'on' must name two or more clusters");
  }
  if (axis.size % regions != 0) {
    fields.reject("across_regions",
                  fmt::format("{} is {}, which the {} clusters of 'on' cannot share equally",
                              splits_dp ? "dp" : "pp", axis.size, regions));
  }
  return setting.place_in_turns(fields, "across_regions", gpus, axis.stride * (axis.size / regions));
}

/// Completes a step that has its placement and its builder. The description gets the algorithm, unless that
/// is the plain ring.
Step with_gradients(Step step, const Fields& fields, const Topology& topology,
                    const std::vector<Collective>& all_reduces) {
  TrainingPlan& plan = step.plan;
  plan.pxn = read_pxn(fields);
  const RankLayout layout(topology, plan.placement, plan.pxn);
  plan.gradients = choose_algorithm(fields, "gradient_algorithm", all_reduces, layout);
  if (plan.gradients.description != ring_algorithm().name) {
    if (all_reduces.front().ranks.size() == 1 || all_reduces.front().bytes == 0) {
      fields.input("gradient_algorithm")
          .warn("it has no effect, since the step has no all-reduce of gradients");
    } else {
      step.description += fmt::format(" with {} all-reduce", plan.gradients.description);
    }
  }
  plan.graph = plan.build_graph(layout, {all_reduces, plan.gradients.usual});
  const Algorithm& ideal = plan.gradients.ideal(layout);
  plan.ideal_step_s =
      &ideal == plan.gradients.usual
          ? ideal_step_s(topology, plan.graph, plan.placement)
          : ideal_step_s(topology, plan.build_graph(layout, {all_reduces, &ideal}), plan.placement);
  return step;
}

Step read_measured_step(const Fields& fields, WorkloadSetting& setting) {
  for (const Param& param : recipe_params()) {
    if (fields.has(param.name)) {
      fields.reject(param.name,
                    "it belongs to a modelled step, and 'step' gives a measured one. Keep one of the two");
    }
  }
  const Fields step(fields.input("step"), step_section());
  const double compute_s = step.number("compute");
  const double all_reduce_bytes = step.number("all_reduce");
  const int gpus = fields.integer("gpus");
  const auto build_graph = [compute_s](const RankLayout& layout, const GradientExchange& gradients) {
    return measured_step(layout, compute_s, gradients);
  };
  Step read = with_gradients({{.placement = place_job(fields, setting, "gpus", gpus, {.size = gpus}, {}),
                               .build_graph = build_graph},
                              "a measured step"},
                             fields, setting.topology(), measured_all_reduces(gpus, all_reduce_bytes));
  if (read.plan.graph.phases().empty()) {
    step.reject("compute",
                "the step takes no time: it needs some compute, or an all-reduce among two or more GPUs");
  }
  return read;
}

void check_hardware(const Fields& fields, const TrainingRecipe& recipe, const Topology& topology,
                    const Placement& placement) {
  bool warned = false;
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    const Cluster& cluster = topology[topology.cluster_of(placement.gpu_of(rank))];
    if (recipe.precision == Precision::Fp8 && cluster.profile.fp8_flops == 0) {
      fields.reject("precision",
                    fmt::format("the {} GPUs of {} have no FP8", cluster.profile.preset, cluster.name));
    }
    const double bytes = memory_estimate_bytes(recipe, rank / recipe.pp.stride % recipe.pp.size);
    if (bytes > cluster.profile.memory_bytes && !std::exchange(warned, true)) {
      fields.self().warn(fmt::format("the job may not fit: it needs about {} on a GPU that has {}",
                                     format_quantity(bytes, Dimension::Size),
                                     format_quantity(cluster.profile.memory_bytes, Dimension::Size)));
    }
  }
}

bool shards_cross_fabric(const TrainingRecipe& recipe, const Topology& topology, const Placement& placement) {
  const auto domain_of = [&](int rank) { return topology[placement.gpu_of(rank)].nvlink_domain; };
  for (int rank = 0; rank < placement.ranks(); ++rank) {
    const int shard = rank / recipe.tp.stride % recipe.tp.size;
    if (domain_of(rank) != domain_of(rank - shard * recipe.tp.stride)) {
      return true;
    }
  }
  return false;
}

Step read_modelled_step(const Fields& fields, WorkloadSetting& setting) {
  const TrainingRecipe recipe = read_recipe(fields);
  if (fields.has("gpus") && fields.integer("gpus") != recipe.gpus()) {
    fields.reject("gpus",
                  fmt::format("{} is not tp * dp * pp, which is {}", fields.integer("gpus"), recipe.gpus()));
  }
  Placement placement = place_job(fields, setting, "parallel", recipe.gpus(), recipe.dp, recipe.pp);
  check_hardware(fields, recipe, setting.topology(), placement);
  const auto build_graph = [recipe](const RankLayout& layout, const GradientExchange& gradients) {
    return modelled_step(layout, recipe, gradients);
  };
  const std::string description = fmt::format("{} (tp {}, pp {}, dp {})", recipe.model.name, recipe.tp.size,
                                              recipe.pp.size, recipe.dp.size);
  const bool stages_contend =
      recipe.pp.size > 1 && shards_cross_fabric(recipe, setting.topology(), placement);
  TrainingPlan plan{.placement = std::move(placement),
                    .build_graph = build_graph,
                    .stages_contend_in_fabric = stages_contend};
  return with_gradients({std::move(plan), description}, fields, setting.topology(),
                        modelled_all_reduces(recipe));
}

CheckpointPlan read_checkpoint(const Fields& fields, const WorkloadSetting& setting,
                               const TrainingPlan& plan) {
  CheckpointPlan checkpoint{.every_s = fields.number("every")};
  if (setting.duration_s() / std::max(checkpoint.every_s, plan.ideal_step_s) > most_checkpoints) {
    fields.reject("every", fmt::format("the run would have more than {:.0f} checkpoints", most_checkpoints));
  }
  if (fields.has("stall") == fields.has("size")) {
    fields.self().reject("give either 'stall' or 'size'");
  }
  if (fields.has("stall")) {
    checkpoint.stall_s = fields.number("stall");
    return checkpoint;
  }
  checkpoint.bytes = fields.number("size");
  for (const auto& [id, ranks] : ranks_by_cluster(setting.topology(), plan.placement)) {
    const Cluster& cluster = setting.topology()[id];
    if (!cluster.storage.valid()) {
      fields.reject("size", fmt::format("the cluster {} has no 'storage' to write to", cluster.name));
    }
    checkpoint.store_shares.emplace_back(link_of(cluster.storage, Direction::Up),
                                         static_cast<double>(ranks) / plan.placement.ranks());
  }
  return checkpoint;
}

WorkloadSpec read_training(const Fields& fields, WorkloadSetting& setting) {
  if (!fields.has("step") && !fields.has("model")) {
    fields.self().reject("give a measured 'step' or a 'model'");
  }
  const Topology& topology = setting.topology();
  Step step = fields.has("step") ? read_measured_step(fields, setting) : read_modelled_step(fields, setting);
  const Fields timeouts(fields.object("timeouts"), timeouts_section());
  TrainingPlan& plan = step.plan;
  plan.transport_timeout_s = timeouts.number("transport");
  plan.watchdog_s = timeouts.number("watchdog");
  plan.restart_s = fields.number("restart");
  const std::string ideal_step = format_quantity(plan.ideal_step_s, Dimension::Time);
  if (setting.duration_s() / plan.ideal_step_s > most_steps) {
    fields.self().reject(fmt::format("its step takes {}, so the run would have more than {:.0f} steps",
                                     ideal_step, most_steps));
  }
  for (const auto& [cluster, ranks] : ranks_by_cluster(topology, plan.placement)) {
    plan.jitter = std::max(plan.jitter, topology[cluster].profile.overheads.jitter);
  }
  if (fields.has("checkpoint")) {
    plan.checkpoint =
        read_checkpoint(Fields(fields.input("checkpoint"), checkpoint_section()), setting, plan);
  }
  return {.gpus = plan.placement.ranks(),
          .description = fmt::format("{} on {}, ideal step {}", step.description,
                                     describe_placement(topology, plan.placement), ideal_step),
          .create = [plan = std::move(plan)](const WorkloadSpec& spec, const Fleet& fleet) {
            return std::make_unique<TrainingJob>(spec, fleet, plan);
          }};
}

Section training_section() {
  std::vector<Param> params = {
      on_param(),
      {"gpus", ParamType::Integer, "Ranks. A modelled step gets them from `parallel`", "", gpu_counts},
      {"step", ParamType::Nested, "For a measured step: its times and sizes"},
  };
  std::ranges::copy(recipe_params(), std::back_inserter(params));
  params.insert(
      params.end(),
      {
          {"across_regions",
           ParamType::Choice,
           "Each cluster of `on` gets an equal part of this dimension. Without it, they are filled in order",
           "",
           {},
           {"dp", "pp"}},
          algorithm_param("gradient_algorithm", "Of the data-parallel all-reduce", "ring"),
          pxn_param(),
          {"checkpoint", ParamType::Nested, "Without it, a restart begins from step 0"},
          {"timeouts", ParamType::Nested, "When a stalled job hangs, and a hung one dies"},
          {"restart", ParamType::Time, "From having healthy nodes to stepping again", "5min"},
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
    std::vector<const Section*> sections = {&section, &step_section()};
    std::ranges::copy(recipe_sections(), std::back_inserter(sections));
    sections.insert(sections.end(), {&checkpoint_section(), &timeouts_section()});
    return WorkloadKind{"training", sections, training_metrics(), read_training};
  }();
  return kind;
}

}  // namespace fleetdrill
