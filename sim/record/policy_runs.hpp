#pragma once

#include <cstdint>
#include <vector>

#include "sim/run/simulation.hpp"

namespace fleetdrill {

/// One policy, played on consecutive seeds.
struct PolicyRuns {
  /// Owned by the scenario.
  const Variant* variant = nullptr;
  std::uint64_t first_seed = 1;
  std::vector<RunResult> results;
};

}  // namespace fleetdrill
