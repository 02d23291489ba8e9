#pragma once

#include "models/hardware/node_profile.hpp"
#include "models/workloads/training_recipe.hpp"

namespace fleetdrill {

/// What one GPU of a pipeline stage computes. The passes are for one micro-batch.
struct StageTimes {
  double forward_s = 0;
  double backward_s = 0;
  double optimizer_s = 0;
};

/// Each operator takes the longer of its arithmetic and its memory traffic.
StageTimes roofline_times(const TrainingRecipe& recipe, int stage, const NodeProfile& hardware);

/// A rough figure for one GPU of the stage: weights, gradients, its shard of Adam's state, and activations.
double memory_estimate_bytes(const TrainingRecipe& recipe, int stage);

}  // namespace fleetdrill
