#include "models/workloads/training_steps.hpp"

#include <algorithm>
#include <utility>

#include "models/collectives/ring.hpp"
#include "models/workloads/roofline.hpp"

namespace fleetdrill {
namespace {

/// Activations and gradients travel in BF16.
constexpr double value_bytes = 2;
/// After attention and after the MLP, in each pass.
constexpr double all_reduces_in_layer = 2;

std::vector<int> ranks_along(int first, Axis axis) {
  std::vector<int> ranks;
  ranks.reserve(axis.size);
  for (int position = 0; position < axis.size; ++position) {
    ranks.push_back(first + position * axis.stride);
  }
  return ranks;
}

class PipelineBuilder {
 public:
  PipelineBuilder(const RankLayout& layout, const TrainingRecipe& recipe)
      : layout_(layout), recipe_(recipe) {}

  StepGraph build(const GradientExchange& gradients) && {
    graph_.set_pxn(layout_.pxn());
    add_cells();
    add_pass(Pass::Forward);
    add_pass(Pass::Backward);
    graph_.add_phase(add_collectives(graph_, *gradients.algorithm, gradients.all_reduces, layout_));
    std::vector<TaskId> updates;
    updates.reserve(cells_.size());
    for (const Cell& cell : cells_) {
      updates.push_back(graph_.compute(cell.crew, cell.times.optimizer_s));
    }
    graph_.add_phase(graph_.parallel(std::move(updates)));
    return std::move(graph_);
  }

 private:
  enum class Pass : std::uint8_t { Forward, Backward };

  /// The tensor-parallel ranks of one stage of one replica.
  struct Cell {
    int stage = 0;
    int replica = 0;
    CrewId crew;
    GroupId all_reduce;
    /// The same while the pipeline fills, when only one stage is at work.
    GroupId first_all_reduce;
    StageTimes times;
  };

  [[nodiscard]] double activation_bytes() const {
    return value_bytes * recipe_.micro_batch_tokens() * recipe_.model.hidden;
  }

  /// Ranks on different kinds of GPU go at the pace of the slowest.
  [[nodiscard]] StageTimes slowest_times(int stage, const std::vector<int>& ranks) const {
    StageTimes slowest;
    for (const int rank : ranks) {
      const StageTimes times = roofline_times(recipe_, stage, layout_.cluster(rank).profile);
      slowest = {std::max(slowest.forward_s, times.forward_s), std::max(slowest.backward_s, times.backward_s),
                 std::max(slowest.optimizer_s, times.optimizer_s)};
    }
    return slowest;
  }

  /// While the pipeline fills, its stages take turns and cannot contend. Saying so takes a second copy of
  /// their connections, which is needless in the usual layout: there, stages hardly share a link anyway.
  [[nodiscard]] bool stages_may_contend() const {
    const Placement& placement = layout_.placement();
    const int node_ranks = placement.end_rank(0);
    const bool shards_share_a_node =
        node_ranks % (recipe_.tp.size * recipe_.tp.stride) == 0 || recipe_.tp.size == 1;
    return recipe_.pp.size > 1 &&
           (!shards_share_a_node || recipe_.pp.size * recipe_.pp.stride < recipe_.gpus());
  }

  void add_cells() {
    const ExchangeId exchange = graph_.add_exchange();
    for (int stage = 0; stage < recipe_.pp.size; ++stage) {
      const ExchangeId stage_alone = stages_may_contend() ? graph_.add_exchange() : ExchangeId();
      for (int replica = 0; replica < recipe_.dp.size; ++replica) {
        const std::vector<int> ranks = ranks_along(recipe_.rank_of(stage, replica, 0), recipe_.tp);
        const std::vector<Transfer> rings =
            ring_transfers({CollectiveOp::AllReduce, ranks, activation_bytes()}, layout_);
        const GroupId all_reduce = graph_.add_group(exchange, rings);
        cells_.push_back({stage, replica, graph_.add_crew(ranks), all_reduce,
                          stage_alone.valid() ? graph_.add_group(stage_alone, rings) : all_reduce,
                          slowest_times(stage, ranks)});
      }
    }
  }

  /// One chunk of one micro-batch in one cell.
  TaskId add_work(const Cell& cell, GroupId all_reduce, Pass pass) {
    const double passes = pass == Pass::Backward && recipe_.recompute == Recompute::Full ? 2 : 1;
    const double all_reduces =
        passes * all_reduces_in_layer * recipe_.layers_of(cell.stage) / recipe_.interleave;
    const double compute_s =
        (pass == Pass::Forward ? cell.times.forward_s : cell.times.backward_s) / recipe_.interleave;
    const TaskId communicate = graph_.communicate(all_reduce, all_reduces);
    return graph_.series({communicate, graph_.compute(cell.crew, compute_s)});
  }

  /// Every GPU of a stage sends its shard of the activations, or of their gradients, to its twin.
  GroupId add_sends(ExchangeId exchange, int from_stage, int to_stage) {
    std::vector<Transfer> transfers;
    for (int replica = 0; replica < recipe_.dp.size; ++replica) {
      for (int shard = 0; shard < recipe_.tp.size; ++shard) {
        transfers.push_back({.hops = {{recipe_.rank_of(from_stage, replica, shard),
                                       recipe_.rank_of(to_stage, replica, shard)}},
                             .bytes = activation_bytes() / recipe_.tp.size});
      }
    }
    return graph_.add_group(exchange, std::move(transfers));
  }

  /// A pipeline is a flow shop. Its first chunk passes each stage in turn, and each further chunk adds the
  /// time of the slowest stage. So a slow GPU costs once for each micro-batch, but hardly widens the bubble.
  void add_pass(Pass pass) {
    const int stages = recipe_.pp.size;
    std::vector<std::vector<TaskId>> work_of_stage(stages);
    std::vector<std::vector<TaskId>> work_of_replica(recipe_.dp.size);
    for (const Cell& cell : cells_) {
      const TaskId work = add_work(cell, cell.all_reduce, pass);
      work_of_stage[cell.stage].push_back(work);
      work_of_replica[cell.replica].push_back(
          cell.first_all_reduce == cell.all_reduce ? work : add_work(cell, cell.first_all_reduce, pass));
    }

    const ExchangeId exchange = graph_.add_exchange();
    const int chunks = recipe_.micro_batches * recipe_.interleave;
    std::vector<TaskId> first_sends;
    std::vector<TaskId> steady_stages;
    for (int stage = 0; stage < stages; ++stage) {
      const int next = stage + (pass == Pass::Forward ? 1 : -1);
      TaskId send;
      if (next >= 0 && next < stages) {
        send = graph_.communicate(add_sends(exchange, stage, next));
        first_sends.push_back(
            stages_may_contend() ? graph_.communicate(add_sends(graph_.add_exchange(), stage, next)) : send);
      } else if (recipe_.interleave > 1) {
        // Each chunk of a micro-batch but its last goes back round to the other end.
        const double wrapping = static_cast<double>(chunks - recipe_.micro_batches) / (chunks - 1);
        send = graph_.communicate(add_sends(exchange, stage, (next + stages) % stages), wrapping);
      }
      steady_stages.push_back(graph_.series({send, graph_.parallel(work_of_stage[stage])}));
    }

    std::vector<TaskId> first_chunks;
    first_chunks.reserve(work_of_replica.size());
    for (std::vector<TaskId>& work : work_of_replica) {
      first_chunks.push_back(graph_.series(std::move(work)));
    }
    graph_.add_phase(
        graph_.series({graph_.series(std::move(first_sends)), graph_.parallel(std::move(first_chunks))}));
    graph_.add_phase(graph_.series({graph_.parallel(std::move(steady_stages))}, chunks - 1));
  }

  const RankLayout& layout_;
  const TrainingRecipe& recipe_;
  StepGraph graph_;
  std::vector<Cell> cells_;
};

}  // namespace

std::vector<Collective> measured_all_reduces(int ranks, double bytes) {
  return {{CollectiveOp::AllReduce, ranks_along(0, {.size = ranks}), bytes}};
}

std::vector<Collective> modelled_all_reduces(const TrainingRecipe& recipe) {
  std::vector<Collective> all_reduces;
  for (int stage = 0; stage < recipe.pp.size; ++stage) {
    for (int shard = 0; shard < recipe.tp.size; ++shard) {
      all_reduces.push_back({CollectiveOp::AllReduce, ranks_along(recipe.rank_of(stage, 0, shard), recipe.dp),
                             value_bytes * recipe.parameters_on_gpu(stage)});
    }
  }
  return all_reduces;
}

StepGraph measured_step(const RankLayout& layout, double compute_s, const GradientExchange& gradients) {
  StepGraph graph;
  graph.set_pxn(layout.pxn());
  graph.add_phase(
      graph.compute(graph.add_crew(ranks_along(0, {.size = layout.placement().ranks()})), compute_s));
  graph.add_phase(add_collectives(graph, *gradients.algorithm, gradients.all_reduces, layout));
  return graph;
}

StepGraph modelled_step(const RankLayout& layout, const TrainingRecipe& recipe,
                        const GradientExchange& gradients) {
  return PipelineBuilder(layout, recipe).build(gradients);
}

}  // namespace fleetdrill
