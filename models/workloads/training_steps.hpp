#pragma once

#include "models/collectives/placement.hpp"
#include "models/collectives/step_graph.hpp"
#include "models/workloads/training_recipe.hpp"

namespace fleetdrill {

/// Every GPU computes, then all join a ring all-reduce. Either may be 0.
StepGraph measured_step(const Placement& placement, double compute_s, double all_reduce_bytes);

/// The forward and backward passes of all micro-batches through the pipeline, then the all-reduce of the
/// gradients, then the optimizer. Communication does not overlap compute.
StepGraph modelled_step(const Topology& topology, const Placement& placement, const TrainingRecipe& recipe);

}  // namespace fleetdrill
