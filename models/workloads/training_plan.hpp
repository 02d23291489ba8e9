#pragma once

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "models/collectives/placement.hpp"
#include "models/workloads/algorithm_choice.hpp"
#include "models/workloads/training_steps.hpp"

namespace fleetdrill {

struct CheckpointPlan {
  double every_s = 0;
  /// The job waits for the stall, or for the bytes to reach the stores.
  double stall_s = 0;
  double bytes = 0;
  /// With several clusters, each writes its ranks' share to its own store.
  std::vector<std::pair<LinkId, double>> store_shares;
};

/// A training job as the scenario describes it.
struct TrainingPlan {
  Placement placement;
  bool pxn = false;
  AlgorithmChoice gradients;
  std::function<StepGraph(const RankLayout&, const GradientExchange&)> build_graph;
  /// On the first placement, with the usual algorithm.
  StepGraph graph;
  double ideal_step_s = 0;
  /// Pipeline stages whose tensor parallelism crosses the fabric drift apart, and contend only part of the
  /// time.
  bool stages_contend_in_fabric = false;
  double jitter = 0;
  std::optional<CheckpointPlan> checkpoint;
  double transport_timeout_s = 0;
  double watchdog_s = 0;
  double restart_s = 0;
};

}  // namespace fleetdrill
