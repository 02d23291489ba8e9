#pragma once

#include <vector>

#include "models/collectives/algorithm.hpp"
#include "models/workloads/training_recipe.hpp"

namespace fleetdrill {

/// The all-reduces of a step's gradients, which run side by side.
struct GradientExchange {
  std::vector<Collective> all_reduces;
  const Algorithm* algorithm = nullptr;
};

/// One among all ranks.
std::vector<Collective> measured_all_reduces(int ranks, double bytes);
/// One among the replicas of each shard of each stage.
std::vector<Collective> modelled_all_reduces(const TrainingRecipe& recipe);

/// Every GPU computes, then all exchange their gradients. Either may take no time.
StepGraph measured_step(const RankLayout& layout, double compute_s, const GradientExchange& gradients);

/// The forward and backward passes of all micro-batches through the pipeline, then the all-reduce of the
/// gradients, then the optimizer. Communication does not overlap compute.
StepGraph modelled_step(const RankLayout& layout, const TrainingRecipe& recipe,
                        const GradientExchange& gradients);

}  // namespace fleetdrill
