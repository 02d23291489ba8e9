#pragma once

#include <string>

#include "models/hardware/collective_op.hpp"
#include "tests/sim/support/trial.hpp"
#include "tests/support/dice.hpp"

namespace fleetdrill {

/// The cluster `a` under ideal physics and adaptive routing, with NICs of 1 GB/s and NVLinks of 10 GB/s. `w`
/// is an all-reduce of 8 GB among all its GPUs.
Trial collective_on(int nodes, int gpus_in_node);

/// The collective `w` on one to three unlike clusters, whose last node may be partly filled.
struct RandomCollective {
  Trial trial;
  int ranks = 0;
  double bytes = 0;
};

RandomCollective random_collective(CaseDice& dice, CollectiveOp op);

inline double time_s(const Trial& trial) { return trial.run()["w.time_s"]; }

inline std::string description_of(const Trial& trial) {
  return trial.read().variants.front().workloads.front().description;
}

}  // namespace fleetdrill
